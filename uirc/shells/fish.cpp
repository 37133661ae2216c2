// Completions for fish: one `complete` for each command, option and positional argument.
#include <fmt/core.h>

#include "uir/text/strings.h"
#include "uirc/shells/shells.h"

namespace uir {
namespace {

constexpr std::string_view kFishOpening = R"fish(# Completions for fish, written by `uirc completions fish`.

function __uirc_in --argument-names name
    set -l words (commandline -opc)
    test "$words[2]" = $name
end

# Whether the cursor is at a positional argument from $first to $last. The options that take a value follow.
function __uirc_at --argument-names name first last
    __uirc_in $name; or return
    set -l position 0
    set -l is_value false
    for word in (commandline -opc)[3..]
        if $is_value
            set is_value false
        else if contains -- $word $argv[4..]
            set is_value true
        else if not string match -qr -- '^-.' $word
            set position (math $position + 1)
        end
    end
    test $position -ge $first -a $position -le $last
end

function __uirc_exercises
    set -l program (commandline -opc)[1]
    $program exercises 2>/dev/null | string replace -r '^(\S+) +\S+ +' '$1'\t
    __fish_complete_directories
end

function __uirc_named_files
    set -l parts (commandline -ct | string replace -r '^--[^=]*=' '' | string split -m 1 =)
    set -q parts[2]; and printf '%s\n' $parts[1]=(__fish_complete_path $parts[2])
end

complete -c uirc -f
complete -c uirc -n __fish_use_subcommand -s h -l help -d 'List the commands'
complete -c uirc -n __fish_use_subcommand -l version -d 'Print the version'
)fish";

std::string fish_offers(const ShellArgument& argument) {
  switch (argument.value) {
    case ShellArgument::Value::Choice:
      return fmt::format(" -f -a {}", shell_word(join(argument.choices, " ")));
    case ShellArgument::Value::File: return " -F";
    case ShellArgument::Value::NamedFile: return " -f -a '(__uirc_named_files)'";
    case ShellArgument::Value::Folder: return " -f -a '(__fish_complete_directories)'";
    case ShellArgument::Value::Exercise: return " -f -a '(__uirc_exercises)'";
    case ShellArgument::Value::Free: return " -f";
    default: return "";
  }
}

}  // namespace

std::string fish_completions(const std::vector<ShellCommand>& commands) {
  constexpr size_t kAnyPosition = 99999;
  std::string text(kFishOpening);
  for (const ShellCommand& command : commands) {
    text += fmt::format("\ncomplete -c uirc -n __fish_use_subcommand -a {} -d {}\n", command.name,
                        shell_word(command.summary));
    std::string with_values;
    for (const ShellArgument& option : command.options) {
      const bool has_value = option.value != ShellArgument::Value::None;
      text += fmt::format("complete -c uirc -n '__uirc_in {}'", command.name);
      for (const std::string& spelling : option.spellings) {
        const bool is_long = spelling.starts_with("--");
        text += fmt::format(" -{} {}", is_long ? 'l' : 's', spelling.substr(is_long ? 2 : 1));
        if (has_value) with_values.append(" ").append(spelling);
      }
      text +=
          fmt::format("{}{} -d {}\n", has_value ? " -r" : "", fish_offers(option), shell_word(option.help));
    }
    for (size_t k = 0; k < command.positionals.size(); k++) {
      const ShellArgument& positional = command.positionals[k];
      text += fmt::format("complete -c uirc -n '__uirc_at {} {} {}{}'{}\n", command.name, k,
                          positional.repeats ? kAnyPosition : k, with_values, fish_offers(positional));
    }
  }
  return text;
}

}  // namespace uir
