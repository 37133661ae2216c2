// The routes for reading the course and answering its questions.
#include <algorithm>
#include <regex>

#include "course/learning/status.h"
#include "lab/html.h"
#include "lab/routes/request.h"
#include "lab/routes/routes.h"
#include "lab/site.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::serve {
namespace {

// Does what the shell does with `$(seq -s, FIRST [STEP] LAST)`, by which a transcript writes a long list.
std::string with_sequences(std::string text) {
  static const std::regex seq(R"(\$\(seq -s, (-?\d{1,4}) (?:([1-9]\d{0,3}) )?(-?\d{1,4})\))");
  for (std::smatch match; std::regex_search(text, match, seq);) {
    const int step = match[2].matched ? std::stoi(match[2]) : 1;
    std::string list;
    for (int value = std::stoi(match[1]); value <= std::stoi(match[3]); value += step)
      list += fmt::format("{}{}", list.empty() ? "" : ", ", value);
    text = match.prefix().str() + list + match.suffix().str();
  }
  return text;
}

// The sizes and the literal inputs of the first `uirc run FILE` in the lesson's transcripts.
Json example_settings(const Lesson& lesson, const std::string& file) {
  static const std::regex setting(R"( (-D|--in) (?:['"](\w+)=([^'"]*)['"]|(\w+)=([^\s/]+)(?=\s|$)))");
  static const std::regex file_name(R"(\.[a-z]{3}$)");
  Json settings = {{"sizes", Json::object()}, {"inputs", Json::object()}};
  for (const LessonPart& part : lesson.parts) {
    if (part.language != "console") continue;
    for (const std::string_view line : split(part.text, '\n')) {
      if (!line.starts_with(fmt::format("$ uirc run {} ", file))) continue;
      for (std::cregex_iterator match(line.data(), line.data() + line.size(), setting), end; match != end;
           ++match) {
        const size_t name = (*match)[2].matched ? 2 : 4;
        const std::string value = match->str(name + 1);
        if (match->str(1) == "-D") {
          settings["sizes"][match->str(name)] = Json::parse(value);
        } else if (!std::regex_search(value, file_name)) {
          settings["inputs"][match->str(name)] = with_sequences(value);
        }
      }
      return settings;
    }
  }
  return settings;
}

Json solution_json(const Question& question) {
  return {{"answer", inline_html_of(question.answer)}, {"why", inline_html_of(question.why)}};
}

bool is_answered(const Lesson& lesson, size_t question, const LearnerProgress& progress) {
  const auto done = progress.questions_answered.find(lesson.id);
  return done != progress.questions_answered.end() && done->second.contains(question);
}

Json question_json(const Lesson& lesson, size_t number, const LearnerProgress& progress) {
  const Question& question = lesson.questions[number];
  const bool answered = is_answered(lesson, number, progress);
  Json choices = Json::array();
  for (const std::string& choice : question.choices)
    choices.push_back({{"text", choice}, {"html", inline_html_of(choice)}});
  Json json = {{"kind", "question"},
               {"question", number},
               {"ask", inline_html_of(question.ask)},
               {"hint", inline_html_of(question.hint)},
               {"choices", choices},
               {"answered", answered}};
  if (answered) json.update(solution_json(question));
  return json;
}

Json part_json(const Lesson& lesson, const LessonPart& part, const LearnerProgress& progress) {
  if (part.kind == LessonPart::Kind::Prose) return {{"kind", "prose"}, {"html", html_of(part.text)}};
  if (part.kind == LessonPart::Kind::Question) return question_json(lesson, part.question, progress);
  Json block = {{"kind", "block"}, {"language", part.language}, {"text", part.text}};
  if (!part.file.empty()) block["file"] = part.file;
  if (part.file.ends_with(".uir")) block.update(example_settings(lesson, part.file));
  return block;
}

}  // namespace

Json course_route(const Json& /*request*/) {
  const Workspace workspace(site().workspace);
  const std::vector<Lesson>& lessons = course_lessons();
  const LearnerProgress progress = workspace.progress();
  Json subjects = Json::object();
  Json answered = Json::object();
  for (const Lesson& lesson : lessons) {
    if (!lesson.subject.empty()) subjects[std::to_string(lesson.week)] = lesson.subject;
    answered[lesson.id] = Json::array();
    for (size_t question = 0; question < lesson.questions.size(); question++)
      answered[lesson.id].push_back(is_answered(lesson, question, progress));
  }
  return {{"workspace", workspace.folder().string()},
          {"subjects", subjects},
          {"answered", answered},
          {"lessons", course_status(lessons, progress)}};
}

Json lesson_route(const Json& request) {
  const Lesson lesson = requested_lesson(request);
  const Workspace workspace(site().workspace);
  const LearnerProgress progress = workspace.progress();
  Json answer = lesson_status(lesson, progress);
  answer["folder"] = workspace.folder_of(lesson).string();
  try {
    answer["news"] = workspace.set_up(lesson);
  } catch (const Error& error) {
    answer["news"] = Json::array({error.what()});  // the lesson can be read without its files
  }
  for (Json& entry : answer["exercises"]) {
    const Exercise exercise = requested_exercise({{"exercise", entry["id"]}});
    entry["title"] = exercise.title;
    entry["language"] = exercise.language;
  }
  Json parts = Json::array();
  for (const LessonPart& part : lesson.parts) parts.push_back(part_json(lesson, part, progress));
  answer["parts"] = parts;
  return answer;
}

Json mark_read_route(const Json& request) {
  const Lesson lesson = requested_lesson(request);
  const Workspace workspace(site().workspace);
  workspace.record([&](LearnerProgress& progress) { progress.lessons_read.insert(lesson.id); });
  return {{"finished", is_finished(lesson, workspace.progress())}};
}

Json answer_route(const Json& request) {
  const Lesson lesson = requested_lesson(request);
  const size_t number = requested_question(request, lesson);
  const Question& question = lesson.questions[number];
  const bool show = request.value("show", false);
  const std::string reply = show ? "" : text_field(request, "reply");
  if (!show && !question.accepts(reply)) return {{"right", false}, {"advice", question.advice_on(reply)}};
  Workspace(site().workspace).record([&](LearnerProgress& progress) {
    progress.questions_answered[lesson.id].insert(number);
  });
  Json answer = {{"right", !show}};
  answer.update(solution_json(question));
  return answer;
}

}  // namespace uir::serve
