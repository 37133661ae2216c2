// Each warning says what the program does, and how to get the meaning that was probably wanted.
#include <fmt/core.h>

#include <map>
#include <set>

#include "verifier/checks/checks.h"
#include "verifier/value_numbers.h"

namespace uir {
namespace {

class Warner {
 public:
  Warner(const Analysis& analysis, Diagnostics& diagnostics)
      : analysis_(analysis),
        program_(analysis.program),
        placement_(analysis.placement),
        diagnostics_(diagnostics),
        numbers_(value_numbers(analysis)),
        warned_(program_.size(), false),
        visited_by_(program_.size(), Id::None),
        steps_left_(200 * std::ssize(placement_.order)) {}

  void run() {
    std::set<Id> unended;            // ranges above this line whose ends are below it
    std::map<Id, Id> latest_store;   // by place
    std::map<Id, Id> earliest_load;  // by place
    for (Id id : program_.ids()) {
      const Statement& statement = program_[id];
      if (statement.op == Op::Div || statement.op == Op::Mod) check_divisor(id);
      if (!placement_.needed[id]) continue;
      if (statement.op == Op::Range) unended.insert(id);
      if (statement.op == Op::End) {
        unended.erase(statement.operand(1));
        check_loads_outside(statement.operand(1));
      } else if (statement.op == Op::Store) {
        check_store_outside(id, unended);
        if (const auto load = earliest_load.find(place(id)); load != earliest_load.end())
          check_read_once(id, load->second);
        latest_store[place(id)] = id;
      } else if (statement.op == Op::Load) {
        if (const auto store = latest_store.find(place(id)); store != latest_store.end())
          check_old_version(id, store->second);
        earliest_load.try_emplace(place(id), id);
      }
    }
    check_unused();
  }

 private:
  std::string name(Id id) const { return program_.spelling(id); }
  Id place(Id access) const { return numbers_[program_[access].operand(0)]; }

  Diagnostic& warn(Code code, Id id, std::string message) {
    warned_[id] = true;
    return diagnostics_.report(code, program_[id].where, std::move(message));
  }

  // The loads that the values in `work` are computed from, on lines from `first` on.
  std::vector<Id> loads_feeding(std::vector<Id> work, Id first, Id asker) {
    std::vector<Id> loads;
    while (!work.empty() && steps_left_-- > 0) {
      const Id id = work.back();
      work.pop_back();
      if (id < first || !analysis_.facts[id].from_load || std::exchange(visited_by_[id], asker) == asker)
        continue;
      if (program_[id].op == Op::Load) loads.push_back(id);
      for (const Operand& operand : program_[id].operands) work.push_back(operand.id);
    }
    return loads;
  }

  void check_store_outside(Id store, const std::set<Id>& unended) {
    const auto outside =
        std::ranges::find_if(unended, [&](Id range) { return !placement_.runs_in(range, store); });
    if (outside == unended.end()) return;
    warn(Code::RunsOutside, store,
         fmt::format("{} is written inside the loop over {}, but runs outside it", name(store),
                     name(*outside)))
        .note(fmt::format("it does not depend on {} (line {}), so it is not repeated", name(*outside),
                          program_.line(*outside)))
        .help(fmt::format(
            "to run it in each iteration, store to after {} {}; if once is right, move it out of the loop",
            name(program_[store].operand(0)), name(*outside)));
  }

  void check_loads_outside(Id range) {
    std::set<Id> stored;
    std::vector<Id> imported;
    for (Id id : placement_.inside(range)) {
      if (program_[id].op == Op::Store) stored.insert(analysis_.facts[id].buffer);
      for (const Operand& operand : program_[id].operands) {
        if (operand.id > range && analysis_.facts[operand.id].from_load &&
            !placement_.runs_in(range, operand.id))
          imported.push_back(operand.id);
      }
    }
    for (Id load : loads_feeding(std::move(imported), range, range)) {
      if (warned_[load] || !stored.contains(analysis_.facts[load].buffer)) continue;
      warn(Code::RunsOutside, load,
           fmt::format("{} is written inside the loop over {}, but runs before it", name(load), name(range)))
          .note(fmt::format(
              "it is also used outside that loop, so it is read once, and misses the loop's stores to {}",
              name(analysis_.facts[load].buffer)))
          .help(
              "load once for the loop and again for the use outside it; if once is right, move it above the "
              "range");
    }
  }

