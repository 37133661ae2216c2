// The standard pipeline: from a program to the scalar loops that an emitter takes.
//
// It uses only the public headers. To change it, copy this file, give the namespace a name of your own, and
// pass your standard_pipeline to Kernel or emit.
#include <uir/v1/passes.h>

namespace uir::v1 {

using namespace ::uir::v1;  // for a copy in another namespace

void finish_loops(Program& program, const Config& config, Analyses& analyses) {
  const auto run = [&](const Pass& pass) { pass(program, config, analyses); };
  const bool gpu = config.is_for_gpu();
  if (config.is_scheduled()) run(share_buffers);
  if (gpu || !config.is_scheduled()) run(dissolve_single_iterations);
  if (gpu) run(offload);
  if (!config.is_scheduled()) return;  // plain loops are for reading

  if (gpu) {
    run(merge_thread_nests);
    run(specialize_tiles);
  } else {
    run(fit_vector_loops);
  }
  run(unroll_loops);
  run(forward_stores);
  run(drop_zero_adds);
  if (!gpu) run(peel_borders);
  run(remove_dead_scratch);
}

void standard_pipeline(Program& program, const Config& config, Analyses& analyses) {
  if (!needs_lowering(program, config)) return;
  if (config.optimize) {
    auto_schedule(program, config, analyses);
  } else if (config.is_scheduled()) {
    apply_schedule(program, config, analyses, config.schedule);
  } else {
    lower(program, config, analyses);
  }
  (finish_loops)(program, config, analyses);  // the parentheses keep a copy from also finding the library's
}

}  // namespace uir::v1
