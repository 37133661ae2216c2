#include "course/judges/marker.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "course/folder.h"
#include "course/judges/pasted.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr size_t kMostSubmissionBytes = 256 << 10;

std::unique_ptr<Judge> judge_for(const Exercise& exercise, uint64_t seed) {
  if (exercise.language == "c") return c_judge(exercise, seed);
  if (exercise.language == "command")
    return (exercise.is_stage() ? stage_judge : builder_judge)(exercise, seed);
  if (exercise.is_handout && !exercise.shows_points())
    throw input_error("this exercise cannot be checked before you hand it in");
  if (exercise.language == "schedule") return schedule_judge(exercise, seed);
  if (exercise.language == "answer") return answer_judge(exercise);
  return uir_judge(exercise, seed);
}

// Of the questions that the mistake gets wrong, the sheet answers some, and all of those as the mistake does.
bool repeats_answers(const Behaviour& sheet, const Behaviour& mistake) {
  bool answers_one = false;
  for (const std::string& question : mistake.missed) {
    const auto given = sheet.answers.find(question);
    if (given == sheet.answers.end()) continue;
    if (given->second != mistake.answers.at(question)) return false;
    answers_one = true;
  }
  return answers_one;
}

bool fails_alike(const Verdict& submission, const Verdict& mistake) {
  const Behaviour& a = submission.behaviour;
  const Behaviour& b = mistake.behaviour;
  if (mistake.grade.passed() || a.manner != b.manner || a.amounts != b.amounts) return false;
  if (mistake.grade.is_answer_sheet) return repeats_answers(a, b);
  return a.telltales.empty() || std::ranges::find_first_of(a.telltales, b.telltales) != a.telltales.end();
}

// From 0 to 1.
double shared_particulars(const Behaviour& a, const Behaviour& b) {
  std::set<std::string> all(a.particulars.begin(), a.particulars.end());
  const std::set<std::string> others(b.particulars.begin(), b.particulars.end());
  double shared = 0;
  for (const std::string& particular : others) shared += all.insert(particular).second ? 0 : 1;
  return all.empty() ? 1 : shared / static_cast<double>(all.size());
}

}  // namespace

Marker::Marker(const Exercise& exercise, uint64_t seed)
    : exercise_(exercise), judge_(judge_for(exercise, seed)), known_(exercise.mistakes.size()) {}

Verdict Marker::refusal(const std::string& why) const {
  Verdict verdict{judge_->unmarked(), {why}};
  verdict.grade.outcome = Grade::Outcome::Rejected;
  verdict.grade.message = why;
  return verdict;
}

Verdict Marker::verdict_on(const Source& submission, Explain explain) const {
  const bool is_command = exercise_.language == "command";
  const std::string text = is_command ? submission.text : decode_text(submission.text);
  if (const size_t most = is_command ? kMostProgramFolderBytes : kMostSubmissionBytes; text.size() > most)
    return refusal(fmt::format("the {} is longer than {}", is_command ? "program" : "file",
                               bytes_text(static_cast<double>(most))));
  if (is_command) return judge_->judge(submission, explain);
  const MendedText mended = mend_pasted(text, exercise_.language == "c" ? Comments::C : Comments::Hash);
  Verdict verdict = judge_->judge({submission.name, mended.text}, explain);
  verdict.grade.notes.insert(verdict.grade.notes.begin(), mended.notes.begin(), mended.notes.end());
  return verdict;
}

const Verdict& Marker::verdict_on_mistake(size_t number) const {
  Known& known = known_[number];
  const std::lock_guard lock(known.mutex);
  if (!known.verdict)
    known.verdict = std::make_unique<Verdict>(verdict_on(exercise_.mistakes[number].program, Explain::No));
  return *known.verdict;
}

const Mistake* Marker::mistake_like(const Verdict& verdict) const {
  const Mistake* best = nullptr;
  double best_share = -1;
  for (size_t number = 0; number < known_.size() && best_share < 1; number++) {
    const Mistake& mistake = exercise_.mistakes[number];
    if (const std::optional<bool> is_alike = judge_->behaves_as(mistake.program, verdict.behaviour)) {
      if (*is_alike) return &mistake;
      continue;
    }
    const Verdict& its = verdict_on_mistake(number);
    const double share =
        fails_alike(verdict, its) ? shared_particulars(verdict.behaviour, its.behaviour) : -1;
    if (share <= best_share) continue;
    best = &mistake;
    best_share = share;
  }
  return best;
}

}  // namespace uir
