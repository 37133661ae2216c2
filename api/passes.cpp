// The table of passes/pipeline.cpp, as functions of the public handles.
#include "api/bridge.h"
#include "api/state/state.h"
#include "passes/gradient/gradient.h"
#include "passes/pipeline.h"
#include "system/timing.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir::v1 {
namespace {

using detail::State;

double seconds_for(const std::function<void()>& work) {
  return detail::for_library([&] { return milliseconds_for(work); }) / 1000;
}

void run_pass(std::string_view name, Program& program, const Config& config,
              const std::function<void(State&)>& work) {
  const double seconds = seconds_for([&] { work(*detail::Access::state(program)); });
  if (config.after_pass) config.after_pass(std::string(name), program, seconds);
}

const Analysis& verified(State& state) { return state.graph()->proved().analysis; }

Compilation job_for(const Config& config) {
  return {.options = detail::for_library([&] { return pass_options(config); })};
}

// Runs the passes that arrange and settle the loops. If one throws, the program is unchanged.
void arrange(std::string_view name, Program& program, const Config& config, Compilation job) {
  State& state = *detail::Access::state(program);
  job.source = &verified(state);
  double total = 0;
  for (const PassInfo& pass : all_passes()) {
    if (pass.phase == Phase::Finish || !pass.applies(job)) continue;
    const bool makes_loops = job.schedule || !job.chooses_schedule;  // there are none while -O chooses
    const double seconds = seconds_for([&] { pass.run(job); });
    total += seconds;
    if (config.after_pass && state.shows_steps)
      config.after_pass(std::string(pass.name),
                        makes_loops ? detail::Access::program(state.with(job.tree)) : program, seconds);
  }
  state.become(std::move(job.tree));
  if (config.after_pass && !state.shows_steps) config.after_pass(std::string(name), program, total);
}

void finish(const PassInfo& pass, Program& program, const Config& config) {
  run_pass(pass.name, program, config, [&](State& state) {
    Compilation job = job_for(config);
    job.tree = state.tree();
    job.tree.tuned |= config.is_scheduled();
    pass.run(job);
    state.become(std::move(job.tree));
  });
}

Step step_of(const PassInfo& pass) {
  return {std::string(pass.name), [&pass](Program& program, const Config& config, Analyses& /*analyses*/) {
            finish(pass, program, config);
          }};
}

// Of a pass with two rows, the one that has its summary.
const PassInfo& pass_named(std::string_view name) {
  return *std::ranges::find_if(
      all_passes(), [&](const PassInfo& pass) { return pass.name == name && !pass.summary.empty(); });
}

void finish(std::string_view name, Program& program, const Config& config) {
  finish(pass_named(name), program, config);
}

}  // namespace

std::vector<Step> finishing_steps(const Config& config) {
  Compilation job = job_for(config);
  job.chooses_schedule = config.is_scheduled();
  std::vector<Step> steps;
  for (const PassInfo& pass : all_passes()) {
    if (pass.phase == Phase::Finish && pass.applies(job)) steps.push_back(step_of(pass));
  }
  return steps;
}

bool needs_lowering(const Program& program, const Config& config) {
  if (config.optimize && !config.schedule.empty())
    throw detail::usage_error(detail::kNowhere, "a Config may optimize or have a schedule, but not both");
  if (config.is_scheduled()) return true;
  if (config.backend == Backend::Oracle) return config.relaxed_math;
  return detail::for_library(
      [&] { return uir::needs_lowering(verified(*detail::Access::state(program)), pass_options(config)); });
}

void remove_dead_values(Program& program, const Config& config, Analyses& /*analyses*/) {
  run_pass(__func__, program, config, [](State& state) {
    detail::Graph& graph = *state.graph();
    IdMap<bool> used(graph.statements().size());
    for (Id id = graph.lines().above(Id::None); id != Id::None; id = graph.lines().above(id)) {
      if (used[id] || is_root(graph[id].op)) {
        for_each_use(graph[id], [&](Id operand) { used[operand] = true; });
      } else {
        graph.erase(id);
      }
    }
  });
}

