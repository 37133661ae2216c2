// Each scalar statement of a nest is done for all iterations at once, as a tensor with an axis for each loop
// around it. That is allowed if no iteration touches what another stores, except to add to it.
#include "passes/gradient/raise.h"

#include <algorithm>
#include <set>

#include "passes/gradient/activity.h"
#include "passes/gradient/stencil.h"
#include "passes/gradient/terms.h"
#include "verifier/value_numbers.h"

namespace uir::autodiff {
namespace {

// One element of a view or a value. A buffer that belongs to an iteration has its loops as its first offsets.
struct Element {
  Id table;
  std::vector<Id> offsets = {};
};

class Raiser {
 public:
  explicit Raiser(const Analysis& source)
      : source_(source),
        placement_(source.placement),
        copies_(source, sketch_),
        accumulates_(accumulations_in(source)),
        numbers_(value_numbers(source, SizesAre::Unknown)) {}

  Program run() {
    for (Id id : placement_.order) {
      if (nest_ == Id::None && source_[id].op == Op::Range) {
        nest_ = id;
        if (!can_raise()) nest_ = Id::None;
      }
      nest_ == Id::None ? copies_.copy(id) : raise(id);
      if (nest_ != Id::None && id == placement_.end_of[nest_]) nest_ = Id::None;
    }
    return finished(sketch_);
  }

 private:
  bool is_inside(Id id) const { return id == nest_ || placement_.runs_in(nest_, id); }

  // The nest's loops around a statement, outermost first. A range counts as in its own loop.
  std::vector<Id> loops_of(Id id) const {
    std::vector<Id> loops = placement_.loops_around(id);
    if (source_[id].op == Op::Range) loops.push_back(id);
    loops.erase(loops.begin(), std::ranges::find(loops, nest_));
    return loops;
  }

  Sizes counts_of(const std::vector<Id>& loops) const {
    Sizes counts;
    for (Id range : loops) counts.push_back(copies_.size(source_[range].operand(0)));
    return counts;
  }

  bool reads_or_writes(Id id) const {
    const Op op = source_[id].op;
    return op == Op::Load || op == Op::Store ||
           (op == Op::Shrink && source_.facts[id].category == Category::Value);
  }

  Element element_of(Id access) const {
    const auto named = [&](Id id) {
      return source_.facts[id].category == Category::View ? source_.facts[id].base : id;
    };
    const Id place = source_[access].op == Op::Shrink ? access : named(source_[access].operand(0));
    const Statement& statement = source_[place];
    Element element{statement.op == Op::Shrink ? named(statement.operand(0)) : place};
    if (source_[element.table].op == Op::Alloc) element.offsets = loops_of(element.table);
    for (size_t k = 1; statement.op == Op::Shrink && k < statement.operands.size(); k++)
      element.offsets.push_back(statement.operand(k));
    return element;
  }

  // An offset from outside the nest has the empty pattern, since `block_of` takes care of it.
  std::optional<std::vector<Pattern>> patterns_of(const Element& element) const {
    std::vector<Pattern> patterns;
    std::set<Id> seen;
    for (Id offset : element.offsets) {
      const std::optional<Pattern> pattern =
          is_inside(offset) ? pattern_of(source_, copies_, nest_, offset) : Pattern{};
      const auto is_new = [&](const Pattern::Counter& counter) { return seen.insert(counter.range).second; };
      if (!pattern || !std::ranges::all_of(pattern->counters, is_new)) return std::nullopt;
      patterns.push_back(*pattern);
    }
    return patterns;
  }

  bool has_tensor_form(Id id) const {
    const Statement& statement = source_[id];
    switch (statement.op) {
      case Op::Range:
        return source_.is_sized(statement.operand(0)) && source_.interval(statement.operand(0)).lo > 0;
      case Op::End:
      case Op::Group:
      case Op::After:
      case Op::Alloc: return true;
      case Op::Store: return source_.is_scalar(statement.operand(0));
      default:
        return source_.is_scalar(id) &&
               (is_arithmetic(statement.op) || statement.op == Op::Load || statement.op == Op::Shrink);
    }
  }

  bool can_raise_access(Id id) const {
    const Element element = element_of(id);
    if (is_inside(element.table) && source_[element.table].op != Op::Alloc) return false;
    const std::optional<std::vector<Pattern>> patterns = patterns_of(element);
    // A gather's gradient fills the whole table, which is too much to do in every iteration of an outer loop.
    if (source_[id].op != Op::Store) return patterns || placement_.loop_of[nest_] == Id::None;
    for (size_t axis = 0; patterns && axis < patterns->size(); axis++) {
      if (is_inside(element.offsets[axis]) && !(*patterns)[axis].is_shifted_counter()) return false;
    }
    return patterns.has_value();
  }

  // Whether, for each loop around both, the two reach the same element only in the same iteration.
  bool keep_apart(Id store, Id other) const {
    const Element own = element_of(store);
    const Element theirs = element_of(other);
    const std::vector<Pattern> patterns = patterns_of(own).value();
    return std::ranges::all_of(loops_of(store), [&](Id loop) {
      for (size_t axis = 0; numbers_[own.table] == numbers_[theirs.table] && axis < patterns.size(); axis++) {
        if (patterns[axis].is_shifted_counter() && patterns[axis].counters[0].range == loop &&
            numbers_[own.offsets[axis]] == numbers_[theirs.offsets[axis]])
          return true;
      }
      return !placement_.runs_in(loop, other);
    });
  }

