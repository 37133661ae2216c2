#include "uirc/session.h"

#include "oracle/oracle.h"
#include "parser/parser.h"
#include "passes/auto/auto_schedule.h"
#include "runtime/files/io.h"
#include "uir/random.h"
#include "verifier/verify.h"

namespace uir {
namespace {

std::vector<Setting> settings_of(const std::string& flag, const std::vector<std::string>& texts) {
  std::vector<Setting> settings;
  settings.reserve(texts.size());
  for (const std::string& text : texts) settings.push_back(Setting::parse(flag, text));
  return settings;
}

bool has_gpu_kinds(const Analysis& analysis) {
  return std::ranges::any_of(analysis.placement.order, [&](Id id) {
    return analysis[id].op == Op::Range &&
           (analysis[id].kind() == LoopKind::Block || analysis[id].kind() == LoopKind::Thread);
  });
}

template <class Work>
auto blaming(const LoadedSchedule& schedule, Work work) {
  try {
    return work();
  } catch (const ScheduleError& error) {
    throw Rejected{schedule.source, {error.diagnostic}};
  }
}

}  // namespace

void ProgramFlags::declare_program(Options& options) {
  options.text("FILE", "", file, "A .uir program, or - for standard input");
  options.texts("-D", "NAME=N", sizes, "Set a size");
}

void ProgramFlags::declare_inputs(Options& options) {
  options.texts("--in", "NAME=SOURCE", inputs,
                "Fill a param from a literal, or a .npy, CSV, text or image file");
}

void ProgramFlags::declare_language(Options& options) {
  options.choice("--target", language, {"c", "cuda"}, "The language that the loops are for; c by default");
}

void ProgramFlags::declare_target(Options& options) {
  options.text("--cpu", "NAME", cpu, "Schedule for native (the default), sse2, avx2, avx512 or neon");
  options.text("--arch", "NAME", arch, "Keep CUDA within the limits of this GPU; sm_80 by default");
  options.flag("--relaxed-math", relaxed_math,
               "Allow fused multiply-adds and regrouped float sums, which change results");
  options.choice("--reduce", reduce, {"strided", "permute"},
                 "Reduce in place (the default), or from a copy with the reduced axes last");
}

void ProgramFlags::declare_passes(Options& options) {
  options.flag("-O", optimize, "Optimize with the automatic schedule; no bit of the result changes");
  options.texts("--schedule", "FILE", schedules, "Optimize with the schedule in a file");
  declare_target(options);
}

PassOptions ProgramFlags::pass_options() const {
  const GpuArch limits = arch_named(arch.empty() ? kDefaultArch : arch);
  return {target_named(cpu), relaxed_math, reduce == "permute" ? ReduceStyle::Permute : ReduceStyle::Strided,
          is_for_gpu() ? std::optional(limits) : std::nullopt};
}

LoadedSchedule LoadedSchedule::read(const std::string& path) {
  LoadedSchedule loaded{read_source(path), {}};
  Diagnostics diagnostics;
  loaded.schedule = parse_schedule(loaded.source.text, diagnostics);
  if (diagnostics.error_count() > 0) throw Rejected{loaded.source, diagnostics.all()};
  return loaded;
}

EmitOptions ScalarLoops::emit_options() const {
  return {.tuned = tuned, .written_before_read = lowered.written_before_read, .streamed = lowered.streamed};
}

CompiledKernel ScalarLoops::compile() const {
  CompiledKernel kernel(emit_c(lowered.analysis, emit_options()), lowered.analysis.params.size(),
                        lowered.analysis.scratch_bytes());
  if (!kernel.has_its_threads())
    remark("note: the C compiler has no OpenMP, so the parallel loops run on one thread");
  return kernel;
}

CudaSource ScalarLoops::cuda(const EmitOptions& options) const {
  CudaSource source =
      emit_cuda(lowered.analysis, {options, arch.value_or(arch_named(kDefaultArch)), lowered.block_threads});
  for (const std::string& note : source.notes) remark("note: " + note);
  return source;
}

Session::Session(const ProgramFlags& flags, bool quiet) : flags_(flags), source_(read_source(flags.file)) {
  flags.pass_options();  // a wrong --cpu is wrong whether or not it comes to matter
  Program program = parse(source_.text, diagnostics_);
  if (diagnostics_.error_count() == 0)
    bindings_.emplace(program, settings_of("-D", flags.sizes), settings_of("--in", flags.inputs));
  analysis_ = analyse(std::move(program), diagnostics_);
  if (diagnostics_.error_count() > 0)
    throw Rejected{source_, diagnostics_.all(), std::make_shared<Analysis>(std::move(analysis_))};
  if (!quiet) show(diagnostics_.all(), source_);
}

std::vector<Tensor> Session::slots(std::optional<uint64_t> seed) {
  std::vector<Tensor> slots = zeroed_slots(analysis_);
  const std::vector<bool> given =
      bindings_ ? bindings_->fill(analysis_, slots) : std::vector<bool>(slots.size());
  Random random(seed.value_or(0));
  for (size_t slot = 0; seed && slot < slots.size(); slot++) {
    if (!given[slot]) random.fill(slots[slot], [&](DType dtype) { return random.typical(dtype); });
  }
  return slots;
}

LoadedSchedule Session::automatic() const {
  return {{"-O", ""}, automatic_schedule(analysis_, flags_.pass_options())};
}

std::optional<LoadedSchedule> Session::schedule() const {
  if (flags_.schedules.size() + (flags_.optimize ? 1 : 0) > 1)
    throw input_error("give -O or one --schedule; only uirc bench compares several");
  if (flags_.optimize) return automatic();
  if (flags_.schedules.empty()) return std::nullopt;
  return LoadedSchedule::read(flags_.schedules[0]);
}

ScalarLoops Session::loops(const std::optional<LoadedSchedule>& schedule) const {
  const PassOptions options = flags_.pass_options();
  const bool needs_offload = options.gpu && !has_gpu_kinds(analysis_);
  if (!schedule && !flags_.relaxed_math && !needs_offload && is_scalar_form(analysis_))
    return {{analysis_}, false, options.gpu};
  ScalarLoops loops{
      schedule ? blaming(*schedule, [&] { return scheduled_program(analysis_, schedule->schedule, options); })
               : plain_program(analysis_, options),
      schedule.has_value(), options.gpu};
  for (const std::string& loop : loops.lowered.made_serial)
    remark(fmt::format("note: %{} runs serially, since it could not be proved free of races after lowering",
                       loop));
  return loops;
}

LoopTree Session::tree(const std::optional<LoadedSchedule>& schedule) const {
  if (!schedule) return plain_loops(analysis_, flags_.pass_options());
  return blaming(*schedule,
                 [&] { return arrange_loops(analysis_, schedule->schedule, flags_.pass_options()); });
}

}  // namespace uir
