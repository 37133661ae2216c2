// Lessons, and the records that uirc keeps from run to run.
#include "course/class/journal.h"
#include "course/learning/lesson.h"
#include "course/learning/progress.h"
#include "course/learning/terminal_text.h"
#include "tests/fuzz/support.h"

namespace uir::fuzz {
namespace {

void try_as_progress(const std::string& bytes) {
  const std::string path = scratch_file("workspace/progress.json", bytes);  // the top is locked already
  std::optional<LearnerProgress> before = unless_refused([&] { return read_progress(path); });
  if (!before) return;
  const auto pass = [](LearnerProgress& progress) { progress.exercises_passed.insert("new"); };
  update_progress(path, pass);
  pass(*before);
  const LearnerProgress after = read_progress(path);
  require(after.lessons_read == before->lessons_read &&
              after.questions_answered == before->questions_answered &&
              after.exercises_passed == before->exercises_passed && after.hints_seen == before->hints_seen &&
              after.files_given == before->files_given,
          "a change to the progress keeps the rest of it");
}

void try_as_journal(const std::string& bytes) {
  const std::string path = scratch_file("journal", bytes);
  const auto score_in = [](const Journal& journal) {
    const Mark* mark = journal.find("ann");
    return mark ? mark->score : std::nullopt;
  };
  const auto before = unless_refused([&] {
    Journal journal(path);
    journal.record_seed(7);
    journal.record(mark_line("new", {.exercise = ""}, bytes));
    return score_in(journal);
  });
  if (!before) return;
  require(before->value_or(0) >= 0 && before->value_or(0) <= 1, "a score is from 0 to 1");
  const Journal again(path);
  require(again.seed() == 7U && again.find("new") && score_in(again) == *before,
          "what is added to a journal reads back, with what was there");
}

}  // namespace

void lesson(const std::string& bytes) {
  scratch_file("lessons/01-first.md", bytes);
  const auto lessons = if_accepted([] { return read_lessons(scratch_path("lessons")); });
  if (!lessons) return;
  const Lesson& first = lessons->at(0);
  for (const Question& question : first.questions) {
    require(question.accepts(question.answer), "a question accepts its own answer");
    question.response_to(question.ask);
  }
  for (const LessonPart& part : first.parts) {
    if (part.kind == LessonPart::Kind::Question)
      require(part.question < first.questions.size(), "a part names one of the questions");
    for (const size_t width : {0, 20}) terminal_text(part.text, width, width > 0, "lessons");
  }
}

void records(const std::string& bytes) {
  try_as_progress(bytes);
  try_as_journal(bytes);
}

}  // namespace uir::fuzz
