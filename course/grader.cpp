#include "course/grader.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "course/judges/judge.h"
#include "course/judges/pasted.h"
#include "uir/error.h"
#include "uir/text/strings.h"
#include "uir/text/unicode.h"

namespace uir {
namespace {

constexpr size_t kMostSubmissionBytes = 256 << 10;
constexpr size_t kMostShownDiagnostics = 20;
constexpr double kNearEnough = 0.1;  // how far a count may be from a known mistake's
constexpr double kBestGuess = 0.5;
constexpr double kSameBehaviour = 2;

std::unique_ptr<Judge> judge_for(const Exercise& exercise, uint64_t seed) {
  if (exercise.language == "c") return c_judge(exercise, seed);
  if (exercise.language == "schedule") return schedule_judge(exercise, seed);
  if (exercise.language == "answer") return answer_judge(exercise);
  return uir_judge(exercise, seed);
}

// 0 for two different ways to fail, up to kBestGuess for two of one kind, and from about 1 to
// kSameBehaviour for the same way.
double likeness(const Behaviour& a, const Behaviour& b) {
  if (a.manner != b.manner) return 0;
  double distance = 0;
  for (size_t k = 0; k < std::min(a.amounts.size(), b.amounts.size()); k++)
    distance = std::max(distance, std::fabs(a.amounts[k] - b.amounts[k]) / b.amounts[k]);
  std::set<std::string> all(a.particulars.begin(), a.particulars.end());
  const std::set<std::string> others(b.particulars.begin(), b.particulars.end());
  double shared = 0;
  for (const std::string& particular : others) shared += all.insert(particular).second ? 0 : 1;
  if (a.needs_a_particular && shared == 0) return 0;
  const double share = all.empty() ? 1 : shared / static_cast<double>(all.size());
  if (distance > kNearEnough) return kBestGuess / (1 + distance);
  if (!a.telltales.empty() && std::ranges::find_first_of(a.telltales, b.telltales) == a.telltales.end())
    return kBestGuess * (1 + share) / 2;
  return 1 - distance + share;
}

}  // namespace

// A judge, and what it makes of the known mistakes. Those are judged only when a hint is wanted, and once.
class Marker {
 public:
  Marker(const Exercise& exercise, uint64_t seed)
      : exercise_(exercise), judge_(judge_for(exercise, seed)), known_(exercise.mistakes.size()) {}

  Verdict verdict_on(const Source& submission, Explain explain) const {
    const std::string text = decode_text(submission.text);
    if (text.size() > kMostSubmissionBytes) {
      Verdict verdict{judge_->unmarked(), {"too long"}};
      verdict.grade.outcome = Grade::Outcome::Rejected;
      verdict.grade.message = "the file is longer than " + bytes_text(kMostSubmissionBytes);
      return verdict;
    }
    const MendedText mended = mend_pasted(text, exercise_.language == "c" ? Comments::C : Comments::Hash);
    Verdict verdict = judge_->judge({submission.name, mended.text}, explain);
    verdict.grade.notes.insert(verdict.grade.notes.begin(), mended.notes.begin(), mended.notes.end());
    return verdict;
  }

  const Verdict& verdict_on_mistake(size_t number) const {
    Known& known = known_[number];
    const std::lock_guard lock(known.mutex);
    if (!known.verdict)
      known.verdict = std::make_unique<Verdict>(verdict_on(exercise_.mistakes[number].program, Explain::No));
    return *known.verdict;
  }

  struct Resemblance {
    const Mistake* mistake;
    bool is_guess;
  };

  // The known mistake that fails most nearly in this way, if any does.
  Resemblance mistake_like(const Behaviour& behaviour) const {
    const Mistake* best = nullptr;
    double best_likeness = 0;
    for (size_t number = 0; number < known_.size() && best_likeness < kSameBehaviour; number++) {
      const Verdict& its = verdict_on_mistake(number);
      const double alike = its.grade.passed() ? 0 : likeness(behaviour, its.behaviour);
      if (alike <= best_likeness) continue;
      best = &exercise_.mistakes[number];
      best_likeness = alike;
    }
    return {best, best_likeness <= kBestGuess};
  }

 private:
  struct Known {
    std::mutex mutex;
    std::unique_ptr<Verdict> verdict;
  };

