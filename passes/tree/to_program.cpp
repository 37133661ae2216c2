// Values are shared and hoisted on the way, and a load counts as a value until its buffer is stored to again.
#include "passes/tree/to_program.h"

#include "passes/tree/index_proof.h"
#include "passes/tree/program_writer.h"
#include "passes/tree/update.h"
#include "passes/tree/walk.h"
#include "uir/error.h"
#include "verifier/verify.h"

namespace uir {
namespace {

Statement statement(Op op, std::string name, const std::vector<Id>& operands,
                    std::vector<Attribute> attributes = {}, uint32_t line = 0) {
  Statement made{.op = op, .name = std::move(name), .attributes = std::move(attributes), .where = {line}};
  for (Id operand : operands) made.operands.push_back({operand});
  return made;
}

class Converter {
 public:
  Converter(const LoopTree& tree, Lowered& findings)
      : tree_(tree), exprs_(*tree.exprs), findings_(findings) {}

  Program run() {
    for (const FreeSize& size : tree_.sizes) declare(size);
    for (size_t slot = 0; slot < tree_.params.size(); slot++) {
      declare(tree_.params[slot], {}, {writer_.integers(Attr::Slot, {static_cast<int64_t>(slot)})});
    }
    if (tree_.tuned) writer_.add(statement(Op::Tuned, "for_speed", {}));
    write(tree_.body);
    std::map<std::string, int64_t> largest_copies;
    for (const auto& [buffer, state] : buffers_) {
      if (buffer->op == Op::Alloc)
        largest_copies[buffer->name] = std::max(largest_copies[buffer->name], buffer->bytes());
    }
    for (const auto& copy : largest_copies) findings_.scratch_bytes += static_cast<double>(copy.second);
    return writer_.finish();
  }

  bool is_over_read(Id alloc) const {
    return std::ranges::any_of(over_read_, [&](Id id) { return writer_.final_id(id) == alloc; });
  }

 private:
  struct BufferState {
    Id declaration = Id::None;
    size_t depth = 0;  // of the outermost loop in which the contents are as they are now
    uint64_t version = 0;
  };

  void declare(const FreeSize& size) {
    Statement made = statement(
        Op::Free, size.name, {},
        {writer_.integers(Attr::Min, {size.least}), writer_.integers(Attr::Max, {size.most})}, size.line);
    if (size.multiple > 1) made.attributes.push_back(writer_.integers(Attr::Multiple, {size.multiple}));
    made.literals = {Literal::of(DType::I32, size.typical)};
    variables_[exprs_.size(size)] = writer_.add(std::move(made));
  }

  Attribute shape_attribute(const Extents& shape) {
    Attribute attribute{Attr::Shape};
    for (const Formula& extent : shape) attribute.items.push_back({value(exprs_.integer(extent))});
    return attribute;
  }

  void declare(Buffer* buffer, const std::vector<Id>& operands, std::vector<Attribute> attributes = {}) {
    attributes.push_back(Attribute::choice(Attr::DType, buffer->dtype));
    if (buffer->op != Op::Const) attributes.push_back(shape_attribute(buffer->shape));
    if (!buffer->strided.empty())
      attributes.push_back(writer_.integers(Attr::Strided, {buffer->strided.begin(), buffer->strided.end()}));
    if (buffer->is_sparse()) {
      Shape extents;
      for (const Shape& level : buffer->blocks) extents.insert(extents.end(), level.begin(), level.end());
      attributes.emplace_back(writer_.integers(Attr::Blocks, extents)).word =
          static_cast<uint8_t>(buffer->shape.size());
    }
    if (buffer->written_before_read) attributes.push_back(Attribute::choice(Attr::Zeroed, false));
    if (buffer->streamed) attributes.push_back(Attribute::choice(Attr::Stream, true));
    Statement declaration =
        statement(buffer->op, buffer->name, operands, std::move(attributes), buffer->line);
    for (Word word : buffer->table) declaration.literals.push_back(Literal::of(buffer->dtype, word));
    if (buffer->op == Op::Const) declaration.literal_shape = buffer->shape.most();
    buffers_[buffer] = {writer_.add(std::move(declaration))};
    if (buffer->over_read) over_read_.push_back(buffers_[buffer].declaration);
  }

