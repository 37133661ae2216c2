#include "lab/routes/request.h"

#include "data/lists.h"
#include "lab/site.h"
#include "oracle/oracle.h"
#include "parser/parser.h"
#include "passes/auto/auto_schedule.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/random.h"
#include "verifier/verify.h"

namespace uir::serve {
namespace {

std::vector<Setting> settings_field(const Json& request, const std::string& field, const std::string& noun) {
  const Json given = request.value(field, Json());
  if (!given.is_object() && !given.is_null()) throw input_error("'{}' must be an object", field);
  std::vector<Setting> settings;
  for (const auto& [name, value] : given.items())
    settings.push_back({noun, name, value.is_string() ? value.get<std::string>() : value.dump()});
  return settings;
}

// Bindings would take anything else for the name of a file.
void require_literal(const Setting& input) {
  const std::string_view text = trim(input.value);
  if (!looks_like_literal(text) || text.starts_with('[') != text.ends_with(']'))
    throw input_error("{}: write a number, or a list such as [1, 2, 3]", input.text());
}

}  // namespace

std::string text_field(const Json& request, const std::string& name) {
  const auto field = request.find(name);
  if (field == request.end() || !field->is_string())
    throw input_error("the request needs a string '{}'", name);
  return field->get<std::string>();
}

std::string text_field(const Json& request, const std::string& name, const std::string& fallback) {
  return request.contains(name) && !request[name].is_null() ? text_field(request, name) : fallback;
}

Exercise requested_exercise(const Json& request) {
  const std::string id = text_field(request, "exercise");
  for (const auto& entry : std::filesystem::directory_iterator(site().course / "exercises")) {
    if (entry.is_directory() && entry.path().filename().string() == id) return read_exercise(entry.path());
  }
  throw input_error("there is no exercise '{}'", excerpt(id));
}

const std::vector<Lesson>& course_lessons() {
  static const std::vector<Lesson> lessons = read_lessons(site().course / "lessons");
  return lessons;
}

Lesson requested_lesson(const Json& request) {
  return find_lesson(course_lessons(), text_field(request, "lesson"));
}

size_t requested_question(const Json& request, const Lesson& lesson) {
  const Json field = request.value("question", Json());
  if (!field.is_number_unsigned() || field.get<size_t>() >= lesson.questions.size())
    throw input_error("the lesson {} has no question {}", lesson.id, excerpt(field.dump()));
  return field.get<size_t>();
}

Schedule schedule_from(const std::string& text) {
  Diagnostics diagnostics;
  Schedule schedule = parse_schedule(text, diagnostics);
  if (diagnostics.error_count() > 0) throw Rejected{{"schedule", text}, diagnostics.all()};
  return schedule;
}

std::string written_out(const std::string& schedule, const Analysis& analysis) {
  return schedule == "-O" ? schedule_text(automatic_schedule(analysis, {})) : schedule;
}

std::vector<Tensor> random_inputs(const Analysis& analysis) {
  std::vector<Tensor> slots = zeroed_slots(analysis);
  const std::vector<bool> stored = analysis.stored_slots();
  Random random(0);
  for (size_t slot = 0; slot < slots.size(); slot++) {
    if (!stored[slot]) random.fill(slots[slot], [&](DType dtype) { return random.typical(dtype); });
  }
  return slots;
}

Json sizes_json(const Analysis& analysis) {
  Json sizes = Json::object();
  for (const Id id : analysis.program.ids()) {
    if (is_size(analysis[id].op) && !analysis.facts[id].faulty)
      sizes[analysis[id].name] = analysis.reach(id).lo().typical();
  }
  return sizes;
}

BoundProgram requested_program(const Json& request) {
  const std::vector<Setting> inputs = settings_field(request, "inputs", "input");
  for (const Setting& input : inputs) require_literal(input);
  return {
      {"program", text_field(request, "source")}, nullptr, settings_field(request, "sizes", "size"), inputs};
}

}  // namespace uir::serve
