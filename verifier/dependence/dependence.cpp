// Three tests, each dearer than the last: all of a buffer's accesses at once by their strides, then each pair
// by its strides, and then each pair exactly, with isl.
#include "verifier/dependence/dependence.h"

#include "verifier/dependence/iteration.h"

namespace uir {
namespace {

// Makes two axes of each one on which every access has a row and a column, with the same pitch.
void part_rows(const ProgramValues& values, std::vector<Place>& places) {
  for (size_t axis = 0; axis < places[0].axes.size() && places[0].axes.size() < kMaxRank;) {
    std::vector<RowAndColumn<ProgramValues>> parts;
    for (const Place& place : places) {
      const auto own =
          by_rows(values, expanded(values, place.axes[axis].values), spread_of(place, place.axes[axis]));
      if (own && (parts.empty() || own->pitch == parts[0].pitch)) parts.push_back(*own);
    }
    if (parts.size() < places.size()) axis++;
    for (size_t k = 0; parts.size() == places.size() && k < places.size(); k++) {
      places[k].axes.push_back({parts[k].column, places[k].axes[axis].variables});
      places[k].axes[axis] = {parts[k].row};
    }
  }
}

}  // namespace

// For each buffer that the loop stores to and that its iterations share, the accesses that can run.
std::vector<std::vector<Dependences::Access>> Dependences::shared_accesses(const Varying& varying) const {
  const Id loop = varying.loop;
  const Placement& placement = analysis_.placement;
  std::map<Id, std::vector<Id>> by_buffer;
  for (Id id : placement.inside(loop)) {
    if (!reads_buffer(analysis_[id].op) && analysis_[id].op != Op::Store) continue;
    const Id buffer = analysis_.facts[id].buffer;
    if (!placement.runs_in(loop, buffer) && can_run(analysis_, id)) by_buffer[buffer].push_back(id);
  }
  std::vector<std::vector<Access>> groups;
  for (const auto& [buffer, ids] : by_buffer) {
    if (std::ranges::none_of(ids, [&](Id id) { return analysis_[id].op == Op::Store; })) continue;
    std::vector<Access>& group = groups.emplace_back();
    std::vector<Place> places = places_of(analysis_, ids);
    if (!analysis_.free_sizes.empty()) part_rows(values_, places);
    const bool by_bits = std::ranges::any_of(ids, [&](Id id) { return analysis_.is_partial(id); });
    for (Place& place : places) {
      Access& access = group.emplace_back(Access{ids[group.size()], std::move(place)});
      access.commutes = analysis_.commutes(access.id);
      if (by_bits) {
        const BitSpan span = bits_of(analysis_, access.id, access.place);
        access.bits = span.count;
        access.commutes &= span.is_exact;
        access.place.frame.emplace_back(bits_of(analysis_.dtype(buffer)));
        access.place.axes.emplace_back(span.first)
            .variables.add_term(access.place.variable_extents.size(), 1);
        access.place.variable_extents.emplace_back(span.count);
      }
      for (const IndexSum& axis : access.place.axes) {
        Stride<ProgramValues>& stride = access.strides.emplace_back(stride_in(
            values_, expanded(values_, axis.values), loop, [&](Id id) { return varying.contains(id); }));
        stride.rest = stride.rest + spread_of(access.place, axis).interval;
      }
    }
  }
  return groups;
}

bool Dependences::fold_alike(const Access& a, const Access& b) const {
  const auto kind_of = [&](const Access& access) {
    const Statement& store = analysis_[access.id];
    const bool is_signed = store.mask() != Id::None ? store.choice<bool>(Attr::Signed)
                                                    : uir::is_signed(analysis_.dtype(store.operand(0)));
    return std::tuple(store.fold_op(), access.bits, is_signed);
  };
  return a.commutes && b.commutes && kind_of(a) == kind_of(b);
}

bool Dependences::apart(Id loop, const Access& a, const Access& b) const {
  for (size_t axis = 0; axis < a.strides.size(); axis++) {
    if (never_meet(values_, a.strides[axis], b.strides[axis], analysis_.interval(loop))) return true;
  }
  return false;
}

bool Dependences::all_apart(Id loop, const std::vector<Access>& accesses) const {
  for (size_t axis = 0; axis < accesses[0].strides.size(); axis++) {
    Stride<ProgramValues> all = accesses[0].strides[axis];
    bool alike = true;
    for (const Access& access : accesses) {
      const Stride<ProgramValues>& own = access.strides[axis];
      alike = alike && own.stride == all.stride && own.fixed == all.fixed;
      all.rest = hull(all.rest, own.rest);
    }
    if (alike && never_meet(values_, all, all, analysis_.interval(loop))) return true;
  }
  return false;
}

std::optional<Meeting> Dependences::rehearse(const Varying& varying, const Guess& store, Guess other) {
  Rehearsal& rehearsal = rehearsal_ ? *rehearsal_ : rehearsal_.emplace(analysis_);
  const auto touched = [&](const Guess& guess) {
    rehearsal.start_iteration(guess.wishes);
    return rehearsal.value(varying.loop) && rehearsal.reaches(guess.access.id)
               ? rehearsal.position(guess.access.place, guess.variables)
               : std::nullopt;
  };
  for (const auto& [id, word] : store.wishes) {
    if (!varying.contains(id)) other.wishes[id] = word;
  }
  rehearsal.start_run();
  const std::optional<int64_t> element = touched(store);
  const Choices first = rehearsal.choices();
  if (!element || touched(other) != element) return std::nullopt;
  Choices second = rehearsal.choices();
  std::erase_if(second, [&](const auto& choice) {
    return first.contains(choice.first) && !varying.contains(choice.first);
  });
  return Meeting{first, second,
                 *element / (store.access.bits > 0 ? store.access.place.frame.back().most() : 1)};
}

std::optional<Conflict> Dependences::ask_solver(const Varying& varying, const Access& store,
                                                const Access& other, bool first_axis_only) {
  const auto asked = [&](Place place) {
    if (first_axis_only) place.axes.resize(1);
    return place;
  };
  const Id loop = varying.loop;
  Problem problem;
  Iteration first(analysis_, problem);
  Iteration second(first, varying);
  problem.require(
      problem.apply(store.id == other.id ? Op::CmpLt : Op::CmpNe, {first.value(loop), second.value(loop)}));
  const std::vector<Problem::Node> here = first.element(asked(store.place));
  const std::vector<Problem::Node> there = second.element(asked(other.place));
  for (size_t axis = 0; axis < here.size(); axis++)
    problem.require(problem.apply(Op::CmpEq, {here[axis], there[axis]}));
  first.require_reached(store.id);
  second.require_reached(other.id);
  first.require_distinct_leaves(second);
  if (fold_alike(store, other) && !first_axis_only)  // they race only where their fields overlap in part
    problem.require(problem.apply(Op::CmpNe, {first.variables().back(), second.variables().back()}));

  steps_left_ -= 4 * std::ssize(problem.nodes());
  const Solution& solution = solver_.solve(problem);
  if (solution.verdict == Solution::Verdict::Impossible) return std::nullopt;
  Conflict conflict{
      store.id, other.id,
      solution.verdict == Solution::Verdict::TooHard || first.cut_short() || second.cut_short()};
  if (conflict.too_hard || first_axis_only || !analysis_.free_sizes.empty()) return conflict;

  const auto guess = [&](const Access& access, const Iteration& iteration) {
    Guess made{access, {}, {}};
    for (const auto& [id, node] : iteration.unknowns()) {
      made.wishes[id] = static_cast<Word>(solution.unknowns.at(node));
      const bool is_first = conflict.unknown == Id::None;
      if (analysis_[id].op != Op::Range && (is_first || analysis_[conflict.unknown].op == Op::Load))
        conflict.unknown = id;
    }
    for (const Problem::Node node : iteration.variables())
      made.variables.push_back(solution.unknowns.at(node));
    return made;
  };
  Guess stores = guess(store, first);
  Guess touches = guess(other, second);
  conflict.example = rehearse(varying, stores, touches);
  if (conflict.example) return conflict;
  // Where the solver's numbers cannot occur, the first two iterations on inputs of 0 often meet.
  if (fold_alike(store, other)) return conflict;
  stores.wishes = {};
  touches.wishes = {{loop, 1}};
  conflict.example = rehearse(varying, stores, touches);
  return conflict;
}

std::optional<Conflict> Dependences::across_iterations(Id loop) {
  if (analysis_.interval(loop).is_point()) return std::nullopt;
  const Varying varying(analysis_, loop);
  for (const std::vector<Access>& accesses : shared_accesses(varying)) {
    if (all_apart(loop, accesses)) continue;
    for (const Access& store : accesses) {
      if (analysis_[store.id].op != Op::Store) continue;
      for (const Access& other : accesses) {
        if (analysis_[other.id].op == Op::Store && other.id < store.id) continue;
        if (--steps_left_ < 0) return Conflict{store.id, other.id, true};
        // Whole words, and single bits, cannot overlap in part.
        if (apart(loop, store, other) || (store.bits <= 1 && fold_alike(store, other))) continue;
        // Many accesses share a row, so the answer for rows alone is often in the solver's cache.
        if (store.place.axes.size() > 1 && !ask_solver(varying, store, other, true)) continue;
        if (std::optional<Conflict> conflict = ask_solver(varying, store, other, false)) return conflict;
      }
    }
  }
  return std::nullopt;
}

}  // namespace uir
