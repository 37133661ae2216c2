// A region may reach past the stage's edges, since its length is the same in each iteration. There the stage
// computes its nearest real element. A consumer that clamped its index, as padding does, then needs no clamp
// at all.
#include "passes/refusal.h"
#include "passes/stages/region.h"
#include "passes/stages/stages.h"
#include "passes/tree/linear.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// How one axis of the stage lies in its new buffer.
struct Axis {
  Stretch stretch;
  bool partial = false;  // if not, the stage computes all of it
  bool ring = false;
  bool backwards = false;  // the stretch moves towards 0
};

class Mover {
 public:
  Mover(Exprs& exprs, Node producer, Buffer* buffer, LoopId loop, std::optional<LoopId> stored_at,
        const std::vector<RegionAlignment>& alignments)
      : exprs_(exprs),
        producer_(std::move(producer)),
        buffer_(buffer),
        loop_(loop),
        stored_at_(stored_at),
        alignments_(alignments) {}

  // Gives the allocs that belong further out.
  Block visit(Node& node, std::vector<const Node*>& around) {
    if (!node.is_loop() || !buffer_use(only(node)).loaded.contains(buffer_)) return {};
    around.push_back(&node);
    Block allocs;
    if (node.loop.id == loop_) {
      check_storage(around);
      allocs = place_in(node, around);
    } else {
      for (Node& inner : node.body) append(allocs, visit(inner, around));
    }
    around.pop_back();
    if (node.loop.id != stored_at_.value_or(loop_) || !node.loop.id) return allocs;
    node.body.insert(node.body.begin(), allocs.begin(), allocs.end());
    return {};
  }

 private:
  void check_storage(const std::vector<const Node*>& around) const {
    if (!stored_at_) return;
    for (auto loop = around.rbegin(); loop != around.rend(); ++loop) {
      const LoopInfo& info = (*loop)->loop;
      if (info.id == *stored_at_ && info.id) return;
      if (is_concurrent(info.kind)) {
        throw Refusal(fmt::format("the {} loop {} lies between where {} is stored and where it is computed",
                                  name_of(info.kind), info.id.name(), producer_.name()),
                      {"its iterations would all write to one buffer",
                       fmt::format("help: store it at {} or further in", info.id.name())});
      }
    }
    if (*stored_at_) throw refusal("{} is not a loop around {}", stored_at_->name(), loop_.name());
  }

  // Whether the stage can compute one slice along this axis without the others.
  bool is_separable(size_t axis) const {
    return std::ranges::all_of(accesses_in(only(producer_)), [&](const Access& access) {
      return access.place->buffer != buffer_ || std::ranges::any_of(access.loops, [&](const Node* loop) {
               return loop->loop.axis == static_cast<int>(axis) &&
                      loop->variable == access.place->operands[axis];
             });
    });
  }

  std::vector<Axis> region_of(const std::vector<const Node*>& around) const {
    const Node& loop = *around.back();
    const ExprSet inner = variables_in(loop.body);
    std::vector<Expr> reads = parts_in(loop.body);
    std::erase_if(reads, [&](Expr part) { return part->buffer != buffer_; });
    std::vector<Axis> axes;
    for (size_t axis = 0; axis < buffer_->shape.size(); axis++) {
      std::vector<Expr> indices;
      indices.reserve(reads.size());
      for (Expr read : reads) indices.push_back(unclamped(read->operands[axis], buffer_->shape[axis]));
      Stretch stretch = stretch_of(exprs_, indices, inner, around, buffer_->shape[axis]);
      for (const RegionAlignment& wish : alignments_) {
        if (wish.axis == static_cast<int64_t>(buffer_->number_of(axis)))
          stretch = aligned(exprs_, stretch, wish.multiple, wish.offset);
      }
      const bool useful =
          is_separable(axis) && stretch.length.most() <= 3 * buffer_->shape[axis].most() + 128;
      axes.push_back(useful ? Axis{stretch, true} : Axis{{exprs_.integer(0), buffer_->shape[axis]}});
    }
    return axes;
  }

