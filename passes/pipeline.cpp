#include "passes/pipeline.h"

#include "passes/access/access.h"
#include "passes/auto/auto_schedule.h"
#include "passes/finish/finish.h"
#include "passes/gpu/gpu.h"
#include "passes/loops/blocked_sums.h"
#include "passes/stages/frozen.h"
#include "passes/stages/stages.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

namespace when {
bool always(const Compilation& /*job*/) { return true; }
bool automatic(const Compilation& job) { return job.chooses_schedule; }
bool relaxed(const Compilation& job) { return job.options.relaxed_math; }
bool scheduled(const Compilation& job) { return job.schedule || job.chooses_schedule; }
bool plain(const Compilation& job) { return !scheduled(job); }
bool gpu(const Compilation& job) { return job.options.gpu.has_value(); }
bool plain_or_gpu(const Compilation& job) { return plain(job) || gpu(job); }
bool scheduled_cpu(const Compilation& job) { return scheduled(job) && !gpu(job); }
bool scheduled_gpu(const Compilation& job) { return scheduled(job) && gpu(job); }

// With no source at hand, as when the library lists its finishing passes, it may have anything.
template <class Test>
bool source_has(const Compilation& job, Test test) {
  return !job.source ||
         std::ranges::any_of(job.source->placement.order, [&](Id id) { return test((*job.source)[id]); });
}
bool fields(const Compilation& job) {
  return source_has(job, [](const Statement& line) { return is_packing(line.op) || line.find(Attr::Mask); });
}
bool sparse(const Compilation& job) { return source_has(job, std::mem_fn(&Statement::is_sparse)); }
bool fills(const Compilation& job) {
  return source_has(job, [&](const Statement& line) {
    return line.op == Op::Scatter || (line.op == Op::Scan && scheduled(job));
  });
}
bool loaded_bounds(const Compilation& job) {
  return scheduled_cpu(job) && source_has(job, [&](const Statement& line) {
           return line.op == Op::Range && job.source->facts[line.operand(0)].from_load;
         });
}
bool masks_on_cpu(const Compilation& job) {
  return scheduled_cpu(job) &&
         source_has(job, [](const Statement& line) { return line.op == Op::Where || line.op == Op::Concat; });
}
bool layouts(const Compilation& job) { return fields(job) || sparse(job); }
bool atomics(const Compilation& job) {
  return fields(job) || source_has(job, std::mem_fn(&Statement::accumulates));
}
bool scheduled_fields(const Compilation& job) { return scheduled(job) && fields(job); }
bool sparse_cpu(const Compilation& job) { return scheduled_cpu(job) && sparse(job); }
}  // namespace when

template <void (*kRewrite)(LoopTree&)>
void on_tree(Compilation& job) {
  kRewrite(job.tree);
}

template <void (*kRewrite)(Exprs&, Block&)>
void on_tree(Compilation& job) {
  kRewrite(*job.tree.exprs, job.tree.body);
}

template <void (*kRewrite)(Block&)>
void on_tree(Compilation& job) {
  kRewrite(job.tree.body);
}

void choose_schedule(Compilation& job) { job.schedule = automatic_schedule(*job.source, job.options); }

void lower_tensors(Compilation& job) {
  const ReduceStyle reduce = job.options.reduce;
  job.tree = lower(*job.source,
                   job.schedule ? lowering_for(*job.source, *job.schedule, reduce) : LowerOptions{reduce});
  job.tree.tuned |= job.schedule.has_value();
}

void follow_schedule(Compilation& job) {
  apply_schedule(job.tree, *job.source, job.schedule.value(), job.options);
  job.tree.notes.insert(job.schedule.value().notes.begin(), job.schedule.value().notes.end());
}
void dissolve(Exprs& exprs, Block& body) { body = Rewriter(exprs).dissolve_single_iterations()(body); }
void demote_masks(Block& body) { demote_atomics(body, false); }
void demote_all(Block& body) { demote_atomics(body, true); }
// The C emitter gives outermost buffers the same memory, whatever their shapes.
void share_scratch(Compilation& job) {
  if (job.options.gpu) return share_gpu_buffers(*job.tree.exprs, job.tree.body);
  if (!job.tree.tuned) return share_buffers(*job.tree.exprs, job.tree.body);
  for (Node& node : job.tree.body) share_buffers(*job.tree.exprs, node.body);
}
void fit_vectors(Compilation& job) { fit_vector_loops(*job.tree.exprs, job.tree.body, job.options.target); }

