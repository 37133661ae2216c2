// A counter is swept if its loop has a fixed bound, and if it has a say in one atom of one coordinate and in
// nothing else. The values of such atoms are listed, and stores that differ in only one list are joined.
#include "verifier/dependence/sweeps.h"

#include <functional>

#include "interval/rules.h"
#include "verifier/dependence/rehearsal.h"
#include "verifier/dependence/values.h"

namespace uir {
namespace {

constexpr int64_t kMostListed = 4096;

// Rising, and no two touch.
using Runs = std::vector<Interval>;

Runs joined(Runs runs) {
  std::ranges::sort(runs, {}, &Interval::lo);
  Runs result;
  for (const Interval run : runs) {
    if (result.empty() || run.lo > result.back().hi + 1) result.push_back(run);
    result.back().hi = std::max(result.back().hi, run.hi);
  }
  return result;
}

// A store whose coordinate along each axis is a sum that is left, plus any number in some runs.
struct Swept {
  Id loop;  // the innermost around it that is not swept
  Id gate;
  std::vector<Affine<Id>> sums = {};
  std::vector<Runs> runs = {};

  bool operator<(const Swept& other) const {
    return std::tie(loop, gate, sums, runs) < std::tie(other.loop, other.gate, other.sums, other.runs);
  }
};

class Sweeper {
 public:
  Sweeper(const Analysis& analysis, Id loop, Id in_first_of)
      : analysis_(analysis), loop_(loop), in_first_of_(in_first_of) {}

  Swept sweep(const Sweep& store) {
    const Statement& statement = analysis_[store.store];
    Swept swept{analysis_.placement.loop_of[store.store], statement.gate()};
    std::multiset<Id> uses;
    const auto note = [&](Id value) { uses.insert(sources_of(value).begin(), sources_of(value).end()); };
    if (swept.gate != Id::None && analysis_.is_scalar(swept.gate) && interval(swept.gate).lo == 1)
      swept.gate = Id::None;
    if (swept.gate != Id::None) note(swept.gate);
    for (Id range : analysis_.placement.loops_around(store.store)) {
      if (!runs_whole(range)) note(analysis_[range].operand(0));
    }
    for (const IndexSum& axis : store.place.axes) {
      for (const auto& term : swept.sums.emplace_back(expanded(ProgramValues{analysis_}, axis.values)).terms)
        note(term.first);
    }
    for (Affine<Id>& sum : swept.sums) {
      std::vector<std::pair<Id, Wide>> terms(sum.terms.begin(), sum.terms.end());
      std::ranges::sort(terms, {}, [&](const auto& term) {
        return std::pair(term.second * term.second, analysis_[term.first].op != Op::Range);
      });
      Runs& runs = swept.runs.emplace_back(Runs{Interval::point(std::exchange(sum.constant, 0))});
      for (const auto& [atom, scale] : terms) {
        const auto is_free = [&](Id counter) { return uses.count(counter) == 1 && can_sweep(counter); };
        const std::set<Id>& sources = sources_of(atom);
        const auto counter = std::ranges::find_if(sources, is_free);
        if (counter == sources.end()) continue;
        if (goes_round(atom, *counter)) {
          if (!add_all(runs, {0, analysis_.interval(analysis_[atom].operand(1)).lo - 1}, scale)) continue;
        } else if (atom == *counter ? !add_all(runs, analysis_.interval(atom), scale)
                                    : sources.size() > 1 || !add_each(runs, atom, *counter, scale)) {
          continue;
        }
        sum.terms.erase(atom);
        uses.erase(*counter);
      }
    }
    const auto adds_nothing = [&](Id range) {
      const bool is_guard = range != Id::None && in_first_of_ != Id::None && range != in_first_of_ &&
                            analysis_.interval(range).is_point();
      return (is_guard ? runs_whole(range) : can_sweep(range)) && !uses.contains(range);
    };
    while (adds_nothing(swept.loop)) swept.loop = analysis_.placement.loop_of[swept.loop];
    return swept;
  }

