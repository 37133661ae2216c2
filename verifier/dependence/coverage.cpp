// Four tests, each dearer than the last. A load may follow a store to the very same place. Or it lies in a
// box that is written: a stage is usually whole before anything reads it, and a sliding window from its first
// iteration on. sweeps.h finds most such boxes, and the solver some more. The last test is exact, and for one
// load: is there an iteration that loads an element, and no earlier one that stores it?
#include "verifier/dependence/coverage.h"

#include "verifier/dependence/formula_nodes.h"
#include "verifier/dependence/iteration.h"
#include "verifier/dependence/sweeps.h"

namespace uir {
namespace {

using Box = std::vector<Interval>;  // one an axis

bool meet(const Box& a, const Box& b) {
  return std::ranges::equal(a, b, [](Interval one, Interval other) { return one.meets(other); });
}

class Coverage {
 public:
  Coverage(const Analysis& analysis, const std::vector<Id>& accesses, Solver& solver)
      : analysis_(analysis),
        placement_(analysis.placement),
        alloc_(analysis.facts[accesses[0]].buffer),
        solver_(solver) {
    for (Place& place : places_of(analysis, accesses)) {
      for (const Formula& extent : place.variable_extents) place.is_exact &= is_linear(extent);
      Access& access = accesses_.emplace_back(Access{accesses[accesses_.size()], std::move(place)});
      for (const IndexSum& axis : access.place.axes) {
        const Reach reach = reach_of(ProgramValues{analysis}, axis.values) + spread_of(access.place, axis);
        const Formula last = access.place.frame[access.box.size()] - 1;
        const auto inside = [most = last.most()](Wide end) { return std::clamp<Wide>(end, 0, most); };
        access.box.push_back({inside(reach.interval.lo), inside(reach.interval.hi)});
        access.reaches.push_back(
            Reach::of({access.box.back().lo, lesser(reach.hi(), last, reach.limits()), reach.limits()},
                      access.box.back()));
      }
    }
  }

  std::optional<Unwritten> run() {
    for (size_t k = 0; k < accesses_.size(); k++) {
      const Access& access = accesses_[k];
      if (is_store(access)) {
        if (is_sure_and_scalar(access))
          sure_stores_[access.place.position()].insert(placement_.loop_of[access.id]);
      } else if (!follows_its_store(access) && !is_in_written_box(access) && !proves_box_from(k)) {
        if (std::optional<Unwritten> found = ask_about(access)) return found;
      }
    }
    return std::nullopt;
  }

 private:
  struct Access {
    Id id;
    Place place;
    Box box = {};                     // holds all that it touches
    std::vector<Reach> reaches = {};  // the same, by the free sizes
  };

  // From some point on, in each iteration of the loop.
  struct Written {
    Id loop;
    std::vector<Affine<Id>> corner;
    Box box;             // from that corner
    Extents lasts = {};  // if there are any, it goes no further
  };

  bool is_store(const Access& access) const { return analysis_.overwrites(access.id); }
  bool is_sure_and_scalar(const Access& access) const {
    return analysis_[access.id].gate() == Id::None && access.place.variable_extents.empty() &&
           access.place.is_exact;
  }

  bool follows_its_store(const Access& load) const {
    const auto stores =
        is_sure_and_scalar(load) ? sure_stores_.find(load.place.position()) : sure_stores_.end();
    if (stores == sure_stores_.end()) return false;
    const std::vector<Id> loops = placement_.loops_around(load.id);
    return stores->second.contains(Id::None) ||
           std::ranges::any_of(loops, [&](Id loop) { return stores->second.contains(loop); });
  }

  bool is_in_written_box(const Access& load) const {
    const ProgramValues values{analysis_};
    return std::ranges::any_of(written_, [&](const Written& written) {
      for (size_t axis = 0; axis < load.box.size(); axis++) {
        const IndexSum& index = load.place.axes[axis];
        const Affine<Id>& corner = written.corner[axis];
        const Interval reach = corner == Affine<Id>()
                                   ? load.box[axis]
                                   : interval_of(values, expanded(values, index.values).add(corner, -1)) +
                                         spread_of(load.place, index).interval;
        if (!written.box[axis].holds(reach)) return false;
        if (!written.lasts.empty() && !load.reaches[axis].is_within(written.lasts[axis])) return false;
      }
      return placement_.runs_in(written.loop, load.id);
    });
  }

  // A fixed box is still written after a loop that is sure to run.
  void remember(Written written) {
    const bool is_fixed = std::ranges::all_of(written.corner, &Affine<Id>::is_constant);
    while (is_fixed && written.loop != placement_.loop_of[alloc_] &&
           analysis_.interval(analysis_[written.loop].operand(0)).lo > 0)
      written.loop = placement_.loop_of[written.loop];
    written_.push_back(std::move(written));
  }

