#include "passes/refusal.h"
#include "passes/stages/stages.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

Node copying_stage(Exprs& exprs, Buffer* from, Buffer* to) {
  const auto describe = [&](size_t axis) {
    return LoopInfo{.id = exprs.loop(to->stage.name() + "." + std::to_string(from->number_of(axis))),
                    .stage = to->stage,
                    .axis = static_cast<int>(axis)};
  };
  return make_stage(exprs, to->stage,
                    make_nest(exprs, from->shape, describe, [&](const std::vector<Expr>& at) {
                      return block_of(make_store(exprs.element(to, at), exprs.element(from, at)));
                    }));
}

// The loops that are named after the original are named after the clone.
Node cloned_stage(Exprs& exprs, const Node& original, Buffer* from, Buffer* to) {
  const std::string& source = original.name();
  Block clone = Rewriter(exprs).redirect(from, to)(only(original));
  for_each_block(clone, [&](Block& block) {
    for (Node& node : block) {
      if (node.is_stage() ||
          (node.name().starts_with(source + ".") && node.name().rfind('.') == source.size()))
        node.loop.id = exprs.loop(to->stage.name() + node.name().substr(source.size()));
      if (node.is_loop()) node.loop.stage = to->stage;
    }
  });
  return std::move(clone[0]);
}

}  // namespace

void duplicate(LoopTree& tree, Duplicate how, const NamedBuffer& source, LoopId consumer, StageId made) {
  Exprs& exprs = *tree.exprs;
  size_t found = 0;
  for_each_block(tree.body, [&](Block& block) {
    const auto reader = std::ranges::find(block, consumer, [](const Node& node) { return node.loop.id; });
    if (reader == block.end()) return;
    found++;
    const BufferUse use = buffer_use(only(*reader));
    const auto read = std::ranges::find_if(
        use.loaded, [&](const Buffer* buffer) { return source.copies.contains(buffer); });
    if (read == use.loaded.end())
      throw refusal("{} does not read a buffer or a stored value {}", consumer.name(), source.name);
    if ((*read)->is_sparse()) throw refusal("{} is sparse, so it has no dense copy", source.name);
    if (use.stored.contains(*read))
      throw refusal("{} stores to {}, so a copy would go stale", consumer.name(), source.name);
    Buffer* buffer = exprs.buffer({.op = Op::Alloc,
                                   .name = made.name().substr(1),
                                   .dtype = (*read)->dtype,
                                   .shape = (*read)->shape,
                                   .written_before_read = true,
                                   .axis_numbers = (*read)->axis_numbers,
                                   .stage = made});
    Rewriter(exprs).redirect(*read, buffer).edit(reader->body);

    const auto original = std::ranges::find_if(
        block, [&](const Node& node) { return node.is_stage() && node.loop.stage == (*read)->stage; });
    if (how == Duplicate::Clone && original == block.end())
      throw refusal("only a stored value beside {} can be cloned, and {} is none", consumer.name(),
                    source.name);
    Block stage = block_of(make_alloc(buffer));
    stage.push_back(how == Duplicate::Copy ? copying_stage(exprs, *read, buffer)
                                           : cloned_stage(exprs, *original, *read, buffer));
    stage.back().line = reader->line;
    block.insert(how == Duplicate::Copy ? reader : original + 1, stage.begin(), stage.end());
  });
  if (found == 0) throw refusal("there is no stage or range {}", consumer.name());
  tree.stages.clear();
  for_each_node(tree.body, [&](const Node& node) {
    if (node.is_stage()) tree.stages.push_back(node.loop.stage);
  });
}

}  // namespace uir
