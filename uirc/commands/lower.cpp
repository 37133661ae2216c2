#include "api/pass_list.h"
#include "api/state/errors.h"
#include "uir/error.h"
#include "uir/text/diff.h"
#include "uir/text/printer.h"
#include "uir/text/strings.h"
#include "uirc/session.h"

namespace uir {
namespace {

using v1::detail::named_passes;

const v1::Pass& pass_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const v1::detail::NamedPass& pass : named_passes()) {
    if (pass.name == name) return pass.run;
    names.push_back(pass.name);
  }
  throw input_error("there is no pass '{}'; {}", excerpt(name),
                    did_you_mean(name, names).value_or("--list-passes lists them"));
}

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
    options.flag("--time-each", time_, "Show how long each pass took");
    options.flag("--verify-each", verify_, "Verify the program after each pass, and not only after the last");
  }

  Exit run() override {
    if (list_) {
      std::vector<std::vector<std::string>> rows;
      for (const v1::detail::NamedPass& pass : named_passes()) rows.push_back({pass.name, pass.summary});
      print(table_text(rows));
      return Exit::Success;
    }
    if (flags_.file.empty()) throw input_error("FILE is required; uirc lower --help says more");
    const Session session(flags_);
    const bool by_pass = !chosen_.empty() || print_ || diff_ || time_ || verify_;
    deliver(output_, by_pass ? pass_by_pass(session)
                             : program_text(session.loops(session.schedule()).lowered.analysis.program));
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
    config.after_pass = [&](const std::string& pass, const v1::Program& program, double seconds) {
      report(pass, program, seconds);
    };

    v1::Program program = public_program(session.analysis(), session.source());
    v1::Analyses analyses(program);
    if (print_ || diff_) previous_ = program.text();
    try {
      v1::detail::for_uirc([&] {
        for (const v1::Pass& pass : passes) pass(program, config, analyses);
        program.verify();
      });
    } catch (const ScheduleError& error) {
      throw Rejected{schedule, {error.diagnostic}};
    }
    return program.text();
  }

  // It goes to standard error, so that the result can still be piped.
  void report(const std::string& pass, const v1::Program& program, double seconds) {
    if (!print_ && !diff_ && !time_ && !verify_) return;
    std::string heading = "# after " + pass;
    if (time_) heading += fmt::format(", {:.2f} ms", seconds * 1000);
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
  }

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
