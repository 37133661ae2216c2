// The commands of `uirc debug`: a place in a recording, some breakpoints, and text in and out.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "inspect/replay/breakpoint.h"
#include "inspect/replay/narration.h"

namespace uir {

class Debugger {
 public:
  Debugger(const Recording& recording, const Source& source);

  // Carries out one line, and gives what to print. Throws an Error, and changes nothing, if it is wrong.
  std::string obey(const std::string& line);

  std::string move_to(StepNumber step);
  bool has_quit() const { return has_quit_; }

  // The commands, or else the program's names, that start with some text.
  std::vector<std::string> completions(const std::string& start, bool is_command) const;

 private:
  struct Verb {
    std::string_view name;
    std::string_view short_name;
    std::string_view argument;
    std::string_view help;
    std::string (*action)(Debugger&, const std::string& argument);
  };
  static std::span<const Verb> verbs();
  static std::string help();

  std::string move_by(int64_t steps);
  std::string go_to(const std::string& where);
  std::string next_store();
  std::string over_calls();
  std::string run(int direction);
  std::string add_breakpoint(const std::string& text);
  std::string delete_breakpoint(const std::string& number);
  std::string print(const std::string& text) const;
  std::string contributors(const std::string& text) const;
  Spot buffer_element(const std::string& text) const;

  const Recording& recording_;
  Narration narration_;
  StepNumber step_ = 0;
  std::map<int64_t, Breakpoint> breakpoints_;
  int64_t breakpoints_made_ = 0;
  bool has_quit_ = false;
};

}  // namespace uir
