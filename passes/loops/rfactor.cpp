// The partial results are declared outside the outermost loop that does nothing to the buffer but fold into
// it, so that they are merged once, and so that the loops in between may then be reordered. They stay inside
// a parallel loop whose iterations each fold into one element, so that threads share no cache line of them.
#include "passes/loops/blocked_sums.h"
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"
#include "passes/tree/update.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

// The op, if every access to the buffer in the loop is part of a statement `buffer[i] = op(buffer[i],
// other)`.
std::optional<Op> fold_of(const Node& loop, Buffer* buffer) {
  const auto reads_buffer = [&](const std::vector<Expr>& roots) {
    return std::ranges::count(parts_of(roots), buffer, &ExprNode::buffer) > 0;
  };
  std::optional<Op> op;
  const bool other_use = any_node(only(loop), [&](const Node& node) {
    if (node.buffer == buffer) return true;
    if (!node.is_store() || node.place->buffer != buffer) return reads_buffer(expressions_of(node));
    if (node.update.mask || node.update.field) return true;
    std::vector<Expr> rest = node.value->operands;
    const bool fused = node.value->op == Op::Fma && rest[2] == node.place;
    const Op own = fused ? Op::Add : node.value->op;
    if (std::ranges::count(kFoldOps, own) == 0 || (op && op != own) || std::erase(rest, node.place) != 1)
      return true;
    op = own;
    rest.insert(rest.end(), node.place->operands.begin(), node.place->operands.end());
    if (node.gate) rest.push_back(node.gate);
    return reads_buffer(rest);
  });
  return other_use ? std::nullopt : op;
}

// The element, if the loop folds into only one of the buffer's.
Expr only_place_in(const Node& loop, Buffer* buffer) {
  ExprSet places;
  for (const Access& access : accesses_in(only(loop))) {
    if (access.place->buffer == buffer) places.insert(access.place);
  }
  const ExprSet variables = variables_in(only(loop));
  const auto moves = [&](Expr index) { return reads_memory(index) || mentions_any(index, variables); };
  return places.size() == 1 && std::ranges::none_of((*places.begin())->operands, moves) ? *places.begin()
                                                                                        : nullptr;
}

// An element that the loop may never reach need not exist. Any other will then do, for merging identities.
Expr existing_place(Exprs& exprs, const Node& loop, Expr place) {
  const auto reaches_it = [&](const Access& access) {
    return access.place == place && access.is_sure_store();
  };
  if (!place || std::ranges::any_of(accesses_in(only(loop)), reaches_it)) return place;
  std::vector<Expr> indices = place->operands;
  for (size_t axis = 0; axis < indices.size(); axis++)
    indices[axis] = exprs.clamp(indices[axis], 0, place->buffer->shape[axis] - 1);
  return exprs.element(place->buffer, std::move(indices));
}

class Factorer {
 public:
  Factorer(Exprs& exprs, const std::function<bool(const Node&)>& test, bool relaxed)
      : exprs_(exprs), test_(test), relaxed_(relaxed) {}

  void run(Block& block) {
    std::vector<std::pair<Expr, Buffer*>> work;
    for_each_node(block, [&](const Node& loop) {
      if (!loop.is_loop() || !test_(loop)) return;
      for (const Fold& fold : folds_of(loop, relaxed_)) {
        Buffer* buffer = fold.buffer;
        if (buffer->shape.size() == kMaxRank || loop.room().typical() * buffer->elements() > 1 << 26 ||
            loop.room().most() * element_count(buffer->shape.most()) > kMaxExtent) {
          throw refusal("a copy of %{} for each of the {} iterations of {} is too many; split it first",
                        buffer->name, loop.most_iterations(), loop.name());
        }
        buffer->regrouped |= adds_in_blocks(only(loop), buffer);
        work.emplace_back(loop.variable, buffer);
      }
    });
    for (const auto& [counter, buffer] : work) factor(block, counter, buffer);
  }

