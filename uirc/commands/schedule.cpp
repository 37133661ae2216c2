#include <fmt/core.h>

#include "uirc/session.h"

namespace uir {
namespace {

class PrintSchedule : public Command {
 public:
  About about() const override {
    return {"schedule", "Print the schedule that -O would use, to edit and pass back",
            "uirc schedule blur.uir --cpu avx2 -o blur.sched"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.text("-o", "FILE", output_, "Write to a file");
    options.flag("-O", flags_.optimize, "Implied");
    flags_.declare_language(options);
    flags_.declare_target(options);
  }

  Exit run() override {
    const Session session(flags_);
    const PassOptions options = flags_.pass_options();
    Schedule schedule = session.automatic().schedule;
    schedule.comments = {
        options.gpu ? "-O for " + options.gpu->name
                    : fmt::format("-O for {}, with {} cores", options.target.name, options.target.cores),
        "sizes: " + sizes_text(session.analysis())};
    deliver(output_, schedule_text(schedule));
    return Exit::Success;
  }

 private:
  ProgramFlags flags_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> schedule_command() { return std::make_unique<PrintSchedule>(); }

}  // namespace uir
