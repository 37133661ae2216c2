#include "lab/publish.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {
namespace {

class SiteCommand : public Command {
 public:
  About about() const override {
    return {"site", "Add lessons and handouts to the lab's static site",
            "uirc site 51-scans.md hw3.toml -o public"};
  }

  void declare(Options& options) override {
    options.texts("[FILE]", "", names_, "A lesson, a file of homework, or an exercise's id or folder");
    options.text("-o", "FOLDER", folder_, "A site that ./dev site has built");
    options.flag("--only", only_, "First take out all that the site has, uirc's own course too");
  }

  Exit run() override {
    if (folder_.empty()) throw input_error("-o FOLDER is needed");
    if (only_ && names_.empty()) throw input_error("--only needs a lesson or an exercise to put in");
    serve::PublishedCourse course(folder_);
    if (only_) {
      course.clear();
    } else if (!course.exists()) {
      course.add_whole(data_folder());
    }
    for (const std::string& name : names_) {
      if (extension_of(name) == ".md") course.add_lesson(name);
    }
    for (const std::string& name : names_) {
      if (extension_of(name) == ".md") continue;
      for (const std::string& note : course.add_handouts(homework_named({name}, data_folder(), {})))
        remark("note: " + note);
    }
    const auto lessons = static_cast<int64_t>(course.write());
    print(fmt::format("The site in {} has {}\n", printable(folder_), counted(lessons, "lesson")));
    return Exit::Success;
  }

 private:
  std::vector<std::string> names_;
  std::string folder_;
  bool only_ = false;
};

}  // namespace

std::unique_ptr<Command> site_command() { return std::make_unique<SiteCommand>(); }

}  // namespace uir
