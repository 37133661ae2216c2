// The standard pipeline for uirc's own tools, which hold a verified program and perhaps a parsed schedule.
#pragma once

#include <functional>

#include "emit_cuda/emit_cuda.h"
#include "passes/plain_loops.h"
#include "passes/tree/to_program.h"
#include "runtime/compiled.h"
#include "runtime/cuda/device.h"
#include "runtime/cuda/gpu_kernel.h"
#include "runtime/cuda_sim/cuda_sim.h"
#include "uir/v1/passes.h"

namespace uir {

PassOptions pass_options(const v1::Config& config);

// A handle to a copy of the program, for the public passes.
v1::Program public_program(const Analysis& analysis, const Source& source);

// False if, with no schedule, the emitter can take the program as it is written.
bool needs_lowering(const Analysis& analysis, const PassOptions& options);

// The loops as lowering writes them, for reading.
Lowered plain_program(const Analysis& analysis, const PassOptions& options);

// The loops as a schedule arranges them, for speed. Throws a ScheduleError if a directive is refused.
Lowered scheduled_program(const Analysis& analysis, const Schedule& schedule, const PassOptions& options);

using Remark = std::function<void(const std::string&)>;

// Scalar loops, ready for an emitter.
class ScalarLoops {
 public:
  // `remark` is told whatever the user should know, such as that a loop lost its kind.
  ScalarLoops(Lowered lowered, bool tuned, const std::optional<GpuArch>& arch, Remark remark = {});

  // The schedule may be null.
  static ScalarLoops of(const Analysis& analysis, const Schedule* schedule, const PassOptions& options,
                        Remark remark = {});

  EmitOptions emit_options() const;
  CudaSource cuda(const EmitOptions& options) const;
  CudaSource cuda() const { return cuda(emit_options()); }

  CompiledKernel compile() const;
  GpuKernel compile(const GpuTarget& target) const;
  sim::Options simulator_options() const;

  Lowered lowered;

 private:
  void note(const std::string& text) const;

  bool tuned_;
  GpuArch arch_;
  Remark remark_;
};

}  // namespace uir