 private:
  // The counters that a value is computed from, and Id::None if it also comes from something else.
  const std::set<Id>& sources_of(Id value) {
    if (const auto known = sources_.find(value); known != sources_.end()) return known->second;
    const Statement& statement = analysis_[value];
    if (analysis_.has_interval(value) && analysis_.interval(value).is_point()) return sources_[value];
    if (statement.op == Op::Range) return sources_[value] = {value};
    std::set<Id> all;
    if (!is_arithmetic(statement.op)) all.insert(Id::None);
    if (++depth_ > kMostExpanded) is_lost_ = true;
    for (size_t k = 0; k < statement.operands.size() && !is_lost_ && !is_effect(statement.op); k++)
      all.insert(sources_of(statement.operand(k)).begin(), sources_of(statement.operand(k)).end());
    depth_--;
    return sources_[value] = is_lost_ ? std::set{Id::None} : std::move(all);
  }

  // It is narrower than the verifier's where a counter is known to be 0.
  Interval interval(Id value, int depth = 0) {
    const Statement& statement = analysis_[value];
    if (value == in_first_of_) return Interval::point(0);
    if (in_first_of_ == Id::None || !is_arithmetic(statement.op) || depth > kMostExpanded)
      return analysis_.interval(value);
    if (const auto known = intervals_.find(value); known != intervals_.end()) return known->second;
    std::array<Interval, 3> in{};
    for (size_t k = 0; k < statement.operands.size(); k++) in[k] = interval(statement.operand(k), depth + 1);
    if (statement.op == Op::Where && in[0].is_point()) return intervals_[value] = in[in[0].lo == 1 ? 1 : 2];
    return intervals_[value] =
               derive(statement.op, analysis_.operand_dtype(value), analysis_.dtype(value), in).interval;
  }

  bool runs_whole(Id range) {
    return interval(analysis_[range].operand(0)).lo > analysis_.interval(range).hi;
  }
  bool can_sweep(Id range) {
    return range != Id::None && !is_lost_ && !analysis_.placement.nests(range, loop_) && runs_whole(range);
  }

  // Whether the atom is a slot of a ring, and the counter takes it all the way round from wherever it starts.
  bool goes_round(Id atom, Id counter) {
    if (analysis_[atom].op != Op::Mod) return false;
    const Id position = analysis_[atom].operand(0);
    const Interval slots = analysis_.interval(analysis_[atom].operand(1));
    const Affine<Id> sum = expanded(ProgramValues{analysis_}, Affine<Id>().add_term(position, 1));
    const auto stays = [&](const auto& term) {
      const std::set<Id>& sources = sources_of(term.first);
      return term.first == counter ||
             (!sources.contains(Id::None) && std::ranges::none_of(sources, [&](Id range) {
               return !analysis_.placement.nests(range, loop_);
             }));
    };
    return slots.is_point() && Interval{1, analysis_.interval(counter).hi + 1}.holds(slots) &&
           analysis_.interval(position).lo >= 0 && sum.scale_of(counter) == 1 &&
           std::ranges::all_of(sum.terms, stays);
  }

  // These add each multiple of some values to each number in the runs, unless that would take too many.
  static bool add_all(Runs& runs, Interval values, Wide scale) {
    if (runs.size() > 1 || runs[0].hi - runs[0].lo + 1 < Interval::point(scale).magnitude())
      return add_listed(runs, values.hi + 1, [&](Word step) { return step * scale; });
    runs[0] = runs[0] + values * scale;
    return true;
  }

  bool add_each(Runs& runs, Id atom, Id counter, Wide scale) {
    Rehearsal& rehearsal = rehearsal_ ? *rehearsal_ : rehearsal_.emplace(analysis_);
    return add_listed(runs, analysis_.interval(counter).hi + 1, [&](Word step) {
      rehearsal.start_iteration({{counter, step}});
      const std::optional<Word> word = rehearsal.value(atom);
      return word ? std::optional(to_wide(analysis_.dtype(atom), *word) * scale) : std::nullopt;
    });
  }

