// Going backwards from the stores, each value learns how it is asked for: through how many different index
// maps, which is how many copies of its code there would be, and for how many elements in all. Too many of
// either, and it gets a buffer. That bounds both the work and the code's size.
#include "passes/lower/storage_plan.h"

#include "uir/error.h"
#include "verifier/value_numbers.h"

namespace uir {
namespace {

constexpr size_t kMostCopies = 8;
constexpr double kLargestHalo = 1 << 18;
constexpr int kFoldCost = 100;
constexpr int kLongestChain = 150;  // lowering and the passes recurse along it

struct Demand {
  // By a hash of the root statement and the movement ops on the way from it: how many elements are asked for.
  std::map<uint64_t, double> paths;
  uint32_t last_use = 0;  // position in the running order of the last root that needs it
  int uses_there = 0;     // 0 if that root has read it before it stores anything
  int chain = 0;
  double copies = 1;  // of each path's code, because a schedule has inlined a stage further on
};

uint64_t mixed(uint64_t a, uint64_t b) {
  a = (a ^ b) * 0x9e3779b97f4a7c15;
  return a ^ a >> 32 ^ uint64_t { 1 } << 63;  // the top bit tells it from a root's own hash, which is its Id
}

class Planner {
 public:
  Planner(const Analysis& analysis, const LowerOptions& options)
      : analysis_(analysis),
        placement_(analysis.placement),
        options_(options),
        numbers_(value_numbers(analysis)),
        demands_(analysis.program.size()),
        cost_(analysis.program.size(), 0),
        spread_out_(analysis.program.size(), false),
        from_sparse_(spread_out_) {
    const IdMap<bool> none(analysis.program.size(), false);
    plan_ = {none, none, none, none};
  }

  StoragePlan run() {
    measure();
    for (auto id = placement_.order.rbegin(); id != placement_.order.rend(); ++id) {
      const Op op = analysis_[*id].op;
      if (op == Op::End || op == Op::Group || is_buffer(op) || is_constant(op) || op == Op::Free) continue;
      if (analysis_.facts[*id].category == Category::Value && op != Op::Range) decide(*id);
      if (op == Op::Store || op == Op::Range || plan_.stored[*id] || plan_.permutes[*id]) become_root(*id);
      pass_on(*id);
      demands_[*id].paths.clear();
    }
    return std::move(plan_);
  }

 private:
  double size(Id id) const { return static_cast<double>(element_count(analysis_.extents(id).typical())); }
  bool fits_a_buffer(Id id) const { return element_count(analysis_.shape(id)) <= kMaxExtent; }

  // A function that serves every dtype has casts that do nothing for some.
  bool computes(Id id) const {
    const Op op = analysis_[id].op;
    if (op == Op::Detach || (op == Op::Cast && analysis_.dtype(id) == analysis_.operand_dtype(id)))
      return false;
    return is_arithmetic(op) || op == Op::Reduce || op == Op::Gather || op == Op::Concat;
  }

  void measure() {
    IdMap<double> footprint(analysis_.program.size(),
                            1);  // elements in the largest thing that it is made from
    for (Id id : placement_.order) {
      const Statement& statement = analysis_[id];
      if (statement.op == Op::Store) stores_[analysis_.facts[id].buffer].push_back(placement_.position[id]);
      if (analysis_.facts[id].category != Category::Value || analysis_.is_scalar(id)) continue;
      const bool fold = info(statement.op).op_class == OpClass::Fold;
      cost_[id] = fold ? kFoldCost : computes(id) ? 1 : 0;
      for (const Operand& operand : statement.operands) {
        cost_[id] = std::min(cost_[id] + cost_[operand.id], 1000);
        footprint[id] = std::max(footprint[id], footprint[operand.id]);
      }
      from_sparse_[id] =
          analysis_.is_sparse(id) || std::ranges::any_of(statement.operands, [&](const Operand& operand) {
            return from_sparse_[operand.id];
          });
      if (fold || statement.op == Op::Load) footprint[id] = size(id);
      spread_out_[id] = size(id) > std::max(4 * footprint[id], 4096.0) && analysis_.facts[id].from_load;
    }
  }

