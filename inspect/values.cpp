#include "inspect/values.h"

#include <set>

#include "text/strings.h"

namespace uir {
namespace {

// For each axis, the source axes that it runs along.
using Origins = std::vector<std::set<std::string>>;

class OriginTracer {
 public:
  explicit OriginTracer(const Analysis& analysis) : analysis_(analysis), origins_(analysis.program.size()) {
    for (Id id : analysis.placement.order) {
      if (!analysis.is_scalar(id)) origins_[id] = trace(id);
    }
  }

  const Origins& operator[](Id id) const { return origins_[id]; }

 private:
  static std::set<std::string> prefixed(const std::string& prefix, const std::set<std::string>& names) {
    std::set<std::string> result;
    for (const std::string& name : names) result.insert(name.starts_with(prefix) ? name : prefix + name);
    return result;
  }

  // Aligned at the last axis, as in broadcasting.
  void merge(Origins& into, Id operand) const {
    const Shape& shape = analysis_.shape(operand);
    for (size_t axis = 0; axis < shape.size(); axis++) {
      std::set<std::string>& names = into[into.size() - shape.size() + axis];
      if (shape[axis] > 1 && names.size() < 4)
        names.insert(origins_[operand][axis].begin(), origins_[operand][axis].end());
    }
  }

  // Two axes correspond if the strides that they span overlap.
  Origins reshaped(Id source, const Shape& shape) const {
    const Shape& from = analysis_.shape(source);
    const std::vector<int64_t> own = strides_of(shape);
    const std::vector<int64_t> theirs = strides_of(from);
    Origins result(shape.size());
    for (size_t a = 0; a < shape.size(); a++) {
      for (size_t b = 0; b < from.size(); b++) {
        if (std::max(own[a], theirs[b]) >= std::min(own[a] * shape[a], theirs[b] * from[b])) continue;
        const bool whole = own[a] <= theirs[b] && own[a] * shape[a] >= theirs[b] * from[b];
        result[a].merge(prefixed(whole ? "" : "part of ", origins_[source][b]));
      }
    }
    return result;
  }

  Origins trace(Id id) const {
    const Statement& statement = analysis_[id];
    const Shape& shape = analysis_.shape(id);
    Origins result(shape.size());
    if (is_buffer(statement.op) || statement.operands.empty() || statement.op == Op::Scatter) {
      for (size_t axis = 0; axis < shape.size(); axis++)
        result[axis] = {statement.name + "." + std::to_string(axis)};
      return result;
    }
    const Id source = statement.operand(0);
    const Origins& from = origins_[source];
    switch (statement.op) {
      case Op::Reshape: return reshaped(source, shape);
      case Op::Shrink:
        if (from.size() != 1) return {from.end() - std::ssize(shape), from.end()};
        std::ranges::fill(result, prefixed(shape.size() == 1 ? "" : "part of ", from[0]));
        return result;
      case Op::Permute:
        std::ranges::transform(analysis_.axes(id), result.begin(), [&](size_t axis) { return from[axis]; });
        return result;
      case Op::Window:
        result = from;
        for (size_t axis = 2 * from.size() - shape.size(); axis < from.size(); axis++)
          result.push_back(prefixed("taps of ", from[axis]));
        return result;
      case Op::Reduce: return reduced(id, from);
      case Op::Gather:
        if (!statement.find(Attr::Axis)) break;
        result = from;
        result.insert(result.erase(result.begin() + static_cast<int64_t>(analysis_.axis(id))),
                      origins_[statement.operand(1)].begin(), origins_[statement.operand(1)].end());
        return result;
      case Op::Pad:
      case Op::Load:
      case Op::After: return from;
      default: break;
    }
    for (const Operand& operand : std::span(statement.operands).subspan(statement.op == Op::Gather ? 1 : 0))
      merge(result, operand.id);
    return result;
  }

  Origins reduced(Id id, const Origins& from) const {
    const std::vector<size_t> axes = analysis_.axes(id);
    Origins result;
    for (size_t axis = 0; axis < from.size(); axis++) {
      if (std::ranges::count(axes, axis) == 0) {
        result.push_back(from[axis]);
      } else if (analysis_[id].choice<bool>(Attr::Keep)) {
        result.emplace_back();
      }
    }
    return result;
  }

  const Analysis& analysis_;
  IdMap<Origins> origins_;
};

std::vector<std::string> hazards_of(const Analysis& analysis, Id id) {
  const Statement& statement = analysis[id];
  const DType dtype = analysis.dtype(id);
  const Op op = info(statement.op).op_class == OpClass::Fold ? statement.fold_op() : statement.op;
  if (analysis.facts[id].may_wrap) return {"may wrap"};
  if (op == Op::Cast) {
    const DType from = analysis.operand_dtype(id);
    const Wide exact = Wide{1} << info(dtype).digits;
    if (is_float(from) && is_integer(dtype)) return {"rounds toward zero", "may saturate"};
    if (is_float(dtype) && (is_float(from) ? (from != dtype && bytes_of(from) >= bytes_of(dtype))
                                           : analysis.interval(statement.operand(0)).magnitude() > exact))
      return {"may round"};
    return {};
  }
  if (is_float(dtype)) {
    if (info(op).rounding == Rounding::None) return {};
    return {"may round"};
  }
  if (op == Op::Div || op == Op::Shr) return {op == Op::Div ? "rounds toward zero" : "rounds down"};
  if (op == Op::Shl && analysis.interval(id) == Interval::whole(dtype)) return {"may wrap"};
  if (op != Op::Min && op != Op::Max && op != Op::Clamp) return {};
  // An extreme with a constant is a limit, if the other operand can pass it.
  const bool limits =
      is_arithmetic(statement.op) && analysis.interval(statement.operands.back().id).is_point();
  return limits && analysis.interval(id) != analysis.interval(statement.operand(0))
             ? std::vector<std::string>{"may saturate"}
             : std::vector<std::string>();
}

}  // namespace

std::vector<ValueFacts> value_facts(const Analysis& analysis) {
  const OriginTracer origins(analysis);
  std::vector<ValueFacts> values;
  for (Id id : analysis.program.ids()) {
    const Fact& fact = analysis.facts[id];
    if (!analysis.placement.needed[id] || fact.category != Category::Value ||
        (!fact.varies && fact.shape.empty() && !fact.may_wrap))
      continue;
    ValueFacts& value = values.emplace_back(ValueFacts{id, {}, hazards_of(analysis, id)});
    for (size_t axis = 0; axis < fact.shape.size(); axis++) {
      const std::set<std::string>& names = origins[id][axis];
      value.axes.push_back(fact.shape[axis] == 1 ? "1"
                           : names.empty()       ? "repeats"
                                                 : join({names.begin(), names.end()}, " & "));
    }
  }
  return values;
}

}  // namespace uir
