// A size with `max=`, which the emitted function takes as an argument.
#pragma once

#include "uir/program.h"

namespace uir {

struct FreeSize {
  Id id;
  std::string name;
  int64_t typical;
  int64_t least;  // a multiple, as the other two are
  int64_t most;
  int64_t multiple;
  uint32_t line;

  bool allows(Wide value) const { return least <= value && value <= most && value % multiple == 0; }
  std::string range_text() const;  // "a multiple of 4 from 4 to 16384"
};

// Nothing unless its numbers are all literals that fit in i32, and its multiple is positive.
std::optional<FreeSize> free_size(const Program& program, Id id);

// Throws an input error if the size is free, and the value is outside its range.
void check_size_value(const Program& program, Id size, Wide value);

// Gives any size this value, and makes it static. Throws as check_size_value does.
void resize(Program& program, Id size, int64_t value);

}  // namespace uir
