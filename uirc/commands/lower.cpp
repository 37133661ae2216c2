#include <chrono>
#include <ctime>

#include "api/state/errors.h"
#include "api/state/state.h"
#include "formats/diff.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/printer.h"
#include "uirc/session.h"

namespace uir {
namespace {

v1::Pass pass_named(std::string_view name) {
  const std::vector<v1::Step> passes = public_passes();
  std::vector<std::string_view> names;
  for (const v1::Step& pass : passes) {
    if (pass.name == name) return pass.run;
    names.push_back(pass.name);
  }
  if (std::ranges::count(all_passes(), name, &PassInfo::name) > 0)
    throw input_error("{} cannot run alone: it is a step of lower, apply_schedule or auto_schedule", name);
  throw input_error("there is no pass '{}'; {}", excerpt(name),
                    did_you_mean(name, names).value_or("--list-passes lists them"));
}

std::string passes_text() {
  std::vector<std::vector<std::string>> rows = {
      {"remove_dead_values", "erase the values that no store needs"}};
  for (const PassInfo& pass : all_passes()) {
    if (!pass.summary.empty()) rows.push_back({std::string(pass.name), std::string(pass.summary)});
  }
  return table_text(rows);
}

// The process's time, cut into laps that leave nothing out. The first takes in its start.
class Laps {
 public:
  double next_ms() {
    const double before = std::exchange(total_ms_, started_ms_ + since(start_));
    return total_ms_ - before;
  }
  double total_ms() const { return total_ms_; }

 private:
  using Clock = std::chrono::steady_clock;
  static double since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  }

  double started_ms_ = 1000.0 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  Clock::time_point start_ = Clock::now();
  double total_ms_ = 0;
};

class Lower : public Command {
 public:
  About about() const override {
    return {"lower", "Print the scalar loops that the emitter would get",
            "uirc lower blur.uir -D h=8 -D w=8"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options, true);
    options.text("-o", "FILE", output_, "Write to a file");
    flags_.declare_language(options);
    flags_.declare_passes(options);
    options.flag("--list-passes", list_, "List the passes, and stop");
    options.text("--passes", "A,B,...", chosen_, "Run these passes, in place of the standard pipeline");
    options.flag("--print-each", print_, "Show the program after each pass");
    options.flag("--diff-each", diff_, "Show what each pass changed");
    options.flag("--time-each", time_, "Show how long each pass took, and the rest of the command");
    options.flag("--verify-each", verify_, "Verify the program after each pass, and not only after the last");
  }

  Exit run() override {
    if (list_) {
      print(passes_text());
      return Exit::Success;
    }
    if (flags_.file.empty()) throw input_error("FILE is required; uirc lower --help says more");
    lap("starting");
    const Session session(flags_);
    lap("reading and verifying the source");
    const bool by_pass = !chosen_.empty() || print_ || diff_ || time_ || verify_;
    deliver(output_,
            by_pass ? pass_by_pass(session) : program_text(session.loops(session.schedule()).program));
    flush_output();
    lap("printing");
    if (time_) fmt::print(stderr, "# in all, {:.2f} ms\n", laps_.total_ms());
    return Exit::Success;
  }

 private:
  std::string pass_by_pass(const Session& session) {
    std::vector<v1::Pass> passes;
    for (const std::string_view name : split(chosen_, ','))
      passes.push_back(chosen_.empty() ? v1::standard_pipeline : pass_named(trim(name)));
    const Source schedule = flags_.schedules.empty() ? Source() : session.schedule()->source;
    v1::Config config = flags_.config();
    config.schedule = schedule.text;
    config.after_pass = [&](const std::string& pass, const v1::Program& program, double /*seconds*/) {
      report(pass, program);
    };

    v1::Program program = public_program(session.general(), session.source());
    v1::Analyses analyses(program);
    if (print_ || diff_) previous_ = program.text();
    try {
      v1::detail::for_uirc([&] {
        for (const v1::Pass& pass : passes) pass(program, config, analyses);
        program.verify();
        lap("verifying the result");
      });
    } catch (const ScheduleError& error) {
      throw Rejected{schedule, {error.diagnostic}};
    }
    for (const std::string& note : v1::detail::Access::state(program)->for_emitter().notes)
      remark("note: " + note);
    return program.text();
  }

  // It goes to standard error, so that the result can still be piped.
  void report(const std::string& pass, const v1::Program& program) {
    if (!print_ && !diff_ && !time_ && !verify_) return;
    std::string heading = "# after " + pass;
    if (time_) heading += fmt::format(", {:.2f} ms", laps_.next_ms());
    try {
      if (verify_) program.verify();
    } catch (const v1::Error& error) {
      throw fault("after {}: {}", pass, error.diagnostics()[0].message);
    }
    if (verify_) heading += ", verified";
    std::string shown;
    if (print_ || diff_) {
      const std::string before = std::exchange(previous_, program.text());
      shown = (print_ ? previous_ : "") + (diff_ ? unified_diff(before, previous_) : "");
      if (before == previous_) heading += ", no change";
    }
    fmt::print(stderr, "{}\n{}", heading, shown);
    if (print_ || diff_ || verify_) lap("checking and showing that");
  }

  void lap(std::string_view what) {
    if (time_) fmt::print(stderr, "# {}, {:.2f} ms\n", what, laps_.next_ms());
  }

  Laps laps_;
  ProgramFlags flags_;
  std::string output_;
  std::string chosen_;
  std::string previous_;  // the program's text before the last pass
  bool list_ = false;
  bool print_ = false;
  bool diff_ = false;
  bool time_ = false;
  bool verify_ = false;
};

}  // namespace

std::unique_ptr<Command> lower_command() { return std::make_unique<Lower>(); }

}  // namespace uir
