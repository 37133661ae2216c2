// The statements that become nodes of the tree: loops, allocs, stores, and the values that are kept.
#include "passes/lower/lowerer.h"
#include "passes/tree/walk.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

Extents without_units(Extents shape) {
  shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
  return shape;
}

}  // namespace

LoopTree lower(const Analysis& analysis, const LowerOptions& options) {
  return Lowerer(analysis, options).run();
}

Lowerer::Lowerer(const Analysis& analysis, const LowerOptions& options)
    : analysis_(analysis),
      plan_(plan_storage(analysis, options)),
      for_gradient_(options.for_gradient),
      exprs_(*tree_.exprs),
      buffers_(analysis.program.size(), nullptr),
      permuted_(buffers_),
      scalars_(analysis.program.size(), nullptr) {}

LoopTree Lowerer::run() {
  tree_.sizes = analysis_.free_sizes;
  for (const FreeSize& size : tree_.sizes) exprs_.size(size);
  for (Id param : analysis_.params) tree_.params.push_back(declare(param));
  tree_.tuned = analysis_.is_tuned();
  tree_.body = collect([&] {
    for (Id param : analysis_.params) declare_shadows(param);
    lower_block(analysis_.placement.order);
  });
  return std::move(tree_);
}

Buffer* Lowerer::declare(Id buffer) {
  const Statement& statement = analysis_[buffer];
  return buffers_[buffer] = exprs_.buffer({.op = statement.op,
                                           .name = statement.name,
                                           .dtype = analysis_.dtype(buffer),
                                           .shape = analysis_.extents(buffer),
                                           .written_before_read = !statement.is_zeroed(),
                                           .streamed = statement.is_streamed(),
                                           .line = statement.where.line,
                                           .strided = analysis_.strided_axes(buffer),
                                           .blocks = analysis_.blocks(buffer)});
}

// The param, if all that the program does with it or with the value is to store the one to the other.
Id Lowerer::destination_of(Id value) const {
  std::vector<Id> users;
  std::map<Id, int> accesses;
  for (const Id id : analysis_.placement.order) {
    if (std::ranges::count(analysis_[id].operands, value, &Operand::id) > 0) users.push_back(id);
    if (analysis_[id].op == Op::Load || analysis_[id].op == Op::Store) accesses[analysis_.facts[id].buffer]++;
  }
  if (users.size() != 1 || !analysis_.overwrites(users[0]) || analysis_[users[0]].gate() != Id::None)
    return Id::None;
  const Id param = analysis_.facts[analysis_[users[0]].operand(0)].base;
  const bool suits = analysis_[param].op == Op::Param && !analysis_.is_sparse(param) &&
                     accesses[param] == 1 && analysis_.extents(param) == analysis_.extents(value) &&
                     analysis_.placement.loop_of[users[0]] == Id::None;
  return suits ? param : Id::None;
}

Block Lowerer::collect(const std::function<void()>& emit) {
  Block block;
  Block* outer = std::exchange(block_, &block);
  elements_.emplace_back();
  emit();
  elements_.pop_back();
  block_ = outer;
  return block;
}

void Lowerer::lower_block(std::span<const Id> statements) {
  for (size_t k = 0; k < statements.size(); k++) {
    const Id id = statements[k];
    const Statement& statement = analysis_[id];
    const Extents shape = analysis_.extents(id);
    if (plan_.permutes[id]) keep_permuted(id);
    if (statement.op == Op::Range) {
      const Expr bound = element(statement.operand(0), {});
      scalars_[id] = exprs_.counter(statement.name, bound);
      Block body = collect([&] { lower_block(analysis_.placement.inside(id)); });
      block_->push_back(make_loop(scalars_[id], bound, std::move(body),
                                  {.id = exprs_.loop("%" + statement.name),
                                   .kind = statement.kind(),
                                   .threads = analysis_.threads(id)}));
      block_->back().line = statement.where.line;
      k += analysis_.placement.inside(id).size() + 1;
    } else if (statement.op == Op::Alloc) {
      block_->push_back(make_alloc(declare(id)));
      declare_shadows(id);
    } else if (statement.op == Op::Const && shape.product() != 1) {
      const std::span<const Word> table = analysis_.elements(id);
      buffers_[id] = exprs_.buffer({Op::Const,
                                    statement.name,
                                    analysis_.dtype(id),
                                    without_units(shape),
                                    {table.begin(), table.end()}});
    } else if (statement.op == Op::Store) {
      lower_store(id);
    } else if (plan_.stored[id]) {
      shape.empty() && statement.op != Op::Scatter ? keep_scalar(id) : keep_tensor(id);
    }
  }
}