  bool can_raise() const {
    const std::span<const Id> body = placement_.inside(nest_);
    if (!has_tensor_form(nest_) || !std::ranges::all_of(body, [&](Id id) { return has_tensor_form(id); }))
      return false;
    std::map<Id, std::vector<Id>> accesses;
    std::vector<Id> stores;
    for (Id id : body) {
      if (reads_or_writes(id) && !can_raise_access(id)) return false;
      if (source_[id].op == Op::Load || source_[id].op == Op::Store)
        accesses[source_.facts[id].buffer].push_back(id);
      if (source_[id].op == Op::Store) stores.push_back(id);
    }
    return std::ranges::all_of(stores, [&](Id store) {
      return std::ranges::all_of(accesses[source_.facts[store].buffer], [&](Id other) {
        return (accumulates_[store] && accumulates_[other]) || keep_apart(store, other);
      });
    });
  }

  // A value, with an axis for each loop around its user.
  Term seen_from(Id user, Id value) {
    const Term term = copies_[value];
    return with_more_axes(term, loops_of(user).size() - term.rank());
  }

  void raise(Id id) {
    const Statement& statement = source_[id];
    const std::vector<Id> loops = loops_of(id);
    copies_.label(id);
    if (statement.op == Op::Range) {
      copies_[id] = indices_along(sketch_, counts_of(loops), loops.size() - 1);
    } else if (statement.op == Op::Alloc) {
      Sizes shape = counts_of(loops);
      for (const Size& extent : copies_.sizes(id, Attr::Shape)) shape.push_back(extent);
      copies_[id] = sketch_.alloc(sketch_.loop(), source_.dtype(id), shape);
    } else if (statement.op == Op::Store) {
      raise_store(id);
    } else if (reads_or_writes(id)) {  // an accumulation sums its terms first, and adds the old value last
      copies_[id] = accumulates_[id] ? sketch_.number(source_.dtype(id), 0) : raised_read(id);
    } else if (is_arithmetic(statement.op)) {
      std::vector<Term> operands;
      for (const Operand& operand : statement.operands) operands.push_back(seen_from(id, operand.id));
      copies_[id] = copies_.with_operands(id, operands);
    }
  }

  // The part of the table that the nest can reach.
  Term block_of(const Element& element, const std::optional<std::vector<Pattern>>& patterns) {
    const Term table = copies_[element.table];
    std::vector<Term> offsets(table.rank(), sketch_.value_of(0));
    Sizes shape = table.shape();
    for (size_t axis = 0; axis < shape.size(); axis++) {
      if (!is_inside(element.offsets[axis])) {
        offsets[axis] = copies_[element.offsets[axis]];
        shape[axis] = 1;
      } else if (patterns) {
        offsets[axis] = sketch_.value_of((*patterns)[axis].start);
        shape[axis] = (*patterns)[axis].counters[0].count;
      }
    }
    return shrink(table, offsets, shape);
  }

  Term raised_read(Id id) {
    const Element element = element_of(id);
    const Term block = block_of(element, std::nullopt);
    const Term table = source_[id].op == Op::Load ? load(block) : block;
    if (const std::optional<std::vector<Pattern>> patterns = patterns_of(element))
      return look_up(table, *patterns, loops_of(id));
    std::vector<Term> indices;
    for (Id offset : element.offsets)
      indices.push_back(is_inside(offset) ? seen_from(id, offset) : sketch_.value_of(0));
    return gather(table, indices);
  }

  void raise_store(Id id) {
    const Statement& statement = source_[id];
    const std::vector<Id> loops = loops_of(id);
    const Element element = element_of(id);
    const std::optional<std::vector<Pattern>> patterns = patterns_of(element);
    const Term block = block_of(element, patterns);

    // The loops in the order of the buffer's axes, and then those that only accumulate.
    Axes order;
    for (const Pattern& pattern : patterns.value()) {
      if (!pattern.counters.empty())
        order.push_back(std::ranges::find(loops, pattern.counters[0].range) - loops.begin());
    }
    const Axes summed = axes_between(order.size(), loops.size());
    for (size_t k = 0; k < loops.size(); k++) {
      if (std::ranges::count(order, k) == 0) order.push_back(k);
    }
    const auto arranged = [&](Term value) {
      return reshape(reduce(Op::Add, permute(expand(value, counts_of(loops)), order), summed), block.shape());
    };

    const Term value = seen_from(id, statement.operand(1));
    const Term gate = statement.operands.size() == 3 ? seen_from(id, statement.operand(2)) : Term{};
    if (accumulates_[id]) return store(block, load(block) + arranged(only_if(gate, value)));
    store(block, arranged(value), gate ? arranged(gate) : gate);
  }

  const Analysis& source_;
  const Placement& placement_;
  Sketch sketch_;
  Copier copies_;
  IdMap<bool> accumulates_;
  IdMap<Id> numbers_;
  Id nest_ = Id::None;  // the outermost loop of the nest that is being raised
};

}  // namespace

Program raise_loops(const Analysis& analysis) { return Raiser(analysis).run(); }

}  // namespace uir::autodiff