  bool takes_boxes(const std::vector<Sweep>& sweeps, Id loop, const Access& load) {
    for (const Sweep& sweep : sweeps) {
      if (!sweep.is_sure || sweep.place.variable_extents.empty()) continue;
      Written written{loop, {}, {}};
      for (const IndexSum& axis : sweep.place.axes) {
        written.corner.push_back({0, axis.values.terms});
        written.box.push_back(spread_of(sweep.place, axis).interval + Interval::point(axis.values.constant));
      }
      remember(std::move(written));
    }
    return is_in_written_box(load);
  }

  // Of the stores that pass `test` and could write into `box`.
  std::vector<Sweep> stores(const std::function<bool(Id)>& test, const Box& box) {
    std::vector<Sweep> found;
    for (const Access& access : accesses_) {
      if (is_store(access) && access.place.is_exact && --steps_left_ > 0 && test(access.id) &&
          meet(access.box, box))
        found.push_back({access.id, access.place});
    }
    return found;
  }

  bool is_above(Id store, Id load) const { return placement_.position[store] < placement_.position[load]; }

  // The loops from `loop` outwards that the alloc outlives, and that have earlier iterations.
  std::vector<Id> loops_outlived(Id loop) const {
    std::vector<Id> loops;
    for (; loop != placement_.loop_of[alloc_]; loop = placement_.loop_of[loop]) {
      if (!analysis_.interval(loop).is_point()) loops.push_back(loop);
    }
    return loops;
  }

  bool proves_box_from(size_t first) {
    const Access& load = accesses_[first];
    const auto last_store = std::find_if(accesses_.rend() - static_cast<int64_t>(first), accesses_.rend(),
                                         [&](const Access& access) { return is_store(access); });
    if (last_store == accesses_.rend()) return false;
    Id loop = placement_.loop_of[load.id];
    while (!placement_.runs_in(loop, last_store->id)) loop = placement_.loop_of[loop];
    std::vector<Reach> wanted = load.reaches;  // by this load and those that follow it, up to the next store
    for (size_t k = first; k < accesses_.size() && !is_store(accesses_[k]); k++)
      std::ranges::transform(wanted, accesses_[k].reaches, wanted.begin(),
                             [](const Reach& a, const Reach& b) { return hull(a, b); });
    if (std::exchange(tried_, {loop, last_store->id}) == std::pair(loop, last_store->id)) return false;

    Box whole;
    for (const int64_t extent : load.place.frame.most()) whole.push_back({0, extent - 1});
    const std::vector<Sweep> above =
        sweeps_of(analysis_, stores([&](Id id) { return is_above(id, load.id); }, whole), loop);
    if (takes_boxes(above, loop, load)) return true;
    for (const Id sliding : loops_outlived(loop)) {
      const auto is_inside = [&](Id id) { return is_above(id, load.id) && placement_.runs_in(sliding, id); };
      if (takes_boxes(sweeps_of(analysis_, stores(is_inside, whole), loop, sliding), sliding, load))
        return true;
    }
    Written box{loop, std::vector<Affine<Id>>(wanted.size()), {}};
    for (const Reach& side : wanted) {
      box.box.push_back(side.interval);
      box.lasts.push_back(side.hi());
    }
    bool is_proved = is_written(box, above, false);
    // A ring whose rows are free in length has no sweep.
    for (const Id sliding : load.place.frame.is_static() ? std::vector<Id>() : loops_outlived(loop)) {
      if (is_proved) break;
      const auto is_inside = [&](Id id) {
        const Id own = own_loop(id, sliding);
        return is_above(id, load.id) && placement_.runs_in(sliding, id) &&
               (own == Id::None || !placement_.runs_in(own, load.id));
      };
      box.loop = sliding;
      is_proved = is_written(box, sweeps_of(analysis_, stores(is_inside, whole), sliding), true);
    }
    if (is_proved) remember(std::move(box));
    return is_proved && is_in_written_box(load);
  }

  // So that no case that is ruled out has a say on them.
  void describe_sizes(Iteration& now) const {
    for (const FreeSize& size : analysis_.free_sizes) now.value(size.id);
  }

  bool is_written(const Written& box, const std::vector<Sweep>& sweeps, bool in_first_iteration) {
    const Id loop = box.loop;
    Problem problem;
    Iteration now(analysis_, problem);
    describe_sizes(now);
    if (in_first_iteration) problem.require(problem.apply(Op::CmpEq, {now.value(loop), problem.constant(0)}));
    for (const Sweep& sweep : in_first_iteration ? std::vector<Sweep>() : sweeps)
      leave_guards_open(now, sweep.store, loop);
    std::vector<Problem::Node> element;
    for (const Interval side : box.box) {
      const Formula& last = box.lasts[element.size()];
      element.push_back(problem.unknown(side));
      if (!last.is_constant()) now.require_at_most(element.back(), last);
    }
    for (Id around = loop; around != Id::None; around = placement_.loop_of[around])
      now.require_below_bound(around);
    for (const Sweep& sweep : sweeps)
      rule_out(problem, now, sweep, element, own_loop(sweep.store, loop), false);
    return solver_.solve(problem).verdict == Solution::Verdict::Impossible;
  }

