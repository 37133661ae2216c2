// The reference interpreter. What it computes is what a program means.
//
// It runs the statements as they are written, where and when the verifier placed them, and shares nothing
// with the passes or the emitters but the meaning of single ops.
#pragma once

#include <functional>
#include <vector>

#include "uir/error.h"
#include "uir/tensor.h"
#include "verifier/analysis.h"

namespace uir {

// What an observer may ask about a statement that has just run, and about its operands.
class OracleState {
 public:
  virtual ~OracleState() = default;

  // A scalar value, or a scalar view's position in its buffer.
  virtual Word scalar(Id id) const = 0;

  // The same for the first few elements of any value or view.
  virtual std::vector<Word> first_elements(Id id, size_t most) const = 0;

  // For a view of fields, those are the positions of words. This gives the bit at which each field starts.
  virtual std::vector<Word> first_bits(Id view, size_t most) const = 0;
};

struct Progress {
  Id statement;     // the outermost loop, or the tensor statement, that is running
  double fraction;  // how much of it is done
};

struct OracleOptions {
  // A step is one statement run on one element.
  uint64_t max_steps = UINT64_MAX;

  // Called after each statement, and for a range at the start of each iteration.
  std::function<void(Id, const OracleState&)> observer = {};

  // Called every few million steps.
  std::function<void(Progress)> progress = {};
};

class OutOfSteps : public Error {
 public:
  explicit OutOfSteps(const std::string& message) : Error(Cause::Limit, message) {}
};

struct Tally {
  IdMap<uint64_t> iterations;  // of each range, over all runs of its loop
  IdMap<uint64_t> written;     // elements, by each store
};

// A tensor of zeros for each slot.
std::vector<Tensor> zeroed_slots(const Analysis& analysis);

// Runs a verified program on one tensor a slot, each of its param's type.
Tally interpret(const Analysis& analysis, std::vector<Tensor>& slots, const OracleOptions& options = {});

}  // namespace uir
