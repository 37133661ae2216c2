#include <array>
#include <csignal>

#include "data/npy.h"
#include "oracle/oracle.h"
#include "runtime/cache.h"
#include "runtime/compiled.h"
#include "system/io.h"
#include "system/process.h"
#include "system/timing.h"
#include "tuner/search.h"
#include "tuner/supervise.h"
#include "uirc/gpu.h"

namespace uir {
namespace {

volatile std::sig_atomic_t interruption = 0;  // the signal
std::array<void (*)(int), NSIG> earlier_handlers = {};

// The first signal ends the search in good order, and a second ends the process.
void note_interrupt(int signal) {
  interruption = signal;
  std::signal(signal, earlier_handlers[signal]);
}

class Tune : public Command {
 public:
  About about() const override {
    return {"tune", "Search for a faster schedule, and save it",
            "uirc tune blur.uir --budget 120 -o blur.sched"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    flags_.declare_inputs(options);
    options.text("-o", "FILE", output_,
                 "Where to keep the best schedule so far; standard output at the end by default");
    options.choice("--backend", backend_, {"c", "cuda"}, "C by default; cuda times on a GPU");
    options.seconds("--budget", seconds_, "How long to search; 60 by default");
    options.count("--seed", seed_, "For the search, and for the random data");
    flags_.declare_passes(options);
  }

  Exit run() override {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds_);
    const auto seconds_left = [&] {
      return std::chrono::duration<double>(deadline - std::chrono::steady_clock::now()).count();
    };
    flags_.gpu = backend_ == "cuda";
    named_arch_ = flags_.arch;
    Json gpu;
    if (flags_.gpu) {
      // CUDA does not survive a fork, so this process must not start it.
      const auto look = [&](const Listener& tell) {
        const GpuTarget found = GpuTarget::find(flags_.arch);
        tell({{"name", found.device.name}, {"nvcc", found.arch}, {"planned", flags_.arch}});
      };
      supervise(
          look, [&](const Json& news) { gpu = news; }, [] { return false; });
      flags_.arch = gpu["planned"];
    } else {
      pin_threads();
    }
    if (output_ == "-") output_.clear();
    if (!output_.empty()) FileWriter::check_destination(output_);
    Session session(flags_);
    if (flags_.gpu && session.analysis().has_sparse())
      throw input_error("a program with sparse buffers cannot be timed on a GPU here");
    const LoadedSchedule baseline =
        flags_.is_scheduled() ? session.schedule().value_or(LoadedSchedule()) : session.automatic();
    if (!flags_.schedules.empty()) session.tree(baseline);  // to report a refusal at its line
    const std::vector<Tensor> slots = session.slots(seed_);
    std::vector<std::string> facts = {"sizes: " + sizes_text(session.analysis())};
    if (flags_.gpu) {
      facts.insert(facts.begin(), "GPU: " + gpu["name"].get<std::string>());
    } else {
      facts.insert(facts.begin(),
                   {"machine: " + cpu_name() + fmt::format(", {} cores", flags_.pass_options().target.cores),
                    "compiler: " + compiler_version()});
    }
    const auto text_of = [&](Schedule schedule, const std::string& result) {
      schedule.comments = facts;
      schedule.comments.push_back(result + (flags_.relaxed_math ? ", with --relaxed-math" : ""));
      return schedule_text(schedule);
    };

    const auto search_and_tell = [&](const Listener& tell) {
      SearchHooks hooks;
      hooks.report = [&](const std::string& line) { tell({{"remark", line}}); };
      hooks.improved = [&](const SearchResult& best) {
        const std::string result =
            fmt::format("time: {:.4g} ms, against {:.4g} ms for {}{}", best.ms, best.baseline_ms,
                        baseline.source.name, best.retested ? "" : ", not retested");
        tell({{"schedule", text_of(best.schedule, result)}, {"result", result}});
      };
      hooks.time_on_gpu = [&](const std::vector<GpuKernel>& kernels, std::vector<Tensor>& own,
                              double seconds) {
        return time_on_gpu(kernels, session.analysis(), own, session.numbers(), seconds, false).kernels;
      };
      hooks.retest = [&](const std::vector<Schedule>& schedules, double seconds) {
        return retest(session, slots, schedules, seconds);
      };
      hooks.improved(search(session.analysis(), slots, baseline.schedule,
                            {flags_.pass_options(), seconds_left(), seed_, flags_.gpu ? gpu["nvcc"] : ""},
                            hooks));
    };
    Json best;
    const auto take = [&](const Json& news) {
      if (news.contains("remark")) return remark(news["remark"]);
      best = news;
      if (!output_.empty()) write_file(output_, best["schedule"]);
    };
    for (const int signal : {SIGINT, SIGTERM}) earlier_handlers[signal] = std::signal(signal, note_interrupt);
    supervise(search_and_tell, take, [&] { return interruption != 0 || seconds_left() <= 0; });

    if (best.is_null() && interruption != 0) {
      remark("interrupted before the baseline was timed, so nothing is saved");
      raise(interruption);
      return Exit::Failed;
    }
    if (best.is_null()) {
      const std::string result = fmt::format(
          "not tuned: this is {}, which takes more than the --budget of {} s to compile, check and time",
          baseline.source.name, seconds_);
      take({{"schedule", text_of(baseline.schedule, result)}, {"result", result}});
    }
    if (output_.empty()) print(best["schedule"].get<std::string>());
    remark(best["result"]);
    return Exit::Success;
  }