  Expr slot(const Axis& axis, Expr coordinate) const {
    if (!axis.ring) return exprs_.sub(coordinate, axis.stretch.start);
    // Lifted by whole turns of the ring until its interval, too, is not negative.
    const Wide turns = ceil_div(std::max<Wide>(-coordinate->interval.lo, 0), axis.stretch.length.constant);
    return exprs_.apply(Op::Mod, exprs_.apply(Op::Add, coordinate, turns * axis.stretch.length),
                        axis.stretch.length);
  }

  // How many slices the previous iteration left in the ring, at the end that the stretch moves away from.
  Expr slices_kept(const Node& loop, const Axis& axis) const {
    const Stretch& stretch = axis.stretch;
    const Expr previous =
        Rewriter(exprs_).replace(loop.variable, exprs_.apply(Op::Sub, loop.variable, 1))(stretch.start);
    const Expr advance =
        axis.backwards ? exprs_.sub(previous, stretch.start) : exprs_.sub(stretch.start, previous);
    const Expr zero = exprs_.integer(0);
    const Expr follows = exprs_.apply(
        Op::And, {exprs_.apply(Op::CmpLt, {zero, loop.variable}), exprs_.apply(Op::CmpLe, {zero, advance})});
    return exprs_.apply(Op::Where, {follows, exprs_.sub(exprs_.integer(stretch.length), advance), zero});
  }

  Block place_in(Node& loop, const std::vector<const Node*>& around) {
    axes_ = region_of(around);
    const auto moves = [&](const Axis& axis) { return mentions(axis.stretch.start, loop.variable); };
    kept_ = nullptr;
    if (stored_at_ && *stored_at_ != loop_ && std::ranges::count_if(axes_, moves) == 1) {
      Axis& moving = *std::ranges::find_if(axes_, moves);
      moving.backwards = stride_along(moving.stretch.start, loop.variable).value_or(0) < 0;
      const Expr kept = slices_kept(loop, moving);
      if (kept->interval.hi > 0 && moving.stretch.length.is_constant()) {
        kept_ = kept;
        moving.ring = loop.loop.slid_along = true;
      }
    }
    part_ = exprs_.buffer(*buffer_);
    for (size_t axis = 0; axis < axes_.size(); axis++) part_->shape[axis] = axes_[axis].stretch.length;
    if (!part_->fits())
      throw refusal("the part of {} that {} reads is too large for a buffer", producer_.name(), loop_.name());

    const auto first_reader =
        std::ranges::find_if(
            loop.body, [&](const Node& node) { return buffer_use(only(node)).loaded.contains(buffer_); }) -
        loop.body.begin();
    redirect_reads(loop.body);
    local_.assign(axes_.size(), nullptr);
    coordinates_.clear();
    Block moved = Rewriter(exprs_)(only(restricted(producer_)));
    loop.body.insert(loop.body.begin() + first_reader, moved.begin(), moved.end());
    return block_of(make_alloc(part_));
  }

  void redirect_reads(Block& body) {
    Rewriter rewrite(exprs_);
    rewrite.redirect(buffer_, [&](std::vector<Expr> indices) {
      for (size_t axis = 0; axis < indices.size(); axis++) {
        if (axes_[axis].partial)
          indices[axis] = slot(axes_[axis], unclamped(indices[axis], buffer_->shape[axis]));
      }
      return exprs_.element(part_, std::move(indices));
    });
    rewrite.edit(body);
  }

  // The producer's node, with its axis loops over the region alone.
  Node restricted(Node node) {
    const int number = node.is_loop() && node.loop.stage == producer_.loop.stage ? node.loop.axis : -1;
    if (number >= 0 && axes_[number].partial) {
      const Stretch& stretch = axes_[number].stretch;
      node.value = exprs_.integer(stretch.length);
      const Expr original =
          std::exchange(node.variable, local_[number] = exprs_.counter(node.variable->name, node.value));
      coordinates_.emplace_back(
          original, exprs_.clamp(exprs_.add(stretch.start, node.variable), 0, buffer_->shape[number] - 1));
    } else if (!node.is_static_loop()) {
      localize(node);
    }
    for (Node& inner : node.body) inner = restricted(std::move(inner));
    return node;
  }

