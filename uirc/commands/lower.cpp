#include "uir/text/printer.h"
#include "uirc/session.h"

namespace uir {
namespace {

class Lower : public Command {
 public:
  About about() const override {
    return {"lower", "Print the scalar loops that the emitter would get",
            "uirc lower blur.uir -D h=8 -D w=8"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.text("-o", "FILE", output_, "Write to a file");
    flags_.declare_language(options);
    flags_.declare_passes(options);
  }

  Exit run() override {
    const Session session(flags_);
    deliver(output_, program_text(session.loops(session.schedule()).lowered.analysis.program));
    return Exit::Success;
  }

 private:
  ProgramFlags flags_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> lower_command() { return std::make_unique<Lower>(); }

}  // namespace uir