void gradient(Program& program, const Config& config, Analyses& /*analyses*/,
              const std::vector<std::string>& with_respect_to) {
  run_pass(__func__, program, config, [&](State& state) {
    try {
      state.become(gradient_of(verified(state), with_respect_to));
    } catch (const GradientError& error) {
      throw Error(state.history().origins.explain({error.diagnostic}));
    }
  });
}

void lower(Program& program, const Config& config, Analyses& /*analyses*/) {
  arrange(__func__, program, config, job_for(config));
}

void apply_schedule(Program& program, const Config& config, Analyses& /*analyses*/,
                    const std::string& schedule) {
  Compilation job = job_for(config);
  detail::for_library([&] {
    Diagnostics diagnostics;
    job.schedule = parse_schedule(decode_text(schedule), diagnostics);
    if (diagnostics.error_count() > 0) throw ScheduleError(diagnostics.all()[0]);
  });
  arrange(__func__, program, config, std::move(job));
}

void auto_schedule(Program& program, const Config& config, Analyses& /*analyses*/) {
  Compilation job = job_for(config);
  job.chooses_schedule = true;
  arrange(__func__, program, config, std::move(job));
}

#define UIR_FINISHING_PASS(name) \
  void name(Program& program, const Config& config, Analyses&) { finish(#name, program, config); }
UIR_FINISHING_PASS(lower_access)
UIR_FINISHING_PASS(demote_atomics)
UIR_FINISHING_PASS(merge_field_stores)
UIR_FINISHING_PASS(split_at_leaves)
UIR_FINISHING_PASS(share_buffers)
UIR_FINISHING_PASS(dissolve_single_iterations)
UIR_FINISHING_PASS(offload)
UIR_FINISHING_PASS(merge_thread_nests)
UIR_FINISHING_PASS(specialize_tiles)
UIR_FINISHING_PASS(fit_vector_loops)
UIR_FINISHING_PASS(unroll_loops)
UIR_FINISHING_PASS(forward_stores)
UIR_FINISHING_PASS(drop_zero_adds)
UIR_FINISHING_PASS(peel_borders)
UIR_FINISHING_PASS(remove_dead_scratch)
#undef UIR_FINISHING_PASS

}  // namespace uir::v1

namespace uir {

PassOptions pass_options(const v1::Config& config) {
  const GpuArch arch = arch_named(config.arch.empty() ? kDefaultArch : config.arch);
  return {target_named(config.cpu), config.relaxed_math,
          config.permute_reductions ? ReduceStyle::Permute : ReduceStyle::Strided,
          config.is_for_gpu() ? std::optional(arch) : std::nullopt};
}

v1::Program public_program(const Analysis& analysis, const Source& source) {
  const auto lines = static_cast<uint32_t>(std::ranges::count(source.text, '\n') + 1);
  const auto state =
      std::make_shared<v1::detail::State>(v1::detail::Origins(source.name, lines), Lowered{analysis});
  state->shows_steps = true;
  return v1::detail::Access::program(state);
}

std::vector<v1::Step> public_passes() {
  const auto schedule = [](v1::Program& program, const v1::Config& config, v1::Analyses& analyses) {
    if (config.schedule.empty()) throw input_error("the pass apply_schedule needs a --schedule");
    v1::apply_schedule(program, config, analyses, config.schedule);
  };
  std::vector<v1::Step> steps = {{"remove_dead_values", v1::remove_dead_values},
                                 {"lower", v1::lower},
                                 {"apply_schedule", schedule},
                                 {"auto_schedule", v1::auto_schedule},
                                 {"lower_access", v1::lower_access},
                                 {"merge_field_stores", v1::merge_field_stores}};
  for (const PassInfo& pass : all_passes()) {
    if (pass.phase == Phase::Finish) steps.push_back(v1::step_of(pass));
  }
  return steps;
}

}  // namespace uir
