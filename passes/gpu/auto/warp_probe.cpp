#include "passes/gpu/auto/warp_probe.h"

#include <array>
#include <unordered_map>

#include "passes/tree/walk.h"
#include "uir/gpu.h"
#include "uir/math/evaluate.h"

namespace uir {

std::set<int64_t> WarpProbe::units(Expr place, int64_t bytes) const {
  const std::vector<Expr> parts = parts_of({place});
  std::unordered_map<Expr, Word> values;
  const auto position = [&](Expr element) {
    int64_t sum = 0;
    for (size_t axis = 0; axis < element->operands.size(); axis++)
      sum = sum * element->buffer->shape[axis].typical() +
            static_cast<int32_t>(values[element->operands[axis]]);
    return sum;
  };
  std::set<int64_t> found;
  for (int64_t lane = 0; lane < GpuArch::kWarp; lane++) {
    values.clear();
    int64_t rest = lane;
    for (auto loop = threads_.rbegin(); loop != threads_.rend(); ++loop) {
      const int64_t count = std::max<int64_t>((*loop)->most_iterations(), 1);
      values[(*loop)->variable] = rest % count;
      rest /= count;
    }
    for (const Expr part : std::span(parts).first(parts.size() - 1)) {
      const auto operand = [&](size_t k) { return values[part->operands[k]]; };
      const size_t count = part->operands.size();
      if (is_arithmetic(part->op)) {
        values[part] = evaluate(part->op, part->operands.back()->dtype, part->dtype, operand(0),
                                operand(count / 2), operand(count - 1));
      } else if (part->op == Op::Load) {  // data scatter the lanes that load different elements
        const int64_t number = position(part) * 37 % 2039;
        values[part] = is_float(part->dtype) ? from_double(part->dtype, static_cast<double>(number))
                                             : canonical(part->dtype, number);
      } else {
        values.try_emplace(part, part->is_constant() ? part->bits
                                 : part->is_data     ? 0
                                                     : static_cast<Word>(part->interval.hi / 2));
      }
    }
    found.insert(position(place) * bytes_of(place->dtype) / bytes);
  }
  return found;
}

double WarpProbe::bank_passes(Expr place) const {
  std::array<double, GpuArch::kWarp> wanted{};
  for (const int64_t word : units(place, 4)) wanted[word & (GpuArch::kWarp - 1)]++;
  return std::ranges::max(wanted);
}

}  // namespace uir
