// Compiles two schedules and times them in turns, on random data or on a photograph.
#include <algorithm>

#include "backends/backends.h"
#include "lab/routes/photograph.h"
#include "lab/routes/routes.h"
#include "runtime/compiled.h"
#include "system/timing.h"

namespace uir::serve {
namespace {

constexpr double kRaceSeconds = 0.25;  // for each schedule

}  // namespace

Json race_route(const Json& request) {
  const Json texts = request.value("schedules", Json());
  if (!texts.is_array() || texts.empty() || texts.size() > 2 || !std::ranges::all_of(texts, &Json::is_string))
    throw input_error("'schedules' must be a list of one or two strings");
  std::optional<Photograph> photograph;
  if (const std::string file = text_field(request, "photograph", ""); !file.empty()) photograph.emplace(file);
  const Analysis analysis =
      (photograph ? photograph->program(request) : requested_program(request)).analysis();
  std::vector<Tensor> inputs = random_inputs(analysis);
  if (photograph) photograph->fill(analysis, inputs);

  pin_threads();
  const CallNumbers numbers = dense_numbers(analysis, {});
  std::vector<std::string> notes;
  const auto note = [&](const std::string& remark) { notes.push_back(remark); };
  std::vector<Runnable> kernels;
  std::vector<std::vector<Tensor>> results;
  for (const Json& text : texts) {
    const Schedule schedule = schedule_from(written_out(text.get<std::string>(), analysis));
    kernels.push_back(
        backend_named("c").prepare(compile(analysis, &schedule, {}, note).analysis, {.remark = note}));
    kernels.back()(results.emplace_back(inputs), numbers);
  }
  const bool same = std::ranges::equal(results.front(), results.back(), [](const Tensor& a, const Tensor& b) {
    return !first_difference(a, b);
  });
  Json answer = {{"sizes", sizes_json(analysis)}, {"same", same}, {"notes", notes}, {"cpu", cpu_name()}};
  try {
    if (photograph) answer["picture"] = output_picture(analysis, results.back());
  } catch (const Error& error) {
    answer["no_picture"] = error.what();
  }

  std::vector<std::function<void()>> rivals;
  rivals.reserve(kernels.size());
  for (const Runnable& kernel : kernels) rivals.emplace_back([&] { kernel(inputs, numbers); });
  for (const Timing& timing : time_in_turns(rivals, kRaceSeconds))
    answer["times"].push_back(
        {{"median_ms", timing.median_ms()}, {"spread", timing.spread()}, {"runs", timing.samples_ms.size()}});
  return answer;
}

}  // namespace uir::serve
