#include "data/bound_program.h"

#include "oracle/oracle.h"
#include "uir/random.h"
#include "verifier/rejected.h"
#include "verifier/verify.h"

namespace uir {

BoundProgram::BoundProgram(Source source, const ReadUsed& read, const std::vector<Setting>& sizes,
                           const std::vector<Setting>& inputs)
    : source_(std::move(source)) {
  Program program = parse(source_, diagnostics_, read);
  if (diagnostics_.error_count() == 0) bindings_.emplace(program, sizes, inputs);
  general_ = analyse(std::move(program), diagnostics_);
  if (diagnostics_.error_count() > 0)
    throw Rejected{source_, diagnostics_.all(), std::make_shared<Analysis>(std::move(general_))};
  sizes_ = bindings_.value().free_sizes(general_);
  if (!sizes_.empty()) here_ = here(general_);
}

std::vector<Tensor> BoundProgram::slots(std::optional<uint64_t> seed) {
  std::vector<Tensor> slots = zeroed_slots(analysis());
  const std::vector<bool> given = bindings_.value().fill(analysis(), slots);
  Random random(seed.value_or(0));
  for (size_t slot = 0; seed && slot < slots.size(); slot++) {
    if (!given[slot]) random.fill(slots[slot], [&](DType dtype) { return random.typical(dtype); });
  }
  return slots;
}

}  // namespace uir
