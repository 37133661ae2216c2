#include "oracle/meter.h"

namespace uir {

void Meter::look() {
  constexpr uint64_t kStepsBetweenLooks = 1 << 24;
  next_look_ = std::min(used_ + kStepsBetweenLooks, options_.max_steps);
  if (used_ <= options_.max_steps) {
    if (options_.progress && statement_ != Id::None)
      options_.progress({statement_, static_cast<double>(done_) / static_cast<double>(total_)});
    return;
  }
  std::string message =
      fmt::format("the program was stopped after its budget of {} steps", options_.max_steps);
  if (statement_ != Id::None) {
    const bool loop = analysis_[statement_].op == Op::Range;
    message += fmt::format(": {}{} (line {}) had finished {} of its {} {}", loop ? "the loop over " : "",
                           analysis_.program.spelling(statement_), analysis_.program.line(statement_), done_,
                           total_, loop ? "iterations" : "elements");
  }
  throw OutOfSteps(message);
}

}  // namespace uir
