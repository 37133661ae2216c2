#include "passes/stages/frozen.h"

#include "passes/tree/rewriter.h"

namespace uir {
namespace {

class Hoister {
 public:
  Hoister(LoopTree& tree, std::set<std::string> frozen)
      : tree_(tree), exprs_(*tree.exprs), frozen_(std::move(frozen)) {}

  void visit(Block& block) {
    for (size_t k = 0; k < block.size(); k++) {
      while (k < block.size() && block[k].buffer && hoists(block, k)) {
      }
      if (k == block.size() || !block[k].is_loop() || block[k].loop.kind == LoopKind::Vector) continue;
      around_.push_back(&block[k]);
      visit(block[k].body);
      around_.pop_back();
    }
  }

  Block once;

 private:
  // Takes out the alloc at block[k] and the loops that fill it, if those read only what is frozen.
  bool hoists(Block& block, size_t k) {
    Buffer* panel = block[k].buffer;
    const auto fills_it = [&](const Node& node) { return buffer_use(only(node)).stored.contains(panel); };
    const auto first = block.begin() + static_cast<int64_t>(k) + 1;
    const auto rest = std::find_if_not(first, block.end(), fills_it);
    const Nodes filling(first, rest);
    if (filling.empty() || panel->shape.empty() || !panel->shape.is_static() || !panel->written_before_read ||
        std::any_of(rest, block.end(), fills_it))
      return false;
    const BufferUse use = buffer_use(filling);
    int64_t read = 0;
    for (Buffer* source : use.loaded) {
      if (use.allocated.contains(source)) continue;
      if (source->op != Op::Const &&
          (source->op != Op::Param || !frozen_.contains(source->name) || !source->shape.is_static()))
        return false;
      read += source->bytes();
    }
    const auto is_other_result = [&](Buffer* buffer) {
      return buffer != panel && !use.allocated.contains(buffer);
    };
    if (std::ranges::any_of(use.stored, is_other_result)) return false;

    ExprSet outer;
    for (const Expr part : parts_in(filling)) {
      if (part->is_variable()) outer.insert(part);
    }
    for (const Expr own : variables_in(filling)) outer.erase(own);
    std::vector<const Node*> axes;
    Extents shape;
    for (const Node* loop : around_) {
      if (!loop->is_static_loop() || outer.erase(loop->variable) == 0) continue;
      axes.push_back(loop);
      shape.push_back(loop->most_iterations());
    }
    shape.insert(shape.end(), panel->shape.begin(), panel->shape.end());
    Buffer whole{Op::Param, fmt::format("{}_{}", panel->name, tree_.params.size()), panel->dtype, shape};
    if (!outer.empty() || !whole.fits() || whole.bytes() > 2 * read) return false;  // it is kept for good

    Buffer* param = tree_.params.emplace_back(exprs_.buffer(std::move(whole)));
    frozen_.insert(param->name);
    Rewriter(exprs_)
        .redirect(panel,
                  [&](std::vector<Expr> indices) {
                    for (auto loop = axes.rbegin(); loop != axes.rend(); ++loop)
                      indices.insert(indices.begin(), (*loop)->variable);
                    return exprs_.element(param, std::move(indices));
                  })
        .edit(block);
    Block moved(first, rest);
    for (auto loop = axes.rbegin(); loop != axes.rend(); ++loop)
      moved = block_of(make_loop((*loop)->variable, (*loop)->value, std::move(moved)));
    append(once, Rewriter(exprs_)(moved));
    block.erase(first - 1, rest);
    return true;
  }

  LoopTree& tree_;
  Exprs& exprs_;
  std::set<std::string> frozen_;
  std::vector<const Node*> around_;
};

}  // namespace

bool is_frozen(Expr value, const std::set<std::string>& frozen) {
  return std::ranges::all_of(parts_of({value}), [&](Expr part) {
    return part->buffer ? part->buffer->op == Op::Const ||
                              (part->buffer->op == Op::Param && frozen.contains(part->buffer->name))
                        : !(part->is_variable() && part->is_data);
  });
}

LoopTree take_frozen_work(LoopTree& tree, const std::set<std::string>& frozen) {
  Hoister hoister(tree, frozen);
  hoister.visit(tree.body);
  return {.exprs = tree.exprs,
          .sizes = tree.sizes,
          .params = tree.params,
          .body = std::move(hoister.once),
          .stages = {},
          .tuned = tree.tuned};
}

}  // namespace uir
