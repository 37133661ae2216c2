#include "course/report.h"
#include "runtime/files/io.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {
namespace {

class GradeCommand : public Command {
 public:
  About about() const override {
    return {"grade", "Mark a solution to an exercise", "uirc grade conv1d-padded conv.uir"};
  }

  void declare(Options& options) override {
    options.text("EXERCISE", "", exercise_, "An exercise's id, or its folder");
    options.text("SUBMISSION", "", submission_, "A .uir program, or - for standard input");
    options.choice("--format", format_, {"text", "json"}, "How to report; text by default");
    options.count("--seed", seed_, "Choose other cases; 0 by default");
  }

  Exit run() override {
    const Exercise exercise = find_exercise(exercise_, data_folder() / "exercises");
    const Source submission = read_source(submission_);
    const Grade result = grade(exercise, submission, seed_);
    print(format_ == "json" ? report_json(result) : report_text(result, submission, wants_colour(stdout)));
    return result.passed() ? Exit::Success : Exit::Failed;
  }

 private:
  std::string exercise_;
  std::string submission_;
  std::string format_;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> grade_command() { return std::make_unique<GradeCommand>(); }

}  // namespace uir
