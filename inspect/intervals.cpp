#include "inspect/intervals.h"

#include "text/strings.h"
#include "uir/printer.h"

namespace uir {

std::vector<LineFacts> line_facts(const Analysis& analysis) {
  const Placement& placement = analysis.placement;
  const std::vector<Id> ids = analysis.program.ids();
  const bool placed = placement.position.size() > 0 &&
                      std::ranges::none_of(ids, [&](Id id) { return analysis.facts[id].faulty; });
  std::vector<LineFacts> lines;
  for (Id id : ids) {
    const Fact& fact = analysis.facts[id];
    if (analysis[id].op == Op::Literal || analysis[id].op == Op::Invalid) continue;
    LineFacts& line =
        lines.emplace_back(LineFacts{id, analysis.program.line(id), analysis[id].name, "", "", ""});
    if (fact.category == Category::Effect) line.type = "effect";
    if (fact.category == Category::Value || fact.category == Category::View)
      line.type = (fact.category == Category::View ? "view of " : "") + type_text(fact.dtype, fact.extents());
    if (analysis.has_interval(id)) line.interval = fact.reach().text();
    if (!placed) continue;
    const Id loop = placement.loop_of[id];
    line.runs = !placement.needed[id] && !analysis.is_sized(id) ? "never"
                : loop == Id::None                              ? "once"
                                                                : "in " + analysis.program.spelling(loop);
  }
  return lines;
}

std::string intervals_text(const Analysis& analysis) {
  std::vector<std::vector<std::string>> rows = {{"line", "statement", "type", "interval", "runs"}};
  for (const LineFacts& line : line_facts(analysis)) {
    rows.push_back({std::to_string(line.line), excerpt(statement_text(analysis.program, line.id), 56),
                    line.type, line.interval, excerpt(line.runs)});
  }
  return table_text(rows, "r");
}

}  // namespace uir
