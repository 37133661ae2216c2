#include "inspect/replay/narration.h"

#include <algorithm>
#include <functional>

#include "inspect/layouts.h"
#include "inspect/replay/taps.h"
#include "inspect/replay/window.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/printer.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

constexpr int64_t kMostOnALine = 24;
constexpr int64_t kMostPlanes = 4;
constexpr int64_t kMostGridRows = 16;
constexpr int64_t kMostGridColumns = 16;
constexpr size_t kMostTapsListed = 40;

using ElementText = std::function<std::string(int64_t)>;

std::string one_line(const Shape& shape, const ElementText& element) {
  if (element_count(shape) <= kMostOnALine) return nested_text(shape, element);
  const std::string start = nested_text({kMostOnALine / 2}, element);
  return start.substr(0, start.size() - 1) + ", ...]";
}

// The last two axes as a table, once for each of the first few planes.
std::string grid_text(const Shape& shape, const ElementText& element) {
  const int64_t columns = shape.back();
  const int64_t rows = shape[shape.size() - 2];
  const Shape planes(shape.begin(), shape.end() - 2);
  std::string text;
  for (int64_t plane = 0; plane < std::min(element_count(planes), kMostPlanes); plane++) {
    if (!planes.empty()) text += fmt::format("  {}\n", element_text("", plane, planes));
    std::vector<std::vector<std::string>> table(std::min(rows, kMostGridRows));
    for (int64_t row = 0; row < std::ssize(table); row++) {
      for (int64_t column = 0; column < std::min(columns, kMostGridColumns); column++)
        table[row].push_back(element((plane * rows + row) * columns + column));
      if (columns > kMostGridColumns) table[row].emplace_back("...");
    }
    text += table_text(table, std::string(kMostGridColumns, 'r'), planes.empty() ? "  " : "    ");
  }
  if (element_count(planes) > kMostPlanes || rows > kMostGridRows)
    text += "  ... (give an index for the rest)\n";
  return text;
}

}  // namespace

Narration::Narration(const Recording& recording, const Source& source)
    : recording_(recording), analysis_(recording.analysis) {
  for (const std::string_view line : split(source.text, '\n'))
    lines_.push_back(printable(trim(line.substr(0, line.find('#')))));
}

std::string Narration::name(Spot element) const {
  const Statement& statement = analysis_[element.id];
  return element_text(is_buffer(statement.op) ? statement.name : analysis_.program.spelling(element.id),
                      element.position, analysis_.shape(element.id));
}

std::string Narration::brief(Id id, StepNumber step) const {
  const Shape& shape = analysis_.shape(id);
  const std::optional<Word> first = recording_.value_at({id, 0}, step);
  if (!first) return type_text(analysis_.dtype(id), shape) + ", too large to keep";
  if (analysis_.facts[id].category == Category::View) {
    const std::string place = name({analysis_.facts[id].buffer, static_cast<int64_t>(*first)});
    return shape.empty() ? place : fmt::format("{} from {}", counted(element_count(shape), "element"), place);
  }
  return one_line(shape, [&](int64_t k) {
    return value_text(analysis_.dtype(id), recording_.value_at({id, k}, step).value_or(0));
  });
}

std::string Narration::event(StepNumber step) const {
  const Id id = recording_.statement_at(step);
  const Statement& statement = analysis_[id];
  const Track& track = recording_.tracks[id];
  const size_t run = track.run_at(step).value_or(0);
  if (statement.op == Op::Alloc) return statement.name + " starts afresh, all zeros";
  if (statement.op == Op::Store) {
    const Id buffer = analysis_.facts[id].buffer;
    std::string text = fmt::format("{} <- {}", name({buffer, static_cast<int64_t>(track.places[run])}),
                                   value_text(track.values.dtype(), track.values[run]));
    if (track.masked[run]) return text + ", masked: the gate is shut";
    if (const Fact& view = analysis_.facts[statement.operand(0)]; view.packing.bits > 0) {
      const Word value =
          FieldType{view.packing, view.dtype}.decode(track.values[run] >> track.first_bits[run]);
      text += fmt::format(", with {} in {}", value_text(view.dtype, value),
                          bits_text(static_cast<int>(track.first_bits[run]), view.packing.bits));
    }
    for (const LeafChange& change : recording_.tracks[buffer].leaf_changes) {
      if (change.step == step)
        text += change.is_active ? ", which activates its leaf" : ", and its leaf is gone";
    }
    return text;
  }
  const bool is_view = analysis_.facts[id].category == Category::View;
  std::string text = fmt::format("%{} {} {}", statement.name, is_view ? "is" : "=", brief(id, step));
  if (statement.op == Op::Load && analysis_.is_scalar(id))
    text += " from " + brief(statement.operand(0), step);
  if (statement.op == Op::Load && track.masked[run]) text += ", masked";
  return text;
}

// A line of a function reads differently in each call.
std::string Narration::text_of(Id id) const {
  const Expansion* call = analysis_.program.expansion_at(analysis_[id].where);
  if (!call) return lines_[analysis_.program.line(id) - 1];
  return fmt::format("{} (in {})", excerpt(statement_text(analysis_.program, id), 200), call->function);
}