  // Whether a load that is put off until its uses could see a later store.
  bool would_come_too_late(Id load) const {
    const auto found = stores_.find(analysis_.facts[load].buffer);
    if (found == stores_.end()) return false;
    const Demand& demand = demands_[load];
    const auto next = std::ranges::upper_bound(found->second, placement_.position[load]);
    if (next == found->second.end() || *next > demand.last_use) return false;
    if (*next < demand.last_use) return true;
    // The store that uses it is the next one. That is safe if each element is read only where it is written.
    const Id store = placement_.order[*next];
    const bool in_place = numbers_[analysis_[store].operand(0)] == numbers_[analysis_[load].operand(0)];
    return demand.uses_there > (in_place && demand.paths.contains(index_of(store)) ? 1 : 0);
  }

  // Whether a scalar is picked or folded out of a tensor that is computed by a fold.
  bool needs_loops(Id id) const {
    const Statement& statement = analysis_[id];
    return statement.op == Op::Reduce ||
           (info(statement.op).op_class == OpClass::Movement && cost_[statement.operand(0)] >= kFoldCost);
  }

  // A source that is spread out is never copied: its permute stays index arithmetic.
  bool wants_permuted_copy(Id reduce) const {
    const Id source = analysis_[reduce].operand(0);
    if (options_.reduce != ReduceStyle::Permute || spread_out_[source] || !fits_a_buffer(source))
      return false;
    const std::vector<size_t> reduced = analysis_.axes(reduce);
    std::vector<bool> is_reduced;
    for (size_t axis = 0; axis < analysis_.shape(source).size(); axis++) {
      if (analysis_.shape(source)[axis] > 1) is_reduced.push_back(std::ranges::count(reduced, axis) > 0);
    }
    return !std::is_sorted(is_reduced.begin(), is_reduced.end());
  }

