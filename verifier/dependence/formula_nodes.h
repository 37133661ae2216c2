// Formulas in free sizes, as the solver's nodes.
#pragma once

#include "interval/formula.h"
#include "verifier/dependence/problem.h"

namespace uir {

// Whether isl can follow all of it: it neither multiplies nor divides by a size.
bool is_linear(const Formula& formula);

// What isl cannot follow is an unknown, and the same one each time.
class FormulaNodes {
 public:
  using SizeNode = std::function<Problem::Node(const FreeSize&)>;

  // Without `size_node`, sizes are unknowns too.
  explicit FormulaNodes(Problem& problem, SizeNode size_node = {})
      : problem_(problem), size_node_(std::move(size_node)) {}

  Problem::Node operator()(const Formula& formula);

 private:
  Problem::Node atom(const Product& product);

  Problem& problem_;
  SizeNode size_node_;
  std::map<Product, Problem::Node> atoms_;
};

}  // namespace uir
