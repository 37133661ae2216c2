#include "verifier/dependence/rehearsal.h"

#include <algorithm>

#include "uir/math/evaluate.h"

namespace uir {

Rehearsal::Rehearsal(const Analysis& analysis) : analysis_(analysis) {
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Store) stored_.insert(analysis.facts[id].buffer);
  }
}

void Rehearsal::start_iteration(Choices wishes) {
  wishes_ = std::move(wishes);
  values_.clear();
}

std::optional<Word> Rehearsal::value(Id id) {
  constexpr int kLongestChain = 1000;
  if (const auto known = values_.find(id); known != values_.end()) return known->second;
  const std::optional<Word> word = ++depth_ > kLongestChain ? std::nullopt : compute(id);
  depth_--;
  return values_[id] = word;
}

std::optional<Word> Rehearsal::compute(Id id) {
  const Statement& statement = analysis_[id];
  if (analysis_.facts[id].faulty) return std::nullopt;
  if (statement.op != Op::Range && analysis_.has_interval(id) && analysis_.interval(id).is_point())
    return static_cast<Word>(analysis_.interval(id).lo);
  if (!analysis_.is_scalar(id)) return std::nullopt;
  if (is_constant(statement.op)) return analysis_.elements(id)[0];
  if (statement.op == Op::Load) return loaded(id);
  if (statement.op == Op::Shrink && analysis_[statement.operand(0)].op == Op::Const) {
    const std::optional<int64_t> at = position(place_of(analysis_, id), {});
    return at ? std::optional(analysis_.elements(statement.operand(0))[*at]) : std::nullopt;
  }
  if (statement.op != Op::Range && !is_arithmetic(statement.op)) return std::nullopt;
  std::array<Word, 3> in = {};
  for (size_t k = 0; k < statement.operands.size(); k++) {
    const std::optional<Word> operand = value(statement.operand(k));
    if (!operand) return std::nullopt;
    in[k] = *operand;
  }
  if (statement.op != Op::Range)
    return evaluate(statement.op, analysis_.operand_dtype(id), analysis_.dtype(id), in[0], in[1], in[2]);
  return to_wide(DType::I32, wish(id)) < to_wide(DType::I32, in[0]) ? std::optional(wish(id)) : std::nullopt;
}

std::optional<Word> Rehearsal::loaded(Id load) {
  const Id buffer = analysis_.facts[load].buffer;
  if (stored_.contains(buffer) || analysis_.is_partial(load)) return std::nullopt;
  if (analysis_[buffer].op == Op::Alloc) return 0;
  const Place place = place_of(analysis_, analysis_[load].operand(0));
  const std::optional<int64_t> at = position(place, std::vector<Wide>(place.variable_extents.size()));
  if (!at) return std::nullopt;
  return inputs_.try_emplace({buffer, *at}, wish(load)).first->second;
}

bool Rehearsal::reaches(Id statement) {
  const auto runs = [&](Id range) {
    return analysis_.interval(analysis_[range].operand(0)).lo > analysis_.interval(range).hi || value(range);
  };
  if (!std::ranges::all_of(analysis_.placement.loops_around(statement), runs)) return false;
  const Statement& access = analysis_[statement];
  return access.op != Op::Store || access.gate() == Id::None || value(access.gate()).value_or(0) != 0;
}

std::optional<int64_t> Rehearsal::position(const Place& place, const std::vector<Wide>& variables) {
  const auto total = [&](const IndexSum& sum) -> std::optional<Wide> {
    Wide result = sum.values.constant;
    for (const auto& [variable, scale] : sum.variables.terms) result += variables[variable] * scale;
    for (const auto& [id, scale] : sum.values.terms) {
      const std::optional<Word> word = value(id);
      if (!word) return std::nullopt;
      result += to_wide(analysis_.dtype(id), *word) * scale;
    }
    return result;
  };
  if (!std::ranges::all_of(place.equations, [&](const IndexSum& sum) { return total(sum) == Wide{0}; }))
    return std::nullopt;
  int64_t flat = 0;
  for (size_t axis = 0; axis < place.axes.size(); axis++) {
    const Wide coordinate = total(place.axes[axis]).value_or(-1);
    if (coordinate < 0 || coordinate >= place.frame[axis].most()) return std::nullopt;
    flat = flat * place.frame[axis].most() + static_cast<int64_t>(coordinate);
  }
  return flat;
}

Choices Rehearsal::choices() const {
  Choices needed;
  for (const auto& [id, word] : values_) {
    if (word && (analysis_[id].op == Op::Range || analysis_[id].op == Op::Load)) needed[id] = *word;
  }
  return needed;
}

}  // namespace uir
