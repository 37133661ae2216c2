#include "uirc/profile.h"

#include <map>

#include "system/timing.h"
#include "text/strings.h"

namespace uir {

std::vector<StageTime> profile_of(const Analysis& source, const Analysis& loops, std::vector<Tensor>& slots,
                                  const CallNumbers& numbers, double seconds) {
  const Runnable program = backend_named("c").prepare(loops, {.source = emit_c(loops, {.profile = true})});
  const std::function<void()> call = program.bound_to(slots, numbers);
  call();  // the first touches the memory
  const std::vector<double> before(program.line_ms, program.line_ms + last_line_of(loops) + 1);
  double calls = 0;
  const auto counted_call = [&] {
    call();
    calls++;
  };
  time_in_turns({counted_call}, seconds);

  std::map<uint32_t, std::string> names;
  for (const Id id : source.placement.order) names[source.program.line(id)] = source.program.spelling(id);
  std::vector<StageTime> stages;
  for (uint32_t line = 0; line < before.size(); line++) {
    if (program.line_ms[line] > 0)
      stages.push_back({line, names[line], (program.line_ms[line] - before[line]) / calls});
  }
  std::ranges::stable_sort(stages, std::greater(), &StageTime::ms);
  return stages;
}

std::string profile_text(const std::vector<StageTime>& stages) {
  double total = 1e-12;
  for (const StageTime& stage : stages) total += stage.ms;
  std::vector<std::vector<std::string>> rows = {{"line", "stage", "ms", "share"}};
  for (const StageTime& stage : stages) {
    rows.push_back({std::to_string(stage.line), stage.name, fmt::format("{:.4f}", stage.ms),
                    fmt::format("{:.1f}%", 100 * stage.ms / total)});
  }
  return table_text(rows, "rlrr");
}

Json profile_json(const std::vector<StageTime>& stages) {
  Json json = Json::array();
  for (const StageTime& stage : stages)
    json.push_back({{"line", stage.line}, {"name", stage.name}, {"ms", stage.ms}});
  return json;
}

}  // namespace uir