  void changed(Buffer* buffer) {
    BufferState& state = buffers_[buffer];
    state = {state.declaration, writer_.depth(), state.version + 1};
  }

  void write(const Block& block) {
    for (const Node& node : block) {
      in_statement_.clear();
      target_ = node.place;
      line_ = node.line != 0 ? node.line : line_;
      if (node.kind == Node::Kind::Alloc) {
        declare(node.buffer,
                writer_.depth() == 0 ? std::vector<Id>() : std::vector{writer_.range_at(writer_.depth())});
      } else if (node.kind == Node::Kind::Let) {
        variables_[node.variable] = typed_value(node.value);
        proof_.define(node);
      } else if (any_node(only(node), &Node::is_store)) {
        node.is_store() ? write_store(node) : write_loop(node);
      }
    }
  }

  void write_loop(const Node& node) {
    const LoopKind kind = node.loop.kind;
    std::vector<Attribute> attributes;
    if (kind != LoopKind::Serial && (kind != LoopKind::Unroll || node.value->is_constant()))
      attributes.push_back(Attribute::choice(Attr::Kind, kind));
    if (node.loop.threads > 0 && has_block_size(kind))
      attributes.push_back(writer_.integers(Attr::Threads, {node.loop.threads}));
    variables_[node.variable] =
        writer_.open_loop(statement(Op::Range, node.variable->name, {value(node.value)}, attributes, line_));
    proof_.enter(node);
    const size_t outer_guard = guard_depth_;
    const size_t outer_fence = fence_depth_;
    if (kind == LoopKind::Block || kind == LoopKind::Thread || node.loop.skips_slices)
      fence_depth_ = writer_.depth();
    if (node.value->interval.lo < 1) guard_depth_ = writer_.depth();
    std::set<Buffer*> stored;
    for_each_node(node.body, [&](const Node& inner) {
      if (inner.is_store() && buffers_.contains(inner.place->buffer)) stored.insert(inner.place->buffer);
    });
    for (Buffer* buffer : stored) changed(buffer);
    const Expr outer_lane =
        std::exchange(lane_, kind == LoopKind::Vector && node.is_static_loop() ? node.variable : lane_);
    const std::set<Buffer*> outer_shared = shared_by_bits_;
    for_each_node(is_concurrent(kind) ? Nodes(node.body) : Nodes(), [&](const Node& inner) {
      if (inner.update.is_shared() && inner.update.mask) shared_by_bits_.insert(inner.place->buffer);
    });
    write(node.body);
    shared_by_bits_ = outer_shared;
    lane_ = outer_lane;
    writer_.leave_loop();
    for (Buffer* buffer : stored) changed(buffer);
    guard_depth_ = outer_guard;
    fence_depth_ = outer_fence;
    proof_.leave();
  }

  void write_store(const Node& node) {
    Buffer* buffer = node.place->buffer;
    Update update = node.update.is_shared() && has_update(exprs_, node) ? node.update : Update();
    if (update.field && !is_a_view(update.field)) update = masked(exprs_, update);
    const DType dtype =
        update.field ? integer_dtype(bytes_of(buffer->dtype), update.is_signed) : buffer->dtype;
    std::vector<Id> operands = {value(update.term ? exprs_.cast(dtype, update.term) : node.value)};
    std::vector<Attribute> attributes;
    if (update.fold != Op::Invalid)
      attributes.push_back(
          Attribute::choice(Attr::Op, std::ranges::find(kFoldOps, update.fold) - kFoldOps.begin()));
    if (node.gate) operands.push_back(value(node.gate));
    if (update.mask) {
      operands.push_back(value(update.mask));
      attributes.push_back({Attr::Mask});
      if (update.is_signed && update.fold != Op::Invalid)
        attributes.push_back(Attribute::choice(Attr::Signed, true));
    }
    const Id target = node.deactivates ? box(node.place) : view(node.place, node.gate);
    operands.insert(operands.begin(), update.field ? bits_in(target, update.field, dtype) : target);
    Statement store = statement(Op::Store, "set_" + buffer->name, operands, std::move(attributes), line_);
    store.deactivates = node.deactivates;
    writer_.store(std::move(store), buffers_[buffer].declaration);
    changed(buffer);
  }

