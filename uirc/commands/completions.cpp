#include "uirc/command.h"
#include "uirc/console.h"
#include "uirc/shells/shells.h"

namespace uir {
namespace {

class Completions : public Command {
 public:
  About about() const override {
    return {"completions", "Print a shell's completion script", "uirc completions bash > uirc.bash"};
  }

  void declare(Options& options) override {
    options.choice("SHELL", shell_, {"bash", "zsh", "fish"}, "The shell that the script is for");
  }

  Exit run() override {
    const auto script = shell_ == "bash"  ? bash_completions
                        : shell_ == "zsh" ? zsh_completions
                                          : fish_completions;
    print(script(shell_commands()));
    return Exit::Success;
  }

 private:
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> completions_command() { return std::make_unique<Completions>(); }

}  // namespace uir
