#include "oracle/counts.h"

#include <map>

#include "text/strings.h"
#include "uir/printer.h"

namespace uir {
namespace {

uint64_t saturated(Wide count) { return static_cast<uint64_t>(std::min<Wide>(count, UINT64_MAX)); }

void add(Count& sum, const Count& more) {
  sum.loads = saturated(Wide{sum.loads} + more.loads);
  sum.stores = saturated(Wide{sum.stores} + more.stores);
  sum.arithmetic = saturated(Wide{sum.arithmetic} + more.arithmetic);
}

Count count_of(const Analysis& analysis, const Tally& tally, Id id) {
  const Statement& statement = analysis[id];
  const Id loop = analysis.placement.loop_of[id];
  const auto times = [&](const Shape& shape) {
    return saturated(Wide{loop == Id::None ? 1 : tally.iterations[loop]} * element_count(shape));
  };
  switch (statement.op) {
    case Op::Load: return {.id = id, .loads = times(analysis.shape(id))};
    case Op::Store: {
      const uint64_t folds = statement.accumulates() ? tally.written[id] : 0;
      return {.id = id, .loads = folds, .stores = tally.written[id], .arithmetic = folds};
    }
    case Op::Reduce:
    case Op::Scan: return {.id = id, .arithmetic = times(analysis.shape(statement.operand(0)))};
    case Op::Scatter: return {.id = id, .arithmetic = times(analysis.scatter_domain(id).most())};
    default:
      return is_arithmetic(statement.op) ? Count{.id = id, .arithmetic = times(analysis.shape(id))} : Count{};
  }
}

}  // namespace

Counts counts_of(const Analysis& analysis, const Tally& tally) {
  Counts counts;
  std::map<Id, Count> buffers;
  for (Id id : analysis.program.ids()) {
    const Count count = analysis.placement.needed[id] ? count_of(analysis, tally, id) : Count{};
    if (count.id == Id::None) continue;
    counts.by_statement.push_back(count);
    add(counts.total, count);
    if (const Id buffer = analysis.facts[id].buffer; buffer != Id::None)
      add(buffers.try_emplace(buffer, Count{buffer}).first->second, count);
  }
  for (const auto& [buffer, count] : buffers) counts.by_buffer.push_back(count);
  return counts;
}

std::string counts_text(const Analysis& analysis, const Counts& counts) {
  const auto cell = [](uint64_t count) { return count == 0 ? "" : std::to_string(count); };
  std::vector<std::vector<std::string>> buffers = {{"buffer", "loads", "stores"}};
  for (const Count& count : counts.by_buffer) {
    buffers.push_back(
        {analysis.program.spelling(count.id), std::to_string(count.loads), std::to_string(count.stores)});
  }
  std::vector<std::vector<std::string>> lines = {{"line", "loads", "stores", "arithmetic", "statement"}};
  for (const Count& count : counts.by_statement) {
    lines.push_back({std::to_string(analysis.program.line(count.id)), cell(count.loads), cell(count.stores),
                     cell(count.arithmetic), excerpt(statement_text(analysis.program, count.id))});
  }
  lines.push_back({"total", std::to_string(counts.total.loads), std::to_string(counts.total.stores),
                   std::to_string(counts.total.arithmetic)});
  return table_text(buffers, "lrr") + "\n" + table_text(lines, "rrrrl");
}

}  // namespace uir