  void decide(Id id) {
    const Op op = analysis_[id].op;
    plan_.permutes[id] = op == Op::Reduce && wants_permuted_copy(id);
    const Demand& demand = demands_[id];
    const bool fits = fits_a_buffer(id);
    plan_.must_store[id] =
        op == Op::Scan || op == Op::Scatter || op == Op::Leaves ||
        (op == Op::Load && would_come_too_late(id)) || (analysis_.is_scalar(id) && needs_loops(id)) ||
        (fits &&
         (demand.chain > kLongestChain ||
          (static_cast<double>(demand.paths.size()) * demand.copies > 32 * kMostCopies && cost_[id] > 0)));
    if (!fits &&
        (plan_.must_store[id] || demand.chain > 10 * kLongestChain || demand.paths.size() > 10'000)) {
      throw limit_error("{} (line {}) needs a buffer, but has more than the limit of 2^31 - 1 elements",
                        analysis_.program.spelling(id), analysis_.program.line(id));
    }
    const auto wish = options_.stored.find(id);
    plan_.stored[id] =
        plan_.must_store[id] || (fits && (wish != options_.stored.end() ? wish->second : worth_storing(id)));
    if (!plan_.stored[id] && wish != options_.stored.end() && worth_storing(id)) inline_stage(id);
  }

  // What would have been computed within the stage goes with it, and does not become a stage in its place.
  void inline_stage(Id id) {
    Demand& demand = demands_[id];
    demand.copies *= static_cast<double>(demand.paths.size());
    demand.paths = {{mixed(index_of(id), 0), size(id)}};
    demand.uses_there *= 2;
  }

  bool worth_storing(Id id) const {
    const bool cheap =
        cost_[id] <= (analysis_.facts[id].from_load ? 1 : 24);  // a cast of a load, or an index
    // Each element of a sparse buffer costs a lookup, so a leaf with its halo is copied. A large part of it
    // is not.
    const bool is_halo = from_sparse_[id] &&
                         (analysis_[id].op == Op::Load || analysis_[id].op == Op::Shrink) &&
                         size(id) <= kLargestHalo && analysis_.placement.loop_of[id] != Id::None;
    if ((!is_halo && (!computes(id) || cheap)) || analysis_.is_scalar(id) ||
        (from_sparse_[id] && size(id) > kLargestHalo))
      return false;
    double asked = 0;
    for (const auto& [path, elements] : demands_[id].paths) asked += elements;
    return demands_[id].paths.size() > kMostCopies || asked > (spread_out_[id] ? 8 : 1.5) * size(id);
  }

  void become_root(Id id) {
    const Op op = analysis_[id].op;
    const Id shaped = op == Op::Store ? analysis_[id].operand(0) : id;
    demands_[id] = {{{index_of(id), size(shaped)}},
                    placement_.position[id],
                    op == Op::Store && !analysis_.is_scalar(shaped) ? 1 : 0};
  }

  void pass_on(Id id) {
    const Statement& statement = analysis_[id];
    const Demand& own = demands_[id];
    const Extents shape = analysis_.extents(statement.op == Op::Store ? statement.operand(0) : id);
    const bool fold = info(statement.op).op_class == OpClass::Fold;
    const double terms = !fold ? 1
                               : static_cast<double>(element_count(
                                     (statement.op == Op::Scatter ? analysis_.scatter_domain(id)
                                                                  : analysis_.extents(statement.operand(0)))
                                         .typical())) /
                                     size(id);
    for (size_t k = 0; k < (statement.op == Op::After ? 1 : statement.operands.size()); k++) {
      const Id source = statement.operand(k);
      plan_.steers[source] = plan_.steers[source] || steers(id, k);
      if (is_constant(analysis_[source].op) || analysis_[source].op == Op::Range) continue;

      // A use in a deeper loop is repeated, and lasts until that loop's end.
      double repeats = terms;
      uint32_t last_use = own.last_use;
      for (Id loop = placement_.loop_of[id];
           placement_.depth_of(loop) > placement_.depth_of(placement_.loop_of[source]);
           loop = placement_.loop_of[loop]) {
        repeats *= static_cast<double>(std::max<int64_t>(analysis_.reach(loop).hi().typical(), 0) + 1);
        last_use = std::max(last_use, placement_.position[placement_.end_of[loop]]);
      }
      Demand& demand = demands_[source];
      const bool same_map =
          (is_arithmetic(statement.op) || statement.op == Op::Store) && analysis_.extents(source) == shape;
      if (last_use > demand.last_use) demand.uses_there = 0;
      if (last_use >= demand.last_use && own.uses_there > 0)
        demand.uses_there = std::max(demand.uses_there, same_map ? own.uses_there : 2);
      demand.last_use = std::max(demand.last_use, last_use);
      demand.copies = std::max(demand.copies, own.copies);
      demand.chain = std::max(demand.chain, own.chain + (statement.op == Op::After    ? 0
                                                         : statement.op == Op::Reduce ? 30
                                                                                      : 1));
      if (analysis_.is_scalar(source) || analysis_.facts[source].category == Category::View) continue;
      const uint64_t step =
          is_arithmetic(statement.op) ? static_cast<uint64_t>(size(id)) : index_of(numbers_[id]) * 64 + k;
      for (const auto& [path, elements] : own.paths) {
        double& asked = demand.paths[same_map ? path : mixed(path, step)];
        asked =
            std::max(asked, elements * repeats * (statement.op == Op::Concat ? size(source) / size(id) : 1));
      }
    }
  }

  bool steers(Id user, size_t operand) const {
    const Statement& statement = analysis_[user];
    switch (statement.op) {
      case Op::Range: return true;
      case Op::Store: return operand >= 2;
      case Op::Lookup:
      case Op::Activate:
      case Op::Shrink:
      case Op::Gather: return operand > 0 || plan_.steers[user];
      case Op::Scatter: return operand + 1 < statement.operands.size();
      default: return plan_.steers[user] && info(statement.op).op_class != OpClass::Fold;
    }
  }

  const Analysis& analysis_;
  const Placement& placement_;
  const LowerOptions& options_;
  IdMap<Id> numbers_;
  IdMap<Demand> demands_;
  IdMap<int> cost_;         // ops for one element, if nothing is stored
  IdMap<bool> spread_out_;  // has far more elements than what it is made from, as a product of windows does
  IdMap<bool> from_sparse_;
  std::map<Id, std::vector<uint32_t>> stores_;  // their positions, by buffer
  StoragePlan plan_;
};

}  // namespace

StoragePlan plan_storage(const Analysis& analysis, const LowerOptions& options) {
  return Planner(analysis, options).run();
}

}  // namespace uir
