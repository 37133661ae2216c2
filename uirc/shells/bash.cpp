// Completions for bash: a table of what each argument takes, and one function that reads the line by it.
#include <fmt/core.h>

#include "uir/text/strings.h"
#include "uirc/shells/shells.h"

namespace uir {
namespace {

// It needs nothing from the bash-completion package. Bash cuts words at = and :, so they are joined again.
constexpr std::string_view kBashReader = R"bash(
_uirc() {
  local words=() rest=$COMP_LINE i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then words+=(''); fi
    words[${#words[@]} - 1]+=${COMP_WORDS[i]}
    rest=${rest#*"${COMP_WORDS[i]}"}
  done
  local last=$((${#words[@]} - 1)) typed=$2 takes='' position=0 offers=''
  local command=${words[1]} word=${words[last]}
  for ((i = 2; i < last; i++)); do
    if [[ $takes ]]; then
      takes=''
    elif [[ ${words[i]} == -?* ]]; then
      _uirc_takes "$command" "${words[i]}"
    else
      position=$((position + 1))
    fi
  done
  if ((last == 1)); then
    _uirc_takes '' "${word:0:1}"
  elif [[ $takes ]]; then
    :
  elif [[ $word == --*=* ]]; then
    _uirc_takes "$command" "${word%%=*}"
    word=${word#*=}
  elif [[ $word == -* ]]; then
    _uirc_takes "$command" -
  else
    _uirc_takes "$command" "$position"
  fi

  COMPREPLY=()
  case $takes in
    words\ *) offers=${takes#words } ;;
    file) compopt -o default ;;
    named-file) if [[ $word == *=* ]]; then compopt -o default; fi ;;
    folder) compopt -o dirnames ;;
    exercise)
      compopt -o dirnames
      offers=$("${1/#\~/$HOME}" exercises 2>/dev/null | cut -d ' ' -f 1)
      ;;
  esac
  while read -r word; do
    if [[ $word && $word == "$typed"* ]]; then COMPREPLY+=("$word"); fi
  done <<<"${offers// /$'\n'}"
}

complete -F _uirc uirc
)bash";

std::string bash_words(const std::vector<std::string>& words) {
  return fmt::format("words {}", join(words, " "));
}

std::string bash_takes(const ShellArgument& argument) {
  switch (argument.value) {
    case ShellArgument::Value::Choice: return bash_words(argument.choices);
    case ShellArgument::Value::File: return "file";
    case ShellArgument::Value::NamedFile: return "named-file";
    case ShellArgument::Value::Folder: return "folder";
    case ShellArgument::Value::Exercise: return "exercise";
    default: return "free";
  }
}

}  // namespace

std::string bash_completions(const std::vector<ShellCommand>& commands) {
  std::string text = R"bash(# Completions for bash, written by `uirc completions bash`.

# Sets `takes`, given a command and then an option, a position from 0, or - for the list of options.
_uirc_takes() {
  case $1:$2 in
)bash";
  const auto add_case = [&](const std::string& command, const std::string& pattern,
                            const std::string& takes) {
    text += fmt::format("    {}:{}) takes={} ;;\n", command, pattern, shell_word(takes));
  };
  std::vector<std::string> names;
  for (const ShellCommand& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> spellings;
    for (const ShellArgument& option : command.options) {
      for (const std::string& spelling : option.spellings) {
        spellings.push_back(spelling);
        if (option.value != ShellArgument::Value::None) add_case(command.name, spelling, bash_takes(option));
      }
    }
    add_case(command.name, "-", bash_words(spellings));
    for (size_t k = 0; k < command.positionals.size(); k++) {
      const ShellArgument& positional = command.positionals[k];
      add_case(command.name, positional.repeats ? "[0-9]*" : std::to_string(k), bash_takes(positional));
    }
  }
  add_case("", "-", bash_words({"-h", "--help", "--version"}));
  add_case("", "*", bash_words(names));
  return text.append("  esac\n}\n").append(kBashReader);
}

}  // namespace uir
