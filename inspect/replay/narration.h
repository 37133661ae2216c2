// What the debugger says of a recorded run. Each function gives whole lines.
#pragma once

#include <string>
#include <vector>

#include "inspect/replay/recording.h"
#include "uir/diagnostic.h"

namespace uir {

class Narration {
 public:
  Narration(const Recording& recording, const Source& source);

  // Where a step is, and what it did.
  std::string step(StepNumber step) const;

  // The lines around a step's, with their values so far.
  std::string listing(StepNumber step, uint32_t reach) const;

  // The part of a value, view or buffer that starts at an element and has a shape.
  std::string contents(Spot first, const Shape& shape, const std::string& title, StepNumber step) const;

  std::string writer(Spot element, StepNumber step) const;
  std::string window(StepNumber step) const;

  std::string name(Spot element) const;

 private:
  std::string text_of(Id id) const;
  std::string event(StepNumber step) const;
  std::string brief(Id id, StepNumber step) const;

  const Recording& recording_;
  const Analysis& analysis_;
  std::vector<std::string> lines_;
};

}  // namespace uir