  // The verifier has only the arithmetic that gives the extent, in which it may find another formula.
  bool is_seen_within(Expr index, const Formula& extent) {
    return index->reach().is_within(exprs_.integer(extent)->reach().lo() - 1);
  }

  // A product of sizes can be beyond what the verifier sees.
  bool is_provable(Expr index, const Formula& extent) {
    return extent.is_constant() ||
           (at_most(1, extent) && exprs_.integer(extent)->reach().is_exact() &&
            (is_seen_within(index, extent) || is_seen_within(forced_within(index, extent - 1), extent)));
  }

  // A place whose indices come from one flat index is named by that index, through a reshape of the buffer.
  void merge_axes(const Buffer& buffer, Extents& shape, std::vector<Expr>& indices) {
    for (size_t first = 0; first + 1 < shape.size() && divisions_in(indices) > 0; first++) {
      if (divisions_in({indices[first]}) == 0) continue;  // rows stay rows, which keeps the proofs easy
      Expr merged = indices[first];
      Formula extent = shape[first];
      for (size_t next = first + 1; next < shape.size(); next++) {
        // The axes after `next` have not been merged, so they give its number.
        if (std::ranges::count(buffer.strided, buffer.shape.size() - (shape.size() - next) - 1) > 0) break;
        merged = position_in_rows(exprs_, merged, shape[next], indices[next]);
        extent = extent * shape[next];
        const auto [from, to] = std::pair(static_cast<int64_t>(first), static_cast<int64_t>(next) + 1);
        if (divisions_in({merged}) >= divisions_in({indices.begin() + from, indices.begin() + to}) ||
            !is_provable(merged, extent))
          continue;
        indices.erase(indices.begin() + from + 1, indices.begin() + to);
        shape.erase(shape.begin() + from + 1, shape.begin() + to);
        indices[first] = merged;
        shape[first] = extent;
        next = first;
      }
    }
  }

  // The index, with a clamp where its interval does not show that it is in bounds.
  Expr bounded(Expr index, const Formula& extent, const Buffer& buffer, Expr gate) {
    if (index->reach().is_within(extent - 1))
      return is_seen_within(index, extent) ? index : forced_within(index, extent - 1);
    const Expr clamped = exprs_.clamp(index, 0, extent - 1);
    if (clamped == index && extent.is_constant() && !index->ends) return index;
    const std::string what = fmt::format("an index of %{} (from line {})", buffer.name, line_);
    if (!proof_.stays_within(index, exprs_.integer(extent - 1), gate, what))
      findings_.doubt(what + " is clamped, and that could not be proved to change nothing");
    if (const Expr whole = gate ? nullptr : with_lanes_unclamped(index, extent)) return whole;
    return clamped->reach().is_within(extent - 1) ? clamped : forced_within(index, extent - 1);
  }

  // The simplifier can see that a clamp is idle where the verifier cannot.
  Expr forced_within(Expr index, const Formula& last) {
    const Expr raised = exprs_.unsimplified(Op::Max, DType::I32, {index, exprs_.integer(0)});
    return exprs_.unsimplified(Op::Min, DType::I32, {raised, exprs_.integer(last)});
  }

  // Clamping each lane of a vector would make a gather of it. This clamps only what the lanes have in common.
  Expr with_lanes_unclamped(Expr index, const Formula& extent) {
    const Wide step = lane_ ? linear(index).scale_of(lane_) : 0;
    if (step == 0 || !fits(linear(index), DType::I32)) return nullptr;
    const Expr own = exprs_.apply(Op::Mul, lane_, step);
    const Expr common = exprs_.sub(index, own);
    const Expr last = exprs_.integer(extent - 1 - own->interval.hi);
    const Expr whole =
        exprs_.add(exprs_.apply(Op::Min, {exprs_.apply(Op::Max, common, -own->interval.lo), last}), own);
    const bool is_idle = !mentions(common, lane_) && whole->reach().is_within(extent - 1) &&
                         proof_.is_proved_within(exprs_.apply(Op::Add, common, own->interval.lo),
                                                 exprs_.apply(Op::Add, last, own->interval.lo));
    return is_idle ? whole : nullptr;
  }

