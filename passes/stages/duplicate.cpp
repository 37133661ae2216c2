#include "passes/refusal.h"
#include "passes/stages/stages.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

Node copying_stage(Exprs& exprs, Buffer* from, Buffer* to, const std::string& name) {
  const auto describe = [&](size_t axis) {
    return LoopInfo{.label = name + "." + std::to_string(from->number_of(axis)),
                    .stage = name,
                    .axis = static_cast<int>(axis)};
  };
  Block body = make_nest(exprs, from->shape, describe, [&](const std::vector<Expr>& at) {
    return block_of(make_store(exprs.element(to, at), exprs.element(from, at)));
  });
  return make_loop(exprs.counter(to->name, exprs.integer(1)), exprs.integer(1), std::move(body),
                   {name, name});
}

Node cloned_stage(Exprs& exprs, const Node& original, Buffer* from, Buffer* to, const std::string& name) {
  const std::string& source = original.loop.label;
  Block clone = Rewriter(exprs).redirect(from, to)(only(original));
  for_each_block(clone, [&](Block& block) {
    for (Node& node : block) {
      if (node.loop.label == source || node.loop.label.starts_with(source + "."))
        node.loop.label.replace(0, source.size(), name);
      if (node.is_loop()) node.loop.stage = name;
    }
  });
  return std::move(clone[0]);
}

}  // namespace

void duplicate(LoopTree& tree, Duplicate how, const std::string& source, const std::string& consumer,
               const std::string& name) {
  Exprs& exprs = *tree.exprs;
  size_t found = 0;
  for_each_block(tree.body, [&](Block& block) {
    const auto is_labelled = [](const std::string& label) {
      return [&label](const Node& node) { return node.is_loop() && node.loop.label == label; };
    };
    const auto reader = std::ranges::find_if(block, is_labelled(consumer));
    if (reader == block.end()) return;
    found++;
    const BufferUse use = buffer_use(only(*reader));
    const auto read =
        std::ranges::find_if(use.loaded, [&](const Buffer* buffer) { return "%" + buffer->name == source; });
    if (read == use.loaded.end())
      throw refusal("{} does not read a buffer or a stored value {}", consumer, source);
    if (use.stored.contains(*read))
      throw refusal("{} stores to {}, so a copy would go stale", consumer, source);
    Buffer* buffer = exprs.buffer({.op = Op::Alloc,
                                   .name = name.substr(1),
                                   .dtype = (*read)->dtype,
                                   .shape = (*read)->shape,
                                   .written_before_read = true,
                                   .axis_numbers = (*read)->axis_numbers});
    Rewriter(exprs).redirect(*read, buffer).edit(reader->body);

    const auto original = std::ranges::find_if(block, is_labelled(source));
    if (how == Duplicate::Clone && (original == block.end() || !original->is_stage()))
      throw refusal("only a stored value beside {} can be cloned, and {} is none", consumer, source);
    Block stage = block_of(make_alloc(buffer));
    stage.push_back(how == Duplicate::Copy ? copying_stage(exprs, *read, buffer, name)
                                           : cloned_stage(exprs, *original, *read, buffer, name));
    stage.back().line = reader->line;
    block.insert(how == Duplicate::Copy ? reader : original + 1, stage.begin(), stage.end());
  });
  if (found == 0) throw refusal("there is no stage or range {}", consumer);
  tree.stages.clear();
  for_each_node(tree.body, [&](const Node& node) {
    if (node.is_stage()) tree.stages.push_back(node.loop.label);
  });
}

}  // namespace uir
