#include "verifier/dependence/formula_nodes.h"

namespace uir {
namespace {

bool is_opaque(const Product& product) {
  return product.size() > 1 || (product[0]->op == Op::Div && !product[0]->b.is_constant());
}

}  // namespace

bool is_linear(const Formula& formula) {
  return std::ranges::all_of(formula.terms, [](const auto& term) {
    return !is_opaque(term.first) && is_linear(term.first[0]->a) && is_linear(term.first[0]->b);
  });
}

Problem::Node FormulaNodes::operator()(const Formula& formula) {
  Problem::Node sum = problem_.constant(formula.constant);
  for (const auto& [product, scale] : formula.terms)
    sum = problem_.apply(Op::Add, {sum, problem_.apply(Op::Mul, {atom(product), problem_.constant(scale)})});
  return sum;
}

Problem::Node FormulaNodes::atom(const Product& product) {
  if (const auto known = atoms_.find(product); known != atoms_.end()) return known->second;
  const Factor& factor = product[0];
  if (is_opaque(product) || (factor->size && !size_node_))
    return atoms_[product] = problem_.unknown(Formula(product).range());
  const Problem::Node a = factor->size ? size_node_(*factor->size) : (*this)(factor->a);
  const Problem::Node b = (*this)(factor->size ? factor->size->multiple : factor->b);
  return atoms_[product] =
             problem_.apply(factor->size || factor->op == Op::Div ? Op::Shr : factor->op, {a, b});
}

}  // namespace uir
