// reduce, scan and scatter. A sum hands its gradient to every term, a product scales it by the other factors,
// and a min or a max hands it to the first element that has the winning value.
#include <algorithm>
#include <functional>

#include "passes/gradient/rules.h"

namespace uir::autodiff {
namespace {

// Each element's place in the order in which the given axes are folded.
Term fold_positions(Sketch& sketch, const Sizes& shape, const Axes& axes) {
  Sizes folded(shape.size(), 1);
  for (size_t axis : axes) folded[axis] = shape[axis];
  return reshape(indices_along(sketch, {product(folded)}, 0), folded);
}

// Where `x` is the first that could have won. `least` folds positions, and gives each element its own fold's.
Term is_first_winner(Term x, Term y, Term position, const std::function<Term(Term)>& least) {
  return equal(position, least(where(could_win(x, y), position, like(position, kMaxExtent))));
}

// Each element's predecessor along the axis, with `fill` for the first's.
Term previous(Term x, size_t axis, double fill) {
  const Term shifted = slice(pad_axis(x, axis, 1, 0), axis, 0, x.shape()[axis]);
  const Term index = indices_along(*x.sketch, x.shape(), axis);
  return where(equal(index, like(index, 0)), like(x, fill), shifted);
}

// The product of those before times that of those after, which needs no division and so is right at zeros.
Term product_of_others(Term x, const Axes& axes) {
  Axes order;
  Sizes rows;
  Sizes folded;
  for (size_t axis = 0; axis < x.rank(); axis++) {
    const bool is_folded = std::ranges::count(axes, axis) > 0;
    (is_folded ? folded : rows).push_back(x.shape()[axis]);
    if (!is_folded) order.push_back(axis);
  }
  order.insert(order.end(), axes.begin(), axes.end());
  const size_t last = rows.size();
  rows.push_back(product(folded));
  const Term arranged = permute(x, order);
  const Term flat = reshape(arranged, rows);
  const Term earlier = previous(scan(Op::Mul, flat, last), last, 1);
  const Term later = flip(previous(scan(Op::Mul, flip(flat, {last}), last), last, 1), {last});
  return permute(reshape(earlier * later, arranged.shape()), inverse(order));
}

Term scaled_by(Term g, Term slope, bool is_masked) {
  return is_masked ? keeping_zeros(g * slope, g) : g * slope;
}

Term through_reduce(Term y, Term g, bool is_masked) {
  const Term x = y.operand(0);
  Axes axes = y.axes();
  std::ranges::sort(axes);
  Sizes kept = x.shape();
  for (size_t axis : axes) kept[axis] = 1;
  g = reshape(g, kept);
  if (y->fold_op() == Op::Add || axes.empty()) return expand(g, x.shape());
  if (y->fold_op() == Op::Mul) return scaled_by(g, product_of_others(x, axes), is_masked);
  const auto least = [&](Term positions) { return reshape(reduce(Op::Min, positions, axes), kept); };
  const Term position = fold_positions(*y.sketch, x.shape(), axes);
  return expand(only_if(is_first_winner(x, reshape(y, kept), position, least), g), x.shape());
}

// The whole gradient of each running result: its own, and what the next one hands back. That is a recurrence,
// so it takes a loop. `hand_back` is given the gradient of one slice and that slice of `links`.
Term carried_back(Term g, Term links, size_t axis, const std::function<Term(Term, Term)>& hand_back) {
  Sketch& sketch = *g.sketch;
  Sizes one = g.shape();
  one[axis] = 1;
  const Term totals = sketch.alloc(sketch.loop(), g.dtype(), g.shape());
  const Term carry = sketch.alloc(sketch.loop(), g.dtype(), one);
  std::vector<Term> at(g.rank(), sketch.value_of(0));
  const Term last = sketch.value_of(g.shape()[axis] - 1);
  at[axis] = last - sketch.open_loop(sketch.value_of(g.shape()[axis]));
  const Term total = shrink(g, at, one) + load(carry);
  store(shrink(totals, at, one), total);
  store(carry, hand_back(total, shrink(links, at, one)));
  sketch.close_loop();
  return load(totals);
}

Term through_scan(Term y, Term g, bool is_masked) {
  const Term x = y.operand(0);
  const size_t axis = y.axes()[0];
  if (y->fold_op() == Op::Add) return flip(scan(Op::Add, flip(g, {axis}), axis), {axis});
  if (y->fold_op() == Op::Mul) {
    const auto scale = [&](Term total, Term factor) { return scaled_by(total, factor, is_masked); };
    return scale(carried_back(g, x, axis, scale), previous(y, axis, 1));
  }
  const Term index = indices_along(*y.sketch, x.shape(), axis);
  const Term stays = less(like(index, 0), index) & could_win(previous(y, axis, 0), y);
  return unless(stays,
                carried_back(g, stays, axis, [](Term total, Term link) { return only_if(link, total); }));
}

Term through_scatter(Term y, Term g, bool is_masked) {
  std::vector<Term> indices = y.operands();
  Sizes domain;
  for (const Term operand : indices) domain = joint_shape(domain, operand.shape());
  const Term value = indices.back();
  indices.pop_back();
  const Term x = expand(value, domain);
  const auto in_own_bin = [&](Op op, Term terms) {
    return gather(scatter(op, indices, terms, y.shape()), indices);
  };
  g = gather(g, indices);
  if (y->fold_op() == Op::Mul) {
    const Term is_zero = equal(x, like(x, 0));
    const Term zeros = in_own_bin(Op::Add, cast(is_zero, DType::I32));
    const Term factors = where(is_zero, like(x, 1), x);
    const Term at_zero = only_if(equal(zeros, like(zeros, 1)), in_own_bin(Op::Mul, factors));
    g = scaled_by(g, where(is_zero, at_zero, gather(y, indices) / factors), is_masked);
  } else if (y->fold_op() != Op::Add) {
    const Term position = fold_positions(*y.sketch, domain, axes_between(0, domain.size()));
    const auto least = [&](Term positions) { return in_own_bin(Op::Min, positions); };
    g = only_if(is_first_winner(x, gather(y, indices), position, least), g);
  }
  return summed_to(expand(g, domain), value.shape());
}

}  // namespace

Term through_fold(Term y, Term g, bool is_masked) {
  if (y->op == Op::Reduce) return through_reduce(y, g, is_masked);
  return y->op == Op::Scan ? through_scan(y, g, is_masked) : through_scatter(y, g, is_masked);
}

}  // namespace uir::autodiff
