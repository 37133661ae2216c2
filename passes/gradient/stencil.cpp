#include "passes/gradient/stencil.h"

#include <algorithm>

#include "passes/gradient/terms.h"

namespace uir::autodiff {
namespace {

struct Reach {
  Size lo;
  Size hi;
};

// What the offset ranges over before each step, and after the last.
std::vector<Reach> reaches_of(const Pattern& pattern) {
  Reach reach = {pattern.start, pattern.start};
  for (const Pattern::Counter& counter : pattern.counters) {
    Size& end = counter.scale.now > 0 ? reach.hi : reach.lo;
    end = end + (counter.count - 1) * counter.scale;
  }
  std::vector<Reach> reaches = {reach};
  for (const auto& [op, operand] : pattern.steps) {
    for (Size* end : {&reach.lo, &reach.hi})
      *end = op == Op::Add ? *end + operand : op == Op::Max ? greater(*end, operand) : lesser(*end, operand);
    reaches.push_back(reach);
  }
  return reaches;
}

class PatternReader {
 public:
  PatternReader(const Analysis& source, const Copier& copies, Id nest)
      : source_(source), copies_(copies), nest_(nest) {}

  std::optional<Pattern> read(Id id) {
    if (source_.is_sized(id)) return Pattern{copies_.size(id)};
    const Statement& statement = source_[id];
    if (--budget_ < 0 || source_.dtype(id) != DType::I32 || source_.facts[id].may_wrap) return std::nullopt;
    if (statement.op == Op::Range) {
      if (!source_.placement.nests(nest_, id)) return std::nullopt;
      return Pattern{0, {{id, copies_.size(statement.operand(0)), 1}}};
    }
    if (!is_arithmetic(statement.op)) return std::nullopt;
    std::vector<Pattern> parts;
    for (const Operand& operand : statement.operands) {
      std::optional<Pattern> part = read(operand.id);
      if (!part || (!part->steps.empty() && part->steps.back().op == Op::Mod)) return std::nullopt;
      parts.push_back(std::move(*part));
    }
    const bool commutes = statement.op == Op::Add || statement.op == Op::Mul || statement.op == Op::Min ||
                          statement.op == Op::Max;
    if (commutes && is_fixed(parts[0])) std::swap(parts[0], parts[1]);
    switch (statement.op) {
      case Op::Add: return sum(parts[0], parts[1]);
      case Op::Sub: return sum(parts[0], scaled(parts[1], -1));
      case Op::Neg: return scaled(parts[0], -1);
      case Op::Mul: return is_fixed(parts[1]) ? scaled(parts[0], parts[1].start) : std::nullopt;
      case Op::Clamp: return stepped(stepped(parts[0], Op::Max, parts[1]), Op::Min, parts[2]);
      case Op::Mod:
        if (parts[1].start.now <= 0 || source_.interval(statement.operand(0)).lo < 0) return std::nullopt;
        [[fallthrough]];
      case Op::Min:
      case Op::Max: return stepped(parts[0], statement.op, parts[1]);
      default: return std::nullopt;
    }
  }

 private:
  static bool is_fixed(const Pattern& pattern) { return pattern.counters.empty() && pattern.steps.empty(); }

  static std::optional<Pattern> stepped(std::optional<Pattern> pattern, Op op, const Pattern& operand) {
    if (!pattern || !is_fixed(operand)) return std::nullopt;
    pattern->steps.push_back({op, operand.start});
    return pattern;
  }

  static std::optional<Pattern> scaled(Pattern pattern, const Size& factor) {
    if (!pattern.steps.empty() || factor.now == 0) return std::nullopt;
    pattern.start = pattern.start * factor;
    for (Pattern::Counter& counter : pattern.counters) counter.scale = counter.scale * factor;
    return pattern;
  }

  static std::optional<Pattern> sum(Pattern a, const std::optional<Pattern>& b) {
    if (!b || !b->steps.empty()) return std::nullopt;
    if (!a.steps.empty()) return stepped(a, Op::Add, *b);
    a.start = a.start + b->start;
    a.counters.insert(a.counters.end(), b->counters.begin(), b->counters.end());
    if (a.counters.size() > 2 || (a.counters.size() == 2 && a.counters[0].range == a.counters[1].range))
      return std::nullopt;
    return a;
  }

