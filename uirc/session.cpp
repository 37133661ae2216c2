#include "uirc/session.h"

#include "passes/auto/auto_schedule.h"
#include "system/io.h"

namespace uir {
namespace {

std::vector<Setting> settings_of(const std::string& flag, const std::vector<std::string>& texts) {
  std::vector<Setting> settings;
  settings.reserve(texts.size());
  for (const std::string& text : texts) settings.push_back(Setting::parse(flag, text));
  return settings;
}

Source checked_source(const ProgramFlags& flags) {
  flags.pass_options();  // a wrong --cpu is wrong whether or not it comes to matter
  return read_source(flags.file);
}

// A file by itself is a bundle.
std::vector<Setting> input_settings(const std::vector<std::string>& inputs) {
  std::vector<Setting> settings;
  settings.reserve(inputs.size());
  for (const std::string& input : inputs) {
    std::error_code ignored;
    const bool is_file =
        std::filesystem::is_regular_file(input, ignored) || input.find('=') == std::string::npos;
    settings.push_back(is_file ? Setting{"--in", "", input} : Setting::parse("--in", input));
  }
  return settings;
}

template <class Work>
auto blaming(const std::optional<LoadedSchedule>& schedule, Work work) {
  if (!schedule) return work(nullptr);
  try {
    return work(&schedule->schedule);
  } catch (const ScheduleError& error) {
    throw Rejected{schedule->source, {error.diagnostic}};
  }
}

}  // namespace

void ProgramFlags::declare_program(Options& options, bool is_optional) {
  options.text(is_optional ? "[FILE]" : "FILE", "", file, "A .uir program, or - for standard input");
  options.texts("-D", "NAME=N", sizes, "Set a size");
}

void ProgramFlags::declare_inputs(Options& options) {
  options.texts("--in", "NAME=SOURCE", inputs,
                "Fill a param from a literal, or a .npy, CSV, text or image file; a .npz or .safetensors "
                "file alone fills all by name");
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

v1::Config ProgramFlags::config() const {
  return {.backend = is_for_gpu() ? v1::Backend::Cuda : v1::Backend::C,
          .optimize = optimize,
          .relaxed_math = relaxed_math,
          .permute_reductions = reduce == "permute",
          .cpu = cpu,
          .arch = arch};
}

PassOptions ProgramFlags::pass_options() const { return uir::pass_options(config()); }

LoadedSchedule LoadedSchedule::read(const std::string& path) {
  LoadedSchedule loaded{read_source(path), {}};
  Diagnostics diagnostics;
  loaded.schedule = parse_schedule(loaded.source.text, diagnostics);
  if (diagnostics.error_count() > 0) throw Rejected{loaded.source, diagnostics.all()};
  return loaded;
}

Session::Session(const ProgramFlags& flags, bool quiet)
    : BoundProgram(checked_source(flags), read_used, settings_of("-D", flags.sizes),
                   input_settings(flags.inputs)),
      flags_(flags) {
  if (!quiet) show(warnings(), source());
}

LoadedSchedule Session::automatic() const {
  return {{"-O", ""}, automatic_schedule(general(), flags_.pass_options())};
}

std::optional<LoadedSchedule> Session::schedule() const {
  if (flags_.schedules.size() + (flags_.optimize ? 1 : 0) > 1)
    throw input_error("give -O or one --schedule; only uirc bench compares several");
  if (flags_.optimize) return automatic();
  if (flags_.schedules.empty()) return std::nullopt;
  return LoadedSchedule::read(flags_.schedules[0]);
}

Analysis Session::loops(const std::optional<LoadedSchedule>& schedule) const {
  return blaming(schedule, [&](const Schedule* given) {
    return compile(general(), given, flags_.pass_options(), remark).analysis;
  });
}

LoopTree Session::tree(const std::optional<LoadedSchedule>& schedule) const {
  return blaming(schedule, [&](const Schedule* given) {
    return loops_after(Phase::Settle, analysis(), given, flags_.pass_options());
  });
}

}  // namespace uir
