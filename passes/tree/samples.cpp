#include "passes/tree/samples.h"

#include "passes/tree/walk.h"
#include "uir/math/evaluate.h"

namespace uir {

std::optional<Samples> sample(const std::vector<Expr>& roots, size_t most) {
  const std::vector<Expr> parts = parts_of(roots);
  Samples samples;
  for (Expr part : parts) {
    if (part->op == Op::Load || part->op == Op::Field || part->is_data) return std::nullopt;
    if (part->is_variable() && (samples.count *= static_cast<size_t>(part->interval.hi + 1)) > most)
      return std::nullopt;
  }
  size_t period = 1;
  for (Expr part : parts) {
    std::vector<Word> column(samples.count, part->bits);
    if (part->is_variable()) {
      const auto extent = static_cast<size_t>(part->interval.hi + 1);
      for (size_t k = 0; k < column.size(); k++) column[k] = k / period % extent;
      period *= extent;
    } else if (!part->is_constant()) {
      const auto in = [&](size_t k) {
        return samples.of(part->operands[std::min(k, part->operands.size() - 1)]);
      };
      kernel_for(part->op, part->operands.back()->dtype, part->dtype)(column.data(), in(0), in(1), in(2),
                                                                      column.size());
    }
    samples.columns[part] = std::move(column);
  }
  return samples;
}

}  // namespace uir
