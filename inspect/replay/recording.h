// One run on the oracle, written down so that any moment of it can be looked at, in any order.
//
// A step is one run of a statement that computes something; a store with a shape takes a step for each
// element. Steps count from 1, and "at step n" means just after it, so step 0 is the start. Each statement
// has a track of its own runs. No state is kept twice: a value at some step is its track's last entry up to
// there, and a buffer is its first contents with the stores so far.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "uir/tensor.h"
#include "verifier/analysis.h"

namespace uir {

using StepNumber = uint32_t;

// A growing list of elements, each as wide as its dtype and no wider.
class Packed {
 public:
  explicit Packed(DType dtype = DType::I32) : dtype_(dtype) {}

  void add(Word word);
  void reserve(size_t count) { bytes_.reserve(count * bytes_of(dtype_)); }
  Word operator[](size_t k) const;
  size_t size() const { return bytes_.size() / bytes_of(dtype_); }
  DType dtype() const { return dtype_; }
  const std::string& bytes() const { return bytes_; }

 private:
  DType dtype_;
  std::string bytes_;
};

// A leaf that becomes active, or ceases to be. It is known by the position of its first element.
struct LeafChange {
  StepNumber step;
  int64_t first;
  bool is_active;
};

struct Track {
  std::vector<StepNumber> steps = {};  // rising; a constant has the one step 0

  // The elements of each run in turn, or for a view their positions in its buffer, or for a store the whole
  // element that it leaves. A shaped value may be too large to keep, and then its later runs, or all of them,
  // are missing.
  Packed values = Packed();

  Packed places = Packed();       // of a store: the position that each step aims at
  std::vector<bool> masked = {};  // of a load, that its result is discarded; of a store, its shut gate
  Packed first_bits = Packed(DType::U8);  // beside the positions of a view of fields, or of a store to one
  std::vector<LeafChange> leaf_changes = {};  // of a sparse buffer

  // Which of the runs is the last one up to a step.
  std::optional<size_t> run_at(StepNumber step) const;
};

// An element of a buffer or of a value.
struct Spot {
  Id id;
  int64_t position;

  auto operator<=>(const Spot&) const = default;
};

struct Recording {
  const Analysis& analysis;
  std::vector<Tensor> before;  // the slots
  std::vector<Id> order = {};  // the statement of each step, from step 1
  IdMap<Track> tracks = {};
  bool is_complete = true;  // or the run went on past a limit

  StepNumber last_step() const { return static_cast<StepNumber>(order.size()); }
  Id statement_at(StepNumber step) const { return step == 0 ? Id::None : order[step - 1]; }

  // Nothing if the statement has not run yet, or the value was not kept. A view gives a position.
  std::optional<Word> value_at(Spot element, StepNumber step) const;

  // Whether a statement has run in the iterations that are under way at a step.
  bool is_current(Id id, StepNumber step) const;

  // The value in a view's element, given its buffer.
  Word viewed(const Tensor& buffer, Spot element, StepNumber step) const;

  std::set<int64_t> active_leaves(Id buffer, StepNumber step) const;

  Tensor buffer_at(Id buffer, StepNumber step) const;

  // The steps that write an element, rising. Those of an alloc that starts afresh are among them.
  std::vector<StepNumber> writes_to(Spot element) const;

  // The positions that a load's step reads; none if its view was too large to keep.
  std::vector<int64_t> read_by(StepNumber step) const;
};

struct RecordingLimits {
  StepNumber steps = 20'000'000;
  int64_t elements_in_a_value = 1 << 22;
  int64_t elements_in_all = 1 << 25;  // of the shaped values that are kept
};

// The analysis must outlive the recording.
Recording record(const Analysis& analysis, std::vector<Tensor> slots, const RecordingLimits& limits = {});

}  // namespace uir
