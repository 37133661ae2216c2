#include "course/grader.h"

#include <set>

#include "course/cases.h"
#include "oracle/oracle.h"
#include "parser/parser.h"
#include "uir/text/strings.h"
#include "verifier/verify.h"

namespace uir {
namespace {

constexpr double kMostScratchBytes = 256 << 20;

struct Candidate {
  Diagnostics diagnostics;
  Analysis analysis;

  explicit Candidate(const Source& source)
      : analysis(analyse(parse(source.text, diagnostics), diagnostics)) {}
};

std::optional<size_t> first_different_slot(const Case& a, const Case& b) {
  for (size_t slot = 0; slot < a.size(); slot++) {
    if (first_difference(a[slot], b[slot])) return slot;
  }
  return std::nullopt;
}

class Judge {
 public:
  Judge(const Exercise& exercise, uint64_t seed)
      : exercise_(exercise), seed_(seed), solution_(exercise.solution) {
    if (solution_.diagnostics.error_count() > 0) {
      throw fault("the solution of {} is faulty:\n{}", exercise.id,
                  render(solution_.diagnostics.all(), exercise.solution));
    }
    cases_ = make_cases(exercise, solution_.analysis, seed);
    for (const Case& slots : cases_) expected_.push_back(reference(slots));
  }

  Grade grade(const Source& source) const {
    std::vector<Case> results;
    Grade grade = judge(Candidate(source), results, true);
    if (grade.passed()) return grade;
    // A typical mistake that fails in the very same way has the best hint.
    for (const Mistake& mistake : exercise_.mistakes) {
      std::vector<Case> its_results;
      const Grade its = judge(Candidate(mistake.program), its_results, false);
      const auto same = [](const Case& a, const Case& b) { return !first_different_slot(a, b); };
      if (its.outcome != grade.outcome || first_error(its) != first_error(grade) ||
          !std::ranges::equal(results, its_results, same))
        continue;
      grade.hints = {mistake.hint};
      return grade;
    }
    if (grade.outcome == Grade::Outcome::WrongResult) grade.hints = exercise_.hints;
    return grade;
  }

 private:
  static std::optional<Code> first_error(const Grade& grade) {
    const auto error = std::ranges::find_if(grade.diagnostics, &Diagnostic::is_error);
    return error == grade.diagnostics.end() ? std::nullopt : std::optional(error->code);
  }

  Case run(const Analysis& analysis, Case slots) const {
    interpret(analysis, slots, {.max_steps = static_cast<uint64_t>(exercise_.max_steps)});
    return slots;
  }

  Case reference(const Case& slots) const {
    try {
      return run(solution_.analysis, slots);
    } catch (const Error& error) {
      throw fault("the solution of {} does not run: {}", exercise_.id, error.what());
    }
  }

  std::string params_fault(const Analysis& given) const {
    const Analysis& wanted = solution_.analysis;
    const auto type = [](const Analysis& analysis, size_t slot) {
      return type_text(analysis.dtype(analysis.params[slot]), analysis.shape(analysis.params[slot]));
    };
    std::vector<std::string> all;
    for (size_t slot = 0; slot < wanted.params.size(); slot++) {
      const std::string& name = wanted[wanted.params[slot]].name;
      all.push_back(fmt::format("{} ({})", name, type(wanted, slot)));
      if (slot >= given.params.size() || type(wanted, slot) == type(given, slot)) continue;
      const bool dtype = wanted.dtype(wanted.params[slot]) != given.dtype(given.params[slot]);
      return fmt::format("slot {} ({}) has the wrong {}: it must be {}, but line {} declares {}", slot, name,
                         dtype ? "dtype" : "shape", type(wanted, slot),
                         given.program.line(given.params[slot]), type(given, slot));
    }
    if (given.params.size() == all.size()) return "";
    return fmt::format("the program has {}, but its slots must be {}",
                       counted(std::ssize(given.params), "param"), prose_list(all));
  }