  const Exercise& exercise_;
  std::unique_ptr<Judge> judge_;
  mutable std::vector<Known> known_;
};

namespace {

std::string path_within(const Exercise& exercise, const Mistake& mistake) {
  return std::filesystem::path(mistake.program.name).lexically_proximate(exercise.folder);
}

void find_flaws(const Exercise& exercise, uint64_t seed, std::set<std::string>& flaws) {
  const Marker marker(exercise, seed);
  const Grade solution = marker.verdict_on(exercise.solution, Explain::No).grade;
  if (!solution.passed()) {
    flaws.insert("the solution fails: " + solution.message);
  } else if (!solution.diagnostics.empty() || !solution.notes.empty()) {
    flaws.insert("the solution draws a warning: " +
                 (solution.notes.empty() ? solution.diagnostics[0].message : solution.notes[0]));
  }
  if (marker.verdict_on(exercise.starter, Explain::No).grade.passed()) flaws.insert("the starter passes");
  for (size_t number = 0; number < exercise.mistakes.size(); number++) {
    const Mistake& mistake = exercise.mistakes[number];
    const Verdict& verdict = marker.verdict_on_mistake(number);
    const Mistake* found = verdict.grade.passed() ? nullptr : marker.mistake_like(verdict.behaviour).mistake;
    if (found == &mistake) continue;
    flaws.insert(path_within(exercise, mistake) +
                 (verdict.grade.passed() ? " passes"
                  : found                ? " fails just as " + path_within(exercise, *found) + " does"
                                         : " gets no hint, since it gives no wrong answer"));
  }
}

}  // namespace

struct Grader::State {
  Exercise exercise;
  uint64_t seed;
  Marker marker;

  State(Exercise given, uint64_t chosen) : exercise(std::move(given)), seed(chosen), marker(exercise, seed) {}
};

Grader::Grader(Exercise exercise, uint64_t seed)
    : state_(std::make_unique<State>(std::move(exercise), seed)) {}
Grader::Grader(Grader&&) noexcept = default;
Grader& Grader::operator=(Grader&&) noexcept = default;
Grader::~Grader() = default;

const Exercise& Grader::exercise() const { return state_->exercise; }

Grade Grader::grade(const Source& submission) const {
  Verdict verdict = state_->marker.verdict_on(submission, Explain::Yes);
  Grade grade = std::move(verdict.grade);
  grade.seed = state_->seed;
  grade.diagnostics.resize(std::min(grade.diagnostics.size(), kMostShownDiagnostics));
  if (grade.passed()) return grade;
  // Messages about the text or the params say enough. The later hints give too much away to come unasked.
  const bool has_run =
      grade.outcome != Grade::Outcome::Rejected && grade.outcome != Grade::Outcome::WrongParams;
  const auto [mistake, is_guess] = state_->marker.mistake_like(verdict.behaviour);
  if (mistake && (!is_guess || submission.text != exercise().starter.text)) {
    grade.hints = {(is_guess ? "This is only a guess. " : "") + mistake->hint};
    grade.is_known_mistake = true;
  } else if (has_run && !exercise().hints.empty()) {
    grade.hints = {exercise().hints[0]};
  }
  return grade;
}

Grade grade(const Exercise& exercise, const Source& submission, uint64_t seed) {
  return Grader(exercise, seed).grade(submission);
}

std::vector<std::string> flaws_of(const Exercise& exercise) {
  std::set<std::string> flaws;
  std::set<std::string> hints;
  if (exercise.id != id_of_folder(exercise.folder)) flaws.insert("its id is not the name of its folder");
  if (exercise.mistakes.size() < 2) flaws.insert("it has fewer than two mistakes");
  for (const Mistake& mistake : exercise.mistakes) {
    if (trim(mistake.hint).empty() || !hints.insert(mistake.hint).second)
      flaws.insert(path_within(exercise, mistake) + " has no hint of its own");
  }
  const bool depends_on_data = exercise.language == "uir" || exercise.language == "c";
  try {
    for (uint64_t seed = 0; seed < (depends_on_data ? 3 : 1); seed++) find_flaws(exercise, seed, flaws);
  } catch (const Error& error) {
    flaws.insert(error.what());
  }
  return {flaws.begin(), flaws.end()};
}

}  // namespace uir
