#include "course/class/matching.h"
#include "course/formats/results.h"
#include "course/learning/terminal_text.h"
#include "course/report.h"
#include "runtime/files/io.h"
#include "uir/error.h"
#include "uir/text/strings.h"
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
    options.text("SUBMISSION", "", submission_,
                 "A file, a folder or zip that holds it, or - for standard input");
    options.choice("--format", format_, {"text", "json", "gradescope", "prairielearn", "junit"},
                   "How to report; text by default");
    options.text("-o", "FILE", output_, "Write the report here, making its folder");
    options.count("--seed", seed_, "Choose other cases; 0 by default");
  }

  // A service finds results even if uirc is killed: they say that the grader failed, until they are replaced.
  Exit run() override {
    if (output_.empty()) return mark();
    std::error_code ignored;  // the check gives the reason
    if (std::filesystem::equivalent(output_, submission_, ignored))
      throw input_error("-o {} would replace the submission", output_);
    std::filesystem::create_directories(std::filesystem::path(output_).parent_path(), ignored);
    FileWriter::check_destination(output_);
    const bool is_stream = output_.starts_with("/dev/") || std::filesystem::is_fifo(output_, ignored);
    if (!is_for_service() || is_stream) return mark();
    deliver(output_, results(NoGrade{exercise_, "it was stopped before it had finished", true}));
    try {
      return mark();
    } catch (const std::exception& error) {
      deliver(output_, results(NoGrade{exercise_, error.what(), true}));
      throw;
    }
  }

 private:
  bool is_for_service() const { return !format_.empty() && format_ != "text" && format_ != "json"; }

  template <class... Outcome>
  std::string results(const Outcome&... outcome) const {
    return format_ == "gradescope"     ? gradescope_results(outcome...)
           : format_ == "prairielearn" ? prairielearn_results(outcome...)
                                       : junit_results(outcome...);
  }

  Match find_submission(const Exercise& exercise) const {
    if (!is_folder_or_zip(submission_)) return {Match::Kind::Found, read_source(submission_)};
    std::vector<HandedFile> files = read_handed_in(submission_);
    // A repository may hold the exercise as well, whose solution is not the student's.
    const std::string inside = printable(std::filesystem::relative(exercise.folder, submission_).string());
    if (inside == ".")
      throw input_error("{} is the exercise's own folder; name the file to grade", submission_);
    std::erase_if(files, [&](const HandedFile& file) { return file.path.starts_with(inside + "/"); });
    return match_files(files, {exercise})[0];
  }

  Exit mark() const {
    const Exercise exercise = find_exercise(exercise_, data_folder() / "exercises");
    const Match match = find_submission(exercise);
    if (match.kind != Match::Kind::Found) {
      if (!is_for_service()) throw input_error("{}: {}", submission_, match.note);
      deliver(output_, results(NoGrade{exercise.id, match.note}));
      return Exit::Failed;
    }
    Grade result = grade(exercise, match.source, seed_);
    if (!match.note.empty()) result.notes.push_back(match.note);
    const bool colour = output_.empty() && wants_colour(stdout);
    deliver(output_, is_for_service()    ? results(result, match.source)
                     : format_ == "json" ? report_json(result)
                                         : report_text(result, match.source, colour, terminal_width()));
    return result.passed() ? Exit::Success : Exit::Failed;
  }

  std::string exercise_;
  std::string submission_;
  std::string format_;
  std::string output_;
  uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Command> grade_command() { return std::make_unique<GradeCommand>(); }

}  // namespace uir