  Id whole(Buffer* buffer) {
    const Id declaration = buffers_[buffer].declaration;
    return writer_.current(declaration, declaration, {});
  }

  Id box(Expr place) {
    std::vector<Id> operands = {whole(place->buffer)};
    Extents shape;
    for (const Expr stretch : place->operands) {
      const Formula count = stretch->operands[1]->reach().hi();
      const Formula starts = place->buffer->shape[shape.size()] - count + 1;
      operands.push_back(value(bounded(stretch->operands[0], starts, *place->buffer, nullptr)));
      shape.push_back(count);
    }
    return writer_.add_once(
        statement(Op::Shrink, place->buffer->name + "_box", operands, {shape_attribute(shape)}, line_));
  }

  // Finding the leaf depends on no store, so it is hoisted as far as its indices allow, and elements share
  // it.
  Id element_of_leaf(Expr place, Expr gate, Op finder) {
    Buffer* buffer = place->buffer;
    const Id declaration = buffers_[buffer].declaration;
    std::vector<Id> leaf = {declaration};
    std::vector<Id> within = {Id::None};
    for (size_t axis = 0; axis < buffer->shape.size(); axis++) {
      const Expr index = bounded(place->operands[axis], buffer->shape[axis], *buffer, gate);
      const int64_t extent = buffer->blocks.back()[axis];
      leaf.push_back(
          value(bounded(exprs_.apply(Op::Div, index, extent), buffer->shape[axis] / extent, *buffer, gate)));
      within.push_back(value(bounded(exprs_.apply(Op::Mod, index, extent), extent, *buffer, gate)));
    }
    within[0] = writer_.current(writer_.add_once(statement(finder, buffer->name + "_leaf", leaf, {}, line_)),
                                declaration, {});
    return writer_.add_once(
        statement(Op::Shrink, buffer->name + "_at", within, {writer_.integers(Attr::Shape, {})}, line_));
  }

  // Whether one field, or one element of an unpack, names the bits.
  bool is_a_view(Expr field) {
    const auto bits = static_cast<int64_t>(field->bits);
    return field->operands[1]->is_constant() ||
           (bits_of(field->dtype) % bits == 0 && exprs_.apply(Op::Mod, field->operands[1], bits)->is(0));
  }

  Id bits_in(Id word, Expr field, DType dtype) {
    const Expr first = field->operands[1];
    const auto bits = static_cast<int64_t>(field->bits);
    std::vector<Attribute> attributes = {writer_.integers(Attr::Bits, {bits}),
                                         Attribute::choice(Attr::DType, dtype)};
    if (first->is_constant())
      attributes.insert(attributes.begin(), writer_.integers(Attr::At, {first->number()}));
    const Id fields = writer_.add_once(
        statement(first->is_constant() ? Op::Field : Op::Unpack, "bits", {word}, attributes, line_));
    if (first->is_constant()) return fields;
    const Id index = value(exprs_.clamp(exprs_.apply(Op::Div, first, bits), 0, bits_of(dtype) / bits - 1));
    return writer_.add_once(
        statement(Op::Shrink, "field", {fields, index}, {writer_.integers(Attr::Shape, {})}, line_));
  }

  Id view(Expr place, Expr gate = nullptr) {
    Buffer* buffer = place->buffer;
    if (!buffers_.contains(buffer)) declare(buffer, {});  // a table, at its first use
    if (buffer->is_sparse() && tree_.looks_up_leaves)
      return element_of_leaf(place, gate, place == target_ ? Op::Activate : Op::Lookup);
    Extents shape = buffer->shape;
    std::vector<Expr> indices = place->operands;
    if (buffer->op != Op::Const && !buffer->is_sparse()) merge_axes(*buffer, shape, indices);
    std::vector<Id> operands = {whole(buffer)};
    if (shape != buffer->shape)
      operands[0] = writer_.add_once(
          statement(Op::Reshape, buffer->name + "_flat", operands, {shape_attribute(shape)}));
    if (shape.empty()) return operands[0];
    for (size_t axis = 0; axis < shape.size(); axis++)
      operands.push_back(value(bounded(indices[axis], shape[axis], *buffer, gate)));
    return writer_.add_once(
        statement(Op::Shrink, buffer->name + "_at", operands, {writer_.integers(Attr::Shape, {})}, line_));
  }

