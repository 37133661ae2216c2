// What an exercise is read from, and what a student hands in to it.
#include <algorithm>

#include "course/family.h"
#include "course/formats/results.h"
#include "course/grader.h"
#include "course/judges/stored_cases.h"
#include "course/report.h"
#include "course/stages/stage.h"
#include "tests/fuzz/support.h"
#include "tests/support/programs.h"
#include "text/unicode.h"

namespace uir::fuzz {
namespace {

constexpr const char* kDoubling = R"(%n = size 2
%x = param slot=0 dtype=i32 shape=[%n]
%y = param slot=1 dtype=i32 shape=[%n]
%a = load %x
%b = add %a %a
%d = store %y %b
)";

// Every stage takes this or kChain.
constexpr const char* kNest = R"(%x = param slot=0 dtype=i32 shape=[2, 4]
%y = param slot=1 dtype=i32 shape=[2, 4]
%i = range 2 kind=parallel
%j = range 4 kind=parallel
%p = shrink %x %i %j shape=[]
%q = shrink %y %i %j shape=[]
%v = load %p
%w = mul %v 2
%s = store %q %w
%e = end %s %j
%f = end %e %i
)";

constexpr const char* kChain = R"(%x = param slot=0 dtype=i32 shape=[2, 4]
%y = param slot=1 dtype=i32 shape=[2, 4]
%v = load %x
%w = mul %v 2
%s = store %y %w
)";

// It has the files of each language, and an exercise beside it to build on.
std::filesystem::path laid_out_exercise() {
  for (const char* name : {"statement.md", "starter.uir", "solution.uir", "reference.uir", "program.uir",
                           "own.uir", "starter.c", "solution.c", "starter.sched", "solution.sched",
                           "starter.txt", "solution.txt", "starter.py", "solution/main.py"})
    scratch_file(std::string("library/own/") + name, kDoubling);
  scratch_file("library/base/exercise.toml", "version = 1\nproject = \"whole\"\n");
  scratch_file("library/base/solution/base.py", "");
  return scratch_path("library/own");
}

void check_grade(const Grade& grade, const Source& submission) {
  require(grade.score() >= 0 && grade.score() <= 1 && !grade.groups.empty(), "a grade has a score");
  const std::string report = report_text(grade, submission, false, 40);
  require(report == printable(report, true), "a report is harmless in a terminal");
  report_json(grade);
  gradescope_results(grade, {}, submission);
  prairielearn_results(grade, submission);
  junit_results(grade, submission);
}

}  // namespace

void manifest(const std::string& bytes) {
  static const std::filesystem::path place = laid_out_exercise();
  static const Analysis reference = test::verified(kDoubling);
  if (names_an_outer_path(bytes)) return;
  scratch_file("library/own/exercise.toml", bytes);
  const std::optional<Exercise> exercise = if_accepted([&] { return read_exercise(place); });
  if (!exercise || exercise->language == "answer") return;
  require(!exercise->sizes.empty() && !exercise->groups.empty(), "an exercise has sizes and groups");
  for (const CaseGroup& group : exercise->groups)
    require(!group.sizes.empty() && group.cases >= std::ssize(group.sizes),
            "each size of a group has a case");
  if_accepted([&] {
    Random random(1);
    Case slots = make_case(reference, slot_roles(*exercise, reference), 3, random);
    put_inputs(*exercise, reference, exercise->first_case, slots);
    return slots;
  });
}

// family.toml, and a file with gaps.
void family(const std::string& bytes) {
  const std::vector<std::string> parts = parts_of(bytes, 2);
  scratch_file("family/family.toml", parts[0]);
  scratch_file("family/gaps", parts[1]);
  const auto variant_for = [](const char* student) { return variant_of(scratch_path("family"), 7, student); };
  const std::optional<Files> files = if_accepted([&] { return variant_for("Ann Lee"); });
  if (!files) return;
  require(variant_for("ann_lee") == *files, "a student has one variant, however the name is spelt");
  const std::string text = decode_text(parts[1]);
  require(text.find("{{") != std::string::npos || files->at("gaps") == text, "only gaps are filled");
}

// The cases.json of a handout, which then grades an answer.
void cases(const std::string& bytes) {
  const Exercise handout{
      .folder = std::filesystem::path(scratch_file("handout/cases.json", bytes)).parent_path(),
      .language = "uir",
      .outputs = {"y"},
      .sizes = {{}},
      .groups = {{.name = "Results", .cases = 2, .sizes = {{}}}},
      .is_handout = true};
  const auto stored_again = [&] { return stored_cases(Reference(handout, 1)); };
  const std::optional<std::string> stored = if_accepted(stored_again);
  if (!stored) return;
  const Source answer{"answer.uir", kDoubling};
  check_grade(grade(handout, answer, 1), answer);
}

void sheet(const std::string& bytes) {
  static const Grader grader(
      Exercise{.folder = "",
               .language = "answer",
               .solution = {"solution.txt", "count = 1048576\nshare = 1/2\nends = [-1, 9]\nword = yes\n"},
               .mistakes = {{{"mistake.txt", "count = 1\nends = [9, -1]\n"}, "Look again."}}},
      1);
  const Source submission{"sheet.txt", bytes};
  const Grade once = grader.grade(submission);
  check_grade(once, submission);
  if (decode_text(bytes + "\n" + bytes) != bytes + "\n" + bytes) return;
  require(grader.grade({"sheet.txt", bytes + "\n" + bytes}).score() == once.score(),
          "repeating the answers changes no mark");
}

// The name of a stage, and what a student's compiler prints. C and CUDA are read by the C compiler.
void stage(const std::string& bytes) {
  static const Puzzle nest(kNest);
  static const Puzzle chain(kChain);
  const std::vector<std::string> parts = parts_of(bytes, 2);
  const Stage* named = stage_named(parts[0]);
  if (!named || named->name == "c" || named->name == "cuda") return;
  const Puzzle& puzzle = named->name == "lower" ? chain : nest;
  require(named->takes(puzzle), "the stage takes the program");
  const Findings finding =
      named->check(puzzle, parts[1], {.folder = "", .language = "command", .forbidden = {"mul"}});
  if (finding)
    require(finding->message == printable(finding->message), "a finding is one line that is harmless");
}

// A program of several files, as one text.
void folder(const std::string& bytes) {
  require(files_in({"answer", bytes}, ".py").size() == 1 || bytes.starts_with('\0'), "a file stays one file");
  const Files files = files_in({"", folder_source("", {}).text + bytes}, ".py");
  for (const auto& [path, contents] : files) {
    require((std::filesystem::path("/in") / path).lexically_normal().string().starts_with("/in/"),
            "a file lies inside its folder");
  }
  require(std::ranges::equal(files_in(folder_source("", files), ".py"), files, {}, &Files::value_type::first,
                             &Files::value_type::first),
          "a folder reads back with the same paths");
  const Files packed = {{"a/data", bytes}, {"b", ""}, {"c d", bytes}};
  require(files_in(folder_source("", packed), ".py") == packed, "data in a folder reads back");
}

}  // namespace uir::fuzz
