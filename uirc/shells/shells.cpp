#include "uirc/shells/shells.h"

#include "uir/text/strings.h"
#include "uirc/command.h"

namespace uir {
namespace {

// A placeholder tells a person what to type, and a shell can go by it too.
ShellArgument::Value value_for(std::string_view placeholder) {
  if (placeholder == "FILE" || placeholder.starts_with("SUBMISSION")) return ShellArgument::Value::File;
  if (placeholder == "NAME=FILE" || placeholder == "NAME=SOURCE") return ShellArgument::Value::NamedFile;
  if (placeholder == "FOLDER" || placeholder == "DIR") return ShellArgument::Value::Folder;
  return placeholder == "EXERCISE" ? ShellArgument::Value::Exercise : ShellArgument::Value::Free;
}

class RecordedOptions : public Options {
 public:
  explicit RecordedOptions(ShellCommand& command) : command_(command) {}

  void flag(const std::string& name, bool&, const std::string& help) override {
    add(name, "", help).value = ShellArgument::Value::None;
  }
  void text(const std::string& name, const std::string& placeholder, std::string&,
            const std::string& help) override {
    add(name, placeholder, help);
  }
  void texts(const std::string& name, const std::string& placeholder, std::vector<std::string>&,
             const std::string& help) override {
    add(name, placeholder, help).repeats = true;
  }
  void choice(const std::string& name, std::string&, const std::vector<std::string>& choices,
              const std::string& help) override {
    ShellArgument& argument = add(name, "CHOICE", help);
    argument.value = ShellArgument::Value::Choice;
    argument.choices = choices;
  }
  void count(const std::string& name, uint64_t&, const std::string& help) override { add(name, "N", help); }
  void seconds(const std::string& name, double&, const std::string& help) override {
    add(name, "SECONDS", help);
  }

 private:
  ShellArgument& add(const std::string& name, const std::string& placeholder, const std::string& help) {
    if (name[0] != '-') {
      const std::string bare = name[0] == '[' ? name.substr(1, name.size() - 2) : name;
      return command_.positionals.emplace_back(ShellArgument{{}, bare, help, value_for(bare)});
    }
    const std::vector<std::string_view> spellings = split(name, ',');
    return command_.options.emplace_back(
        ShellArgument{{spellings.begin(), spellings.end()}, placeholder, help, value_for(placeholder)});
  }

  ShellCommand& command_;
};

}  // namespace

std::vector<ShellCommand> shell_commands() {
  std::vector<ShellCommand> commands;
  for (const std::unique_ptr<Command>& command : all_commands()) {
    const Command::About about = command->about();
    RecordedOptions options(commands.emplace_back(ShellCommand{about.name, about.summary}));
    command->declare(options);
    bool help = false;
    options.flag("-h,--help", help, "List this command's flags");
  }
  return commands;
}

std::string backslashed(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

// The shells differ on a backslash inside single quotes, and agree on one outside them.
std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) {
    if (c == '\'' || c == '\\') {
      word += {'\'', '\\', c, '\''};
    } else {
      word += c;
    }
  }
  return word + "'";
}

}  // namespace uir
