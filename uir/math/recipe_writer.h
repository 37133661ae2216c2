// Lets a recipe be written as ordinary arithmetic: each operator on a Term appends one step.
#pragma once

#include <initializer_list>

#include "uir/math/recipe.h"

namespace uir {

// The result of one step. C++ leaves the order of operands' evaluation open, so the steps are put in a
// fixed order afterwards.
class Term {
 public:
  static Term argument(Recipe& recipe, DType dtype, Word which = 0) {
    return {recipe, {Op::Param, dtype, {}, which}};
  }

  DType dtype() const { return (*recipe_)[step_].dtype; }

  // A constant of this term's dtype.
  Term constant(double value) const { return exactly(from_double(dtype(), value)); }
  Term exactly(Word bits) const { return {*recipe_, {Op::Literal, dtype(), {}, bits}}; }

  Term cast(DType to) const { return apply(Op::Cast, to, {*this}); }
  Term bitcast(DType to) const { return apply(Op::Bitcast, to, {*this}); }

  static Term apply(Op op, DType result, std::initializer_list<Term> operands) {
    RecipeStep step{op, result};
    for (const Term& operand : operands) step.operands.push_back(operand.step_);
    return {*operands.begin()->recipe_, std::move(step)};
  }

 private:
  Term(Recipe& recipe, RecipeStep step) : recipe_(&recipe), step_(recipe.size()) {
    recipe.push_back(std::move(step));
  }

  Recipe* recipe_;
  size_t step_;
};

#define UIR_TERM_OPERATOR(symbol, op)                                            \
  inline Term operator symbol(Term a, Term b) {                                  \
    return Term::apply(op, is_comparison(op) ? DType::Bool : a.dtype(), {a, b}); \
  }                                                                              \
  inline Term operator symbol(Term a, double b) { return operator symbol(a, a.constant(b)); }

UIR_TERM_OPERATOR(+, Op::Add)
UIR_TERM_OPERATOR(-, Op::Sub)
UIR_TERM_OPERATOR(*, Op::Mul)
UIR_TERM_OPERATOR(/, Op::Div)
UIR_TERM_OPERATOR(&, Op::And)
UIR_TERM_OPERATOR(|, Op::Or)
UIR_TERM_OPERATOR(<<, Op::Shl)
UIR_TERM_OPERATOR(>>, Op::Shr)
UIR_TERM_OPERATOR(<, Op::CmpLt)
#undef UIR_TERM_OPERATOR

inline Term operator-(Term a) { return Term::apply(Op::Neg, a.dtype(), {a}); }
inline Term operator!(Term a) { return Term::apply(Op::Not, a.dtype(), {a}); }
inline Term equals(Term a, Term b) { return Term::apply(Op::CmpEq, DType::Bool, {a, b}); }
inline Term equals(Term a, double b) { return equals(a, a.constant(b)); }
inline Term abs(Term a) { return Term::apply(Op::Abs, a.dtype(), {a}); }
inline Term round(Term a) { return Term::apply(Op::Round, a.dtype(), {a}); }
inline Term clamp(Term a, double lo, double hi) {
  return Term::apply(Op::Clamp, a.dtype(), {a, a.constant(lo), a.constant(hi)});
}
inline Term fma(Term a, Term b, Term c) { return Term::apply(Op::Fma, a.dtype(), {a, b, c}); }
inline Term fma(Term a, double b, Term c) { return fma(a, a.constant(b), c); }
inline Term where(Term condition, Term a, Term b) {
  return Term::apply(Op::Where, a.dtype(), {condition, a, b});
}
inline Term where(Term condition, double a, Term b) { return where(condition, b.constant(a), b); }

// A number to twice the precision of its dtype.
struct Pair {
  Term high;
  Term low;
};

// These give the rounded result, and the error of that rounding.
inline Pair exact_sum(Term a, Term b) {
  const Term sum = a + b;
  const Term from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}
inline Pair exact_product(Term a, Term b) {
  const Term product = a * b;
  return {product, fma(a, b, -product)};
}

// coefficient(0) + coefficient(1) x + ... up to x^degree, by Horner's rule.
template <class Coefficient>
Term polynomial(Term x, int degree, Coefficient coefficient) {
  Term sum = x.constant(coefficient(degree));
  for (int n = degree - 1; n >= 0; n--) sum = fma(sum, x, x.constant(coefficient(n)));
  return sum;
}

}  // namespace uir
