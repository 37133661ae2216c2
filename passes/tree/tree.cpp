#include "passes/tree/tree.h"

namespace uir {

Node make_guard(Exprs& exprs, Expr condition, Block body) {
  const Expr bound = exprs.cast(DType::I32, condition);
  return make_loop(exprs.counter("if", bound), bound, std::move(body));
}

Node make_stage(Exprs& exprs, StageId stage, Block body) {
  const Expr once = exprs.integer(1);
  Node made = make_loop(exprs.counter(counter_name(stage.name()), once), once, std::move(body),
                        {exprs.loop(stage.name()), stage});
  made.kind = Node::Kind::Stage;
  return made;
}

std::string counter_name(const std::string& loop) {
  std::string name = loop.empty() ? "i" : loop.substr(loop.starts_with('%') ? 1 : 0);
  std::ranges::replace(name, '.', '_');
  return name;
}

Block make_nest(Exprs& exprs, const Extents& shape, const std::function<LoopInfo(size_t)>& describe,
                const std::function<Block(const std::vector<Expr>&)>& innermost) {
  std::vector<Expr> coordinates(shape.size(), exprs.integer(0));
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (shape[axis] != 1)
      coordinates[axis] = exprs.counter(
          describe(axis).id ? counter_name(describe(axis).id.name()) : "i" + std::to_string(axis),
          exprs.integer(shape[axis]));
  }
  Block body = innermost(coordinates);
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1)
      body =
          block_of(make_loop(coordinates[axis], exprs.integer(shape[axis]), std::move(body), describe(axis)));
  }
  return body;
}

}  // namespace uir
