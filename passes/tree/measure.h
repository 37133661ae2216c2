// How much a tree does, worked out without running it.
#pragma once

#include <optional>

#include "passes/tree/walk.h"

namespace uir {

// Calls `visit` for each store and let, with the loops around it and the number of times that it runs. A
// bound that depends on data counts as its highest, and a gate as open. With `stage`, only that stage's own
// statements count.
void for_each_execution(
    Nodes nodes, std::optional<StageId> stage,
    const std::function<void(const Node&, const std::vector<const Node*>&, double)>& visit);

// How often the innermost of these loops runs its body.
double iterations_of(const std::vector<const Node*>& loops);

// The innermost stage among these loops, if there is one.
StageId stage_of(const std::vector<const Node*>& loops);

// The arithmetic on data in one run of a statement. exp and its kin count as the steps of their recipes.
double operations_in(const Node& statement);
double operations_in(const std::vector<Expr>& parts);

// Operations, loads and stores, with each loop at its highest bound.
double work_in(Nodes nodes);

// How far an index moves, on average, for each step of a counter, away from the borders where it is clamped.
// Nothing if data or a product of counters has a say.
std::optional<double> stride_along(Expr index, Expr counter);

// The same for a place, in elements.
std::optional<double> place_stride(Expr place, Expr counter);

}  // namespace uir