// clang-format off
constexpr auto kPasses = std::to_array<PassInfo>({
  {"auto_schedule",              Phase::Arrange, when::automatic,     choose_schedule,
   "write the schedule for -O"},
  {"lower",                      Phase::Arrange, when::always,        lower_tensors,
   "turn tensor statements into plain loops"},
  {"slice_bits",                 Phase::Arrange, when::scheduled_fields, on_tree<slice_bits>,
   "compute a word of one-bit fields at once"},
  {"lower_access",               Phase::Arrange, when::layouts,       on_tree<lower_access>,
   "turn fields into shifts and masks, and sparse elements into lookups"},
  {"demote_atomics",             Phase::Arrange, when::fields,        on_tree<demote_masks>, ""},
  {"merge_field_stores",         Phase::Arrange, when::fields,        on_tree<merge_field_stores>,
   "make one store of those to the fields of a word"},
  {"fuse_multiply_adds",         Phase::Arrange, when::relaxed,       on_tree<fuse_multiply_adds>,
   "round a multiply and its add once, under --relaxed-math"},
  {"hoist_bounds",               Phase::Arrange, when::loaded_bounds, on_tree<hoist_bounds>,
   "load a bound that cannot change once, before all loops"},
  {"keep_accumulators",          Phase::Arrange, when::scheduled,     on_tree<keep_accumulators>,
   "give an element that a loop keeps updating a scalar of its own"},
  {"fit_gpu_kinds",              Phase::Arrange, when::scheduled_cpu, on_tree<fit_gpu_kinds>,
   "make block loops parallel and thread loops serial, for a CPU"},
  {"apply_schedule",             Phase::Arrange, when::scheduled,     follow_schedule,
   "arrange the loops as the schedule says"},
  {"fit_gpu_kinds",              Phase::Arrange, when::scheduled_cpu, on_tree<fit_gpu_kinds>, ""},
  {"skip_stale_slices",          Phase::Arrange, when::scheduled,     on_tree<skip_stale_slices>,
   "have a sliding window compute only what is new"},

  {"remove_dead_scratch",        Phase::Settle,  when::plain,         on_tree<remove_dead_scratch>, ""},
  {"fill_in_place",              Phase::Settle,  when::fills,         on_tree<fill_in_place>,
   "scatter or scan straight into the param that gets the result"},
  {"block_sums",                 Phase::Settle,  when::always,        on_tree<block_sums>,
   "cut long float sums into their blocks"},
  {"split_flattened_axes",       Phase::Settle,  when::plain,         on_tree<split_flattened_axes>,
   "split a loop where that removes a div and a mod"},
  {"merge_adjacent_axes",        Phase::Settle,  when::plain,         on_tree<merge_adjacent_axes>,
   "make one loop of two that step through memory as one"},
  {"share_buffers",              Phase::Settle,  when::plain,         on_tree<share_buffers>, ""},

  {"share_buffers",              Phase::Finish,  when::scheduled,     share_scratch,
   "give one buffer to stages whose lifetimes do not overlap"},
  {"dissolve_single_iterations", Phase::Finish,  when::plain_or_gpu,  on_tree<dissolve>,
   "replace each loop that runs once with its body"},
  {"offload",                    Phase::Finish,  when::gpu,           on_tree<offload>,
   "make GPU kernels of independent outer loops"},
  {"merge_thread_nests",         Phase::Finish,  when::scheduled_gpu, on_tree<merge_thread_nests>,
   "join neighbouring thread loops, so that they share loads"},
  {"specialize_tiles",           Phase::Finish,  when::scheduled_gpu, on_tree<specialize_tiles>,
   "give inner GPU tiles a copy without clamps and masks"},
  {"demote_atomics",             Phase::Finish,  when::atomics,       on_tree<demote_all>,
   "make a load and a store of each atomic whose word has one owner"},
  {"split_at_leaves",            Phase::Finish,  when::sparse_cpu,    on_tree<split_at_leaves>,
   "cut loops where they pass from one leaf to the next"},
  {"skip_masked",                Phase::Finish,  when::masks_on_cpu,  on_tree<skip_masked>,
   "skip the folds and terms that a mask throws away"},
  {"fit_vector_loops",           Phase::Finish,  when::scheduled_cpu, fit_vectors,
   "cut vector loops to the width of the CPU's vectors"},
  {"unroll_loops",               Phase::Finish,  when::scheduled,     on_tree<unroll_loops>,
   "replace unroll loops with copies of their bodies"},
  {"forward_stores",             Phase::Finish,  when::scheduled,     on_tree<forward_stores>,
   "replace small allocs with the values stored in them"},
  {"drop_zero_adds",             Phase::Finish,  when::scheduled,     on_tree<drop_zero_adds>,
   "drop the 0.0 that starts a sum, where no bit can change"},
  {"peel_borders",               Phase::Finish,  when::scheduled_cpu, on_tree<peel_borders>,
   "give a loop's interior a copy without clamps and masks"},
  {"remove_dead_scratch",        Phase::Finish,  when::scheduled,     on_tree<remove_dead_scratch>,
   "remove allocs that nothing loads, with their stores"},
});
// clang-format on