  Grade judge(const Candidate& candidate, std::vector<Case>& results, bool explain) const {
    Grade grade{.exercise = exercise_.id,
                .seed = seed_,
                .cases = exercise_.groups[0].cases,
                .diagnostics = candidate.diagnostics.all()};
    const auto fail = [&](Grade::Outcome outcome, std::string message) {
      grade.outcome = outcome;
      grade.message = std::move(message);
      return grade;
    };
    const Analysis& analysis = candidate.analysis;
    if (candidate.diagnostics.error_count() > 0)
      return fail(Grade::Outcome::Rejected, "the verifier rejected the program");
    if (std::string message = params_fault(analysis); !message.empty())
      return fail(Grade::Outcome::WrongParams, std::move(message));
    if (analysis.scratch_bytes() > kMostScratchBytes) {
      return fail(Grade::Outcome::Stopped,
                  fmt::format("the program's allocs take {}, and the limit is {}",
                              bytes_text(analysis.scratch_bytes()), bytes_text(kMostScratchBytes)));
    }
    try {
      std::optional<size_t> failing;
      for (size_t number = 0; number < cases_.size(); number++) {
        results.push_back(run(analysis, cases_[number]));
        if (!first_different_slot(results.back(), expected_[number])) {
          grade.cases_passed++;
        } else if (!failing) {
          failing = number;
        }
      }
      if (failing && explain) grade.counterexample = counterexample(analysis, cases_[*failing]);
      return failing ? fail(Grade::Outcome::WrongResult, "the result differs from the expected one") : grade;
    } catch (const Error& error) {
      if (error.cause() != Error::Cause::Limit) throw;
      results.clear();
      return fail(Grade::Outcome::Stopped, error.what());
    }
  }

  Counterexample counterexample(const Analysis& analysis, const Case& failing) const {
    const std::vector<bool> is_output = output_slots(exercise_, solution_.analysis);
    Case before = simplest(failing, is_output, [&](const Case& slots) {
      return first_different_slot(run(analysis, slots), reference(slots)).has_value();
    });
    const Case wanted = reference(before);
    const Case got = run(analysis, before);
    const size_t slot = first_different_slot(wanted, got).value_or(0);
    std::vector<std::string> names;
    for (Id param : solution_.analysis.params) names.push_back(solution_.analysis[param].name);
    return {names,
            is_output,
            std::move(before),
            slot,
            wanted[slot],
            got[slot],
            first_difference(wanted[slot], got[slot]).value_or(0)};
  }

  const Exercise& exercise_;
  uint64_t seed_;
  Candidate solution_;
  std::vector<Case> cases_;
  std::vector<Case> expected_;  // worked out before any submission runs
};

}  // namespace

struct Grader::State {
  Exercise exercise;
  Judge judge;

  State(Exercise given, uint64_t seed) : exercise(std::move(given)), judge(exercise, seed) {}
};

Grader::Grader(Exercise exercise, uint64_t seed)
    : state_(std::make_unique<State>(std::move(exercise), seed)) {}
Grader::Grader(Grader&&) noexcept = default;
Grader& Grader::operator=(Grader&&) noexcept = default;
Grader::~Grader() = default;

const Exercise& Grader::exercise() const { return state_->exercise; }

Grade Grader::grade(const Source& submission) const {
  Grade grade = state_->judge.grade(submission);
  grade.groups = {{.name = "Results", .points = grade.score(), .passed = grade.passed()}};
  return grade;
}

Grade grade(const Exercise& exercise, const Source& submission, uint64_t seed) {
  return Grader(exercise, seed).grade(submission);
}

std::vector<std::string> flaws_of(const Exercise& exercise) {
  std::set<std::string> flaws;
  try {
    for (const uint64_t seed : {0, 1, 2}) {
      const Grader grader(exercise, seed);
      if (!grader.grade(exercise.solution).diagnostics.empty()) flaws.insert("the solution draws a warning");
      if (grader.grade(exercise.starter).passed()) flaws.insert("the starter passes");
      for (const Mistake& mistake : exercise.mistakes) {
        const Grade grade = grader.grade(mistake.program);
        if (grade.passed() || grade.hints != std::vector{mistake.hint})
          flaws.insert(mistake.program.name + (grade.passed() ? " passes" : " gets another mistake's hint"));
      }
    }
  } catch (const Error& error) {
    flaws.insert(error.what());
  }
  return {flaws.begin(), flaws.end()};
}

}  // namespace uir
