// The forward sweep is the program itself, working on copies of the params that it stores to. The backward
// sweep takes each loop from its last iteration to its first, and computes the body's values again. A load
// whose buffer has changed by then is read from a tape, which the forward sweep fills. Whatever turns out not
// to be needed, tapes included, is dropped when the sketch is finished.
//
// The gradient of a value or a buffer is a pending value for as long as possible, so that tensor programs
// give tensor programs. It moves to a shadow buffer when an inner loop adds to it, or a store overwrites a
// part.
#include "passes/gradient/sweeps.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "passes/gradient/activity.h"
#include "passes/gradient/gradient.h"
#include "passes/gradient/rules.h"
#include "passes/gradient/shortcuts.h"
#include "passes/gradient/ties.h"

namespace uir::autodiff {
namespace {

class Sweeps {
 public:
  Sweeps(const Analysis& source, Sketch& sketch, Copier copies, const GradientParams& params,
         Shortcuts* shortcuts)
      : source_(source),
        placement_(source.placement),
        sketch_(sketch),
        copies_(std::move(copies)),
        params_(params),
        shortcuts_(shortcuts),
        around_(sketch.loop()),
        ties_(source, sketch, copies_),
        accumulates_(accumulations_in(source)),
        states_(source.program.size()) {
    std::vector<Id> chosen;
    for (const auto& [param, gradient] : params.outgoing) {
      chosen.push_back(param);
      states_[param].output = gradient;
      states_[param].active_from = 0;
    }
    activity_ = activity_of(source, chosen);
    for (Id id : placement_.order) {
      if (accumulates_[id] && ties_.is_counted(source.facts[id].buffer)) accumulates_[id] = false;
      if (source[id].op != Op::Store) continue;
      State& buffer = states_[source.facts[id].buffer];
      buffer.last_store = time_of(id);
      if (activity_.active[source[id].operand(1)])
        buffer.active_from = std::min(buffer.active_from, time_of(id));
    }
  }

  void run() {
    forward();
    backward();
  }

  // From the copies that the forward sweep worked on.
  void store_results(Copier originals) {
    for (Id param : source_.params) {
      copies_.label(param, "", "_result");
      if (states_[param].last_store > 0) store(originals[param], load(copies_[param]));
    }
  }

 private:
  void forward() {
    for (Id param : source_.params) {
      if (states_[param].last_store == 0) continue;
      copies_.label(param, "", "_copy");
      const Term copy = sketch_.alloc(around_, source_.dtype(param), copies_[param].shape());
      store(copy, load(copies_[param]));
      copies_[param] = copy;
    }
    for (Id id : placement_.order) {
      copies_.copy(id);
      if (around_ && source_[id].op == Op::Alloc && source_[id].operands.empty())
        copies_[id] = sketch_.alloc(around_, source_.dtype(id), copies_[id].shape());
      ties_.count(id);
      if (source_[id].op != Op::Load || !needs_tape(id)) continue;
      states_[id].tape = recorded(id, copies_[id], "_tape");
      if (ties_.is_counted(id)) states_[id].ties_tape = recorded(id, ties_[id], "_ties_tape");
    }
  }

  void backward() {
    for (const auto& [param, gradient] : params_.incoming) {
      copies_.label(param, "d_", "_value");
      const Term g = load(gradient);
      states_[param].pending = ties_.is_counted(param) ? g / cast(ties_.held_in(param), g.dtype()) : g;
    }
    for (auto next = placement_.order.rbegin(); next != placement_.order.rend(); ++next) {
      const Id id = *next;
      if (source_[id].op == Op::End) {
        enter_loop(source_[id].operand(1));
      } else if (source_[id].op == Op::Range) {
        sketch_.close_loop();
        loop_ = placement_.loop_of[id];
      } else if (source_[id].op == Op::Store) {
        undo_store(id);
      } else if (source_.facts[id].category == Category::Value && activity_.active[id]) {
        undo_value(id);
      }
    }
    for (const auto& [param, gradient] : params_.outgoing) move_to_shadow(param);
  }

  struct State {
    Term pending = {};  // the gradient so far is this plus what the shadow holds
    Term shadow = {};
    Term output = {};  // of a chosen param: the param that is to be its shadow
    Term tape = {};    // of a load
    Term ties_tape = {};
    Term reversed = {};  // of a range: the loop that runs it backwards
    uint32_t last_store = 0;
    uint32_t active_from = UINT32_MAX;  // when a buffer first holds something that needs a gradient
  };

  // From 1. All the statements of an outermost loop have the same.
  uint32_t time_of(Id id) const {
    const std::vector<Id> loops = placement_.loops_around(id);
    return placement_.position[loops.empty() ? id : loops[0]] + 1;
  }

  bool is_here(Id id) const { return placement_.loop_of[id] == loop_; }

  bool needs_tape(Id load) const {
    const Id buffer = source_.facts[load].buffer;
    return placement_.loop_of[load] != Id::None &&
           (placement_.loop_of[buffer] != Id::None || states_[buffer].last_store >= time_of(load));
  }

