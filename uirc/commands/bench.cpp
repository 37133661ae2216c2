#include "formats/json.h"
#include "oracle/oracle.h"
#include "system/timing.h"
#include "text/strings.h"
#include "tuner/limits.h"
#include "uirc/gpu.h"
#include "uirc/profile.h"

namespace uir {
namespace {

struct Rival {
  std::string name;
  std::function<void()> call = {};
  double passes_ms = 0;
  double compile_ms = 0;  // of the C or CUDA compiler; 0 if the cache had it
  Timing timing = {};
  std::vector<StageTime> profile = {};
};

// What the rivals are measured against, and what else there is to say of the machine.
struct Yardstick {
  std::optional<double> ms;
  std::string heading;  // of the column of times over it
  std::string key;      // the same in JSON
  std::string text = {};
  Json facts = Json::object();
};

class Bench : public Command {
 public:
  About about() const override {
    return {"bench", "Time a program, or several schedules of it in turns",
            "uirc bench blur.uir -O --schedule mine.sched --plain"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    flags_.declare_inputs(options);
    options.choice("--backend", backend_, {"c", "oracle", "cuda", "cuda-sim"},
                   "C by default; cuda times on a GPU");
    options.flag("--plain", plain_, "Also time the program with no schedule");
    options.flag("--profile", profile_, "Also time each stage");
    options.seconds("--time", seconds_, "How long to time each; 0.5 by default");
    options.count("--seed", seed_, "For the random data in params that have no input");
    options.flag("--no-limits", no_limits_, "Do not measure the machine's limits, or a copy on the GPU");
    options.flag("--json", json_, "Print JSON");
    flags_.declare_passes(options);
  }

  Exit run() override {
    if (backend_ == "cuda-sim")
      throw input_error(
          "the simulator's time says nothing of a GPU's; uirc run --backend cuda-sim --counts gives the "
          "transactions and bank conflicts");
    if (profile_ && backend_ != "c") throw input_error("--profile times the stages of the C back end alone");
    if (backend_ == "cuda") {
      flags_.gpu = true;
      gpu_ = GpuTarget::find(flags_.arch);
    } else {
      pin_threads();
    }
    Session session(flags_);
    if (gpu_ && session.analysis().has_sparse())
      throw input_error(
          "a program with sparse buffers cannot be timed on a GPU here; uirc run --backend cuda runs it");
    std::vector<Tensor> slots = session.slots(seed_);
    std::vector<Rival> rivals;
    if (flags_.optimize) rivals.push_back(prepare("-O", session, slots, [&] { return session.automatic(); }));
    for (const std::string& path : flags_.schedules)
      rivals.push_back(prepare(path, session, slots, [&] { return LoadedSchedule::read(path); }));
    if (plain_ || rivals.empty())
      rivals.push_back(prepare("plain", session, slots, [] { return std::nullopt; }));

    const Yardstick yardstick =
        gpu_ ? time_kernels(*gpu_, rivals, session, slots) : time_calls(rivals, session);
    print(json_ ? json_report(rivals, yardstick) : text_report(rivals, yardstick));
    return Exit::Success;
  }

 private:
  Rival prepare(const std::string& name, const Session& session, std::vector<Tensor>& slots,
                const std::function<std::optional<LoadedSchedule>()>& schedule) {
    Rival rival{name};
    Analysis loops = session.general();
    if (backend_ != "oracle" || name != "plain" || !flags_.reduce.empty() || flags_.relaxed_math)
      rival.passes_ms = milliseconds_for([&] { loops = session.loops(schedule()); });
    BackendOptions options = flags_.backend_options();
    if (gpu_) options.nvcc_arch = gpu_->arch;
    const Runnable program = backend_named(backend_).prepare(loops, options);
    if (program.on_gpu) kernels_.push_back(*program.on_gpu);
    rival.compile_ms = program.compile_ms;
    rival.call = program.bound_to(slots, session.numbers());
    if (profile_) rival.profile = profile_of(session.general(), loops, slots, session.numbers(), seconds_);
    return rival;
  }

  Yardstick time_calls(std::vector<Rival>& rivals, const Session& session) const {
    std::vector<std::function<void()>> calls(rivals.size());
    std::ranges::transform(rivals, calls.begin(), &Rival::call);
    const std::vector<Timing> timings = time_in_turns(calls, seconds_);
    for (size_t k = 0; k < rivals.size(); k++) rivals[k].timing = timings[k];
    if (backend_ != "c" || no_limits_ || session.analysis().has_sparse()) return {};
    const Limits limits = measure_limits(session.analysis(), flags_.pass_options());
    Yardstick yardstick{limits.floor_ms(), "over the limit", "over_limit"};
    yardstick.text = fmt::format(
        "\nOn this machine, moving its {} takes {:.3g} ms, and its {:.3g} operations take {:.3g} ms.\n",
        bytes_text(limits.bytes), limits.memory_ms, limits.operations, limits.arithmetic_ms);
    yardstick.facts["limits"] = {{"bytes", limits.bytes},
                                 {"memory_ms", limits.memory_ms},
                                 {"operations", limits.operations},
                                 {"arithmetic_ms", limits.arithmetic_ms}};
    return yardstick;
  }

  Yardstick time_kernels(const GpuTarget& gpu, std::vector<Rival>& rivals, const Session& session,
                         std::vector<Tensor>& slots) const {
    const GpuTimings timings =
        time_on_gpu(kernels_, session.analysis(), slots, session.numbers(), seconds_, !no_limits_);
    for (size_t k = 0; k < rivals.size(); k++) rivals[k].timing = timings.kernels[k];
    Yardstick yardstick{std::nullopt, "over the copy", "over_copy"};
    yardstick.text = fmt::format(
        "\nOn the {}, compiled for {}. The times leave out {:.3g} ms to upload and {:.3g} ms to download.\n",
        gpu.device.name, gpu.arch, timings.upload_ms, timings.download_ms);
    yardstick.facts = {{"device", gpu.device.name},
                       {"arch", gpu.arch},
                       {"upload_ms", timings.upload_ms},
                       {"download_ms", timings.download_ms}};
    if (!timings.copy) return yardstick;
    const double copy_ms = timings.copy->median_ms();
    yardstick.ms = std::max(copy_ms, 1e-6);
    yardstick.facts["copy"] = {{"bytes", timings.bytes}, {"median_ms", copy_ms}};
    yardstick.text += fmt::format("A device-to-device copy that moves its {} takes {:.3g} ms.\n",
                                  bytes_text(timings.bytes), copy_ms);
    if (const auto cache = static_cast<double>(gpu.device.cache_bytes); timings.bytes < 2 * cache)
      yardstick.text +=
          fmt::format("The GPU's cache holds {}, so at this size the times are not those of its memory.\n",
                      bytes_text(cache));
    return yardstick;
  }

  std::string json_report(const std::vector<Rival>& rivals, const Yardstick& yardstick) const {
    Json all = Json::array();
    for (const Rival& rival : rivals) {
      all.push_back({{"name", rival.name},
                     {"median_ms", rival.timing.median_ms()},
                     {"min_ms", rival.timing.min_ms()},
                     {"spread", rival.timing.spread()},
                     {"runs", rival.timing.samples_ms.size()},
                     {"compile_ms", rival.passes_ms + rival.compile_ms},
                     {"passes_ms", rival.passes_ms}});
      if (yardstick.ms) all.back()[yardstick.key] = rival.timing.median_ms() / *yardstick.ms;
      if (profile_) all.back()["stages"] = profile_json(rival.profile);
    }
    Json report = all[0];
    report["backend"] = backend_;
    report.update(yardstick.facts);
    report["variants"] = all;
    return json_text(report);
  }

  std::string text_report(const std::vector<Rival>& rivals, const Yardstick& yardstick) const {
    std::vector<std::vector<std::string>> rows = {{"", "median ms", "min ms", "spread", "runs", "passes ms",
                                                   gpu_ ? "nvcc ms" : "cc ms",
                                                   yardstick.ms ? yardstick.heading : ""}};
    for (const Rival& rival : rivals) {
      const Timing& timing = rival.timing;
      rows.push_back({printable(rival.name), fmt::format("{:.4g}", timing.median_ms()),
                      fmt::format("{:.4g}", timing.min_ms()), fmt::format("{:.0f}%", 100 * timing.spread()),
                      std::to_string(timing.samples_ms.size()), fmt::format("{:.0f}", rival.passes_ms),
                      rival.compile_ms > 0 ? fmt::format("{:.0f}", rival.compile_ms) : "-",
                      yardstick.ms ? fmt::format("{:.2f}x", timing.median_ms() / *yardstick.ms) : ""});
    }
    std::string text = table_text(rows, "lrrrrrrr") + yardstick.text;
    for (const Rival& rival : profile_ ? rivals : std::vector<Rival>())
      text += fmt::format("\n{}, by stage:\n{}", printable(rival.name), profile_text(rival.profile));
    return text;
  }

  ProgramFlags flags_;
  std::string backend_ = "c";
  bool plain_ = false;
  bool profile_ = false;
  bool no_limits_ = false;
  bool json_ = false;
  double seconds_ = 0.5;
  uint64_t seed_ = 0;
  std::optional<GpuTarget> gpu_;
  std::vector<GpuKernel> kernels_;  // one for each rival, on a GPU
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace uir
