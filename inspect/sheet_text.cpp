#include <fmt/core.h>

#include "inspect/sheet.h"
#include "text/strings.h"

namespace uir {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMostContributors = 200;

std::string section(std::string_view title, const Rows& rows, std::string_view alignment = {}) {
  return fmt::format("{}\n{}\n", title, table_text(rows, alignment, "  "));
}

std::string values_text(const Sheet& sheet) {
  const Analysis& analysis = sheet.analysis;
  Rows rows = {{"line", "value", "type", "interval", "axes", ""}};
  for (const ValueFacts& value : sheet.values) {
    rows.push_back({std::to_string(analysis.program.line(value.id)), analysis.program.spelling(value.id),
                    type_text(analysis.dtype(value.id), analysis.shape(value.id)),
                    analysis.has_interval(value.id) ? analysis.interval(value.id).text() : "",
                    excerpt(join(value.axes, ", "), 80), join(value.hazards, ", ")});
  }
  return section("Values", rows, "r");
}

std::string accesses_text(const Sheet& sheet) {
  std::string text = "Accesses, and how far each steps with each loop\n";
  for (const AccessFacts& access : sheet.loops.accesses) {
    Rows rows;
    for (const auto& [loop, step] : access.steps) {
      const auto amount = [](double count, const char* unit) {
        return fmt::format("{:.10g} {}{}", count, unit, count == 1 ? " " : "s");
      };
      rows.push_back(
          step ? std::vector{loop, amount(*step, "element"), amount(*step * access.element_bytes, "byte")}
               : std::vector<std::string>{loop, "varies"});
    }
    text += fmt::format("  {} {}  (line {})\n{}", access.is_store ? "store" : "load ", access.formula,
                        access.line, table_text(rows, "lrr", "          "));
  }
  return text + "\n";
}

std::string stages_text(const Sheet& sheet) {
  Rows rows = {
      {"stage", "elements", "recomputation", "loaded", "stored", "operations", "bytes an operation"}};
  for (const StageFacts& stage : sheet.loops.stages) {
    rows.push_back({stage.name.empty() ? "(own loops)" : stage.name, fmt::format("{:.0f}", stage.elements),
                    stage.needed > 0 ? fmt::format("{:.2f}x", stage.elements / stage.needed) : "",
                    bytes_text(stage.bytes_loaded), bytes_text(stage.bytes_stored),
                    fmt::format("{:.0f}", stage.operations),
                    stage.operations > 0
                        ? fmt::format("{:.2f}", (stage.bytes_loaded + stage.bytes_stored) / stage.operations)
                        : ""});
  }
  return section("Work and traffic", rows, "lrrrrrr");
}

std::string estimates_text(const Sheet& sheet) {
  Rows rows = {{"stage", "cycles", "plan"}};
  for (const Estimate& estimate : sheet.estimates)
    rows.push_back(
        {estimate.stage, estimate.cycles > 0 ? fmt::format("{:.0f}", estimate.cycles) : "", estimate.reason});
  return rows.size() > 1 ? section("What -O estimates, and why each plan won", rows, "lrl") : "";
}

std::string buffers_text(const Sheet& sheet) {
  Rows rows;
  for (const BufferFacts& buffer : sheet.loops.buffers) {
    rows.push_back({buffer.name, type_text(buffer.dtype, buffer.shape),
                    bytes_text(static_cast<double>(buffer.bytes())),
                    buffer.loop.empty() ? "" : "in each iteration of " + buffer.loop});
  }
  return fmt::format("Scratch memory: {}\n{}",
                     rows.empty() ? "none" : bytes_text(static_cast<double>(sheet.loops.scratch_bytes())),
                     table_text(rows, "llr", "  "));
}

std::string name_in(const Analysis& analysis, Element element) {
  const Id param = analysis.params[element.slot];
  return element_text(analysis[param].name, element.position, analysis.shape(param));
}

std::string comparison_text(const Sheet& sheet, Comparison comparison) {
  const std::string other = printable(comparison.other);
  if (!comparison.differing) return fmt::format("Every output has the same contributors in {}.\n", other);
  for (const auto& [element, count] : comparison.there) comparison.here.try_emplace(element, 0);
  Rows rows = {{"input", "here", "there"}};
  for (const auto& [element, count] : comparison.here) {
    const uint64_t theirs = comparison.there[element];
    if (count != theirs && rows.size() <= kMostContributors)
      rows.push_back({sheet.name(element), std::to_string(count), std::to_string(theirs)});
  }
  return fmt::format("{} has other contributors in {}\n{}", sheet.name(*comparison.differing), other,
                     table_text(rows, "lrr", "  "));
}

}  // namespace

std::string contributors_text(const Analysis& analysis, Element output, const Contributors& contributors) {
  Rows rows;
  for (const auto& [element, count] : contributors) {
    if (rows.size() == kMostContributors) break;
    rows.push_back({name_in(analysis, element), count == 1 ? "once" : fmt::format("{} times", count)});
  }
  if (contributors.size() > rows.size()) rows.push_back({"...", "uirc explain --json lists them all"});
  return fmt::format("{} is made from {}\n{}", name_in(analysis, output),
                     counted(std::ssize(contributors), "input element"), table_text(rows, "", "  "));
}

std::string Sheet::name(Element element) const { return name_in(analysis, element); }

std::string sheet_text(const Sheet& sheet) {
  std::string text = values_text(sheet) + "Loops\n";
  const std::string nest = sheet.loops.nest();
  for (std::string_view line : split(nest, '\n')) text += line.empty() ? "\n" : fmt::format("  {}\n", line);
  text += accesses_text(sheet) + stages_text(sheet) + estimates_text(sheet) + buffers_text(sheet);
  for (const auto& [element, contributors] : sheet.elements)
    text += "\n" + contributors_text(sheet.analysis, element, contributors);
  return sheet.comparison ? text + "\n" + comparison_text(sheet, *sheet.comparison) : text;
}

}  // namespace uir
