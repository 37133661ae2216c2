#include "verifier/at_sizes.h"

#include <fmt/core.h>

#include "text/strings.h"
#include "uir/random.h"
#include "verifier/types/typer.h"
#include "verifier/verify.h"

namespace uir {
namespace {

constexpr size_t kMostTrials = 200;
constexpr size_t kMostStatementsTried = 200'000;

Program resized(Program program, const std::vector<FreeSize>& free, const SizeChoice& sizes) {
  for (size_t k = 0; k < free.size(); k++) resize(program, free[k].id, sizes[k]);
  return program;
}

// Small sizes come first, since they make the plainest examples.
SizeChoice trial_sizes(const std::vector<FreeSize>& free, size_t number) {
  Random random(number);
  SizeChoice sizes;
  for (const FreeSize& size : free) {
    const int64_t steps = (size.most - size.least) / size.multiple;
    const int64_t step =
        number < 4 || (number < 12 && free.size() == 1) ? static_cast<int64_t>(number)
        : number < 40 && !random.one_in(4)              ? random.between(0, 4)
        : random.one_in(2)
            ? random.pick(std::array{int64_t{0}, steps, (size.typical - size.least) / size.multiple})
            : random.between(0, random.one_in(2) ? 70 : steps);
    sizes.push_back(size.least + std::min(step, steps) * size.multiple);
  }
  return sizes;
}

bool is_advice(const std::string& note) { return note.starts_with("help: "); }

void add_example(Diagnostic& error, const Diagnostic& fixed, const std::vector<FreeSize>& free,
                 const SizeChoice& sizes) {
  std::vector<std::string> values;
  for (size_t k = 0; k < free.size(); k++)
    values.push_back(fmt::format("%{} = {}", excerpt(free[k].name), sizes[k]));
  std::vector<std::string> notes = {fmt::format("this happens when {}", prose_list(values))};
  if (error.code == Code::Race) std::erase_if(error.notes, std::not_fn(is_advice));
  for (const std::string& note : fixed.notes) {
    if (error.code == Code::Race ? !is_advice(note)
                                 : note.starts_with("for example") || note.starts_with("no iteration"))
      notes.push_back(note);
  }
  error.notes.insert(std::ranges::find_if(error.notes, is_advice), notes.begin(), notes.end());
}

}  // namespace

SizeChoice typical_sizes(const Analysis& analysis) {
  SizeChoice sizes;
  for (const FreeSize& size : analysis.free_sizes) sizes.push_back(size.typical);
  return sizes;
}

int64_t value_at(const Analysis& analysis, const SizeChoice& sizes, const Formula& formula) {
  const auto value_of = [&](const FreeSize& size) {
    return Interval::point(
        sizes[std::ranges::find(analysis.free_sizes, size.id, &FreeSize::id) - analysis.free_sizes.begin()]);
  };
  return static_cast<int64_t>(formula.range(value_of).lo);
}

Analysis at_sizes(Analysis analysis, const SizeChoice& sizes) {
  if (analysis.free_sizes.empty()) return analysis;
  analysis.program = resized(std::move(analysis.program), analysis.free_sizes, sizes);
  Diagnostics none;
  infer_types(analysis, none);
  return analysis;
}

void name_failing_sizes(const Analysis& analysis, Diagnostics& diagnostics, size_t first) {
  std::vector<Diagnostic*> open;
  for (Diagnostic& error : diagnostics.from(first)) {
    if (error.code == Code::Shape || error.code == Code::Bounds || error.code == Code::Race ||
        error.code == Code::Claim || error.code == Code::Limit)
      open.push_back(&error);
  }
  Program program = analysis.program;
  program.expansions = nullptr;  // or each example would repeat the chain of calls
  const size_t trials = std::clamp<size_t>(kMostStatementsTried / program.size(), 1, kMostTrials);
  for (size_t number = 0; number < trials && !open.empty(); number++) {
    const SizeChoice sizes = trial_sizes(analysis.free_sizes, number);
    Diagnostics found;
    analyse(resized(program, analysis.free_sizes, sizes), found, Warnings::Skip);
    std::erase_if(open, [&](Diagnostic* error) {
      const auto same = std::ranges::find_if(found.all(), [&](const Diagnostic& fixed) {
        return fixed.code == error->code && fixed.where == error->where;
      });
      if (same != found.all().end()) add_example(*error, *same, analysis.free_sizes, sizes);
      return same != found.all().end();
    });
  }
  for (Diagnostic* error : open)
    error->note("no size was found at which this happens, but it could not be proved for all sizes at once");
}

}  // namespace uir
