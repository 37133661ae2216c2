// The stepper's routes. No process outlives a request, so `steps` hands the whole recording to the page,
// which moves through it alone. The other two run the program again to answer one question.
#include "formats/base64.h"
#include "inspect/layouts.h"
#include "inspect/replay/outputs.h"
#include "inspect/replay/taps.h"
#include "inspect/replay/window.h"
#include "inspect/replay/wrong_store.h"
#include "lab/routes/request.h"
#include "lab/routes/routes.h"
#include "uir/error.h"
#include "uir/printer.h"

namespace uir::serve {
namespace {

constexpr RecordingLimits kPageLimits = {
    .steps = 2'000'000, .elements_in_a_value = 1 << 18, .elements_in_all = 1 << 20};
constexpr int64_t kMostBufferBytes = 8 << 20;
constexpr int64_t kMostBufferElements = 1 << 22;
constexpr int64_t kTapsInAnAnswer = 20'000;
constexpr size_t kMostContributorsSent = 100'000;

Json column_json(DType dtype, std::string_view bytes) {
  if (is_half(dtype)) {  // browsers have no arrays of them
    Packed wide(DType::F32);
    for (size_t at = 0; at < bytes.size(); at += 2) {
      const auto bits = std::bit_cast<uint16_t>(std::array{bytes[at], bytes[at + 1]});
      wide.add(from_double(DType::F32, to_double(dtype, bits)));
    }
    return column_json(DType::F32, wide.bytes());
  }
  return {{"dtype", name_of(dtype)}, {"base64", to_base64(bytes)}};
}

std::string_view bytes_in(const Tensor& tensor) {
  return {static_cast<const char*>(tensor.data()), tensor.bytes()};
}

Json column_json(const Tensor& tensor) {
  if (!tensor.leaves()) return column_json(tensor.dtype(), bytes_in(tensor));
  Packed dense(tensor.dtype());
  for (int64_t k = 0; k < tensor.size(); k++) dense.add(tensor.get(k));
  return column_json(dense.dtype(), dense.bytes());
}

// In the narrowest dtype that holds numbers below `bound`.
template <class Numbers>
Json narrow_column_json(const Numbers& numbers, int64_t bound) {
  Packed packed(bound <= 1 << 8 ? DType::U8 : bound <= 1 << 16 ? DType::U16 : DType::U32);
  for (size_t k = 0; k < numbers.size(); k++) packed.add(static_cast<Word>(numbers[k]));
  return column_json(packed.dtype(), packed.bytes());
}

Json id_json(Id id) { return id == Id::None ? Json() : Json(index_of(id)); }

void require_drawable(const Analysis& analysis) {
  double bytes = 0;
  double elements = 0;
  for (const Id id : analysis.program.ids()) {
    if (!is_buffer(analysis[id].op)) continue;
    const auto count = static_cast<double>(element_count(analysis.shape(id)));
    bytes += count * bytes_of(analysis.dtype(id));
    elements += count;
  }
  if (bytes > kMostBufferBytes || elements > kMostBufferElements) {
    throw limit_error(
        "the buffers hold {:.0f} elements in {:.0f} bytes, and the stepper draws at most {} in {}; "
        "choose smaller sizes",
        elements, bytes, kMostBufferElements, kMostBufferBytes);
  }
}

void add_layout(Json& entry, const Recording& recording, Id buffer) {
  const Analysis& analysis = recording.analysis;
  for (const WordField& field : word_fields(analysis, buffer)) {
    const Fact& fact = analysis.facts[field.view];
    entry["fields"].push_back(
        {{"name", analysis[field.view].name},
         {"dtype", name_of(fact.dtype)},
         {"bits", field.bits},
         {"starts", field.starts},
         {"signed", fact.packing.is_signed},
         {"scale", is_float(fact.dtype) ? Json(to_double(fact.dtype, fact.packing.scale)) : Json()}});
  }
  if (!analysis.is_sparse(buffer)) return;
  entry["blocks"] = analysis.blocks(buffer);
  Json& changes = entry["leaf_changes"] = Json::array();
  for (const LeafChange& change : recording.tracks[buffer].leaf_changes)
    changes.push_back({change.step, change.first, change.is_active});
}

Json recording_json(const Recording& recording) {
  const Analysis& analysis = recording.analysis;
  const IdMap<Id> windows = window_loops(analysis);
  const IdMap<bool> in_window = window_loads(analysis);
  const IdMap<bool> has_taps = made_of_tensors(analysis);
  Json statements = Json::array();
  for (const Id id : analysis.program.ids()) {
    const Statement& statement = analysis[id];
    if (statement.op == Op::Literal) {
      statements.push_back(nullptr);
      continue;
    }
    const Fact& fact = analysis.facts[id];
    const Track& track = recording.tracks[id];
    Json operands = Json::array();
    for (const Operand& operand : statement.operands) operands.push_back(id_json(operand.id));
    Json entry = {{"name", statement.name},
                  {"op", name_of(statement.op)},
                  {"line", statement.where.line},
                  {"dtype", name_of(fact.dtype)},
                  {"shape", fact.shape},
                  {"operands", operands},
                  {"constant", is_constant(statement.op)},
                  {"buffer", id_json(fact.buffer)},
                  {"base", id_json(fact.category == Category::View ? fact.base : Id::None)},
                  {"loop", id_json(analysis.placement.loop_of[id])},
                  {"window", id_json(windows[id])},
                  {"in_window", in_window[id]},
                  {"has_taps", has_taps[id]},
                  {"values", column_json(track.values.dtype(), track.values.bytes())},
                  {"masked", narrow_column_json(track.masked, 2)}};
    for (Span at = statement.where; const Expansion* step = analysis.program.expansion_at(at);
         at = step->call) {
      entry["call_line"] = step->call.line;
      entry["text"] = statement_text(analysis.program, id);
    }
    if (statement.op == Op::Store)
      entry["places"] = narrow_column_json(track.places, element_count(analysis.shape(fact.buffer)));
    if (statement.op == Op::Param) {
      const Tensor& before = recording.before[output_of(recording, {id, 0}).slot];
      if (before.leaves() || bytes_in(before).find_first_not_of('\0') != std::string_view::npos)
        entry["before"] = column_json(before);
    }
    if (is_buffer(statement.op)) add_layout(entry, recording, id);
    statements.push_back(std::move(entry));
  }
  return {{"statements", std::move(statements)},
          {"order", narrow_column_json(recording.order, static_cast<int64_t>(analysis.program.size()))},
          {"complete", recording.is_complete}};
}

Json failed_case_json(const Json& request) {
  const FailedCase failed =
      failed_case(requested_exercise(request), {"program", text_field(request, "source")}, 0);
  const Counterexample& example = failed.example;
  require_drawable(failed.analysis);
  const Recording recording = record(failed.analysis, example.before, kPageLimits);
  const WrongStore wrong = first_wrong_store(recording, example);
  Json inputs = Json::object();
  for (size_t slot = 0; slot < example.before.size(); slot++) {
    const Tensor& tensor = example.before[slot];
    inputs[failed.analysis[failed.analysis.params[slot]].name] =
        nested_text(tensor.shape(), [&](int64_t k) { return value_text(tensor.dtype(), tensor.get(k)); });
  }
  Json answer = recording_json(recording);
  answer["case"] = {{"sizes", example.sizes}, {"inputs", inputs}};
  answer["wrong"] = {{"step", wrong.step},
                     {"id", id_json(wrong.element.id)},
                     {"position", wrong.element.position},
                     {"text", wrong.text},
                     {"wanted", column_json(example.wanted)}};
  return answer;
}

Recording record_requested(BoundProgram& program, StepNumber steps) {
  require_drawable(program.analysis());
  RecordingLimits limits = kPageLimits;
  limits.steps = std::min(steps, limits.steps);
  return record(program.analysis(), program.slots(), limits);
}

uint64_t number_below(const Json& object, const std::string& name, uint64_t bound) {
  const auto field = object.find(name);
  if (field == object.end() || !field->is_number_unsigned() || field->get<uint64_t>() >= bound)
    throw input_error("'{}' must be a whole number below {}", name, bound);
  return field->get<uint64_t>();
}

Spot requested_spot(const Analysis& analysis, const Json& object) {
  const auto id = static_cast<Id>(number_below(object, "id", analysis.program.size()));
  return {id, static_cast<int64_t>(number_below(object, "position", element_count(analysis.shape(id))))};
}

Taps requested_taps(const Recording& recording, const Json& question) {
  const auto step = static_cast<StepNumber>(number_below(question, "step", recording.last_step() + 1));
  if (!question.contains("id")) {
    if (step == 0 || recording.analysis[recording.statement_at(step)].op != Op::Store)
      throw input_error("step {} is not a store", step);
    const uint64_t later = question.contains("later") ? number_below(question, "later", kMaxExtent) : 0;
    return taps_of_store(recording, step, static_cast<int64_t>(later));
  }
  const Spot element = requested_spot(recording.analysis, question);
  if (recording.analysis.facts[element.id].category != Category::Value ||
      !recording.tracks[element.id].run_at(step))
    throw input_error("{} has no value at step {}", recording.analysis.program.spelling(element.id), step);
  return taps_of(recording, element, step);
}

}  // namespace

Json steps_route(const Json& request) {
  if (!text_field(request, "exercise", "").empty()) return failed_case_json(request);
  BoundProgram program = requested_program(request);
  return recording_json(record_requested(program, kPageLimits.steps));
}

Json taps_route(const Json& request) {
  const Json questions = request.value("of", Json());
  if (!questions.is_array()) throw input_error("the request needs a list 'of'");
  uint64_t last = 0;
  for (const Json& question : questions) last = std::max(last, number_below(question, "step", UINT32_MAX));
  BoundProgram program = requested_program(request);
  const Recording recording = record_requested(program, static_cast<StepNumber>(last));
  Json answers = Json::array();
  int64_t sent = 0;
  for (const Json& question : questions) {
    if (sent > kTapsInAnAnswer) break;
    const Taps taps = requested_taps(recording, question);
    sent += taps.count;
    Json sources = Json::array();
    for (const auto& [id, elements] : taps.masked) {
      if (program.analysis().is_scalar(id) && !is_buffer(program.analysis()[id].op)) continue;
      Json source = {{"id", id_json(id)}, {"used", Json::array()}, {"masked", Json::array()}};
      for (const auto& [position, masked] : elements) source[masked ? "masked" : "used"].push_back(position);
      sources.push_back(std::move(source));
    }
    answers.push_back({{"sources", std::move(sources)}, {"complete", taps.is_complete}});
  }
  return {{"taps", std::move(answers)}};
}

Json contributors_route(const Json& request) {
  BoundProgram program = requested_program(request);
  require_drawable(program.analysis());
  const Recording start{program.analysis(), program.slots()};
  const Contributors contributors =
      contributors_in(start, output_of(start, requested_spot(program.analysis(), request)));
  Json list = Json::array();
  for (const auto& [element, count] : contributors) {
    if (list.size() == kMostContributorsSent) break;
    list.push_back({id_json(program.analysis().params[element.slot]), element.position, count});
  }
  return {{"contributors", std::move(list)}, {"total", contributors.size()}};
}

}  // namespace uir::serve