  const Analysis& source_;
  const Copier& copies_;
  Id nest_;
  int budget_ = 64;
};

// Makes the axis run over the sum of the counters, from its least value to its greatest. The steps are undone
// from the last: a limit is a repeated edge, and a remainder is a wrapped one.
Term unfolded(Term table, size_t axis, const Pattern& pattern) {
  const std::vector<Reach> reaches = reaches_of(pattern);
  Size first = 0;  // the offset that the axis starts at
  for (size_t k = pattern.steps.size(); k-- > 0;) {
    const auto& [op, operand] = pattern.steps[k];
    const Size last = first + table.shape()[axis] - 1;
    if (op == Op::Add) {
      first = first - operand;
    } else if (op == Op::Max) {
      const Size edge = greater(operand, first);
      const Size border = greater(edge - reaches[k].lo, 0);
      table = pad_axis(slice(table, axis, edge - first, last - edge + 1), axis, border, 0, PadMode::Edge);
      first = edge - border;
    } else {
      const Size edge = lesser(op == Op::Min ? operand : operand - 1, last);
      table = pad_axis(slice(table, axis, 0, edge - first + 1), axis, 0, greater(reaches[k].hi - edge, 0),
                       op == Op::Min ? PadMode::Edge : PadMode::Wrap);
    }
  }
  return slice(table, axis, reaches[0].lo - first, reaches[0].hi - reaches[0].lo + 1);
}

Size magnitude(const Size& size) { return size.now < 0 ? 0 - size : size; }

// How many taps the gradient tries for each element, if `taps` walks a window and `windows` moves it.
int64_t taps_tried(const Pattern::Counter& windows, const Pattern::Counter& taps) {
  const int64_t stride = magnitude(taps.scale) == 1 ? std::abs(windows.scale.now) : 1;
  return (taps.count.now + stride - 1) / stride;
}

}  // namespace

std::optional<Pattern> pattern_of(const Analysis& source, const Copier& copies, Id nest, Id offset) {
  std::optional<Pattern> pattern = PatternReader(source, copies, nest).read(offset);
  if (!pattern || pattern->steps.empty()) return pattern;
  // The border must not dwarf the elements that are read.
  int64_t reads = 1;
  for (const Pattern::Counter& counter : pattern->counters) reads *= counter.count.now;
  const int64_t most =
      4 * (std::min(reads, kMaxExtent) + static_cast<int64_t>(source.interval(offset).hi)) + 64;
  const auto is_far = [&](const Reach& reach) { return reach.lo.now < -most || reach.hi.now > most; };
  return std::ranges::any_of(reaches_of(*pattern), is_far) ? std::nullopt : pattern;
}

Term look_up(Term table, const std::vector<Pattern>& patterns, const std::vector<Id>& loops) {
  const size_t rank = patterns.size();
  std::vector<Pattern::Counter> counters(2 * rank, {Id::None, 1, 1});  // of the windows, then of the taps
  for (size_t axis = 0; axis < rank; axis++) {
    table = unfolded(table, axis, patterns[axis]);
    std::vector<Pattern::Counter> own = patterns[axis].counters;
    if (own.size() == 2 && taps_tried(own[1], own[0]) < taps_tried(own[0], own[1])) std::swap(own[0], own[1]);
    for (size_t k = 0; k < own.size(); k++) counters[k * rank + axis] = own[k];
  }

  Sizes taps;
  Sizes stride;
  Sizes dilation;
  for (size_t axis = 0; axis < rank; axis++) {
    const Pattern::Counter& tap = counters[rank + axis];
    if (taps.empty() && tap.range == Id::None && magnitude(counters[axis].scale) == 1) continue;
    taps.push_back(tap.count);
    stride.push_back(magnitude(counters[axis].scale));
    dilation.push_back(magnitude(tap.scale));
  }
  if (!taps.empty()) {
    Sketch& sketch = *table.sketch;
    table = sketch.add(Op::Window, {table},
                       {sketch.attribute(Attr::Shape, taps), sketch.attribute(Attr::Stride, stride),
                        sketch.attribute(Attr::Dilation, dilation)});
  }

  std::erase_if(counters, [](const Pattern::Counter& counter) { return counter.range == Id::None; });
  Sizes counts;
  for (const Pattern::Counter& counter : counters) counts.push_back(counter.count);
  Axes order;
  Axes falling;
  Sizes shape(loops.size(), 1);
  for (size_t k = 0; k < loops.size(); k++) {
    const auto counter = std::ranges::find(counters, loops[k], &Pattern::Counter::range);
    if (counter == counters.end()) continue;
    order.push_back(counter - counters.begin());
    shape[k] = counter->count;
    if (counter->scale.now < 0) falling.push_back(k);
  }
  return flip(reshape(permute(reshape(table, counts), order), shape), falling);
}

}  // namespace uir::autodiff
