// The loop tree: the form in which passes see a program. Statements run in the order in which they stand, as
// in C, so a pass need not think about placement; to_program.h turns a tree back into a program.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <set>

#include "passes/tree/expr.h"

namespace uir {

struct Node;
using Block = std::vector<Node>;

// When a loop is moved inside a reduction, it becomes three: before the reduction, in it, and after it.
enum class Part : uint8_t { Update, Init, Result };

// What a schedule needs to know of a loop.
struct LoopInfo {
  LoopId id = {};      // a schedule calls it %i, %sum.0, %sum.r2 or a name that the schedule gave
  StageId stage = {};  // the stored value or store that it helps to compute
  LoopKind kind = LoopKind::Serial;
  Part part = Part::Update;
  int axis = -1;              // of the stage's buffer, if each iteration computes its own slice along one
  bool reduces = false;       // it runs over the terms of a fold
  int64_t threads = 0;        // in a block, if this is a block loop and a schedule has chosen
  bool slid_along = false;    // a sliding window relies on each iteration's following the one before
  bool skips_slices = false;  // it is the `if` around those that a window has already
  bool is_scrap = false;      // it runs only at sizes too small for a tile, so it is kept plain
  bool is_matrix = false;     // its terms are laid out for a GPU's tensor cores
};

// How a store makes its word's new contents from the old. The store's value says the same in full, so a pass
// that knows nothing of this is still right for loops that run in order. It is what lets iterations share the
// word.
struct Update {
  Expr term = nullptr;    // null for a plain store
  Op fold = Op::Invalid;  // if it folds the term in, by an op whose order cannot matter
  Expr mask = nullptr;    // the bits that it changes, with the term in line with them; null for all
  Expr field = nullptr;   // stands for the mask until lower_access, with the term in the lowest bits
  bool is_signed = false;
  bool is_owned = false;  // no other iteration touches the word
  bool is_atomic = true;  // until demote_atomics acts on that

  bool is_shared() const { return term && is_atomic; }
};

struct Node {
  enum class Kind : uint8_t {
    Loop,   // for variable < value: body. The bound is worked out once.
    Stage,  // computes one stored value or store; to all else it is a loop of one iteration
    Store,  // place = value, if the gate is true or there is none
    Let,    // variable = value, for the rest of the block
    Alloc,  // a buffer of zeros, for the rest of the block
  };

  Kind kind;
  Expr variable = nullptr;
  Expr value = nullptr;
  Expr place = nullptr;
  Expr gate = nullptr;
  Expr freshness = nullptr;      // of a store to a sliding window: negative if the element is there already
  std::vector<Expr> marks = {};  // of a store to a long sum: whether its term begins a block, by level
  Buffer* buffer = nullptr;
  Block body = {};
  LoopInfo loop = {};
  uint32_t line = 0;
  Update update = {};
  bool deactivates = false;  // of a store of 0 to a box of a sparse buffer, which it gives as stretches

  bool is_loop() const { return kind == Kind::Loop || kind == Kind::Stage; }
  bool is_stage() const { return kind == Kind::Stage; }
  bool is_store() const { return kind == Kind::Store; }
  bool is_update() const { return is_store() && std::ranges::count(value->operands, place) > 0; }
  bool lists_leaves() const { return kind == Kind::Let && value->op == Op::Leaves; }

  // Only the host can make a sparse buffer, or list its leaves.
  bool needs_host() const { return lists_leaves() || (buffer && buffer->is_sparse()); }
  bool is_static_loop() const { return is_loop() && value->is_constant(); }
  bool is_sized_loop() const { return is_loop() && (value->is_constant() || value->is_free_size_formula()); }
  bool is_fixed_loop() const {
    return is_sized_loop() || (is_loop() && value->is_variable() && value->is_data);
  }

  // At least 1, and at least its iterations. It is a constant if that is small.
  Formula room() const {
    return most_iterations() <= 64 ? std::max<int64_t>(most_iterations(), 1)
                                   : greater(value->reach().hi(), 1);
  }
  int64_t most_iterations() const { return static_cast<int64_t>(std::max<Wide>(value->interval.hi, 0)); }
  const std::string& name() const { return loop.id.name(); }
};

inline Node make_loop(Expr counter, Expr bound, Block body, LoopInfo info = {}) {
  return {
      .kind = Node::Kind::Loop, .variable = counter, .value = bound, .body = std::move(body), .loop = info};
}
inline Node make_store(Expr place, Expr value, Expr gate = nullptr) {
  return {.kind = Node::Kind::Store, .value = value, .place = place, .gate = gate};
}
inline Node make_let(Expr variable, Expr value) {
  return {.kind = Node::Kind::Let, .variable = variable, .value = value};
}
inline Node make_alloc(Buffer* buffer) { return {.kind = Node::Kind::Alloc, .buffer = buffer}; }

// Makes a store happen only where the condition holds, and where its gate did before.
inline void narrow_gate(Exprs& exprs, Node& store, Expr condition) {
  store.gate = store.gate ? exprs.apply(Op::And, {store.gate, condition}) : condition;
}

Node make_stage(Exprs& exprs, StageId stage, Block body);

// A loop that runs once if the condition holds.
Node make_guard(Exprs& exprs, Expr condition, Block body);

// Loops over a whole shape, around what `innermost` makes of their coordinates. An extent of 1 gets no loop.
// `describe` gives each axis's loop its LoopInfo.
Block make_nest(Exprs& exprs, const Extents& shape, const std::function<LoopInfo(size_t)>& describe,
                const std::function<Block(const std::vector<Expr>&)>& innermost);

// A counter's name in a program, from its loop's.
std::string counter_name(const std::string& loop);

inline void append(Block& block, Block more) {
  block.insert(block.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

inline Block block_of(Node node) {
  Block block;
  block.push_back(std::move(node));
  return block;
}

// Copies of a tree share their expressions and buffers, which passes replace and do not change.
struct LoopTree {
  std::shared_ptr<Exprs> exprs = std::make_shared<Exprs>();
  std::vector<FreeSize> sizes;
  std::vector<Buffer*> params;  // by slot
  Block body;
  std::vector<StageId> stages;       // in the order in which they run
  bool tuned = false;                // its loops are arranged for speed, and the emitter should write them so
  bool looks_up_leaves = false;      // lower_access has run
  std::set<std::string> notes = {};  // for the user, on what a schedule did not get
};

}  // namespace uir
