// After unrolling, an accumulator is a row of stores and loads. As lets they are plain values, which the
// outputs of a tile can share.
#include <map>

#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

std::set<Buffer*> forwardable(const Block& block) {
  std::set<Buffer*> buffers;
  for (const Node& node : block) {
    if (node.buffer && !node.buffer->is_sparse()) buffers.insert(node.buffer);
  }
  if (buffers.empty()) return buffers;
  for (const Access& access : accesses_in(block)) {
    const bool constant = std::ranges::all_of(access.place->operands, &ExprNode::is_constant);
    if (!constant || (access.is_store && (!access.loops.empty() || access.statement->gate)))
      buffers.erase(access.place->buffer);
  }
  return buffers;
}

void forward_in(Exprs& exprs, Block& block) {
  const std::set<Buffer*> buffers = forwardable(block);
  if (buffers.empty()) return;
  std::map<Expr, Expr> contents;
  Block result;
  for (Node& node : block) {
    if (buffers.contains(node.buffer)) continue;
    Block one = block_of(std::move(node));
    const Expr place = one[0].is_store() && buffers.contains(one[0].place->buffer)
                           ? std::exchange(one[0].place, nullptr)
                           : nullptr;
    Rewriter rewrite(exprs);
    for (Expr part : parts_in(one)) {
      if (buffers.contains(part->buffer))
        rewrite.replace(part, contents.contains(part) ? contents[part] : exprs.constant(part->dtype, 0));
    }
    rewrite.edit(one);
    if (const Expr value = one[0].value; !place) {
      result.push_back(std::move(one[0]));
    } else if (value->is_constant() || value->is_variable()) {
      contents[place] = value;
    } else {
      result.push_back(make_let(contents[place] = exprs.variable_for(place->buffer->name, value), value));
      result.back().line = one[0].line;
    }
  }
  block = std::move(result);
}

}  // namespace

void forward_stores(Exprs& exprs, Block& block) {
  for_each_block(block, [&](Block& nodes) { forward_in(exprs, nodes); });
  block = Rewriter(exprs)(block);  // a let has its value's interval, which a load had lost
}

void remove_dead_scratch(Block& block) { remove_dead_scratch(block, {}); }

void remove_dead_scratch(Block& block, const std::set<Buffer*>& used_later) {
  for (size_t removed = 1; removed > 0;) {
    removed = 0;
    const BufferUse use = buffer_use(block);
    for_each_block(block, [&](Block& nodes) {
      removed += std::erase_if(nodes, [&](const Node& node) {
        Buffer* buffer = node.is_store() ? node.place->buffer : node.buffer;
        return node.is_loop() ? node.body.empty()
                              : use.allocated.contains(buffer) && !use.loaded.contains(buffer) &&
                                    !used_later.contains(buffer);
      });
    });
  }
}

}  // namespace uir
