#include "oracle/oracle.h"
#include "runtime/timing.h"
#include "tools/tune/limits.h"
#include "uir/text/json.h"
#include "uir/text/strings.h"
#include "uirc/session.h"

namespace uir {
namespace {

struct Rival {
  std::string name;
  std::function<void()> call = {};
  double passes_ms = 0;
  double compile_ms = 0;  // of the C compiler; 0 if the cache had it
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
    options.choice("--backend", backend_, {"c", "oracle"}, "C by default");
    options.flag("--plain", plain_, "Also time the program with no schedule");
    options.seconds("--time", seconds_, "How long to time each; 0.5 by default");
    options.count("--seed", seed_, "For the random data in params that have no input");
    options.flag("--no-limits", no_limits_, "Do not measure the machine's memory and arithmetic limits");
    options.flag("--json", json_, "Print JSON");
    flags_.declare_passes(options);
  }

  Exit run() override {
    pin_threads();
    Session session(flags_);
    std::vector<Tensor> slots = session.slots(seed_);
    std::vector<Rival> rivals;
    if (flags_.optimize) rivals.push_back(prepare("-O", session, slots, [&] { return session.automatic(); }));
    for (const std::string& path : flags_.schedules)
      rivals.push_back(prepare(path, session, slots, [&] { return LoadedSchedule::read(path); }));
    if (plain_ || rivals.empty())
      rivals.push_back(prepare("plain", session, slots, [] { return std::nullopt; }));

    std::vector<std::function<void()>> calls(rivals.size());
    std::ranges::transform(rivals, calls.begin(), &Rival::call);
    const std::vector<Timing> timings = time_in_turns(calls, seconds_);
    std::optional<Limits> limits;
    if (backend_ == "c" && !no_limits_) limits = measure_limits(session.analysis(), flags_.pass_options());
    print(json_ ? json_report(rivals, timings, limits) : text_report(rivals, timings, limits));
    return Exit::Success;
  }

 private:
  Rival prepare(const std::string& name, const Session& session, std::vector<Tensor>& slots,
                const std::function<std::optional<LoadedSchedule>()>& schedule) const {
    Rival rival{name};
    if (backend_ == "oracle" && name == "plain" && flags_.reduce.empty() && !flags_.relaxed_math) {
      rival.call = [&] { interpret(session.analysis(), slots); };
      return rival;
    }
    ScalarLoops loops;
    rival.passes_ms = milliseconds_for([&] { loops = session.loops(schedule()); });
    if (backend_ == "oracle") {
      rival.call = [&slots, analysis = std::move(loops.lowered.analysis)] { interpret(analysis, slots); };
      return rival;
    }
    const CompiledKernel kernel = loops.compile();
    rival.compile_ms = kernel.compile_ms();
    rival.call = [&slots, kernel] { kernel(slots); };
    return rival;
  }

  std::string json_report(const std::vector<Rival>& rivals, const std::vector<Timing>& timings,
                          const std::optional<Limits>& limits) const {
    Json all = Json::array();
    for (size_t k = 0; k < rivals.size(); k++) {
      all.push_back({{"name", rivals[k].name},
                     {"median_ms", timings[k].median_ms()},
                     {"min_ms", timings[k].min_ms()},
                     {"spread", timings[k].spread()},
                     {"runs", timings[k].samples_ms.size()},
                     {"compile_ms", rivals[k].passes_ms + rivals[k].compile_ms},
                     {"passes_ms", rivals[k].passes_ms}});
      if (limits) all.back()["over_limit"] = timings[k].median_ms() / limits->floor_ms();
    }
    Json report = all[0];
    report["backend"] = backend_;
    if (limits)
      report["limits"] = {{"bytes", limits->bytes},
                          {"memory_ms", limits->memory_ms},
                          {"operations", limits->operations},
                          {"arithmetic_ms", limits->arithmetic_ms}};
    report["variants"] = all;
    return json_text(report);
  }

  static std::string text_report(const std::vector<Rival>& rivals, const std::vector<Timing>& timings,
                                 const std::optional<Limits>& limits) {
    std::vector<std::vector<std::string>> rows = {
        {"", "median ms", "min ms", "spread", "runs", "passes ms", "cc ms", limits ? "over the limit" : ""}};
    for (size_t k = 0; k < rivals.size(); k++) {
      const Timing& timing = timings[k];
      rows.push_back({printable(rivals[k].name), fmt::format("{:.4g}", timing.median_ms()),
                      fmt::format("{:.4g}", timing.min_ms()), fmt::format("{:.0f}%", 100 * timing.spread()),
                      std::to_string(timing.samples_ms.size()), fmt::format("{:.0f}", rivals[k].passes_ms),
                      rivals[k].compile_ms > 0 ? fmt::format("{:.0f}", rivals[k].compile_ms) : "-",
                      limits ? fmt::format("{:.2f}x", timing.median_ms() / limits->floor_ms()) : ""});
    }
    if (!limits) return table_text(rows, "lrrrrrrr");
    return table_text(rows, "lrrrrrrr") + fmt::format(
                                              "\nOn this machine, moving its {} takes {:.3g} ms, and its "
                                              "{:.3g} operations take {:.3g} ms.\n",
                                              bytes_text(limits->bytes), limits->memory_ms,
                                              limits->operations, limits->arithmetic_ms);
  }

  ProgramFlags flags_;
  std::string backend_ = "c";
  bool plain_ = false;
  bool no_limits_ = false;
  bool json_ = false;
  double seconds_ = 0.5;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace uir