  // A constant that keeps its dtype with no other operand to take it from.
  Id typed_value(Expr expr) {
    if (!expr->is_constant()) return value(expr);
    Statement named = statement(Op::Const, "constant", {}, {Attribute::choice(Attr::DType, expr->dtype)});
    named.literals = {Literal::of(expr->dtype, expr->bits)};
    return writer_.add_once(std::move(named));
  }

  Id value(Expr expr) {
    if (expr->is_constant()) return writer_.literal(expr->dtype, expr->bits);
    if (expr->is_variable()) return variables_.at(expr);
    if (const auto found = in_statement_.find(expr); found != in_statement_.end()) return found->second;
    const Id id = computed(expr);
    return in_statement_[expr] = id;
  }

  Id computed(Expr expr) {
    const std::vector<Expr>& in = expr->operands;
    const auto is_in_memory = [](Expr word) { return word->op == Op::Load && word->buffer->op != Op::Const; };
    switch (expr->op) {
      case Op::Load: return is_in_memory(expr) ? read(expr, Op::Load, {view(expr)}) : view(expr);
      case Op::Leaves: return read(in[0], Op::Leaves, {whole(in[0]->buffer)});
      case Op::Origin:
        return writer_.add_once(statement(Op::Origin, "origin", {typed_value(in[0]), value(in[1])},
                                          {writer_.integers(Attr::Axis, {expr->number()})}, line_));
      case Op::Reduce: {
        const auto high = [&](Expr word) { return exprs_.apply(Op::Shr, word, 16); };
        const auto low = [&](Expr word) { return high(exprs_.apply(Op::Shl, word, 16)); };
        return value(exprs_.add(exprs_.apply(Op::Mul, {low(in[0]), low(in[1])}),
                                exprs_.apply(Op::Mul, {high(in[0]), high(in[1])})));
      }
      case Op::Field:
        if (!is_a_view(expr)) return value(shifted_out(exprs_, expr, true));
        return is_in_memory(in[0]) ? read(in[0], Op::Load, {bits_in(view(in[0]), expr, expr->dtype)})
                                   : bits_in(typed_value(in[0]), expr, expr->dtype);
      default:
        if (expr->op == Op::And && shared_by_bits_.contains(in[0]->buffer))
          return read(in[0], Op::Load, {view(in[0]), value(in[1])}, {{Attr::Mask}});
        return arithmetic(expr);
    }
  }

  Id read(Expr place, Op op, const std::vector<Id>& operands, std::vector<Attribute> attributes = {}) {
    // Hoisted out of a guard, a load could race with the stores that the guard keeps it from.
    const BufferState& state = buffers_[place->buffer];
    // And the host cannot read for a GPU's thread, and a slice that a window skips must cost no load.
    const size_t depth = std::max(state.version == 0 ? 0 : std::max(state.depth, guard_depth_), fence_depth_);
    return writer_.add_once(
        statement(
            op,
            place->name.empty() ? place->buffer->name + (op == Op::Load ? "_value" : "_leaves") : place->name,
            operands, std::move(attributes), line_of(place)),
        depth, state.version);
  }

  uint32_t line_of(Expr expr) const { return expr->line != 0 ? expr->line : line_; }

  Id operation(Op op, Expr result, const std::vector<Id>& operands, std::vector<Attribute> attributes = {}) {
    const std::string name = !result->name.empty()          ? result->name
                             : result->dtype == DType::Bool ? "inside"
                             : result->is_data              ? std::string(name_of(op))
                                                            : "index";
    return writer_.add_once(statement(op, name, operands, std::move(attributes), line_of(result)));
  }

  Id arithmetic(Expr expr) {
    const std::vector<Expr>& in = expr->operands;
    if ((expr->op == Op::Add || expr->op == Op::Sub) && expr->dtype == DType::I32 && !expr->is_data) {
      if (const Linear sum = linear(expr); sum.terms.size() > 1 && fits(sum, DType::I32))
        return hoisted_sum(expr, sum);
    }
    if (expr->op == Op::Min && in[0]->op == Op::Max)
      return operation(Op::Clamp, expr, {value(in[0]->operands[0]), value(in[0]->operands[1]), value(in[1])});
    std::vector<Id> operands;
    operands.reserve(in.size());
    for (Expr operand : in) operands.push_back(value(operand));
    if (expr->op == Op::Where && in[1]->is_constant() && in[2]->is_constant())
      operands[1] = typed_value(in[1]);
    if (!is_conversion(expr->op)) return operation(expr->op, expr, operands);
    return operation(expr->op, expr, operands, {Attribute::choice(Attr::DType, expr->dtype)});
  }