 private:
  // Changes the nodes in place, so that the other loops on the work list are still there.
  void factor(Block& block, Expr counter, Buffer* buffer) {
    const auto is_subject = [&](const Node& node) { return node.variable == counter; };
    const auto holds_it = [&](const Node& node) { return any_node(only(node), is_subject); };
    const auto host = std::ranges::find_if(block, holds_it);
    const std::optional<Op> op = fold_of(*host, buffer);
    const bool stays_inside = op && host->loop.kind == LoopKind::Parallel && !is_subject(*host) &&
                              only_place_in(*std::ranges::find_if(host->body, holds_it), buffer);
    if (!op || stays_inside) return factor(host->body, counter, buffer);
    const Expr only_place = existing_place(exprs_, *host, only_place_in(*host, buffer));
    buffer->over_read |= !only_place;  // the merge reads every element, set or not

    Buffer* partial = exprs_.buffer({.op = Op::Alloc,
                                     .name = buffer->name + "_partial",
                                     .dtype = buffer->dtype,
                                     .shape = only_place ? Extents() : buffer->shape,
                                     .written_before_read = true,
                                     .regrouped = buffer->regrouped});
    partial->shape.insert(partial->shape.begin(), counter->interval.hi < 64
                                                      ? counter->interval.hi + 1
                                                      : greater(counter->reach().hi() + 1, 1));
    const bool is_atomic = any_node(only(*host), [&](const Node& node) {
      return node.update.is_shared() && node.place->buffer == buffer;
    });
    Rewriter rewrite(exprs_);
    rewrite.redirect(buffer, [&](std::vector<Expr> indices) {
      if (only_place) indices.clear();
      indices.insert(indices.begin(), counter);
      return exprs_.element(partial, std::move(indices));
    });
    redirect_inside(*host, counter, rewrite, false);

    const auto describe = [&](size_t axis) {
      const bool innermost = axis > 0 && axis + 1 == partial->shape.size();
      return LoopInfo{.stage = host->loop.stage, .kind = innermost ? LoopKind::Vector : LoopKind::Serial};
    };
    Block replacement = block_of(make_alloc(partial));
    append(replacement, make_nest(exprs_, partial->shape, describe, [&](const std::vector<Expr>& at) {
             return block_of(make_store(exprs_.element(partial, at),
                                        exprs_.constant(buffer->dtype, identity_of(*op, buffer->dtype))));
           }));
    Block merge = make_nest(exprs_, partial->shape, describe, [&](const std::vector<Expr>& at) {
      const Expr total = only_place ? only_place : exprs_.element(buffer, {at.begin() + 1, at.end()});
      const Update update = {exprs_.element(partial, at), *op};
      return block_of(is_atomic ? make_update(exprs_, total, update)
                                : make_store(total, updated(exprs_, total, update)));
    });
    replacement.push_back(std::move(*host));
    append(replacement, std::move(merge));
    block.insert(block.erase(host), replacement.begin(), replacement.end());
  }

  static void redirect_inside(Node& node, Expr counter, Rewriter& rewrite, bool inside) {
    if (inside && node.is_store()) rewrite.edit(node);
    for (Node& inner : node.body)
      redirect_inside(inner, counter, rewrite, inside || node.variable == counter);
  }

  Exprs& exprs_;
  const std::function<bool(const Node&)>& test_;
  bool relaxed_;
};

}  // namespace

std::vector<Fold> folds_of(const Node& loop, bool relaxed) {
  const BufferUse use = buffer_use(only(loop));
  std::vector<Fold> folds;
  for_each_node(loop.body, [&](const Node& node) {
    Buffer* buffer = node.is_store() ? node.place->buffer : nullptr;
    if (!buffer || use.allocated.contains(buffer) || std::ranges::count(folds, buffer, &Fold::buffer) > 0)
      return;
    if (buffer->is_sparse())
      throw refusal("%{} is sparse, so it cannot have a copy for each iteration", buffer->name);
    const std::optional<Op> op = fold_of(loop, buffer);
    if (!op)
      throw refusal("{} does more to %{} than fold into it with one of add, mul, min, max, and, or",
                    loop.name(), buffer->name);
    if (is_float(buffer->dtype) && (op == Op::Add || op == Op::Mul) && !relaxed) {
      std::vector<std::string> notes = {"help: --relaxed-math allows that"};
      if (adds_in_blocks(only(loop), buffer))
        notes.emplace_back("help: rfactor is exact on a loop whose iterations are the blocks of a long sum");
      throw Refusal(fmt::format("regrouping the float {} into %{} would change its rounding", name_of(*op),
                                buffer->name),
                    notes);
    }
    folds.push_back({buffer, *op});
  });
  return folds;
}

bool only_folds(const Node& loop, bool relaxed) {
  try {
    return !folds_of(loop, relaxed).empty();
  } catch (const Refusal&) {
    return false;
  }
}

void rfactor(Exprs& exprs, Block& block, const std::function<bool(const Node&)>& test, bool relaxed) {
  if (!relaxed && factor_blocks(exprs, block, test)) return;
  Factorer(exprs, test, relaxed).run(block);
  mark_regrouped_sums(exprs, block);
}

}  // namespace uir
