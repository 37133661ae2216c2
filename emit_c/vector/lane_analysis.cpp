#include "emit_c/vector/lane_analysis.h"

#include <numeric>

#include "uir/math/evaluate.h"
#include "verifier/dependence/address.h"

namespace uir {
namespace {

// So that the difference between any two lanes fits in an i32 too.
bool is_modest(const Analysis& analysis, Id id) {
  return analysis.dtype(id) == DType::I32 && analysis.interval(id).magnitude() < 1 << 30;
}

void add_scaled(std::vector<int64_t>& sum, const std::vector<int64_t>& offsets, Wide scale) {
  for (size_t lane = 0; lane < sum.size(); lane++)
    sum[lane] = static_cast<int64_t>(sum[lane] + offsets[lane] * scale);
}

}  // namespace

bool steps_by(const LaneOffsets& offsets, int64_t step) {
  int64_t wanted = -step;
  return offsets && std::ranges::all_of(*offsets, [&](int64_t offset) { return offset == (wanted += step); });
}

LaneAnalysis::LaneAnalysis(const Analysis& analysis, Id loop, int lanes, bool dense_inside)
    : analysis_(analysis), loop_(loop), lanes_(lanes), dense_inside_(dense_inside) {
  std::vector<Word> counter(lanes_);
  std::iota(counter.begin(), counter.end(), 0);
  offsets_[loop] = std::vector<int64_t>(counter.begin(), counter.end());
  known_[loop] = counter;
  for (Id id : analysis.placement.inside(loop)) {
    const Statement& statement = analysis[id];
    const bool looks_up = statement.op == Op::Shrink && analysis.facts[id].category == Category::Value;
    if ((looks_up || is_arithmetic(statement.op)) && work_out(id)) continue;
    if (is_arithmetic(statement.op)) offsets_[id] = arithmetic_offsets(id);
    if (!looks_up && statement.op != Op::Load) continue;
    const Id view = looks_up ? id : statement.operand(0);
    if (is_private(view) || !steps_by(address_offsets(view), 0)) offsets_[id] = std::nullopt;
  }
}

LaneOffsets LaneAnalysis::offsets(Id id) const {
  const auto found = offsets_.find(id);
  return found == offsets_.end() ? std::vector<int64_t>(lanes_) : found->second;
}

std::optional<std::vector<Word>> LaneAnalysis::known(Id id) const {
  if (is_constant(analysis_[id].op) && analysis_.is_scalar(id))
    return std::vector<Word>(lanes_, analysis_.elements(id)[0]);
  const auto found = known_.find(id);
  return found == known_.end() ? std::nullopt : std::optional(found->second);
}

bool LaneAnalysis::is_private(Id view) const {
  const Id buffer = analysis_.facts[view].buffer;
  return buffer != Id::None && analysis_.placement.runs_in(loop_, buffer);
}

bool LaneAnalysis::is_compact(Id view) const {
  const LaneOffsets offsets = address_offsets(view);
  return offsets &&
         std::ranges::max(*offsets) - std::ranges::min(*offsets) < static_cast<int64_t>(4 * lanes_);
}

// From one lane to the next it stays, or grows by 1.
bool LaneAnalysis::creeps(Id id) const {
  if (offsets(id)) return is_uniform(id) || steps_by(offsets(id), 1);
  const Statement& statement = analysis_[id];
  const bool is_shift =
      statement.op == Op::Add && !analysis_.facts[id].may_wrap && is_uniform(statement.operand(1));
  return (is_shift || statement.op == Op::Min || statement.op == Op::Max) && creeps(statement.operand(0)) &&
         is_uniform(statement.operand(1));
}

Id LaneAnalysis::clamped_index(Id view) const {
  const Address address = address_of(analysis_, view, dense_inside_);
  const auto varies = [&](const auto& term) { return !is_uniform(term.first); };
  for (const auto& [pitch, index] : address.pitched) {
    if (std::ranges::any_of(index.terms, varies)) return Id::None;
  }
  if (std::ranges::count_if(address.dense.terms, varies) != 1) return Id::None;
  const auto [index, scale] = *std::ranges::find_if(address.dense.terms, varies);
  return scale == 1 && !offsets(index) && creeps(index) ? index : Id::None;
}

// For arithmetic, or an element of a table, whose operands are all known.
bool LaneAnalysis::work_out(Id id) {
  const Statement& statement = analysis_[id];
  const bool looks_up = statement.op == Op::Shrink;
  std::vector<std::vector<Word>> in;
  for (const Operand& operand : std::span(statement.operands).subspan(looks_up ? 1 : 0)) {
    std::optional<std::vector<Word>> words = known(operand.id);
    if (!words) return false;
    in.push_back(std::move(*words));
  }
  std::vector<Word>& words = known_[id] = std::vector<Word>(lanes_);
  if (looks_up) {
    const std::span<const Word> table = analysis_.elements(statement.operand(0));
    for (size_t lane = 0; lane < lanes_; lane++) {
      Word position = 0;
      for (size_t axis = 0; axis < in.size(); axis++)
        position = position * analysis_.shape(statement.operand(0))[axis] + in[axis][lane];
      words[lane] = table[position % table.size()];
    }
  } else {
    kernel_for(statement.op, analysis_.operand_dtype(id), analysis_.dtype(id))(
        words.data(), in[0].data(), in[in.size() / 2].data(), in.back().data(), lanes_);
  }
  std::vector<int64_t> offsets(lanes_);
  std::ranges::transform(words, offsets.begin(),
                         [&](Word word) { return static_cast<int64_t>(word - words[0]); });
  offsets_[id] = is_modest(analysis_, id) || steps_by(offsets, 0) ? LaneOffsets(offsets) : std::nullopt;
  return true;
}

LaneOffsets LaneAnalysis::arithmetic_offsets(Id id) const {
  const Statement& statement = analysis_[id];
  std::vector<int64_t> sum(lanes_);
  if (std::ranges::all_of(statement.operands, [&](const Operand& operand) { return is_uniform(operand.id); }))
    return sum;
  const Id left = statement.operand(0);
  const Id right = statement.operands.back().id;
  const LaneOffsets a = offsets(left);
  const LaneOffsets b = offsets(right);
  if (!a || !b || analysis_.facts[id].may_wrap || !is_modest(analysis_, id)) return std::nullopt;
  if (statement.op == Op::Add || statement.op == Op::Sub) {
    add_scaled(sum, *a, 1);
    add_scaled(sum, *b, statement.op == Op::Add ? 1 : -1);
  } else if (statement.op == Op::Neg || (statement.op == Op::Mul && analysis_.interval(right).is_point())) {
    add_scaled(sum, *a, statement.op == Op::Neg ? -1 : analysis_.interval(right).lo);
  } else {
    return std::nullopt;
  }
  return sum;
}

LaneOffsets LaneAnalysis::address_offsets(Id view) const {
  std::vector<int64_t> sum(lanes_);
  const Address address = address_of(analysis_, view, dense_inside_);
  for (const auto& [pitch, index] : address.pitched) {
    if (!std::ranges::all_of(index.terms, [&](const auto& term) { return is_uniform(term.first); }))
      return std::nullopt;
  }
  for (const auto& [offset, scale] : address.dense.terms) {
    const LaneOffsets own = offsets(offset);
    if (!own) return std::nullopt;
    add_scaled(sum, *own, scale);
  }
  return sum;
}

}  // namespace uir