  // Sums the terms of outer loops first, so that as much as possible is hoisted.
  Id hoisted_sum(Expr expr, const Linear& sum) {
    const auto number = [&](Wide n) { return writer_.literal(DType::I32, static_cast<Word>(n)); };
    const auto partial = [&](Op op, Id a, Id b) {
      return writer_.add_once(statement(op, "index", {a, b}, {}, line_of(expr)));
    };
    std::vector<std::pair<Id, Wide>> terms;
    terms.reserve(sum.terms.size());
    for (const auto& [term, scale] : sum.terms) terms.emplace_back(value(term), scale);
    std::ranges::stable_sort(terms, {}, [&](const auto& term) { return writer_.depth_of(term.first); });
    Id total =
        terms[0].second == 1 ? terms[0].first : partial(Op::Mul, terms[0].first, number(terms[0].second));
    for (const auto& [term, scale] : std::span(terms).subspan(1)) {
      const Wide size = scale < 0 ? -scale : scale;
      total = partial(scale < 0 ? Op::Sub : Op::Add, total,
                      size == 1 ? term : partial(Op::Mul, term, number(size)));
    }
    return sum.constant == 0 ? total : operation(Op::Add, expr, {total, number(sum.constant)});
  }

  const LoopTree& tree_;
  Exprs& exprs_;
  Lowered& findings_;
  ProgramWriter writer_;
  IndexProof proof_{exprs_};
  std::unordered_map<Buffer*, BufferState> buffers_;
  std::vector<Id> over_read_;
  std::set<Buffer*> shared_by_bits_;  // among the iterations of the open loops
  std::unordered_map<Expr, Id> variables_;
  std::unordered_map<Expr, Id>
      in_statement_;        // a load in an expression may mean something else in the next statement
  size_t guard_depth_ = 0;  // of the innermost open loop that may not run
  size_t fence_depth_ = 0;  // of the innermost open block loop, thread loop or `if` of a window
  Expr lane_ = nullptr;     // the counter of the open vector loop
  Expr target_ = nullptr;   // of the store that is being written
  uint32_t line_ = 0;
};

}  // namespace

Lowered to_program(const LoopTree& tree) {
  Lowered lowered{.analysis = {}, .notes = tree.notes};
  Converter converter(tree, lowered);
  Program program = converter.run();
  Diagnostics diagnostics;
  lowered.analysis = analyse(std::move(program), diagnostics, Warnings::Skip);
  if (diagnostics.error_count() == 0) return lowered;

  // The tree means what it does when run serially, and on allocs of zeros. So what cannot be proved can be
  // left out.
  program = std::move(lowered.analysis.program);
  for (const Diagnostic& error : diagnostics.all()) {
    const bool over_read = converter.is_over_read(error.unproved);
    if (error.unproved == Id::None || (error.refuted && !over_read))
      throw fault("a pass made a program that the verifier rejects: {} (from line {})", error.message,
                  error.where.line);
    Statement& doubted = program[error.unproved];
    for (const Attr key : {Attr::Kind, Attr::Threads, Attr::Zeroed}) doubted.drop(key);
    if (doubted.op == Op::Range) {
      lowered.doubt("%" + doubted.name +
                    " runs serially, since it could not be proved free of races after lowering");
    } else if (!over_read) {
      lowered.notes.insert(
          "%" + doubted.name +
          " is filled with zeros, since it could not be proved to be written before it is read");
    }
  }
  diagnostics = {};
  lowered.analysis = analyse(std::move(program), diagnostics, Warnings::Skip);
  if (diagnostics.error_count() > 0)
    throw fault("a pass made a program that the verifier rejects: {}", diagnostics.all()[0].message);
  return lowered;
}

}  // namespace uir
