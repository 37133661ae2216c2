#include "passes/gradient/gradient.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/printer.h"
#include "uirc/session.h"

namespace uir {
namespace {

class Grad : public Command {
 public:
  About about() const override {
    return {"grad", "Print a program that computes gradients",
            "uirc grad conv2d.uir --wrt a,k -o backward.uir"};
  }

  void declare(Options& options) override {
    flags_.declare_program(options);
    options.texts("--wrt", "A,B,...", lists_, "The params to take gradients with respect to");
    options.flag("--with-results", with_results_, "Also store what the program stores, such as a loss");
    options.text("-o", "FILE", output_, "Write to a file");
  }

  Exit run() override {
    std::vector<std::string> names;
    for (const std::string& list : lists_) {
      for (const std::string_view name : split(list, ',')) names.emplace_back(trim(name));
    }
    if (names.empty()) throw input_error("--wrt is required, to name the params whose gradients are wanted");
    const Session session(flags_);
    try {
      deliver(output_, program_text(gradient_of(session.general(), names, with_results_)));
    } catch (const GradientError& error) {
      throw Rejected{session.source(), {error.diagnostic}};
    }
    return Exit::Success;
  }

 private:
  ProgramFlags flags_;
  std::vector<std::string> lists_;
  std::string output_;
  bool with_results_ = false;
};

}  // namespace

std::unique_ptr<Command> grad_command() { return std::make_unique<Grad>(); }

}  // namespace uir