  void localize(Node& node) {
    Rewriter rewrite(exprs_);
    for (const auto& [original, coordinate] : coordinates_) rewrite.replace(original, coordinate);
    rewrite.redirect(buffer_, [&](std::vector<Expr> indices) {
      for (size_t axis = 0; axis < indices.size(); axis++) {
        if (axes_[axis].partial)
          indices[axis] = slot(axes_[axis], exprs_.add(axes_[axis].stretch.start, local_[axis]));
      }
      return exprs_.element(part_, std::move(indices));
    });
    for (Expr* expr : {&node.value, &node.place, &node.gate}) *expr = rewrite(*expr);
    if (kept_ && node.is_store() && node.place->buffer == part_) {
      const auto ring = std::ranges::find_if(axes_, &Axis::ring);
      const Expr slice = local_[ring - axes_.begin()];
      const Expr last = exprs_.integer(ring->stretch.length - 1);
      node.freshness = exprs_.sub(ring->backwards ? exprs_.sub(last, slice) : slice, kept_);
    }
  }

  Exprs& exprs_;
  const Node producer_;
  Buffer* buffer_;
  LoopId loop_;
  std::optional<LoopId> stored_at_;
  const std::vector<RegionAlignment>& alignments_;

  // For the loop in hand.
  std::vector<Axis> axes_;
  Buffer* part_ = nullptr;
  Expr kept_ = nullptr;
  std::vector<Expr> local_;                         // each axis's counter within the region
  std::vector<std::pair<Expr, Expr>> coordinates_;  // the producer's counters, in terms of those
};

void move_stage(Exprs& exprs, Block& block, size_t at, LoopId loop, std::optional<LoopId> stored_at,
                const std::vector<RegionAlignment>& alignments) {
  const std::string stage = block[at].name();
  const BufferUse own = buffer_use(only(block[at]));
  if (at == 0 || !block[at - 1].buffer || block[at - 1].buffer->stage != block[at].loop.stage)
    throw refusal("{} is a store, which runs where the program says", stage);
  Buffer* buffer = block[at - 1].buffer;

  size_t end = block.size();
  while (end > at + 1 && !buffer_use(only(block[end - 1])).loaded.contains(buffer)) end--;
  const std::span<Node> passed = std::span(block).subspan(at + 1, end - at - 1);
  for (Buffer* stored : buffer_use(passed).stored) {
    if (own.loaded.contains(stored))
      throw refusal("{} cannot be computed later: it reads %{}, which is overwritten by then", stage,
                    stored->name);
  }
  for (const RegionAlignment& wish : alignments) {
    bool known = false;
    for (size_t axis = 0; axis < buffer->shape.size(); axis++)
      known = known || static_cast<int64_t>(buffer->number_of(axis)) == wish.axis;
    if (!known)
      throw refusal("{} has no axis {} of more than one element, to align its region along", stage,
                    wish.axis);
  }
  Mover mover(exprs, block[at], buffer, loop, stored_at, alignments);
  Block outermost;
  for (Node& node : passed) {
    std::vector<const Node*> around;
    append(outermost, mover.visit(node, around));
    if (!buffer_use(only(node)).loaded.contains(buffer)) continue;
    throw Refusal(fmt::format("{} cannot be computed at {}: it is also read outside that loop, by line {}",
                              stage, loop.name(), node.line),
                  {"help: choose a loop around all its readers, or give one reader a clone"});
  }
  const auto place = block.begin() + static_cast<int64_t>(at);
  block.insert(block.erase(place - 1, place + 1), outermost.begin(), outermost.end());
}

}  // namespace

void compute_at(LoopTree& tree, StageId stage, LoopId loop, std::optional<LoopId> stored_at,
                const std::vector<RegionAlignment>& alignments) {
  for_each_block(tree.body, [&](Block& block) {
    for (size_t at = block.size(); at-- > 0;) {
      if (at < block.size() && block[at].is_stage() && block[at].loop.stage == stage)
        move_stage(*tree.exprs, block, at, loop, stored_at, alignments);
    }
  });
}

}  // namespace uir
