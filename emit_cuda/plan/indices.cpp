#include "emit_cuda/plan/indices.h"

#include <numeric>
#include <set>

#include "uir/gpu.h"
#include "verifier/value_numbers.h"

namespace uir::cuda {
namespace {

Congruence congruent(int64_t modulus, Wide rest) {
  modulus = std::gcd(modulus, GpuArch::kWidestAccess);
  return {modulus, static_cast<int64_t>(rest & (modulus - 1))};
}

Congruence exactly(Wide value) { return congruent(0, value); }
Congruence plus(Congruence a, Congruence b) {
  return congruent(std::gcd(a.modulus, b.modulus), a.rest + b.rest);
}

Congruence times(Congruence a, Congruence b) {
  return congruent(std::gcd(a.modulus * b.modulus, std::gcd(a.modulus * b.rest, b.modulus * a.rest)),
                   a.rest * b.rest);
}

Congruence either(Congruence a, Congruence b) {
  return congruent(std::gcd(std::gcd(a.modulus, b.modulus), a.rest - b.rest), a.rest);
}

}  // namespace

Indices::Indices(const Analysis& analysis)
    : analysis_(analysis), numbers_(value_numbers(analysis)), congruences_(analysis.program.size()) {
  for (Id id : analysis.placement.order) {
    if (is_arithmetic(analysis[id].op) && is_integer(analysis.dtype(id)))
      congruences_[id] = derive_congruence(id);
  }
}

Congruence Indices::congruence_of(Id id) const {
  return analysis_.interval(id).is_point() ? exactly(analysis_.interval(id).lo) : congruences_[id];
}

// Wrapping keeps the low bits, so it changes none of this.
Congruence Indices::derive_congruence(Id id) const {
  const Statement& statement = analysis_[id];
  const auto of = [&](size_t k) { return congruence_of(statement.operand(k)); };
  switch (statement.op) {
    case Op::Add: return plus(of(0), of(1));
    case Op::Sub: return plus(of(0), times(of(1), exactly(-1)));
    case Op::Neg: return times(of(0), exactly(-1));
    case Op::Mul: return times(of(0), of(1));
    case Op::Min:
    case Op::Max: return either(of(0), of(1));
    case Op::Clamp: return either(of(0), either(of(1), of(2)));
    case Op::Where: return either(of(1), of(2));
    case Op::Cast: return of(0);
    case Op::And:
      return congruent(std::max(std::gcd(of(0).modulus, of(0).rest), std::gcd(of(1).modulus, of(1).rest)), 0);
    case Op::Shl: {
      const Interval count = analysis_.interval(statement.operand(1));
      if (!count.is_point()) return {};
      return times(of(0),
                   exactly(Wide{1} << static_cast<int>(count.lo & (bits_of(analysis_.dtype(id)) - 1))));
    }
    default: return {};
  }
}

Congruence Indices::congruence_of(const Affine<Id>& sum) const {
  Congruence total = exactly(sum.constant);
  for (const auto& [term, scale] : sum.terms) total = plus(total, times(congruence_of(term), exactly(scale)));
  return total;
}

Affine<Id> Indices::sum_of(const Affine<Id>& index) const {
  const Affine<Id> whole = expanded(ProgramValues{analysis_}, index);
  Affine<Id> sum{whole.constant};
  for (const auto& [term, scale] : whole.terms) sum.add_term(numbers_[term], scale);
  return sum;
}

// An index as a nest sees it: multiples of its counters, terms that are fixed for the tile, and a rest.
struct Indices::Parts {
  std::vector<Wide> scales;
  std::map<Id, Wide> fixed = {};
  Interval rest = {};
};

Indices::Parts Indices::parts_of(const Affine<Id>& index, const Nest& nest, Id tile) const {
  const Affine<Id> sum = sum_of(index);
  Parts parts{std::vector<Wide>(nest.loops.size()), {}, Interval::point(sum.constant)};
  for (const auto& [term, scale] : sum.terms) {
    const auto loop = std::ranges::find(nest.loops, term, &Step::id);
    const Id changes_in = analysis_[term].op == Op::Range ? term : analysis_.placement.loop_of[term];
    if (loop != nest.loops.end()) {
      parts.scales[loop - nest.loops.begin()] = scale;
    } else if (analysis_.placement.nests(changes_in, tile)) {
      parts.fixed[term] = scale;
    } else {
      parts.rest = parts.rest + analysis_.interval(term) * scale;
    }
  }
  return parts;
}

Owner Indices::owner_of(Id access, const Nest& nest, Id tile) const {
  std::vector<size_t> counters;  // those that count, innermost first
  for (size_t k = nest.loops.size(); k-- > 0;) {
    if (nest.extents[k] > 1) counters.push_back(k);
  }
  if (counters.empty()) return {Owner::Rule::FirstThread};

  const Place place = place_of(analysis_, analysis_[access].operand(0));
  const Parts flat = parts_of(place.position(), nest, tile);
  const Wide run = flat.scales[counters[0]];
  if (place.frame.is_static() && flat.fixed.empty() && Interval{0, run - 1}.holds(flat.rest) &&
      std::ranges::all_of(counters, [&](size_t k) { return flat.scales[k] == run * nest.stride(k); })) {
    return {Owner::Rule::Runs, static_cast<int64_t>(run)};
  }

  Owner owner{Owner::Rule::Axes, 0, place.frame.most()};
  const auto describe = [&](std::initializer_list<Wide> numbers) {
    for (Wide number : numbers) owner.key.push_back(static_cast<int64_t>(number));
  };
  std::vector<bool> found(nest.loops.size());
  for (size_t axis = 0; axis < place.axes.size(); axis++) {
    const Parts parts = parts_of(place.axes[axis].values, nest, tile);
    std::vector<size_t> digits = counters;
    std::erase_if(digits, [&](size_t k) { return parts.scales[k] == 0; });
    std::ranges::sort(digits, {}, [&](size_t k) { return parts.scales[k]; });
    if (digits.empty()) continue;

    // The counters must be the digits of a number: each scale is beyond all that the smaller ones reach.
    const Wide unit = parts.scales[digits[0]];
    if (unit < 0 || floor_div(parts.rest.lo, unit) != floor_div(parts.rest.hi, unit)) return {};
    describe({-1, static_cast<Wide>(axis), floor_div(parts.rest.lo, unit), std::ssize(digits)});
    Wide reach = unit;
    for (size_t k : digits) {
      if (parts.scales[k] < reach) return {};
      reach += parts.scales[k] * (nest.extents[k] - 1);
      describe({parts.scales[k], nest.extents[k], nest.stride(k)});
      found[k] = true;
    }
    for (const auto& [term, scale] : parts.fixed) describe({static_cast<Wide>(index_of(term)), scale});
  }
  return std::ranges::all_of(counters, [&](size_t k) { return found[k]; }) ? owner : Owner{};
}

bool Indices::varies_with(Id value, Id loop) const {
  std::set<Id> seen;
  for (std::vector<Id> open = {value}; !open.empty();) {
    const Id id = open.back();
    open.pop_back();
    if (id == loop) return true;
    if (!analysis_.placement.nests(loop, analysis_.placement.loop_of[id]) || !seen.insert(id).second)
      continue;
    if (analysis_[id].op == Op::Load && analysis_[analysis_.facts[id].buffer].op == Op::Alloc) return true;
    for (const Id input : inputs_of(analysis_, id)) open.push_back(input);
  }
  return false;
}

bool Indices::is_run_by_whole_warps(Id id, const Nest& nest, size_t lane_loops) const {
  if (nest.loops.size() < lane_loops ||
      nest.stride(nest.loops.size() - lane_loops) * nest.extents[nest.loops.size() - lane_loops] !=
          GpuArch::kWarp)
    return false;
  const auto lanes = std::span(nest.loops).last(lane_loops);
  const Placement& placement = analysis_.placement;
  if (!placement.nests(lanes.back()->id, placement.loop_of[id])) return false;
  for (Id loop = placement.loop_of[id]; placement.nests(lanes[0]->id, loop); loop = placement.loop_of[loop]) {
    const auto sways_it = [&](const Step* lane) {
      return !has_fixed_bound(analysis_, lane->id) || varies_with(analysis_[loop].operand(0), lane->id);
    };
    if (std::ranges::any_of(lanes, sways_it)) return false;
  }
  return true;
}

std::optional<std::vector<size_t>> Indices::counter_axes(const Place& place, const Nest& nest) const {
  std::vector<size_t> axes;
  for (size_t k = 0; k < nest.loops.size(); k++) {
    if (nest.extents[k] == 1) continue;
    const auto axis = std::ranges::find_if(place.axes, [&](const IndexSum& index) {
      return sum_of(index.values) == Affine<Id>().add_term(nest.loops[k]->id, 1);
    });
    if (axis == place.axes.end()) return std::nullopt;
    axes.push_back(axis - place.axes.begin());
  }
  return axes;
}

}  // namespace uir::cuda
