#include "api/state/cursor.h"

#include <algorithm>

namespace uir::v1::detail {
namespace {

// The bits of the loops down to this depth.
uint64_t loops_to(size_t depth) { return depth >= 64 ? UINT64_MAX : (uint64_t{1} << depth) - 1; }

}  // namespace

Literal literal_of(const Operand<>& number) {
  const auto spell = [&]<class T>(const T& item) -> Literal {
    if constexpr (std::is_same_v<T, Node>) {
      throw usage_error(number.site, "a constant's elements are numbers, and not handles");
    } else {
      return Literal::of(inner(dtype_of<T>()), to_word(item));
    }
  };
  return std::visit(spell, number.item);
}

std::shared_ptr<Cursor> Cursor::open(std::shared_ptr<Graph> graph, Id under) {
  auto cursor = std::make_shared<Cursor>();
  cursor->hidden_ = std::exchange(graph->cursor, cursor);
  cursor->under_ = under;
  cursor->parent_origin_ = under == Id::None ? 0 : graph->statements().line(under);
  cursor->graph_ = std::move(graph);
  return cursor;
}

void Cursor::close() {
  if (!std::exchange(closed_, true) && graph_->cursor.lock().get() == this) graph_->cursor = hidden_;
}

std::shared_ptr<Cursor> Cursor::of(const Node& node, Site site) {
  if (std::shared_ptr<Cursor> cursor = Access::graph(node, site)->cursor.lock()) return cursor;
  throw usage_error(
      site,
      "no Builder is open on this handle's program; in a pass, open one with Builder builder(statement)");
}

Statement Cursor::start(Op op, Site site, std::string name) {
  if (closed_) throw usage_error(site, "this Builder has finished");
  if (name.empty()) name = name_of(op);
  return {.op = op, .name = std::move(name), .where = {graph_->history().origins.add(parent_origin_, site)}};
}

// A statement that the builder adds of its own accord.
Statement Cursor::part_of(const Statement& whole, Op op, const std::vector<Id>& operands,
                          std::string name) const {
  if (name.empty()) name = name_of(op);
  Statement part{.op = op,
                 .name = std::move(name),
                 .where = {graph_->history().origins.add(whole.where.line, std::nullopt)}};
  for (Id id : operands) part.operands.push_back({id, part.where});
  return part;
}

uir::Operand Cursor::operand(const Statement& user, const Operand<>& item) {
  const Node* node = std::get_if<Node>(&item.item);
  if (!node) return {graph_->add_literal(literal_of(item), user.where), user.where};
  const Id id = Access::id(*node);
  if (Access::graph(*node, item.site) == graph_ && notes_[id].ended) {
    throw usage_error(item.site,
                      "{} belongs to a Loop or an If that has ended; to keep a value, store it in an alloc "
                      "that is made outside",
                      graph_->statements().spelling(id));
  }
  if ((*graph_)[Access::id_in(*graph_, *node, item.site)].op != Op::Literal) return {id, user.where};

  // Another statement's literal has a dtype by now, which it must keep.
  Statement constant = part_of(user, Op::Const, {});
  constant.literals = (*graph_)[id].literals;
  constant.attributes = {uir::Attribute::choice(Attr::DType, graph_->typed().dtype(id))};
  return {add(std::move(constant)), user.where};
}

Id Cursor::add(Statement statement) { return add(std::move(statement), 0); }

Id Cursor::add(Statement statement, size_t depth) {
  Note note{depth};
  for (const uir::Operand& operand : statement.operands) {
    note.depth = std::max(note.depth, notes_[operand.id].depth);
    note.open |= notes_[operand.id].open;
  }
  if (statement.op == Op::End) note = {note.depth - 1, note.open & loops_to(note.depth - 1)};
  while (under_ != Id::None && !graph_->lines().has(under_)) under_ = graph_->lines().above(under_);
  under_ = graph_->insert(std::move(statement), under_);
  notes_[under_] = note;
  scopes_[note.depth].members.push_back(under_);
  return under_;
}

Id Cursor::alloc(Statement statement) {
  if (depth() > 0) statement.operands.push_back({scopes_.back().range, statement.where});
  return add(std::move(statement));
}

// The view, after the last effect on its buffer, and in those of `loops` that neither has open.
Id Cursor::ordered_view(const Statement& access, Id view, uint64_t loops) {
  const Id buffer = graph_->typed().facts[view].buffer;
  std::vector<Id> operands = {view};
  if (const auto last = last_effect_.find(buffer); last != last_effect_.end())
    operands.push_back(last->second);
  for (Id id : operands) loops &= ~notes_[id].open;
  for (size_t k = 0; k < depth(); k++) {
    if ((loops >> k & 1) != 0) operands.push_back(scopes_[k + 1].range);
  }
  return operands.size() == 1 ? view
                              : add(part_of(access, Op::After, operands, (*graph_)[buffer].name + "_now"));
}

Id Cursor::load(const Node& view, Site site) {
  Statement load = start(Op::Load, site);
  load.operands = {{ordered_view(load, operand(load, {view, site}).id, 0), load.where}};
  return add(std::move(load), depth());
}

void Cursor::store(const Node& view, const std::vector<Operand<>>& value_and_gate) {
  const Site site = value_and_gate[0].site;
  Statement store = start(Op::Store, site);
  store.operands = {operand(store, {view, site})};
  uint64_t loops = loops_to(depth());
  for (const Operand<>& item : value_and_gate)
    loops &= ~notes_[store.operands.emplace_back(operand(store, item)).id].open;
  store.operands[0].id = ordered_view(store, store.operand(0), loops);
  const Id id = add(std::move(store), depth());
  record(id, {graph_->typed().facts[id].buffer});
}

// An effect depends on the last one of each buffer that it stores to, and so stands for it from now on.
void Cursor::record(Id effect, const std::set<Id>& buffers) {
  Scope& scope = scopes_.back();
  for (Id buffer : buffers) {
    if (last_effect_.contains(buffer)) std::erase(scope.effects, last_effect_[buffer]);
    last_effect_[buffer] = effect;
    scope.stored.insert(buffer);
  }
  scope.effects.push_back(effect);
}

Id Cursor::open_loop(const Operand<>& bound, LoopKind kind) {
  if (depth() == kMaxLoopDepth)
    throw Error(Diagnostic{"limit", fmt::format("the limit on the depth of loops is {}", kMaxLoopDepth),
                           bound.site.file, bound.site.line});
  Statement range = start(Op::Range, bound.site);
  range.operands = {operand(range, bound)};
  if (kind != LoopKind::Serial) range.attributes = {uir::Attribute::choice(Attr::Kind, inner(kind))};
  const Id id = add(std::move(range));
  scopes_[notes_[id].depth].members.pop_back();
  scopes_.push_back({id, {id}});
  notes_[id] = {depth(), notes_[id].open | uint64_t{1} << (depth() - 1)};
  return id;
}

Id Cursor::joined_effects(const Statement& user) {
  const std::vector<Id> effects = scopes_.back().effects;
  return effects.size() == 1 ? effects[0] : add(part_of(user, Op::Group, effects));
}

void Cursor::close_loop(Id range) {
  misnested_ |= scopes_.back().range != range;
  if (misnested_ || closed_) return;
  Id end = Id::None;
  if (!scopes_.back().effects.empty()) {
    const Statement opened = (*graph_)[range];
    end = add(part_of(opened, Op::End, {joined_effects(opened), range}, opened.name + "_end"));
  }
  const Scope scope = std::move(scopes_.back());
  scopes_.pop_back();
  for (Id member : scope.members) {
    notes_[member].ended = true;
    if (end == Id::None && graph_->lines().has(member))
      graph_->erase(member);  // with no store, the loop does nothing
  }
  if (end != Id::None) record(end, scope.stored);
}

void Cursor::require_no_open_loop(Site site) const {
  if (misnested_) throw usage_error(site, "a Loop or an If was destroyed before one that was inside it");
  if (depth() > 0) throw usage_error(site, "a Loop or an If is still open; end its scope first");
}

Id Cursor::effect(Site site) {
  require_no_open_loop(site);
  if (scopes_[0].effects.empty()) throw usage_error(site, "this Builder has stored nothing");
  return joined_effects(start(Op::Group, site));
}

}  // namespace uir::v1::detail
