#include <array>
#include <csignal>

#include "oracle/oracle.h"
#include "runtime/cache.h"
#include "runtime/files/io.h"
#include "runtime/process.h"
#include "runtime/timing.h"
#include "tools/tune/search.h"
#include "uir/text/json.h"
#include "uirc/session.h"

namespace uir {
namespace {

volatile std::sig_atomic_t interrupted = 0;
std::array<void (*)(int), NSIG> earlier_handlers = {};

// The first signal ends the search in good order, and a second ends the process.
void note_interrupt(int signal) {
  interrupted = 1;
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
    options.seconds("--budget", seconds_, "How long to search; 60 by default");
    options.count("--seed", seed_, "For the search, and for the random data");
    flags_.declare_passes(options);
  }

  Exit run() override {
    pin_threads();
    if (output_ == "-") output_.clear();
    if (!output_.empty()) FileWriter::check_destination(output_);
    Session session(flags_);
    const LoadedSchedule baseline =
        flags_.is_scheduled() ? session.schedule().value_or(LoadedSchedule()) : session.automatic();
    session.tree(baseline);  // to report a refusal at its line
    const std::vector<std::string> facts = {
        "machine: " + cpu_name() + fmt::format(", {} cores", flags_.pass_options().target.cores),
        "compiler: " + compiler_version(), "sizes: " + sizes_text(session.analysis())};
    const auto text_of = [&](Schedule schedule, const std::string& result) {
      schedule.comments = facts;
      schedule.comments.push_back(result + (flags_.relaxed_math ? ", with --relaxed-math" : ""));
      return schedule_text(schedule);
    };

    SearchHooks hooks;
    hooks.should_stop = [] { return interrupted != 0; };
    hooks.report = [](const std::string& line) { remark(line); };
    hooks.improved = [&](const Schedule& schedule, double ms) {
      if (!output_.empty())
        write_file(output_, text_of(schedule, fmt::format("time: {:.4g} ms, not yet retested", ms)));
    };
    hooks.retest = [&](const std::vector<Schedule>& schedules, double seconds) {
      return retest(session, schedules, seconds);
    };
    for (const int signal : {SIGINT, SIGTERM}) earlier_handlers[signal] = std::signal(signal, note_interrupt);
    const SearchResult best = search(session.analysis(), session.slots(seed_), baseline.schedule,
                                     {flags_.pass_options(), seconds_, seed_}, hooks);
    const std::string result =
        fmt::format("time: {:.4g} ms, against {:.4g} ms for {}{}", best.ms, best.baseline_ms,
                    baseline.source.name, best.retested ? "" : ", not retested");
    deliver(output_, text_of(best.schedule, result));
    remark(result);
    return Exit::Success;
  }

 private:
  // Times the schedules in turns in a process of their own, with its own memory and threads.
  std::vector<double> retest(const Session& session, const std::vector<Schedule>& schedules,
                             double seconds) const {
    const TemporaryFolder folder;
    write_file(folder / "program.uir", session.source().text);
    std::vector<std::string> words = {
        own_path(), "bench",  folder / "program.uir",  "--json", "--no-limits",        "--cpu",
        flags_.cpu, "--time", std::to_string(seconds), "--seed", std::to_string(seed_)};
    if (flags_.relaxed_math) words.emplace_back("--relaxed-math");
    if (!flags_.reduce.empty()) words.insert(words.end(), {"--reduce", flags_.reduce});
    for (const std::string& size : flags_.sizes) words.insert(words.end(), {"-D", size});
    for (const std::string& input : flags_.inputs) words.insert(words.end(), {"--in", input});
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
  std::string output_;
  double seconds_ = 60;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace uir
