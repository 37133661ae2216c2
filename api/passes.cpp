// The passes of passes/, as functions of the public handles.
#include "api/lowering.h"
#include "api/pass_list.h"
#include "api/state/state.h"
#include "passes/auto/auto_schedule.h"
#include "passes/finish/finish.h"
#include "passes/gpu/gpu.h"
#include "passes/gradient/gradient.h"
#include "passes/tree/rewriter.h"
#include "runtime/timing.h"
#include "uir/error.h"
#include "uir/text/unicode.h"

namespace uir::v1 {
namespace {

using detail::State;

void run_pass(const char* name, Program& program, const Config& config,
              const std::function<void(State&)>& work) {
  State& state = *detail::Access::state(program);
  const double milliseconds = detail::for_library([&] { return milliseconds_for([&] { work(state); }); });
  if (config.after_pass) config.after_pass(name, program, milliseconds / 1000);
}

void run_on_tree(const char* name, Program& program, const Config& config,
                 const std::function<void(Exprs&, Block&)>& rewrite) {
  run_pass(name, program, config, [&](State& state) {
    LoopTree& tree = state.tree();
    rewrite(*tree.exprs, tree.body);
  });
}

const Analysis& verified(State& state) { return state.graph()->proved().analysis; }

}  // namespace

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
      if (used[id] || is_effect(graph[id].op) || graph[id].op == Op::Param) {
        detail::for_each_use(graph[id], [&](Id operand) { used[operand] = true; });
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
  run_pass(__func__, program, config,
           [&](State& state) { state.become(plain_loops(verified(state), pass_options(config))); });
}

void apply_schedule(Program& program, const Config& config, Analyses& /*analyses*/,
                    const std::string& schedule) {
  run_pass(__func__, program, config, [&](State& state) {
    Diagnostics diagnostics;
    const Schedule parsed = parse_schedule(decode_text(schedule), diagnostics);
    if (diagnostics.error_count() > 0) throw ScheduleError(diagnostics.all()[0]);
    state.become(arrange_loops(verified(state), parsed, pass_options(config)));
  });
}

void auto_schedule(Program& program, const Config& config, Analyses& /*analyses*/) {
  run_pass(__func__, program, config, [&](State& state) {
    const PassOptions options = pass_options(config);
    state.become(arrange_loops(verified(state), automatic_schedule(verified(state), options), options));
  });
}

void dissolve_single_iterations(Program& program, const Config& config, Analyses& /*analyses*/) {
  run_on_tree(__func__, program, config,
              [](Exprs& exprs, Block& body) { body = Rewriter(exprs).dissolve_single_iterations()(body); });
}

void fit_vector_loops(Program& program, const Config& config, Analyses& /*analyses*/) {
  run_on_tree(__func__, program, config, [&](Exprs& exprs, Block& body) {
    uir::fit_vector_loops(exprs, body, pass_options(config).target);
  });
}

void remove_dead_scratch(Program& program, const Config& config, Analyses& /*analyses*/) {
  run_on_tree(__func__, program, config,
              [](Exprs& /*exprs*/, Block& body) { uir::remove_dead_scratch(body); });
}

// The rest need nothing but the tree.
#define UIR_TREE_PASS(name)                                      \
  void name(Program& program, const Config& config, Analyses&) { \
    run_on_tree(#name, program, config, uir::name);              \
  }
UIR_TREE_PASS(share_buffers)
UIR_TREE_PASS(offload)
UIR_TREE_PASS(merge_thread_nests)
UIR_TREE_PASS(specialize_tiles)
UIR_TREE_PASS(unroll_loops)
UIR_TREE_PASS(forward_stores)
UIR_TREE_PASS(drop_zero_adds)
UIR_TREE_PASS(peel_borders)
#undef UIR_TREE_PASS

const std::vector<detail::NamedPass>& detail::named_passes() {
  const auto schedule = [](Program& program, const Config& config, Analyses& analyses) {
    if (config.schedule.empty()) throw input_error("the pass apply_schedule needs a --schedule");
    apply_schedule(program, config, analyses, config.schedule);
  };
  static const std::vector<NamedPass> passes = {
      {"remove_dead_values", remove_dead_values, "erase the values that no store needs"},
      {"lower", lower, "turn tensor statements into plain loops"},
      {"apply_schedule", schedule, "lower as the --schedule says"},
      {"auto_schedule", auto_schedule, "lower as -O would"},
      {"share_buffers", share_buffers, "give one buffer to stages whose lifetimes do not overlap"},
      {"dissolve_single_iterations", dissolve_single_iterations,
       "replace each loop that runs once with its body"},
      {"offload", offload, "make GPU kernels of independent outer loops"},
      {"merge_thread_nests", merge_thread_nests, "join neighbouring thread loops, so that they share loads"},
      {"specialize_tiles", specialize_tiles, "give inner GPU tiles a copy without clamps and masks"},
      {"fit_vector_loops", fit_vector_loops, "cut vector loops to the width of the CPU's vectors"},
      {"unroll_loops", unroll_loops, "replace unroll loops with copies of their bodies"},
      {"forward_stores", forward_stores, "replace small allocs with the values stored in them"},
      {"drop_zero_adds", drop_zero_adds, "drop the 0.0 that starts a sum, where no bit can change"},
      {"peel_borders", peel_borders, "give a loop's interior a copy without clamps and masks"},
      {"remove_dead_scratch", remove_dead_scratch, "remove allocs that nothing loads, with their stores"},
  };
  return passes;
}

}  // namespace uir::v1
