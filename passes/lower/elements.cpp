// One element of each kind of value, as an expression. A reduction also leaves its loops in the current
// block.
#include <numeric>

#include "passes/loops/blocked_sums.h"
#include "passes/lower/lowerer.h"
#include "passes/tree/halves.h"

namespace uir {

Expr Lowerer::element(Id id, const Coordinates& at) {
  const Extents shape = analysis_.extents(id);
  if (scalars_[id]) return scalars_[id];
  if (buffers_[id])
    return with_interval(id, exprs_.cast(analysis_.dtype(id), stored_element(buffers_[id], shape, at)));
  for (const auto& known : elements_) {
    if (const auto found = known.find({id, at}); found != known.end()) return found->second;
  }
  const Expr expr = compute(id, at);
  if (expr->name.empty()) {
    expr->name = analysis_[id].name;
    expr->line = analysis_.program.line(id);
  }
  return shape.empty() ? scalars_[id] = expr : elements_.back()[{id, at}] = expr;
}

// A stage's buffer has no axes of extent 1.
Expr Lowerer::stored_element(Buffer* buffer, const Extents& shape, const Coordinates& at) {
  Coordinates kept;
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (shape[axis] != 1) kept.push_back(at[axis]);
  }
  return exprs_.element(buffer, std::move(kept));
}

// A load has lost its value's interval. Where a proof may rest on that, a clamp gives it back. This is the
// one clamp that is taken on trust: the verifier has proved the interval of the source.
Expr Lowerer::with_interval(Id id, Expr loaded) {
  if (!plan_.steers[id] || !is_integer(loaded->dtype)) return loaded;
  const Reach reach = analysis_.reach(id);
  const Expr clamped = exprs_.clamp(loaded, reach.interval.lo, reach.interval.hi);
  const Interval span = hull(reach.lo().range(), reach.hi().range());
  const bool fits = Interval::whole(loaded->dtype).holds(span) && Interval::whole(DType::I64).holds(span);
  if (!reach.ends || !fits) return clamped;
  if (bytes_of(loaded->dtype) < 4 || !is_signed(loaded->dtype))  // the ends are worked out in a signed dtype
    return exprs_.cast(loaded->dtype, exprs_.clamp(exprs_.cast(DType::I64, clamped), reach.lo(), reach.hi()));
  return exprs_.clamp(clamped, reach.lo(), reach.hi());
}

Expr Lowerer::compute(Id id, const Coordinates& at) {
  const Statement& statement = analysis_[id];
  const DType dtype = analysis_.dtype(id);
  if (is_constant(statement.op)) return exprs_.constant(dtype, analysis_.elements(id)[0]);
  if (is_arithmetic(statement.op)) {
    std::vector<Expr> operands;
    operands.reserve(statement.operands.size());
    for (const Operand& operand : statement.operands) operands.push_back(broadcast_element(operand.id, at));
    if (statement.op == Op::Detach)
      return for_gradient_ ? exprs_.unsimplified(Op::Detach, dtype, operands) : operands[0];
    return native(exprs_, statement.op, dtype, std::move(operands));
  }
  switch (statement.op) {
    case Op::Load: return loaded(id, at);
    case Op::Field:
    case Op::Unpack: return field_element(id, at);
    case Op::Leaves: return exprs_.leaves(buffers_[analysis_.facts[id].buffer]);
    case Op::Origin:
      return exprs_.origin(element(statement.operand(0), {}), element(statement.operand(1), {}),
                           *buffers_[analysis_.subject_of(id)], analysis_.axis(id));
    case Op::Free:
    case Op::Extent: return exprs_.integer(analysis_.reach(id).lo());
    case Op::Iota: return at[analysis_.axis(id)];
    case Op::Shrink:
      return element(statement.operand(0), shrink_source(exprs_, at, analysis_.extents(id), offsets(id)));
    case Op::Concat: return concat_element(id, at);
    case Op::Gather: return gather_element(id, at);
    case Op::Reduce: return reduce_element(id, at);
    case Op::Pad: {
      // The fill comes after whatever the source computes, so the border is never 1/0 of a fill.
      const PaddedSource source = pad_source(exprs_, analysis_, id, at);
      return exprs_.apply(Op::Where, {source.inside, element(statement.operand(0), source.at),
                                      exprs_.constant(dtype, analysis_.pad_value(id))});
    }
    default: return element(statement.operand(0), moved_source(exprs_, analysis_, id, at));
  }
}