  void check_read_once(Id store, Id earliest) {
    const std::vector<Id> loops = placement_.loops_around(store);
    if (loops.empty() || earliest > std::ranges::max(loops)) return;
    for (Id load : loads_feeding({program_[store].operand(1)}, earliest, store)) {
      if (warned_[load] || place(load) != place(store)) continue;
      const auto loop = std::ranges::find_if(
          loops, [&](Id range) { return load < range && !placement_.runs_in(range, load); });
      if (loop == loops.end()) continue;
      warn(Code::ReadOnce, load,
           fmt::format("{} is read once, before the loop over {} that updates the same element", name(load),
                       name(*loop)))
          .note(fmt::format(
              "each iteration of {} (line {}) starts from that old value, so only the last one counts",
              name(store), program_.line(store)))
          .help(fmt::format("to accumulate, move the load below the range (line {})", program_.line(*loop)));
    }
  }

  void check_old_version(Id load, Id store) {
    if (placement_.position[load] > placement_.position[store]) return;
    warn(Code::OldVersion, load,
         fmt::format("{} is written below the store {}, but runs before it", name(load), name(store)))
        .note(fmt::format("it does not depend on that store (line {}), so it reads the older value",
                          program_.line(store)))
        .help(fmt::format("to read what was stored, load after {} {}; if the older value is right, move the "
                          "load above the store",
                          name(program_[load].operand(0)), name(visible_effect(store, load))));
  }

  // The store, or the end of the outermost loop around it that is closed above the load.
  Id visible_effect(Id store, Id load) const {
    while (placement_.loop_of[store] != Id::None && placement_.end_of[placement_.loop_of[store]] < load)
      store = placement_.end_of[placement_.loop_of[store]];
    return store;
  }

  void check_divisor(Id id) {
    const Operand& divisor = program_[id].operands[1];
    if (!analysis_.has_interval(id) || !analysis_.interval(divisor.id).holds(0)) return;
    diagnostics_.report(Code::ZeroDivisor, divisor.where, "this divisor may be 0")
        .labelled("in " + analysis_.interval(divisor.id).text())
        .note(program_[id].op == Op::Div ? "x / 0 is 0" : "x mod 0 is x")
        .help(fmt::format("if that is not wanted, keep it from 0, as with max {} 1", name(divisor.id)));
  }

  // Of a chain of unused values only the last is reported, since the others follow from it.
  void check_unused() {
    IdMap<bool> excused = placement_.needed;
    for (Id id : program_.ids_backwards()) {
      const Statement& statement = program_[id];
      const bool harmless =
          statement.op == Op::After || statement.op == Op::Group || statement.op == Op::Literal;
      if (harmless && !excused[id]) continue;
      if (!excused[id] && !is_root(statement.op) && statement.where.expansion == 0) {
        warn(Code::Unused, id, fmt::format("no store needs {}, so it is never run", name(id)))
            .help("use it in what is stored, or delete the line");
      }
      for_each_use(statement, [&](Id used) { excused[used] = true; });
    }
  }

  const Analysis& analysis_;
  const Program& program_;
  const Placement& placement_;
  Diagnostics& diagnostics_;
  IdMap<Id> numbers_;
  IdMap<bool> warned_;
  IdMap<Id> visited_by_;
  int64_t steps_left_;  // keeps the searches linear in the program's length
};

}  // namespace

void warn_of_slips(const Analysis& analysis, Diagnostics& diagnostics) {
  Warner(analysis, diagnostics).run();
}

}  // namespace uir