  // Where one copy of a stage runs if a condition holds and another if it does not, what it says does not
  // matter.
  void leave_guards_open(Iteration& now, Id store, Id loop) const {
    for (Id guard = placement_.loop_of[store]; !placement_.nests(guard, loop);
         guard = placement_.loop_of[guard]) {
      Id condition = analysis_[guard].operand(0);
      while (analysis_[condition].op == Op::Cast || analysis_[condition].op == Op::Not)
        condition = analysis_[condition].operand(0);
      if (analysis_.dtype(condition) == DType::Bool && placement_.nests(placement_.loop_of[condition], loop))
        now.leave_open(condition);
    }
  }

  // The outermost loop around the store that is not around `loop` too; Id::None if there is none.
  Id own_loop(Id store, Id loop) const {
    Id own = Id::None;
    for (Id around = placement_.loop_of[store]; !placement_.nests(around, loop);
         around = placement_.loop_of[around])
      own = around;
    return own;
  }

  std::optional<Unwritten> ask_about(const Access& load) {
    Problem problem;
    Iteration now(analysis_, problem);
    describe_sizes(now);
    const std::vector<Problem::Node> element = now.element(load.place);
    now.require_reached(load.id);
    const Id loop = placement_.loop_of[load.id];
    bool exact = std::ranges::all_of(accesses_, [](const Access& access) { return access.place.is_exact; });
    for (const Sweep& sweep :
         sweeps_of(analysis_, stores([&](Id id) { return is_above(id, load.id); }, load.box), loop))
      exact &= rule_out(problem, now, sweep, element, own_loop(sweep.store, loop), false);
    for (const Id outlived : loops_outlived(loop)) {
      const auto is_inside = [&](Id id) { return placement_.runs_in(outlived, id); };
      for (const Sweep& sweep : sweeps_of(analysis_, stores(is_inside, load.box), loop))
        exact &= rule_out(problem, now, sweep, element, outlived, true);
    }
    const Solution& solution = solver_.solve(problem);
    if (solution.verdict == Solution::Verdict::Impossible) return std::nullopt;
    if (solution.verdict == Solution::Verdict::TooHard || !exact || steps_left_ <= 0 ||
        !has_only_counters(now))
      return Unwritten{load.id};
    return Unwritten{load.id, solution.position(problem, element, load.place.frame.most())};
  }

  bool has_only_counters(const Iteration& iteration) const {
    return std::ranges::all_of(iteration.unknowns(), [&](const auto& unknown) {
      return analysis_[unknown.first].op == Op::Range || analysis_[unknown.first].op == Op::Free;
    });
  }

  // Requires that the store does not write the wanted element: not in this run of `loop`, or not in an
  // `earlier` iteration of it. Gives false, and requires nothing, if its place or gate depends on data: such
  // a store cannot be counted on to write any one element.
  bool rule_out(Problem& problem, Iteration& now, const Sweep& store,
                const std::vector<Problem::Node>& wanted, Id loop, bool earlier) {
    const Statement& statement = analysis_[store.store];
    bool exact = statement.gate() == Id::None || analysis_.is_scalar(statement.operand(2));
    problem.rule_out([&] {
      Iteration then(now, varying_.try_emplace(loop, analysis_, loop).first->second);
      if (earlier) problem.require(problem.apply(Op::CmpLt, {then.value(loop), now.value(loop)}));
      const std::vector<Problem::Node> element = then.element(store.place);
      for (size_t axis = 0; axis < element.size(); axis++)
        problem.require(problem.apply(Op::CmpEq, {element[axis], wanted[axis]}));
      then.require_reached(store.store);
      Problem::Case stored{then.variables(), exact = exact && has_only_counters(then)};
      for (const auto& [id, node] : then.unknowns()) stored.unknowns.push_back(node);
      return stored;
    });
    return exact;
  }

  const Analysis& analysis_;
  const Placement& placement_;
  Id alloc_;
  Solver& solver_;
  std::vector<Access> accesses_;
  std::map<Affine<Id>, std::set<Id>> sure_stores_;  // by position: the loops that they are in
  std::vector<Written> written_;
  std::pair<Id, Id> tried_ = {Id::None,
                              Id::None};  // the loop, and the last store, of the last search for boxes
  std::map<Id, Varying> varying_;
  int64_t steps_left_ = 2'000'000;
};

}  // namespace

std::optional<Unwritten> first_unwritten(const Analysis& analysis, const std::vector<Id>& accesses,
                                         Solver& solver) {
  return Coverage(analysis, accesses, solver).run();
}

}  // namespace uir