void run_passes(Compilation& job, Phase first, Phase last) {
  for (const PassInfo& pass : kPasses) {
    if (pass.phase >= first && pass.phase <= last && pass.applies(job)) pass.run(job);
  }
}

Lowered with_notes_told(const LoopTree& tree, const Remark& remark) {
  Lowered lowered = to_program(tree);
  for (const std::string& note : lowered.notes) {
    if (remark) remark("note: " + note);
  }
  return lowered;
}

bool has_gpu_kinds(const Analysis& analysis) {
  return std::ranges::any_of(analysis.placement.order, [&](Id id) {
    return analysis[id].op == Op::Range &&
           (analysis[id].kind() == LoopKind::Block || analysis[id].kind() == LoopKind::Thread);
  });
}

}  // namespace

std::span<const PassInfo> all_passes() { return kPasses; }

LoopTree loops_after(Phase phase, const Analysis& analysis, const Schedule* schedule,
                     const PassOptions& options) {
  Compilation job{&analysis, options, schedule ? std::optional(*schedule) : std::nullopt};
  run_passes(job, Phase::Arrange, phase);
  return std::move(job.tree);
}

bool needs_lowering(const Analysis& analysis, const PassOptions& options) {
  return options.relaxed_math || !analysis.is_scalar_form() || (options.gpu && !has_gpu_kinds(analysis));
}

Lowered compile(const Analysis& analysis, const Schedule* schedule, const PassOptions& options,
                const Remark& remark) {
  if (!schedule && !needs_lowering(analysis, options)) return {analysis};
  return with_notes_told(loops_after(Phase::Finish, analysis, schedule, options), remark);
}

TwoParts compile_in_two(const Analysis& analysis, const Schedule& schedule, const PassOptions& options,
                        const Remark& remark) {
  LoopTree each_call = loops_after(Phase::Settle, analysis, &schedule, options);
  LoopTree once = take_frozen_work(each_call, options.frozen);
  const auto finished = [&](LoopTree tree) {
    Compilation job{&analysis, options, schedule, false, std::move(tree)};
    run_passes(job, Phase::Finish, Phase::Finish);
    return with_notes_told(job.tree, remark).analysis;
  };
  return {finished(std::move(once)), finished(std::move(each_call))};
}

}  // namespace uir
