// Completion scripts for shells. They are written from what the commands declare, so they list nothing twice.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace uir {

struct ShellArgument {
  enum class Value : uint8_t {
    None,  // a flag
    Free,  // has nothing to offer
    Choice,
    File,
    NamedFile,  // NAME=FILE
    Folder,
    Exercise,  // an id or a folder
  };

  std::vector<std::string> spellings;  // of an option, such as -w and --write
  std::string placeholder;
  std::string help;
  Value value = Value::None;
  bool repeats = false;
  std::vector<std::string> choices = {};
};

struct ShellCommand {
  std::string name;
  std::string summary;
  std::vector<ShellArgument> options = {};
  std::vector<ShellArgument> positionals = {};
};

std::vector<ShellCommand> shell_commands();

std::string bash_completions(const std::vector<ShellCommand>& commands);
std::string zsh_completions(const std::vector<ShellCommand>& commands);
std::string fish_completions(const std::vector<ShellCommand>& commands);

// With a backslash before each of the `special` characters.
std::string backslashed(std::string_view text, std::string_view special);

// One word, for any of the three shells.
std::string shell_word(std::string_view text);

}  // namespace uir
