// What an instructor gives to mark a class: the homework, and the files that a service exports.
#include <algorithm>
#include <cmath>

#include "course/class/attempts.h"
#include "course/class/enrolment.h"
#include "course/class/hand_in.h"
#include "course/class/import_file.h"
#include "course/class/names.h"
#include "course/pack/zip.h"
#include "tests/fuzz/support.h"

namespace uir::fuzz {
namespace {

constexpr Instant kDue = 1'802'494'740;  // in February 2027
constexpr int64_t kZone = -5 * 3600;

// Two sheets, and a family of them.
std::filesystem::path laid_out_data() {
  const auto add = [](const std::string& place, const std::string& id) {
    scratch_file(place + id + "/exercise.toml",
                 fmt::format("version = 1\nid = '{}'\ntitle = 'T'\nlanguage = 'answer'\n", id));
    for (const char* name : {"/statement.md", "/starter.txt", "/solution.txt"})
      scratch_file(place + id + name, "a = 1\n");
  };
  add("data/exercises/", "sums");
  add("data/exercises/", "ends");
  add("data/families/", "varied");
  scratch_file("data/families/varied/family.toml", "version = 1\nchoose.n = [1, 2]\n");
  return scratch_path("data");
}

Homework usual_homework() {
  return {.exercises = {{.folder = "", .id = "blur", .language = "uir"},
                        {.folder = "", .id = "conv-c", .language = "c", .function = "convolve"},
                        {.folder = "",
                         .id = "own-run",
                         .language = "command",
                         .starter = {"starter.py", ""},
                         .stage = "run",
                         .project = "compiler"}},
          .tasks = {{}, {}, {}},
          .deadline = kDue,
          .late = LatePolicy{10, 3600},
          .counting = Counting::Best};
}

Roster usual_roster(Layout layout) {
  return {layout,
          {{.name = "Ann Lee", .id = "11", .files = {{.path = "blur.uir", .upload = 501}}},
           {.name = "Team 1", .id = "12", .files = {{.path = "blur.uir", .upload = 502}}}}};
}

void check_instant(Instant instant, int64_t zone) {
  const std::optional<Instant> again = instant_in(instant_text(instant, zone), 0);
  // Another zone can take a time out of the years that have four digits.
  if (instant > 0 && instant < kDue * 100)
    require(again == instant - instant % 60, "a time reads back once printed, to the minute");
}

void check_table(const std::string& text) {
  const auto rows = unless_refused([&] { return read_csv(text, "table"); });
  if (!rows) return;
  require(rows->size() * rows->at(0).size() <= text.size() + (1 << 20),
          "a table grows only as its text does");
  // The first line has to show that commas are the separator.
  std::string written = csv_row(CsvRow(rows->at(0).size(), "title"));
  for (const CsvRow& row : *rows) written += csv_row(row);
  const std::vector<CsvRow> again = read_csv(written, "table");
  require(std::equal(again.begin() + 1, again.end(), rows->begin(), rows->end()), "a saved table reads back");
}

// A zip with a file for each line, whose contents follow a tab.
std::string zip_of_lines(const std::string& text) {
  std::vector<ZipEntry> entries;
  for (const std::string_view line : split(text, '\n')) {
    const size_t tab = std::min(line.find('\t'), line.size());
    const std::string path(line.substr(0, tab));
    if (path.c_str()[0] != '\0') entries.push_back({path, std::string(trim(line.substr(tab)))});
  }
  return zip_of(entries);
}

}  // namespace

void homework(const std::string& bytes) {
  static const std::filesystem::path data = laid_out_data();
  if (names_an_outer_path(bytes)) return;
  const std::string path = scratch_file("set/homework.toml", bytes);
  const std::optional<Homework> set = if_accepted([&] { return homework_named({path}, data, {}); });
  if (!set) return;
  double shares = 0;
  for (size_t task = 0; task < set->tasks.size(); task++) {
    shares += set->share_of(task);
    require(set->exercise_for(task, "ann").id == set->exercises.at(task).id, "each task has its exercise");
  }
  require(std::fabs(shares - 1) < 1e-9, "the tasks share all of the points");
  rules_text(*set);
  if (set->deadline) check_instant(*set->deadline, set->zone);
  double kept = 1;
  for (const int64_t seconds : {0, 1, 3601, 86'401, 100'000'000}) {
    const double now = set->late.value_or(LatePolicy()).share_kept(seconds);
    require(now >= 0 && now <= kept, "later work never earns more");
    kept = now;
    lateness_text(*set, seconds);
  }
}

// A gradebook or a worksheet, and Canvas's groups.
void course_list(const std::string& bytes) {
  const std::vector<std::string> parts = parts_of(bytes, 2);
  check_table(parts[0]);
  const std::string path = scratch_file("list.csv", parts[0]);
  const std::string groups = scratch_file("groups.csv", parts[1]);
  if_accepted([&] {
    CourseList list = read_course_list(path);
    if (!parts[1].empty()) read_groups(groups, list);
    Roster roster = usual_roster(list.is_canvas ? Layout::Canvas : Layout::Moodle);
    enrol(roster, list, kZone);
    std::vector<int> places(list.people.size());
    for (const Student& student : roster.students) {
      for (const size_t place : student.people) places.at(place)++;
    }
    require(std::ranges::count(places, 1) == std::ssize(places), "everyone on the list gets one mark");
    std::vector<std::string> notes;
    const std::vector<FinalMark> marks(roster.students.size(), {0.5, "half \"right\"\n"});
    const std::string imported = import_file(list, mark_column(list, "", "Blur"), roster, marks, notes);
    const std::optional<CourseList> again =
        if_accepted([&] { return read_course_list(scratch_file("import.csv", imported)); });
    require(again && std::ranges::equal(again->people, list.people, {}, &Enrolled::id, &Enrolled::id),
            "the file to import lists the same people");
    return true;
  });
}

// One time; the times of a class, as a table or Canvas's JSON; or Gradescope's record of an attempt.
void times(const std::string& bytes) {
  if (const std::optional<Instant> instant = instant_in(bytes, kZone)) check_instant(*instant, kZone);
  const std::string path = scratch_file("times", bytes);
  const Homework set = usual_homework();
  if (const std::optional<ClassTimes> all = unless_refused([&] { return read_times(path, kZone); })) {
    for (const auto& [name, own] : *all) {
      require(!own.attempts.empty(), "whoever is listed has an attempt");
      check_instant(own.attempts.begin()->first, kZone);
    }
    Roster roster = usual_roster(Layout::Canvas);
    add_times(roster, *all);
    for (const Student& student : roster.students) answers_of(student, roster.layout, set);
  }
  if (const std::optional<HandIn> hand_in = unless_refused([&] { return read_hand_in(path); })) {
    const double points = counted_points(set, *hand_in, 50).first;
    require(std::isfinite(points) &&
                std::ranges::all_of(hand_in->earlier, [](double score) { return std::isfinite(score); }),
            "points are a number");
  }
}

// A zip of a class's work, or the lines of one.
void download(const std::string& bytes) {
  const std::string path =
      scratch_file("download.zip", bytes.starts_with("PK") ? bytes : zip_of_lines(bytes));
  const Homework set = usual_homework();
  for (const std::optional<Layout> layout : {std::optional<Layout>(), {Layout::Canvas}, {Layout::ByHand}}) {
    const auto roster = unless_refused([&] { return read_roster(path, {"blur", "conv-c"}, layout); });
    for (const Student& student : roster ? roster->students : std::vector<Student>()) {
      require(student.name == printable(student.name), "a name is harmless in a terminal");
      require(name_for_file(student.name).find_first_of("./") == std::string::npos, "a name is safe on disk");
      for (const HandedFile& file : student.files) {
        require(file.path == printable(file.path) && std::ranges::count(split(file.path, '/'), "..") == 0,
                "a path is harmless, and stays in its student's folder");
      }
      for (const Answer& answer : answers_of(student, roster->layout, set)) {
        require(answer.versions.empty() == (answer.match.kind != Match::Kind::Found),
                "an answer that is found has a version to mark");
      }
    }
  }
}

}  // namespace uir::fuzz
