// A layout gives a scratch buffer another shape, and each element another place in it.
#include <numeric>

#include "passes/refusal.h"
#include "passes/stages/stages.h"
#include "passes/tree/linear.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

using Indices = std::vector<Expr>;

// `change` edits a copy of the buffer, and gives the map from old indices to new.
void change_layout(LoopTree& tree, const NamedBuffer& named,
                   const std::function<std::function<Indices(Indices)>(Buffer&)>& change) {
  Exprs& exprs = *tree.exprs;
  size_t found = 0;
  for_each_block(tree.body, [&](Block& block) {
    for (Node& node : block) {
      if (!named.copies.contains(node.buffer)) continue;
      found++;
      if (node.buffer->is_sparse()) throw refusal("{} is sparse, so its blocks are its layout", named.name);
      Buffer* changed = exprs.buffer(*node.buffer);
      if (changed->axis_numbers.empty()) {
        changed->axis_numbers.resize(changed->shape.size());
        std::iota(changed->axis_numbers.begin(), changed->axis_numbers.end(), 0);
      }
      if (changed->axis_numbers.size() != changed->shape.size())
        throw refusal("{} has been given an axis by a reorder, so its layout is settled", named.name);
      const std::function<Indices(Indices)> map = change(*changed);
      if (!changed->fits()) throw refusal("that layout makes {} too large for a buffer", named.name);
      Rewriter(exprs)
          .redirect(std::exchange(node.buffer, changed),
                    [&](Indices indices) { return exprs.element(changed, map(std::move(indices))); })
          .edit(block);
    }
  });
  if (found == 0)
    throw refusal("{} is neither an alloc nor a stored value; the layout of a param is the caller's",
                  named.name);
}

size_t axis_numbered(const Buffer& buffer, int64_t number) {
  const auto found = std::ranges::find(buffer.axis_numbers, static_cast<size_t>(number));
  if (found == buffer.axis_numbers.end())
    throw refusal("%{} has no axis {} that is longer than 1", buffer.name, number);
  return found - buffer.axis_numbers.begin();
}

}  // namespace

void reorder_storage(LoopTree& tree, const NamedBuffer& named, const std::vector<int64_t>& axes) {
  StageId stage;
  std::vector<int> old_axes;  // in their new order
  change_layout(tree, named, [&](Buffer& buffer) {
    // The named axes take each other's places, and any others stay.
    std::vector<size_t> moved;
    moved.reserve(axes.size());
    for (int64_t number : axes) moved.push_back(axis_numbered(buffer, number));
    const std::set<size_t> places(moved.begin(), moved.end());
    if (places.size() != moved.size()) throw refusal("an axis is named twice");
    auto permuted = [moved, places](const auto& items) {
      auto result = items;
      auto source = moved.begin();
      for (size_t place : places) result[place] = items[*source++];
      return result;
    };
    buffer.shape = permuted(buffer.shape);
    buffer.axis_numbers = permuted(buffer.axis_numbers);
    stage = buffer.stage;
    old_axes.resize(buffer.shape.size());
    std::iota(old_axes.begin(), old_axes.end(), 0);
    old_axes = permuted(old_axes);
    return permuted;
  });
  for_each_block(tree.body, [&](Block& block) {
    for (Node& node : block) {
      if (stage && node.loop.stage == stage && node.loop.axis >= 0)
        node.loop.axis = static_cast<int>(std::ranges::find(old_axes, node.loop.axis) - old_axes.begin());
    }
  });
}

void align_storage(LoopTree& tree, const NamedBuffer& named, int64_t axis, int64_t multiple) {
  change_layout(tree, named, [&](Buffer& buffer) {
    Formula& extent = buffer.shape[axis_numbered(buffer, axis)];
    extent = rounded_up_quotient(extent, multiple) * multiple;
    return std::identity();
  });
}

void split_storage(LoopTree& tree, const NamedBuffer& named, int64_t axis, int64_t width) {
  change_layout(tree, named, [&](Buffer& buffer) {
    const size_t at = axis_numbered(buffer, axis);
    const Formula panels = rounded_up_quotient(std::exchange(buffer.shape[at], width), width);
    buffer.shape.insert(buffer.shape.begin(), panels);
    buffer.axis_numbers.insert(buffer.axis_numbers.begin(), kMaxRank);  // which no directive can name
    return [&exprs = *tree.exprs, at, width](Indices indices) {
      const Expr whole = std::exchange(indices[at], exprs.apply(Op::Mod, indices[at], width));
      indices.insert(indices.begin(), exprs.apply(Op::Div, whole, width));
      return indices;
    };
  });
}

void stream(LoopTree& tree, const NamedBuffer& named) {
  const auto param =
      std::ranges::find_if(tree.params, [&](const Buffer* buffer) { return named.copies.contains(buffer); });
  const BufferUse use = buffer_use(tree.body);
  if (param == tree.params.end() || !use.stored.contains(*param))
    throw refusal("{} is not a param that the program stores to", named.name);
  if ((*param)->is_sparse()) throw refusal("{} is sparse, so it cannot be streamed", named.name);
  if (use.loaded.contains(*param) || any_node(tree.body, [&](const Node& node) {
        return node.update.is_shared() && node.place->buffer == *param;
      }))
    throw refusal("{} is loaded too, so its stores should stay in the cache", named.name);
  Buffer* streamed = tree.exprs->buffer(**param);
  streamed->streamed = true;
  Rewriter(*tree.exprs).redirect(std::exchange(*param, streamed), streamed).edit(tree.body);
}

}  // namespace uir
