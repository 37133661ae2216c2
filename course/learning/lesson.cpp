#include "course/learning/lesson.h"

#include <algorithm>
#include <charconv>
#include <regex>

#include "course/judges/answers.h"
#include "course/manifest.h"
#include "system/io.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr std::string_view kFence = "```";
constexpr std::string_view kHeaderMark = "+++";

// The name in a first comment such as `# blur.uir: ...`, which for a schedule follows the version.
std::string file_named_in(const std::string& block) {
  static const std::regex named(R"(^(?:uir-schedule \d+\n)?(?:#|//) ([\w-]+\.\w+))");
  const std::string start = block.substr(0, 200);
  std::smatch match;
  return std::regex_search(start, match, named) ? match[1].str() : "";
}

class LessonReader {
 public:
  explicit LessonReader(const std::filesystem::path& file)
      : source_(read_source(file)), lines_(split(source_.text, '\n')) {
    lesson_.file = file;
    const std::string stem = file.stem();
    std::from_chars(stem.data(), stem.data() + stem.size(), lesson_.number);
    lesson_.id = stem.substr(stem.find('-') + 1);
  }

  Lesson read() {
    if (lines_.empty() || lines_[next_++] != kHeaderMark)
      throw input_error("{}:1: a lesson starts with a line of +++", source_.name);
    const toml::table table = table_until(kHeaderMark);
    const ManifestTable header(table, source_.name);
    header.allow_only({"title", "week", "subject", "exercises", "teaches", "uses", "given"}, "of a lesson");
    lesson_.title = header.text("title");
    lesson_.week = static_cast<int>(header.number("week", 0, 0, 1000));
    if (header.has("subject")) lesson_.subject = header.text("subject");
    lesson_.exercises = header.list<std::string>("exercises", "strings");
    while (next_ < lines_.size()) read_line(lines_[next_++]);
    std::erase_if(lesson_.parts, [](const LessonPart& part) {
      return part.kind == LessonPart::Kind::Prose && part.text.find_first_not_of(" \n") == std::string::npos;
    });
    return std::move(lesson_);
  }

 private:
  void read_line(std::string_view line) {
    std::vector<LessonPart>& parts = lesson_.parts;
    if (!line.starts_with(kFence)) {
      if (parts.empty() || parts.back().kind != LessonPart::Kind::Prose || line.starts_with("## "))
        parts.push_back({LessonPart::Kind::Prose, ""});
      parts.back().text += std::string(line) + "\n";
    } else if (const std::string language(trim(line.substr(kFence.size()))); language == "question") {
      parts.push_back({.kind = LessonPart::Kind::Question, .text = "", .question = lesson_.questions.size()});
      read_question();
    } else {
      const std::string text = text_until(kFence);
      parts.push_back({LessonPart::Kind::Block, text, language, file_named_in(text)});
    }
  }

  void read_question() {
    const toml::table table = table_until(kFence);
    const ManifestTable fields(table, source_.name);
    fields.allow_only({"ask", "answer", "choices", "hint", "why", "check"}, "of a question");
    const Question& question = lesson_.questions.emplace_back(
        Question{fields.text("ask"), fields.text("answer"), fields.list<std::string>("choices", "strings"),
                 fields.text("hint"), fields.text("why")});
    if (!question.choices.empty() && std::ranges::count(question.choices, question.answer) != 1)
      throw fields.wrong("answer", "must be one of the choices");
  }

  std::string text_until(std::string_view mark) {
    const size_t opened = next_;
    std::string text;
    for (; next_ < lines_.size(); next_++) {
      if (trim(lines_[next_]) == mark) {
        next_++;
        return text;
      }
      text += std::string(lines_[next_]) + "\n";
    }
    throw input_error("{}:{}: this {} is never closed", source_.name, opened, mark);
  }

  toml::table table_until(std::string_view mark) {
    const std::string earlier_lines(next_, '\n');  // so that errors give the file's own line numbers
    return parse_toml(earlier_lines + text_until(mark), source_.name);
  }

  Source source_;
  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  Lesson lesson_;
};

}  // namespace

// A letter stands for its choice, unless it is a choice itself.
static std::string_view meaning_of(std::string_view reply, const std::vector<std::string>& choices) {
  reply = trim(reply);
  if (reply.size() == 3 && reply.starts_with('(') && reply.ends_with(')')) reply = reply.substr(1, 1);
  const auto is_reply = [&](const std::string& choice) { return same_answer(choice, reply); };
  const size_t letter = reply.size() == 1 ? static_cast<size_t>((reply[0] | 0x20) - 'a') : choices.size();
  if (letter < choices.size() && std::ranges::none_of(choices, is_reply)) return choices[letter];
  return reply;
}

bool Question::accepts(std::string_view reply) const {
  const std::string_view meant = meaning_of(reply, choices);
  return std::ranges::count(choices, meant) > 0 ? meant == answer : same_answer(meant, answer);
}

std::string Question::advice_on(std::string_view reply) const {
  const std::string_view meant = meaning_of(reply, choices);
  const auto is_meant = [&](const std::string& choice) { return same_answer(meant, choice); };
  const std::string advice = choices.empty()                          ? advice_on_form(meant, answer)
                             : std::ranges::any_of(choices, is_meant) ? ""
                                                                      : "type the letter of a choice";
  return advice.empty() ? "" : "I cannot read that: " + advice + ".";
}

std::string Question::response_to(std::string_view reply) const {
  const std::string advice = advice_on(reply);
  return advice.empty() ? "Not quite. Try again, or ask for a hint." : advice;
}

Lesson read_lesson(const std::filesystem::path& file) { return LessonReader(file).read(); }

std::vector<Lesson> read_lessons(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<Lesson> lessons;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder, error)) {
    const char first = file.filename().c_str()[0];
    if (file.extension() == ".md" && first >= '0' && first <= '9') lessons.push_back(read_lesson(file));
  }
  if (error) throw input_error("cannot read the lessons in {}: {}", folder.string(), error.message());
  std::ranges::sort(lessons, {}, [](const Lesson& lesson) { return std::tie(lesson.number, lesson.id); });
  return lessons;
}

const Lesson& find_lesson(const std::vector<Lesson>& lessons, const std::string& name) {
  for (const Lesson& lesson : lessons) {
    if (name == lesson.id || name == std::to_string(lesson.number) ||
        name == fmt::format("{:02}", lesson.number))
      return lesson;
  }
  throw input_error("there is no lesson '{}'; uirc learn --status lists them", excerpt(name));
}

}  // namespace uir
