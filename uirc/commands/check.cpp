#include "formats/json.h"
#include "inspect/intervals.h"
#include "uirc/session.h"

namespace uir {
namespace {

class Check : public Command {
 public:
  About about() const override { return {"check", "Verify a program", "uirc check conv.uir --intervals"}; }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.flag("--json", json_, "Print the diagnostics as JSON");
    options.flag("--intervals", intervals_, "Show each line's type, interval and loop");
    flags_.declare_passes(options);
  }

  Exit run() override {
    Json report = {{"ok", true}};
    try {
      const Session session(flags_, json_);
      if (flags_.asks_for_passes()) session.loops(session.schedule());
      report["diagnostics"] = json_of(session.warnings());
      describe(session.general(), report);
      if (!json_ && !intervals_) print("ok\n");
    } catch (const Rejected& rejected) {
      // Intervals help most when a proof fails.
      if (json_) report = {{"ok", false}, {"diagnostics", json_of(rejected.diagnostics)}};
      if (rejected.analysis) describe(*rejected.analysis, report);
      if (!json_) throw;
    }
    if (json_) print(json_text(report));
    return report["ok"].get<bool>() ? Exit::Success : Exit::Failed;
  }

 private:
  void describe(const Analysis& analysis, Json& report) const {
    if (!intervals_) return;
    if (!json_) return print(intervals_text(analysis));
    Json& lines = report["lines"] = Json::array();
    for (const LineFacts& line : line_facts(analysis)) {
      lines.push_back(
          {{"line", line.line},
           {"name", line.name},
           {"type", line.type},
           {"interval", line.interval.empty() ? Json() : Json::parse(analysis.interval(line.id).text())},
           {"runs", line.runs}});
      if (!line.interval.empty() && analysis.facts[line.id].ends)
        lines.back()["ends"] = {analysis.reach(line.id).lo().text(), analysis.reach(line.id).hi().text()};
    }
  }

  ProgramFlags flags_;
  bool json_ = false;
  bool intervals_ = false;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<Check>(); }

}  // namespace uir
