#include "api/state/graph.h"

#include <fmt/core.h>

#include "verifier/types/typer.h"

namespace uir::v1::detail {
namespace {

// Whether a user of one would be typed just the same with the other.
bool alike_to_users(const Analysis& typed, Id a, Id b) {
  const auto seen = [&](Id id) {
    const Fact& fact = typed.facts[id];
    return std::tuple(fact.category, fact.dtype, fact.extents(), fact.interval, fact.ends, fact.varies,
                      fact.from_load, fact.category == Category::View ? fact.base : Id::None,
                      typed[id].op == Op::Range, is_constant(typed[id].op));
  };
  return seen(a) == seen(b);
}

}  // namespace

Graph::Graph(std::shared_ptr<History> history, uir::Program program)
    : history_(std::move(history)), draft_{std::move(program)} {
  take_lines();
}

Graph::Graph(std::shared_ptr<History> history, Lowered verified)
    : history_(std::move(history)), draft_(verified.analysis), shares_origins_(true), typed_(true) {
  take_lines();
  IdMap<Id> same;
  for (Id id : draft_.program.ids()) same.add(id);
  placed_ = proved_ =
      std::make_shared<Renumbered>(Renumbered{std::exchange(verified.analysis, {}), same, same});
  notes_ = std::move(verified.notes);
}

Graph::Graph(std::shared_ptr<History> history, const Graph& other) : Graph(other) {
  history_ = std::move(history);
  cursor.reset();
}

void Graph::take_lines() {
  for (Id id : draft_.program.ids()) {
    if (draft_[id].op == Op::Literal) continue;
    lines_.insert(id, lines_.above(Id::None));
    names_.insert(draft_[id].name);
  }
}

std::vector<Id> Graph::users(Id id) const {
  std::vector<Id> found;
  for (Id user : lines_.all()) {
    bool uses = false;
    for_each_use(draft_[user], [&](Id used) { uses |= used == id; });
    if (uses) found.push_back(user);
  }
  return found;
}

std::string Graph::free_name(const std::string& name) {
  std::string free = name;
  while (!names_.insert(free).second) free = fmt::format("{}_{}", name, ++repeats_[name] + 1);
  return free;
}

// Names, kinds and origins.
void Graph::changed_labels() {
  edited_ = true;
  proved_.reset();
}

void Graph::changed_structure() {
  changed_labels();
  placed_.reset();
  independent_.clear();
  if (!std::exchange(claims_zeros_unseen_, false)) return;
  for (Id id : lines_.all()) draft_.program[id].drop(Attr::Zeroed);  // the edit may count on the zeros
}

Id Graph::add_literal(Literal literal, Span where) {
  typed();
  draft_.facts.add({});
  return draft_.program.add_literal(std::move(literal), where);
}

// A new statement changes the type of no other, so it is typed alone.
Id Graph::insert(Statement statement, Id under) {
  typed();
  draft_.facts.add({});
  const Id id = draft_.program.add(std::move(statement));
  Diagnostics diagnostics;
  Typer(draft_, diagnostics, id).run();
  reject_errors(diagnostics);

  // Floats came as doubles. Now that their dtype is known, they get its shortest spelling.
  const auto respell = [&](Id constant) {
    if (!is_float(draft_.dtype(constant))) return;
    std::vector<Literal>& literals = draft_.program[constant].literals;
    for (size_t k = 0; k < literals.size(); k++)
      literals[k] = Literal::of(draft_.dtype(constant), draft_.elements(constant)[k]);
  };
  respell(id);
  for_each_use(draft_[id], [&](Id used) {
    if (draft_[used].op == Op::Literal) respell(used);
  });

  draft_.program[id].name = free_name(draft_[id].name);
  lines_.insert(id, under);
  changed_structure();
  return id;
}

void Graph::erase(Id id) {
  lines_.erase(id);
  names_.erase(draft_[id].name);
  changed_structure();
}

void Graph::replace_uses(Id old, Id replacement) {
  typed_ = typed_ && alike_to_users(draft_, old, replacement);
  for (Id user = lines_.below(replacement); user != Id::None; user = lines_.below(user))
    for_each_use(draft_.program[user], [&](Id& used) { used = used == old ? replacement : used; });
  changed_structure();
}

void Graph::set_kind(Id range, uir::LoopKind kind) {
  Statement& statement = draft_.program[range];
  statement.drop(Attr::Kind);
  if (!has_block_size(kind)) statement.drop(Attr::Threads);
  if (kind != uir::LoopKind::Serial)
    statement.attributes.insert(statement.attributes.begin(), uir::Attribute::choice(Attr::Kind, kind));
  changed_labels();
}

void Graph::rename(Id id, const std::string& name) {
  names_.erase(draft_[id].name);
  draft_.program[id].name = free_name(name);
  changed_labels();
}

uint32_t Graph::own_origin(Id id) {
  uint32_t& origin = draft_.program[id].where.line;
  if (shares_origins_) {
    origin = history_->origins.add(origin, std::nullopt);
    changed_labels();
  }
  return origin;
}

}  // namespace uir::v1::detail
