// What a command is. CLI11 is slow to compile, so commands describe their options through this interface, and
// only main.cpp sees the library.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace uir {

enum class Exit : uint8_t {
  Success = 0,
  Failed = 1,  // the program was rejected or stopped, a comparison differed, or a submission failed
  Usage = 2,   // or an unreadable input
  Fault = 3,   // of uirc, or of a tool that it calls
};

// A name with no dashes is a positional argument, and is required unless it is in square brackets.
class Options {
 public:
  virtual ~Options() = default;

  virtual void flag(const std::string& name, bool& value, const std::string& help) = 0;
  virtual void text(const std::string& name, const std::string& placeholder, std::string& value,
                    const std::string& help) = 0;
  virtual void texts(const std::string& name, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help) = 0;
  virtual void choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
                      const std::string& help) = 0;
  virtual void count(const std::string& name, uint64_t& value, const std::string& help) = 0;
  virtual void seconds(const std::string& name, double& value, const std::string& help) = 0;
};

// For the commands that run students' programs.
inline void declare_disposable(Options& options, bool& value) {
  options.flag("--disposable", value,
               "Run whole programs even where bubblewrap cannot confine them: the machine is disposable, or "
               "they are yours");
}

class Command {
 public:
  struct About {
    std::string name;
    std::string summary;
    std::string example;
  };

  virtual ~Command() = default;

  virtual About about() const = 0;
  virtual void declare(Options& options) = 0;
  virtual Exit run() = 0;
};

// Each is in a file of its own under commands/.
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> emit_command();
std::unique_ptr<Command> lower_command();
std::unique_ptr<Command> grad_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> debug_command();
std::unique_ptr<Command> draw_command();
std::unique_ptr<Command> schedule_command();
std::unique_ptr<Command> bench_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> fmt_command();
std::unique_ptr<Command> learn_command();
std::unique_ptr<Command> serve_command();
std::unique_ptr<Command> grade_command();
std::unique_ptr<Command> grade_class_command();
std::unique_ptr<Command> exercises_command();
std::unique_ptr<Command> stage_command();
std::unique_ptr<Command> pack_command();
std::unique_ptr<Command> handout_command();
std::unique_ptr<Command> site_command();
std::unique_ptr<Command> family_command();
std::unique_ptr<Command> new_command();
std::unique_ptr<Command> lsp_command();
std::unique_ptr<Command> completions_command();

// All of them, in the order that --help lists them.
std::vector<std::unique_ptr<Command>> all_commands();

}  // namespace uir
