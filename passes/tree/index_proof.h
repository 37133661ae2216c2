// The verifier goes by intervals alone, and after a split or under a guard an index's interval can be wider
// than its axis. So to_program clamps such an index. This proves that the clamp changes nothing, from the
// bounds of the loops around it. Without that, a wrong index would pass for a right one.
#pragma once

#include <unordered_map>

#include "passes/tree/linear.h"
#include "passes/tree/tree.h"
#include "verifier/dependence/solver.h"

namespace uir {

class IndexProof {
 public:
  explicit IndexProof(Exprs& exprs) : exprs_(exprs) {}

  void enter(const Node& loop);
  void leave() { scopes_.pop_back(); }
  void define(const Node& let) { lets_[let.variable] = narrowed(let.value, scopes_.back().facts); }

  // True if the index is in [0, last] wherever the gate, which may be null, is open. False if that could
  // not be decided. Throws a fault if it is sure to leave, and `what` is for that message.
  bool stays_within(Expr index, Expr last, Expr gate, const std::string& what);

  // The same for a number that is free to leave.
  bool is_proved_within(Expr number, Expr last) { return stays_within(number, last, nullptr, ""); }

 private:
  using Facts = std::vector<Linear>;  // none is negative

  struct Scope {
    const Node* loop = nullptr;
    Facts facts = {};
    std::set<std::tuple<Expr, Expr, Expr>> proved = {};
  };

  Interval narrowed(Expr expr, const Facts& facts) const;
  Interval narrowed(Expr expr, const Facts& facts, std::unordered_map<Expr, Interval>& known) const;
  bool is_plainly_at_most(Expr index, Expr last, const Facts& facts) const;
  bool is_within_by_rows(Expr index, Expr last, Expr gate);
  bool ask_solver(Expr index, Expr last, Expr gate, const Facts& facts, const std::string& what);

  Exprs& exprs_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  std::unordered_map<Expr, Interval> lets_;
  Solver solver_;
};

}  // namespace uir