 private:
  // Times the schedules in turns in a process of their own, with its own memory and threads.
  std::vector<double> retest(const Session& session, const std::vector<Tensor>& slots,
                             const std::vector<Schedule>& schedules, double seconds) const {
    const TemporaryFolder folder;
    std::string program = flags_.file;  // the files that it uses lie beside it
    if (!std::filesystem::is_regular_file(program))
      write_file(program = folder / "program.uir", session.source().text);
    std::vector<std::string> words = {own_path(),
                                      "bench",
                                      program,
                                      "--json",
                                      "--no-limits",
                                      "--cpu",
                                      flags_.cpu,
                                      "--time",
                                      std::to_string(seconds),
                                      "--seed",
                                      std::to_string(seed_)};
    if (flags_.gpu) words.insert(words.end(), {"--backend", "cuda"});
    if (!named_arch_.empty()) words.insert(words.end(), {"--arch", named_arch_});
    if (flags_.relaxed_math) words.emplace_back("--relaxed-math");
    if (!flags_.reduce.empty()) words.insert(words.end(), {"--reduce", flags_.reduce});
    for (const std::string& size : flags_.sizes) words.insert(words.end(), {"-D", size});
    for (const Id param : session.params_given()) {  // saved again, since a pipe can be read only once
      const int64_t slot = session.analysis().integers(param, Attr::Slot)[0];
      const std::string file = folder / fmt::format("{}.npy", slot);
      write_file(file, encode_npy(slots[slot]));
      words.insert(words.end(), {"--in", fmt::format("{}={}", session.analysis()[param].name, file)});
    }
    for (size_t k = 0; k < schedules.size(); k++) {
      words.insert(words.end(), {"--schedule", folder / std::to_string(k)});
      write_file(words.back(), schedule_text(schedules[k]));
    }
    const Finished finished = run_process(words, folder / "");
    if (!finished.succeeded) throw fault("the retest ended with {}:\n{}", finished.how, finished.output);
    const Json report = Json::parse(finished.output.substr(finished.output.rfind("{\n  \"name\"")));
    std::vector<double> medians;
    for (const Json& variant : report["variants"]) medians.push_back(variant["median_ms"]);
    return medians;
  }

  ProgramFlags flags_;
  std::string backend_ = "c";
  std::string named_arch_;
  std::string output_;
  double seconds_ = 60;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace uir