void Lowerer::stage(Id id, const std::string& name, Buffer* result, const std::function<void()>& emit) {
  tree_.stages.push_back(stage_ = exprs_.stage("%" + name));
  if (result) result->stage = stage_;
  Block body = collect(emit);
  block_->push_back(make_stage(exprs_, stage_, std::move(body)));
  block_->back().line = analysis_.program.line(id);
  for_each_block(block_->back().body, [&](Block& block) {
    for (Node& node : block) node.line = node.line != 0 ? node.line : analysis_.program.line(id);
  });
  stage_ = {};
}

void Lowerer::nest(const Extents& shape, const std::function<LoopInfo(size_t)>& describe,
                   const std::function<void(const Coordinates&)>& emit) {
  append(*block_, make_nest(exprs_, shape, describe,
                            [&](const Coordinates& at) { return collect([&] { emit(at); }); }));
}

LoopInfo Lowerer::axis_loop(const std::string& name, const Extents& shape, size_t axis) const {
  const auto in_buffer = std::count_if(shape.begin(), shape.begin() + static_cast<int64_t>(axis),
                                       [](const Formula& extent) { return extent != 1; });
  return {.id = exprs_.loop("%" + name + "." + std::to_string(axis)),
          .stage = stage_,
          .axis = static_cast<int>(in_buffer)};
}

LoopInfo Lowerer::reduction_loop(Id fold, size_t axis) const {
  return {.id = exprs_.loop("%" + analysis_[fold].name + ".r" + std::to_string(axis)),
          .stage = stage_,
          .reduces = true};
}

Buffer* Lowerer::allocate(Id value, const std::string& name, const Extents& shape, bool of_totals) {
  Buffer* buffer =
      exprs_.buffer({.op = Op::Alloc,
                     .name = name,
                     .dtype = of_totals ? working_dtype(analysis_.dtype(value)) : analysis_.dtype(value),
                     .shape = without_units(shape),
                     .written_before_read = true,
                     .line = analysis_.program.line(value)});
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (shape[axis] != 1) buffer->axis_numbers.push_back(axis);
  }
  block_->push_back(make_alloc(buffer));
  return buffer;
}

Expr Lowerer::accumulator(Id fold) {
  Buffer* buffer = allocate(fold, analysis_[fold].name + "_acc", {}, true);
  const DType dtype = buffer->dtype;
  buffer->accumulates = analysis_[fold].name;
  const Expr total = exprs_.element(buffer, {});
  block_->push_back(make_store(total, exprs_.constant(dtype, identity_of(analysis_[fold].fold_op(), dtype))));
  block_->back().line = analysis_.program.line(fold);
  return total;
}

void Lowerer::fold_into(Expr place, Id fold, Expr term) {
  const Expr folded = exprs_.apply(analysis_[fold].fold_op(), {place, exprs_.cast(place->dtype, term)});
  if (folded->line == 0) folded->line = analysis_.program.line(fold);  // it may outlive this store
  block_->push_back(make_store(place, folded));
  block_->back().line = analysis_.program.line(fold);
}

void Lowerer::keep_scalar(Id id) {
  Expr value = nullptr;
  if (reads_buffer(analysis_[id].op) || is_arithmetic(analysis_[id].op)) {
    value = element(id, {});
  } else {  // it may need loops, which make a stage
    const Expr place = exprs_.element(allocate(id, analysis_[id].name, {}), {});
    stage(id, analysis_[id].name, place->buffer, [&] {
      const Expr result = element(id, {});
      block_->push_back(make_store(place, result));
    });
    value = with_interval(id, place);
  }
  block_->push_back(make_let(scalars_[id] = exprs_.variable_for(analysis_[id].name, value), value));
}