  static bool add_listed(Runs& runs, Wide count, const std::function<std::optional<Wide>(Word)>& offset_at) {
    if (count * runs.size() > kMostListed) return false;
    Runs sums;
    for (Word step = 0; step < count; step++) {
      const std::optional<Wide> offset = offset_at(step);
      if (!offset) return false;
      for (const Interval run : runs) sums.push_back(run + Interval::point(*offset));
    }
    runs = joined(std::move(sums));
    return true;
  }

  const Analysis& analysis_;
  Id loop_;
  Id in_first_of_;
  std::map<Id, Interval> intervals_;
  std::map<Id, std::set<Id>> sources_;
  int depth_ = 0;
  bool is_lost_ = false;  // some chain of values was too long to follow
  std::optional<Rehearsal> rehearsal_;
};

using Families = std::map<Swept, std::vector<const Sweep*>>;  // with the stores that make up each

Families joined_along(const Families& families, size_t axis) {
  std::map<Swept, std::pair<Runs, std::vector<const Sweep*>>> alike;
  for (const auto& [swept, stores] : families) {
    Swept rest = swept;
    rest.runs[axis].clear();
    auto& [runs, members] = alike[rest];
    runs.insert(runs.end(), swept.runs[axis].begin(), swept.runs[axis].end());
    members.insert(members.end(), stores.begin(), stores.end());
  }
  Families result;
  for (auto& [rest, own] : alike) {
    Swept whole = rest;
    whole.runs[axis] = joined(std::move(own.first));
    result[whole] = std::move(own.second);
  }
  return result;
}

}  // namespace

std::vector<Sweep> sweeps_of(const Analysis& analysis, const std::vector<Sweep>& stores, Id loop,
                             Id in_first_of) {
  std::vector<Sweep> sweeps;
  Sweeper sweeper(analysis, loop, in_first_of);
  Families families;
  for (const Sweep& store : stores) {
    store.place.variable_extents.empty() ? families[sweeper.sweep(store)].push_back(&store)
                                         : sweeps.push_back(store);
  }
  for (size_t axis = stores.empty() ? 0 : stores[0].place.axes.size(); axis-- > 0;)
    families = joined_along(families, axis);
  for (const auto& [swept, members] : families) {
    if (std::ranges::any_of(swept.runs, [](const Runs& runs) { return runs.size() > 1; })) {
      for (const Sweep* store : members) sweeps.push_back(*store);
      continue;
    }
    Place& place = sweeps.emplace_back(Sweep{members[0]->store, {members[0]->place.frame}}).place;
    for (size_t axis = 0; axis < swept.sums.size(); axis++) {
      const Interval run = swept.runs[axis][0];
      place.axes.push_back({Affine<Id>(swept.sums[axis]).add({run.lo})});
      if (run.is_point()) continue;
      place.axes.back().variables.add_term(place.variable_extents.size(), 1);
      place.variable_extents.push_back(static_cast<int64_t>(run.hi - run.lo + 1));
    }
    const Placement& placement = analysis.placement;
    const auto is_settled = [&](const auto& term) {
      const Id changes_in = analysis[term.first].op == Op::Range ? term.first : placement.loop_of[term.first];
      return in_first_of == Id::None && placement.nests(changes_in, loop);
    };
    sweeps.back().is_sure =
        swept.gate == Id::None &&
        (in_first_of == Id::None ? placement.nests(swept.loop, loop) : swept.loop == in_first_of) &&
        std::ranges::all_of(
            swept.sums, [&](const Affine<Id>& sum) { return std::ranges::all_of(sum.terms, is_settled); });
  }
  return sweeps;
}

}  // namespace uir
