// A program made ready to run: one step a statement, with its operands looked up beforehand.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "uir/math/evaluate.h"
#include "uir/tensor.h"
#include "verifier/analysis.h"

namespace uir {

// Each scalar value has a register, and so does each scalar view, for its position in its buffer. In a loop
// that runs in lockstep (see lockstep.h), a register has this many lanes.
inline constexpr size_t kLanes = 128;

struct Step {
  enum class Kind : uint8_t {
    Apply,         // out = kernel(a, b, c)
    Load,          // out = buffer[a]
    Store,         // buffer[a] = b, where c, if there is one, is true
    Clear,         // buffer = zeros
    Spread,        // every lane of out = a
    Loop,          // for out < a, the next `length` steps
    LockstepLoop,  // the same, many iterations at once
    Tensor,        // a statement with a shape
    Observe,
  };

  Kind kind;
  Id id;
  Word* out = nullptr;
  const Word* a = nullptr;
  const Word* b = nullptr;
  const Word* c = nullptr;
  Kernel kernel = nullptr;
  uir::Tensor* buffer = nullptr;
  size_t length = 0;
  uint64_t cost = 0;  // of one iteration, inner loops aside
};

struct Steps {
  std::vector<Step> list;
  IdMap<Word*> registers;
  IdMap<Tensor*> buffers;  // of params, allocs and shaped consts

  std::deque<std::vector<Word>> register_storage;
  std::deque<Tensor> buffer_storage;
};

// With `observed`, an Observe step follows each statement, and no loop runs in lockstep.
Steps prepare_steps(const Analysis& analysis, std::vector<Tensor>& slots, bool observed);

}  // namespace uir