  // An end of a loop bound's interval, as a formula in the sizes where there is a simple one. Should it ever
  // be too small for a tape, the bounds proof fails.
  Size end_of(Id id, bool upper, int budget = 8) const {
    if (source_.is_sized(id)) return copies_.size(id);
    const Op op = source_[id].op;
    const auto part = [&](size_t k, bool end) { return end_of(source_[id].operand(k), end, budget - 1); };
    if (budget > 0 && !source_.facts[id].may_wrap) {
      if (op == Op::Range) return upper ? greater(part(0, true), 1) - 1 : 0;
      if (op == Op::Add) return part(0, upper) + part(1, upper);
      if (op == Op::Sub) return part(0, upper) - part(1, !upper);
      if (op == Op::Min) return lesser(part(0, upper), part(1, upper));
      if (op == Op::Max) return greater(part(0, upper), part(1, upper));
      if (op == Op::Clamp) return lesser(greater(part(0, upper), part(1, upper)), part(2, upper));
    }
    return static_cast<int64_t>(upper ? source_.interval(id).hi : source_.interval(id).lo);
  }

  // A tape of `value`, which is what the load gives or has its shape.
  Term recorded(Id load, Term value, const std::string& suffix) {
    Sizes shape;
    for (Id range : placement_.loops_around(load))
      shape.push_back(greater(end_of(source_[range].operand(0), true), 1));
    std::ranges::copy(copies_[load].shape(), std::back_inserter(shape));
    copies_.label(load, "", suffix);
    const Term tape = sketch_.alloc(around_, value.dtype(), shape);
    store(place_on(tape, load), value);
    return tape;
  }

  Term place_on(Term tape, Id load) {
    std::vector<Term> offsets;
    for (Id range : placement_.loops_around(load)) offsets.push_back(copies_[range]);
    offsets.resize(tape.rank(), sketch_.value_of(0));
    return shrink(tape, offsets, copies_[load].shape());
  }

  void enter_loop(Id range) {
    for (Id id : placement_.inside(range)) {
      if (source_[id].op != Op::Load && source_[id].op != Op::Store) continue;
      const Id buffer = source_.facts[id].buffer;
      if (activity_.active[buffer] && is_here(buffer)) move_to_shadow(buffer);
    }
    const Id bound = source_[range].operand(0);
    copies_.label(range, "", "_back");
    const Term step = states_[range].reversed = sketch_.open_loop(copies_[bound]);
    copies_.label(range);
    if (source_.is_sized(bound)) {
      copies_[range] = sketch_.value_of(greater(copies_.size(bound), 1) - 1) - step;
    } else {  // each max changes nothing but the interval
      const Term last = plus(compute(Op::Max, {copies_[bound], like(step, 1)}), -1);
      copies_[range] = compute(Op::Max, {last - step, like(step, 0)});
    }
    loop_ = range;
    for (Id id : placement_.inside(range)) {
      if (!is_here(id) || is_effect(source_[id].op) || source_[id].op == Op::Range) continue;
      copies_.copy(id);
      const State& state = states_[id];
      if (state.tape) copies_[id] = load(place_on(state.tape, id));
      if (state.ties_tape) {
        ties_[id] = load(place_on(state.ties_tape, id));
      } else {
        ties_.count(id);
      }
    }
  }

  // Afterwards the shadow exists, and nothing is pending.
  Term move_to_shadow(Id id) {
    State& state = states_[id];
    copies_.label(id, "d_");
    if (state.shadow && state.pending) state.pending = load(state.shadow) + state.pending;
    if (!state.shadow && state.output && !state.pending) state.pending = like(state.output, 0);
    if (state.pending) store(shadow_of(id), std::exchange(state.pending, {}));
    return shadow_of(id);
  }

  Term shadow_of(Id id) {
    State& state = states_[id];
    if (state.output) state.shadow = state.output;
    if (!state.shadow) {
      const Id loop = placement_.loop_of[id];
      state.shadow = sketch_.alloc(loop == Id::None ? around_ : states_[loop].reversed, source_.dtype(id),
                                   copies_[id].shape());
    }
    return state.shadow;
  }

  // What a user gives to a running result is shared among the terms that are tied for it.
  Term for_each_tied(Id id, Term g, const std::vector<Id>& path = {}) {
    return ties_.is_counted(id) ? g / cast(copies_.follow(path, ties_[id]), g.dtype()) : g;
  }

  void give_to_operand(Id user, size_t operand, Term g) {
    const Id id = source_[user].operand(operand);
    add(id, ties_.runs_through(user, operand) ? g : for_each_tied(id, g));
  }

  // Adds `g` to the gradient of the region of `id` that `path` names.
  void add(Id id, Term g, const std::vector<Id>& path = {}) {
    const bool is_one_element = g.rank() == 0 && !source_.is_scalar(id);
    if (is_here(id) && !is_one_element) {
      for (Id step : path) g = through_movement(copies_[step], 0, g);
      Term& pending = states_[id].pending;
      pending = reshape(pending ? pending + g : g, copies_[id].shape());
    } else {
      const Term place = copies_.follow(path, is_here(id) ? move_to_shadow(id) : shadow_of(id));
      store(place, load(place) + g);
    }
  }

