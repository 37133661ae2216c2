#include "passes/pipeline.h"

#include "passes/finish/finish.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/rewriter.h"

namespace uir {

LoopTree plain_loops(const Analysis& analysis, const PassOptions& options) {
  LoopTree tree = lower(analysis, {options.reduce});
  Exprs& exprs = *tree.exprs;
  if (options.relaxed_math) fuse_multiply_adds(exprs, tree.body);
  remove_dead_scratch(tree.body);
  split_flattened_axes(exprs, tree.body);
  merge_adjacent_axes(exprs, tree.body);
  share_buffers(exprs, tree.body);
  return tree;
}

Lowered plain_program(const Analysis& analysis, const PassOptions& options) {
  LoopTree tree = plain_loops(analysis, options);
  tree.body = Rewriter(*tree.exprs).dissolve_single_iterations()(tree.body);
  if (options.gpu) offload(*tree.exprs, tree.body);
  return to_program(tree);
}

Lowered scheduled_program(const Analysis& analysis, const Schedule& schedule, const PassOptions& options) {
  LoopTree tree = arrange_loops(analysis, schedule, options);
  Exprs& exprs = *tree.exprs;
  share_buffers(exprs, tree.body);
  if (options.gpu) {
    tree.body = Rewriter(exprs).dissolve_single_iterations()(tree.body);
    offload(exprs, tree.body);
    merge_thread_nests(exprs, tree.body);
    specialize_tiles(exprs, tree.body);
  } else {
    fit_vector_loops(exprs, tree.body, options.target);
  }
  unroll_loops(exprs, tree.body);
  forward_stores(exprs, tree.body);
  drop_zero_adds(exprs, tree.body);
  if (!options.gpu) peel_borders(exprs, tree.body);
  remove_dead_scratch(tree.body);
  return to_program(tree);
}

}  // namespace uir
