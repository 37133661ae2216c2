// Questions about a tree that are answered by walking it.
#pragma once

#include <span>

#include "passes/tree/tree.h"

namespace uir {

using Nodes = std::span<const Node>;
using ExprSet = std::set<Expr, BySerial>;

inline Nodes only(const Node& node) { return {&node, 1}; }

// Outer nodes before inner ones.
void for_each_node(Nodes nodes, const std::function<void(const Node&)>& visit);
bool any_node(Nodes nodes, const std::function<bool(const Node&)>& test);

// Each block, inner ones first. `change` may edit the block that it is given.
void for_each_block(Block& block, const std::function<void(Block&)>& change);

// Replaces each loop that passes `test` with what `replace` makes of it, and gives their number. Looks inside
// neither those loops nor their replacements.
size_t replace_loops(Block& block, const std::function<bool(const Node&)>& test,
                     const std::function<Block(Node)>& replace);

// The expressions that a node itself works out: not a store's place, but that place's indices.
std::vector<Expr> expressions_of(const Node& node);

// Each distinct part of some expressions, operands before their users.
std::vector<Expr> parts_of(const std::vector<Expr>& roots);

// The same for everything in some nodes, inner ones included.
std::vector<Expr> parts_in(Nodes nodes);

// The largest parts of a value that depend on data and pass the test. It does not look into indices.
std::vector<Expr> largest_parts(Expr value, const std::function<bool(Expr)>& test);

// The parts of a statement's indices. An integer that went through a buffer would lose the interval on which
// their proof may rest.
std::vector<Expr> parts_of_indices(const Node& store);

bool reads_memory(Expr expr);
bool mentions(Expr expr, Expr variable);
bool mentions_any(Expr expr, const ExprSet& variables);

// The counters and lets that the nodes define.
ExprSet variables_in(Nodes nodes);

struct Access {
  Expr place;
  const Node* statement;
  bool is_store;
  std::vector<const Node*> loops;  // around it, among the nodes that were asked about; outermost first

  // Whether it is a store that runs whenever those nodes do.
  bool is_sure_store() const {
    return is_store && !statement->gate &&
           std::ranges::all_of(loops, [](const Node* loop) { return loop->value->interval.lo >= 1; });
  }
};

// Tables aside, in running order.
std::vector<Access> accesses_in(Nodes nodes);

struct BufferUse {
  std::set<Buffer*> loaded;
  std::set<Buffer*> stored;
  std::set<Buffer*> allocated;

  bool touches(Buffer* buffer) const { return loaded.contains(buffer) || stored.contains(buffer); }

  // A buffer that one of the two stores to and the other touches, if there is one.
  Buffer* shared_with(const BufferUse& other) const;
};

BufferUse buffer_use(Nodes nodes);

// Whether the loop touches a sparse buffer, or counts through a list of leaves.
bool goes_by_leaves(const Node& loop);

// A place's row-major position in its buffer.
Expr position_of(Exprs& exprs, Expr place);
Expr position_in_rows(Exprs& exprs, Expr row, const Formula& width, Expr column);

// The divs and mods in some indices.
size_t divisions_in(const std::vector<Expr>& indices);

// About how many statements the nodes will be in a program.
size_t size_of(Nodes nodes);

}  // namespace uir