  void undo_store(Id id) {
    const Statement& statement = source_[id];
    const Id buffer = source_.facts[id].buffer;
    State& state = states_[buffer];
    if (!activity_.active[buffer] || (!state.pending && !state.shadow)) return;
    if (state.shadow) move_to_shadow(buffer);
    const std::vector<Id> path = copies_.path_between(buffer, statement.operand(0));
    const Term gate = statement.operands.size() == 3 ? copies_[statement.operand(2)] : Term{};

    if (const Id value = statement.operand(1); activity_.active[value]) {
      copies_.label(value, "d_");
      const Term g =
          state.shadow ? load(copies_.follow(path, state.shadow)) : copies_.follow(path, state.pending);
      give_to_operand(id, 1, summed_to(reshape(only_if(gate, g), g.shape()), copies_[value].shape()));
    }

    // What was overwritten gets no gradient from here on. An accumulation would at once hand it back.
    const bool held_nothing = state.active_from >= time_of(id) + (loop_ == Id::None ? 0 : 1);
    if (accumulates_[id] || held_nothing) return;
    copies_.label(buffer, "d_");
    if (path.empty() && is_here(buffer) && (!gate || !state.shadow)) {
      state.pending = gate ? reshape(unless(gate, state.pending), state.pending.shape()) : Term{};
      state.shadow = {};
    } else {
      const Term place = copies_.follow(path, move_to_shadow(buffer));
      store(place, like(place, 0), gate);
    }
  }

  void undo_value(Id id) {
    const Statement& statement = source_[id];
    const State& state = states_[id];
    copies_.label(id, "d_");
    Term g = state.pending;
    if (state.shadow) g = g ? g + load(state.shadow) : load(state.shadow);
    if (!g || accumulates_[id]) return;
    if (statement.op == Op::Load) {
      const Id buffer = source_.facts[id].buffer;
      copies_.label(buffer, "d_");
      return add(buffer, g, copies_.path_between(buffer, statement.operand(0)));
    }

    // A part of a value from outside the loop touches only that part of its shadow.
    Id root = id;
    while (loop_ != Id::None && takes_views(source_[root].op) && is_here(root))
      root = source_[root].operand(0);
    if (!is_here(root)) {
      const std::vector<Id> path = copies_.path_between(root, id);
      return add(root, for_each_tied(root, g, path), path);
    }

    for (size_t k = 0; k < statement.operands.size(); k++) {
      const Id operand = statement.operand(k);
      if (activity_.bits_from[operand] != Id::None &&
          (statement.op == Op::Cast || statement.op == Op::Bitcast))
        refuse_bits(id);
      if (!activity_.active[operand]) continue;
      sketch_.label(fmt::format("d_{}", source_[operand].name), statement.where);
      if (const Term share = share_of(id, k, g)) give_to_operand(id, k, share);
    }
  }

  Term share_of(Id id, size_t operand, Term g) {
    const Term y = copies_[id];
    if (info(y->op).op_class == OpClass::Fold) return through_fold(y, g);
    if (!is_arithmetic(y->op)) return through_movement(y, operand, g);
    const Term quick = shortcuts_ && loop_ == Id::None ? shortcuts_->through_product(y, operand, g) : Term{};
    return quick ? quick : through_arithmetic(y, operand, g, ties_.is_counted(id));
  }

  [[noreturn]] void refuse_bits(Id id) const {
    const Id bitcast = activity_.bits_from[source_[id].operand(0)];
    throw GradientError(source_[bitcast].where,
                        fmt::format("the bits of {} have no derivative",
                                    source_.program.spelling(source_[bitcast].operand(0))),
                        {fmt::format("they become the float %{} on line {}, whose gradient is needed",
                                     source_[id].name, source_.program.line(id)),
                         "help: compute it with float ops, such as abs, exp or sqrt"});
  }

  const Analysis& source_;
  const Placement& placement_;
  Sketch& sketch_;
  Copier copies_;
  const GradientParams& params_;
  Shortcuts* shortcuts_;  // if they may be taken
  Term around_;           // the loop that both sweeps stand in, if any
  Ties ties_;
  Activity activity_;
  IdMap<bool> accumulates_;
  IdMap<State> states_;
  Id loop_ = Id::None;  // of the source, that is being undone
};

}  // namespace

void write_sweeps(const Analysis& source, Sketch& sketch, const Copier& copies,
                  const GradientParams& params) {
  Shortcuts shortcuts;
  Sweeps first(source, sketch, copies, params, &shortcuts);
  first.run();
  if (shortcuts.doubt()) {
    sketch.label("again", shortcuts.doubt()->where);
    sketch.open_loop(shortcuts.doubt());
    Sweeps(source, sketch, copies, params, nullptr).run();
    sketch.close_loop();
  }
  if (params.with_results) first.store_results(copies);
}

}  // namespace uir::autodiff
