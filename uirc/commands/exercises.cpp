#include "course/class/workers.h"
#include "course/grader.h"
#include "uir/error.h"
#include "uir/text/json.h"
#include "uir/text/strings.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {
namespace {

constexpr double kMostCheckSeconds = 1800;

// The flaws of each, found on all cores.
std::vector<std::vector<std::string>> flaws_of_all(const std::vector<Exercise>& exercises) {
  std::vector<std::vector<std::string>> flaws(exercises.size());
  ProgressLine line;
  size_t done = 0;
  run_in_workers(
      exercises.size(), {.jobs = usable_cores(), .seconds = kMostCheckSeconds},
      [&](size_t number) { return json_text(flaws_of(exercises[number])); },
      [&](size_t number, const TaskResult& result) {
        flaws[number] = result.succeeded
                            ? Json::parse(result.text).get<std::vector<std::string>>()
                            : std::vector<std::string>{"it could not be checked: " + result.text};
        line.update(fmt::format("checked {} of {}", ++done, exercises.size()));
      });
  return flaws;
}

class Exercises : public Command {
 public:
  About about() const override {
    return {"exercises", "List the exercises, or show one",
            "uirc exercises --starter conv1d-padded > conv.uir"};
  }

  void declare(Options& options) override {
    options.texts("[EXERCISE]", "", chosen_, "List or check only these, by id or folder");
    options.flag("--json", json_, "List them as JSON");
    options.flag("--check", check_,
                 "Prove each sound: its solution passes, and its starter and typical mistakes fail");
    options.text("--show", "EXERCISE", shown_, "Print an exercise's statement");
    options.text("--starter", "EXERCISE", starter_, "Print an exercise's starter");
    options.text("--hints", "EXERCISE", hinted_, "Print all of an exercise's general hints");
    options.text("--from", "FOLDER", folder_, "Use the exercises in this folder's subfolders");
  }

  Exit run() override {
    const std::filesystem::path library =
        folder_.empty() ? data_folder() / "exercises" : std::filesystem::path(folder_);
    if (!shown_.empty()) print(printable(find_exercise(shown_, library).statement, true));
    if (!starter_.empty()) print(find_exercise(starter_, library).starter.text);
    if (!hinted_.empty()) {
      const Exercise exercise = find_exercise(hinted_, library);
      for (const std::string& hint : exercise.hints) print("Hint: " + printable(trim(hint), true) + "\n");
    }
    if (!shown_.empty() || !starter_.empty() || !hinted_.empty()) return Exit::Success;

    std::vector<Exercise> exercises = chosen_.empty() ? read_exercises(library) : std::vector<Exercise>();
    for (const std::string& name : chosen_) exercises.push_back(find_exercise(name, library));
    if (check_ && exercises.empty())
      throw input_error("no subfolder of {} has an exercise.toml, so there is nothing to check",
                        library.string());
    const std::vector<std::vector<std::string>> all_flaws =
        check_ ? flaws_of_all(exercises) : std::vector<std::vector<std::string>>();

    Exit status = Exit::Success;
    Json list = Json::array();
    std::vector<std::vector<std::string>> rows;
    for (const Exercise& exercise : exercises) {
      list.push_back({{"id", exercise.id},
                      {"language", exercise.language},
                      {"title", exercise.title},
                      {"folder", exercise.folder.string()}});
      rows.push_back({printable(exercise.id), exercise.language, printable(exercise.title)});
      if (!check_) continue;
      const std::vector<std::string>& flaws = all_flaws[rows.size() - 1];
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
  std::string hinted_;
  std::string folder_;
  std::vector<std::string> chosen_;
};

}  // namespace

std::unique_ptr<Command> exercises_command() { return std::make_unique<Exercises>(); }

}  // namespace uir
