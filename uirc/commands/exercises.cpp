#include "course/grader.h"
#include "uir/text/json.h"
#include "uir/text/strings.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {
namespace {

class Exercises : public Command {
 public:
  About about() const override {
    return {"exercises", "List the exercises, or show one",
            "uirc exercises --starter conv1d-padded > conv.uir"};
  }

  void declare(Options& options) override {
    options.flag("--json", json_, "List them as JSON");
    options.flag("--check", check_,
                 "Prove each sound: its solution passes, and its starter and typical mistakes fail");
    options.text("--show", "EXERCISE", shown_, "Print an exercise's statement");
    options.text("--starter", "EXERCISE", starter_, "Print an exercise's starter program");
    options.text("--from", "FOLDER", folder_, "Use the exercises in this folder's subfolders");
  }

  Exit run() override {
    const std::filesystem::path library =
        folder_.empty() ? data_folder() / "exercises" : std::filesystem::path(folder_);
    if (!shown_.empty()) print(printable(find_exercise(shown_, library).statement, true));
    if (!starter_.empty()) print(find_exercise(starter_, library).starter.text);
    if (!shown_.empty() || !starter_.empty()) return Exit::Success;

    Exit status = Exit::Success;
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows;
    for (const Exercise& exercise : read_exercises(library)) {
      list.push_back({{"id", exercise.id},
                      {"language", exercise.language},
                      {"title", exercise.title},
                      {"folder", exercise.folder.string()}});
      rows.push_back({printable(exercise.id), exercise.language, printable(exercise.title)});
      if (!check_) continue;
      const std::vector<std::string> flaws = flaws_of(exercise);
      list.back()["flaws"] = flaws;
      rows.back().back() = flaws.empty() ? "sound" : printable(join(flaws, "; "), true);
      if (!flaws.empty()) status = Exit::Failed;
    }
    print(json_ ? json_text(list) : table_text(rows));
    return status;
  }

 private:
  bool json_ = false;
  bool check_ = false;
  std::string shown_;
  std::string starter_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Command> exercises_command() { return std::make_unique<Exercises>(); }

}  // namespace uir