void Lowerer::keep_tensor(Id id) {
  const Statement& statement = analysis_[id];
  const Extents shape = analysis_.extents(id);
  Buffer* buffer = allocate(id, statement.name, shape, statement.op == Op::Scatter);
  if (const Id param =
          statement.op == Op::Scatter || statement.op == Op::Scan ? destination_of(id) : Id::None;
      param != Id::None)
    buffer->destination = buffers_[param];
  stage(id, statement.name, buffer, [&] {
    if (statement.op == Op::Scan) return lower_scan(id, buffer);
    if (statement.op == Op::Scatter) return lower_scatter(id, buffer);
    nest(
        shape, [&](size_t axis) { return axis_loop(statement.name, shape, axis); },
        [&](const Coordinates& at) {
          const Expr value = element(id, at);
          block_->push_back(make_store(stored_element(buffer, shape, at), value));
          block_->back().line = statement.where.line;
        });
  });
  buffers_[id] = buffer;
}

void Lowerer::keep_permuted(Id reduce) {
  const Id source = analysis_[reduce].operand(0);
  const std::vector<size_t> order = permutation(reduce);
  Extents shape;
  for (size_t axis : order) shape.push_back(analysis_.extents(source)[axis]);
  const std::string name = analysis_[reduce].name + "_permuted";
  Buffer* buffer = permuted_[reduce] = allocate(reduce, name, shape);
  stage(reduce, name, buffer, [&] {
    nest(
        shape, [&](size_t axis) { return axis_loop(name, shape, axis); },
        [&](const Coordinates& at) {
          Coordinates from(at.size());
          for (size_t k = 0; k < order.size(); k++) from[order[k]] = at[k];
          const Expr value = element(source, from);
          block_->push_back(make_store(stored_element(buffer, shape, at), value));
        });
  });
}

void Lowerer::lower_scan(Id id, Buffer* buffer) {
  const Extents shape = analysis_.extents(id);
  const size_t along = analysis_.axis(id);
  Extents others = shape;
  others[along] = 1;
  nest(
      others, [&](size_t axis) { return axis_loop(analysis_[id].name, shape, axis); },
      [&](Coordinates at) {
        const Expr total = accumulator(id);
        nest(
            {shape[along]}, [&](size_t /*axis*/) { return reduction_loop(id, along); },
            [&](const Coordinates& step) {
              at[along] = step[0];
              fold_into(total, id, element(analysis_[id].operand(0), at));
              block_->push_back(
                  make_store(stored_element(buffer, shape, at), exprs_.cast(buffer->dtype, total)));
            });
      });
}

void Lowerer::lower_scatter(Id id, Buffer* buffer) {
  const Statement& scatter = analysis_[id];
  const Extents shape = analysis_.extents(id);
  const auto init_loop = [&](size_t axis) {
    LoopInfo info = axis_loop(scatter.name, shape, axis);
    info.part = Part::Init;
    return info;
  };
  const Expr identity = exprs_.constant(buffer->dtype, identity_of(scatter.fold_op(), buffer->dtype));
  nest(shape, init_loop, [&](const Coordinates& at) {
    block_->push_back(make_store(stored_element(buffer, shape, at), identity));
  });

  // A loop whose counter is itself the index of a whole axis is that axis's loop, and no part of the fold.
  const Extents domain = analysis_.scatter_domain(id);
  std::map<size_t, size_t> axis_of_loop;
  const auto update_loop = [&](size_t k) {
    return axis_of_loop.contains(k) ? axis_loop(scatter.name, shape, axis_of_loop[k]) : reduction_loop(id, k);
  };
  nest(domain, update_loop, [&](const Coordinates& at) {
    Coordinates bin;
    for (size_t axis = 0; axis < shape.size(); axis++) {
      bin.push_back(exprs_.cast(DType::I32, broadcast_element(scatter.operand(axis), at)));
      const size_t k = std::ranges::find(at, bin.back()) - at.begin();
      if (k < at.size() && domain[k] == shape[axis]) axis_of_loop.try_emplace(k, axis);
    }
    fold_into(stored_element(buffer, shape, bin), id, broadcast_element(scatter.operands.back().id, at));
  });
}

}  // namespace uir
