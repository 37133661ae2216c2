// Completions for zsh: one call of _arguments for each command.
#include <fmt/core.h>

#include "uir/text/strings.h"
#include "uirc/shells/shells.h"

namespace uir {
namespace {

constexpr std::string_view kZshOpening = R"zsh(#compdef uirc
# Completions for zsh, written by `uirc completions zsh`.

_uirc_exercises() {
  local -a ids=(${${(f)"$(${~program} exercises 2>/dev/null)"}%% *})
  _alternative 'exercises:exercise:compadd -a ids' 'directories:folder:_files -/'
}

_uirc_named_files() {
  if compset -P 1 '*='; then _files; else _message 'NAME=FILE'; fi
}

_uirc() {
  local program=$words[1] curcontext=$curcontext state line
  local -a commands=(
)zsh";

constexpr std::string_view kZshMiddle = R"zsh(  )
  _arguments -C '(- *)'{-h,--help}'[List the commands]' '(- *)--version[Print the version]' \
    '1:command:{_describe command commands}' '*::argument:->argument' && return
  [[ $state == argument ]] || return
  case $words[1] in
)zsh";

constexpr std::string_view kZshEnding = R"zsh(  esac
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _uirc "$@"; else compdef _uirc uirc; fi
)zsh";

std::string zsh_action(const ShellArgument& argument) {
  switch (argument.value) {
    case ShellArgument::Value::Choice: return fmt::format("({})", join(argument.choices, " "));
    case ShellArgument::Value::File: return "_files";
    case ShellArgument::Value::NamedFile: return "_uirc_named_files";
    case ShellArgument::Value::Folder: return "_files -/";
    case ShellArgument::Value::Exercise: return "_uirc_exercises";
    default: return " ";
  }
}

// What stands before and after an argument's own part.
std::string zsh_spec(const ShellArgument& argument, const std::string& own) {
  std::string spec = fmt::format("{}{}", argument.repeats ? "*" : "", own);
  if (argument.value != ShellArgument::Value::None)
    spec += fmt::format(":{}:{}", backslashed(argument.placeholder, ":\\"), zsh_action(argument));
  return fmt::format(" \\\n      {}", shell_word(spec));
}

}  // namespace

std::string zsh_completions(const std::vector<ShellCommand>& commands) {
  std::string text(kZshOpening);
  for (const ShellCommand& command : commands)
    text += fmt::format("    {}\n", shell_word(fmt::format("{}:{}", command.name, command.summary)));
  text += kZshMiddle;
  for (const ShellCommand& command : commands) {
    text += fmt::format("    {}) _arguments", command.name);
    for (const ShellArgument& option : command.options) {
      for (const std::string& spelling : option.spellings) {
        const bool joins = option.value != ShellArgument::Value::None && spelling.starts_with("--");
        text += zsh_spec(
            option, fmt::format("{}{}[{}]", spelling, joins ? "=" : "", backslashed(option.help, "[]\\")));
      }
    }
    for (const ShellArgument& positional : command.positionals) text += zsh_spec(positional, "");
    text += " ;;\n";
  }
  return text.append(kZshEnding);
}

}  // namespace uir
