// Compiling for each back end.
#include "uir/v1/kernel.h"

#include "api/bridge.h"
#include "api/state/arrays.h"
#include "api/state/state.h"
#include "backends/backends.h"
#include "text/strings.h"

namespace uir::v1 {
namespace {

using detail::bad_launch;

const uir::Backend& backend_for(const Config& config) {
  constexpr std::array kNames = {"oracle", "c", "cuda", "cuda-sim"};  // in the order of the public enum
  return backend_named(kNames.at(static_cast<size_t>(config.backend)));
}

Lowered loops_for(Program& program, const Config& config, const Pass& pipeline) {
  Analyses analyses(program);
  if (pipeline) pipeline(program, config, analyses);
  Lowered lowered = detail::Access::state(program)->for_emitter();
  if (config.backend != Backend::Oracle && !lowered.analysis.is_scalar_form())
    throw bad_launch(
        "the pipeline left tensor statements, which only the oracle runs; end it with standard_pipeline, or "
        "lower");
  return lowered;
}

}  // namespace

struct Kernel::Compiled {
  Analysis loops = {};
  std::vector<bool> stored = {};
  Runnable program = {};
  std::vector<std::string> notes = {};
};

Kernel::Kernel(Program program, const Config& config, const Pass& pipeline) {
  Compiled compiled;
  Config planned = config;
  GpuTarget gpu;
  if (config.backend == Backend::Cuda)
    gpu = detail::for_library([&] { return GpuTarget::find(planned.arch); });
  const Lowered lowered = loops_for(program, planned, pipeline);
  for (const std::string& note : lowered.notes) compiled.notes.push_back("note: " + note);

  const Analysis& analysis = lowered.analysis;
  compiled.loops = analysis;
  compiled.stored = analysis.stored_slots();
  const auto remark = [&](const std::string& note) { compiled.notes.push_back(note); };
  compiled.program = detail::for_library([&] {
    return backend_for(config).prepare(analysis, {pass_options(planned).gpu, remark, gpu.arch});
  });
  compiled_ = std::make_shared<Compiled>(std::move(compiled));
}

void Kernel::launch(std::span<const Array> arrays) const { launch(arrays, {}); }

void Kernel::launch(std::span<const Array> arrays, const std::map<std::string, int32_t>& sizes) const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  const Runnable& program = compiled_->program;
  const bool on_gpu = !arrays.empty() && arrays[0].on_gpu && program.on_gpu;
  const std::vector<void*> arguments =
      detail::checked_arguments(compiled_->loops, compiled_->stored, arrays, sizes, on_gpu);
  detail::for_library(
      [&] { on_gpu ? program.on_gpu.value().launch(arguments.data()) : program.run(arguments.data()); });
}

const std::vector<std::string>& Kernel::notes() const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  return compiled_->notes;
}

std::string emit(Program program, const Config& config, const std::string& function, const Pass& pipeline) {
  if (config.backend == Backend::Oracle)
    throw bad_launch("the oracle interprets, so it has no source to emit");
  const Lowered lowered = loops_for(program, config, pipeline);
  return detail::for_library(
      [&] { return emitted_text(lowered.analysis, {pass_options(config).gpu}, {function}); });
}

}  // namespace uir::v1