std::string Narration::step(StepNumber step) const {
  if (step == 0) return "step 0: nothing has run yet\n";
  const Id id = recording_.statement_at(step);
  std::vector<Id> loops = analysis_.placement.loops_around(id);
  if (analysis_[id].op == Op::Range) loops.push_back(id);
  std::vector<std::string> counters;
  counters.reserve(loops.size());
  for (const Id loop : loops)
    counters.push_back(fmt::format("{}={}", analysis_[loop].name, brief(loop, step)));
  const uint32_t line = analysis_.program.line(id);
  return fmt::format("step {}{}, line {}: {}\n  {}\n", step,
                     loops.empty() ? "" : fmt::format(" [{}]", join(counters, " ")), line, text_of(id),
                     event(step));
}

std::string Narration::listing(StepNumber step, uint32_t reach) const {
  const uint32_t here = step == 0 ? 1 : analysis_.program.line(recording_.statement_at(step));
  std::vector<std::vector<std::string>> rows;
  for (const Id id : analysis_.program.ids()) {
    const uint32_t line = analysis_.program.line(id);
    if (analysis_[id].op == Op::Literal || std::max(line, here) - std::min(line, here) > reach) continue;
    const Track& track = recording_.tracks[id];
    std::string value;
    if (recording_.is_current(id, step) && analysis_[id].op != Op::Alloc) {
      value = analysis_[id].op == Op::Store ? event(track.steps[track.run_at(step).value_or(0)])
                                            : excerpt(brief(id, step), 40);
    }
    rows.push_back(
        {id == recording_.statement_at(step) ? ">" : " ", std::to_string(line), text_of(id), value});
  }
  return table_text(rows, "lr");
}

std::string Narration::contents(Spot first, const Shape& shape, const std::string& title,
                                StepNumber step) const {
  const Fact& fact = analysis_.facts[first.id];
  const bool is_view = fact.category == Category::View;
  const Id id = is_view ? fact.base : first.id;
  const Track& track = recording_.tracks[id];
  const bool is_a_buffer = is_buffer(analysis_[id].op);
  if (!is_a_buffer && !track.run_at(step)) {
    return fmt::format(
        "%{} {}\n", analysis_[first.id].name,
        analysis_.placement.needed[id] ? "has not run yet" : "never runs, as no store needs it");
  }
  if (!recording_.value_at(first, step))
    throw limit_error("{} was too large to keep; choose smaller sizes with -D",
                      analysis_.program.spelling(id));
  const std::optional<Tensor> buffer =
      is_view ? std::optional(recording_.buffer_at(fact.buffer, step)) : std::nullopt;
  const ElementText element = [&](int64_t k) {
    const Spot at{id, first.position + k};
    return value_text(fact.dtype, buffer ? recording_.viewed(*buffer, at, step)
                                         : recording_.value_at(at, step).value_or(0));
  };
  std::string remark = is_view && !is_a_buffer ? fmt::format("  ({})", brief(id, step)) : "";
  if (!is_a_buffer && !recording_.is_current(id, step))
    remark +=
        fmt::format("  (from an earlier iteration, at step {})", track.steps[track.run_at(step).value_or(0)]);
  if (shape.size() < 2) return fmt::format("{} = {}{}\n", title, one_line(shape, element), remark);
  return fmt::format("{}: {}{}\n{}", title, type_text(fact.dtype, shape), remark, grid_text(shape, element));
}

std::string Narration::writer(Spot element, StepNumber step) const {
  const std::vector<StepNumber> writes = recording_.writes_to(element);
  const auto next = std::ranges::upper_bound(writes, step);
  std::string text = contents(element, {}, name(element), step);
  text.pop_back();
  text += next == writes.begin() ? ", as at the start\n" : ", written at " + this->step(*(next - 1));
  if (next != writes.end()) text += fmt::format("The next write is at step {}.\n", *next);
  return text;
}

std::string Narration::window(StepNumber step) const {
  std::vector<std::vector<std::string>> rows;
  bool is_complete = true;
  const Id id = recording_.statement_at(step);
  if (step > 0 && analysis_[id].op == Op::Store && made_of_tensors(analysis_)[id]) {
    const Taps taps = taps_of_store(recording_, step);
    is_complete = taps.is_complete;
    for (const auto& [source, elements] : taps.masked) {
      const Op op = analysis_[source].op;
      for (const auto& [position, masked] : elements) {
        if (is_buffer(op) || (op == Op::Pad && masked))
          rows.push_back({name({source, position}), masked ? "masked" : ""});
      }
    }
  } else {
    std::vector<StepNumber> loads = window_at(recording_, step);
    std::ranges::stable_sort(
        loads, {}, [&](StepNumber at) { return analysis_.facts[recording_.statement_at(at)].buffer; });
    for (const StepNumber at : loads) {
      const Id load = recording_.statement_at(at);
      const Track& track = recording_.tracks[load];
      rows.push_back({brief(analysis_[load].operand(0), at), fmt::format("step {}", at),
                      track.masked[track.run_at(at).value_or(0)] ? "masked" : ""});
    }
  }
  if (rows.empty() && is_complete)
    return "No window here: this step is part of no output that reads a buffer.\n";
  const auto masked = std::ranges::count_if(rows, [](const auto& row) { return !row.back().empty(); });
  const std::string title = fmt::format("{}{}, {} masked\n", is_complete ? "" : "at least ",
                                        counted(std::ssize(rows), "read"), masked);
  if (rows.size() > kMostTapsListed) {
    rows.resize(kMostTapsListed);
    rows.push_back({"..."});
  }
  return title + table_text(rows, "", "  ");
}

}  // namespace uir
