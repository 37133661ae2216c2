#include "api/lowering.h"

#include <algorithm>

#include "api/state/state.h"

namespace uir {
namespace {

bool has_gpu_kinds(const Analysis& analysis) {
  return std::ranges::any_of(analysis.placement.order, [&](Id id) {
    return analysis[id].op == Op::Range &&
           (analysis[id].kind() == LoopKind::Block || analysis[id].kind() == LoopKind::Thread);
  });
}

Lowered finished(LoopTree tree, bool scheduled, const PassOptions& options) {
  const auto state = std::make_shared<v1::detail::State>(std::move(tree));
  v1::Program program = v1::detail::Access::program(state);
  v1::Analyses analyses(program);
  const v1::Config config{.backend = options.gpu ? v1::Backend::Cuda : v1::Backend::C,
                          .optimize = scheduled,
                          .cpu = options.target.name};
  v1::detail::for_uirc([&] { v1::finish_loops(program, config, analyses); });
  return to_program(state->tree());
}

}  // namespace

PassOptions pass_options(const v1::Config& config) {
  const GpuArch arch = arch_named(config.arch.empty() ? kDefaultArch : config.arch);
  return {target_named(config.cpu), config.relaxed_math,
          config.permute_reductions ? ReduceStyle::Permute : ReduceStyle::Strided,
          config.is_for_gpu() ? std::optional(arch) : std::nullopt};
}

v1::Program public_program(const Analysis& analysis, const Source& source) {
  const auto lines = static_cast<uint32_t>(std::ranges::count(source.text, '\n') + 1);
  return v1::detail::Access::program(
      std::make_shared<v1::detail::State>(v1::detail::Origins(source.name, lines), Lowered{analysis}));
}

bool needs_lowering(const Analysis& analysis, const PassOptions& options) {
  return options.relaxed_math || !is_scalar_form(analysis) || (options.gpu && !has_gpu_kinds(analysis));
}

Lowered plain_program(const Analysis& analysis, const PassOptions& options) {
  return finished(plain_loops(analysis, options), false, options);
}

Lowered scheduled_program(const Analysis& analysis, const Schedule& schedule, const PassOptions& options) {
  return finished(arrange_loops(analysis, schedule, options), true, options);
}

ScalarLoops::ScalarLoops(Lowered lowered, bool tuned, const std::optional<GpuArch>& arch, Remark remark)
    : lowered(std::move(lowered)),
      tuned_(tuned),
      arch_(arch.value_or(arch_named(kDefaultArch))),
      remark_(std::move(remark)) {
  for (const std::string& loop : this->lowered.made_serial)
    note(fmt::format("%{} runs serially, since it could not be proved free of races after lowering", loop));
}

ScalarLoops ScalarLoops::of(const Analysis& analysis, const Schedule* schedule, const PassOptions& options,
                            Remark remark) {
  return {schedule                            ? scheduled_program(analysis, *schedule, options)
          : needs_lowering(analysis, options) ? plain_program(analysis, options)
                                              : Lowered{analysis},
          schedule != nullptr, options.gpu, std::move(remark)};
}

void ScalarLoops::note(const std::string& text) const {
  if (remark_) remark_("note: " + text);
}

EmitOptions ScalarLoops::emit_options() const {
  return {.tuned = tuned_, .written_before_read = lowered.written_before_read, .streamed = lowered.streamed};
}

CudaSource ScalarLoops::cuda(const EmitOptions& options) const {
  CudaSource source = emit_cuda(lowered.analysis, {options, arch_, lowered.block_threads});
  for (const std::string& text : source.notes) note(text);
  return source;
}

CompiledKernel ScalarLoops::compile() const {
  CompiledKernel kernel(emit_c(lowered.analysis, emit_options()), lowered.analysis.params.size(),
                        lowered.analysis.scratch_bytes());
  if (!kernel.has_its_threads())
    note("the C compiler has no OpenMP, so the parallel loops run on one thread");
  return kernel;
}

GpuKernel ScalarLoops::compile(const GpuTarget& target) const {
  return {cuda().text, lowered.analysis.params.size(), target.arch};
}

sim::Options ScalarLoops::simulator_options() const {
  sim::Options options{.arch = arch_};
  for (const Id param : lowered.analysis.params)
    options.names.push_back(lowered.analysis.program.spelling(param));
  return options;
}

}  // namespace uir
