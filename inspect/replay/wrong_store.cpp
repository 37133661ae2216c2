#include "inspect/replay/wrong_store.h"

#include <algorithm>

#include "course/judges/reference.h"
#include "uir/error.h"
#include "verifier/verify.h"

namespace uir {

FailedCase failed_case(const Exercise& exercise, const Source& submission, uint64_t seed) {
  if (exercise.language != "uir")
    throw input_error("{} is not answered with a .uir program, so there is nothing to step through",
                      exercise.id);
  Grade marked = grade(exercise, submission, seed);
  if (!marked.counterexample) {
    throw input_error("there is no wrong case of {} to step through: {}", exercise.id,
                      marked.passed() ? "the program passes" : marked.message);
  }
  Diagnostics diagnostics;
  Program program = with_sizes(exercise.parsed(submission, diagnostics), marked.counterexample->sizes);
  return {analyse(std::move(program), diagnostics), std::move(*marked.counterexample)};
}

WrongStore first_wrong_store(const Recording& recording, const Counterexample& example) {
  const Analysis& analysis = recording.analysis;
  const Id buffer = analysis.params[example.slot];
  const DType dtype = analysis.dtype(buffer);
  const auto found = [&](StepNumber step, int64_t position, std::string_view sentence) {
    return WrongStore{step,
                      {buffer, position},
                      fmt::format(fmt::runtime(sentence),
                                  element_text(analysis[buffer].name, position, analysis.shape(buffer)),
                                  value_text(dtype, example.got.get(position)),
                                  value_text(dtype, example.wanted.get(position)))};
  };
  if (!recording.is_complete)
    return found(0, example.position,
                 "{} ends as {}, but should be {}. The run is too long to find its store.");

  std::vector<StepNumber> last_write(example.wanted.size(), 0);
  StepNumber shut_out = 0;
  for (const Id id : analysis.placement.order) {
    if (analysis.facts[id].buffer != buffer) continue;
    const Track& track = recording.tracks[id];
    for (size_t run = 0; run < track.places.size(); run++) {
      if (track.masked[run] && std::cmp_not_equal(track.places[run], example.position)) continue;
      StepNumber& last = track.masked[run] ? shut_out : last_write[track.places[run]];
      last = std::max(last, track.steps[run]);
    }
  }
  std::optional<int64_t> first;
  for (int64_t position = 0; position < example.wanted.size(); position++) {
    const bool is_wrong =
        canonical(dtype, example.got.get(position)) != canonical(dtype, example.wanted.get(position));
    if (is_wrong && last_write[position] > 0 && (!first || last_write[position] < last_write[*first]))
      first = position;
  }
  if (first)
    return found(last_write[*first], *first, "The first wrong store leaves {} at {}; it should be {}.");
  if (shut_out > 0)
    return found(shut_out, example.position,
                 "A shut gate leaves {} at the {} it started with; it should be {}.");
  return found(recording.last_step(), example.position,
               "Nothing stores to {}, so it keeps the {} it started with; it should be {}.");
}

}  // namespace uir