Coordinates Lowerer::offsets(Id shrink) {
  Coordinates all;
  for (const Operand& offset : std::span(analysis_[shrink].operands).subspan(1))
    all.push_back(exprs_.cast(DType::I32, element(offset.id, {})));
  return all;
}

// Halves the sources each time, so that joining many makes no deep expression.
Expr Lowerer::concat_element(Id id, const Coordinates& at) {
  const Statement& statement = analysis_[id];
  const size_t axis = analysis_.axis(id);
  Extents starts(1);
  for (const Operand& source : statement.operands)
    starts.push_back(starts.back() + analysis_.extents(source.id)[axis]);
  const std::function<Expr(size_t, size_t)> among = [&](size_t first, size_t last) {
    if (first + 1 == last) {
      Coordinates from = at;
      from[axis] =
          exprs_.clamp(exprs_.apply(Op::Sub, at[axis], starts[first]), 0, starts[last] - starts[first] - 1);
      return element(statement.operand(first), from);
    }
    const size_t middle = (first + last) / 2;
    const Expr early = exprs_.apply(Op::CmpLt, at[axis], starts[middle]);
    if (early->is_constant()) return early->is(1) ? among(first, middle) : among(middle, last);
    return exprs_.apply(Op::Where, {early, among(first, middle), among(middle, last)});
  };
  return among(0, statement.operands.size());
}

Expr Lowerer::gather_element(Id id, const Coordinates& at) {
  const Statement& statement = analysis_[id];
  Coordinates from;
  if (statement.find(Attr::Axis)) {
    const auto first = at.begin() + static_cast<int64_t>(analysis_.axis(id));
    const auto last = first + std::ssize(analysis_.extents(statement.operand(1)));
    from.assign(at.begin(), first);
    from.push_back(exprs_.cast(DType::I32, element(statement.operand(1), {first, last})));
    from.insert(from.end(), last, at.end());
  } else {
    for (const Operand& index : std::span(statement.operands).subspan(1))
      from.push_back(exprs_.cast(DType::I32, broadcast_element(index.id, at)));
  }
  return element(statement.operand(0), from);
}

// The source's axes: the kept ones, and then the reduced ones.
std::vector<size_t> Lowerer::permutation(Id reduce) const {
  const std::vector<size_t> reduced = analysis_.axes(reduce);
  std::vector<size_t> order(analysis_.extents(analysis_[reduce].operand(0)).size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](size_t axis) { return std::ranges::count(reduced, axis) == 0; });
  return order;
}

Expr Lowerer::reduce_element(Id id, const Coordinates& at) {
  const Id source = analysis_[id].operand(0);
  const Extents shape = analysis_.extents(source);
  const std::vector<size_t> order = permutation(id);
  const size_t kept = order.size() - analysis_.axes(id).size();
  Coordinates from(shape.size());
  Extents terms(shape.size(), 1);
  for (size_t k = 0; k < order.size(); k++) {
    if (k < kept) from[order[k]] = at[at.size() == shape.size() ? order[k] : k];
    if (k >= kept) terms[order[k]] = shape[order[k]];
  }
  const Expr total = accumulator(id);
  nest(
      terms, [&](size_t axis) { return reduction_loop(id, axis); },
      [&](const Coordinates& term) {
        Coordinates in_order;
        Extents permuted;
        for (size_t k = 0; k < order.size(); k++) {
          if (k >= kept) from[order[k]] = term[order[k]];
          in_order.push_back(from[order[k]]);
          permuted.push_back(shape[order[k]]);
        }
        fold_into(total, id,
                  permuted_[id] ? stored_element(permuted_[id], permuted, in_order) : element(source, from));
      });
  if (is_float(total->dtype) && analysis_[id].fold_op() == Op::Add && element_count(terms.most()) > kSumBlock)
    mark_blocks(exprs_, *block_, total->buffer);
  return with_interval(id, exprs_.cast(analysis_.dtype(id), total));
}

}  // namespace uir
