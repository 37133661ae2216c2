// The plan of one nest as it is being written, with the steps that all kinds of plan share.
#pragma once

#include "passes/auto/nest_planner.h"
#include "passes/auto/nest_shapes.h"

namespace uir {

class NestWriter {
 public:
  NestWriter(const PlanningContext& context, Role role)
      : context(context), target(context.options.target), role(role) {}

  void add(Directive directive);

  // Adds the cycles of a band.
  void account(double cycles, const std::string& reason);

  // A name for a loop that is made from `loop`.
  std::string fresh(const Node& loop, const std::string& purpose) const;

  // Whether a directive can name the loop, and run its iterations in any order.
  bool is_free(const Node& loop) const;
  bool is_free_size(const Node& loop) const { return context.free_loops.contains(loop.name()); }
  bool is_inner() const { return role == Role::Producer || role == Role::InBatch; }
  bool is_worth_threads(const Node& loop) const;

  // For vectors of `factor` registers, if the loop is that long.
  int lanes_of(const Node& loop, int factor = 1) const;

  // Unrolls the short loops.
  void unroll_all(Nodes nodes);

  // Makes a loop of the band parallel, if need be by giving each thread a partial result, or by atomics.
  bool share_out(const Loops& band);

  const PlanningContext& context;
  const Target& target;
  const Role role;

  NestPlan plan;
  std::optional<Part> part;                         // of the stage, to which the directives are confined
  bool is_repeated_around = role == Role::InBatch;  // the band in hand lies in a loop that is not counted
  bool factored = false;                            // share_out has made partial results

 private:
  bool can_factor(const Node& loop) const;
  bool affords_atomics(const Node& loop) const;
};

}  // namespace uir
