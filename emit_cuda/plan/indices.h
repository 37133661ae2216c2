// What can be known of an index before it is computed: its terms, its alignment, and which thread has it.
#pragma once

#include <map>

#include "emit_cuda/plan/steps.h"
#include "verifier/dependence/place.h"
#include "verifier/dependence/values.h"

namespace uir::cuda {

// A number that is `rest` more than a multiple of `modulus`, which is a power of two up to 16.
struct Congruence {
  int64_t modulus = 1;
  int64_t rest = 0;
};

// A rule that gives each element of a buffer to one thread of a block. Accesses under equal rules cannot
// race.
struct Owner {
  enum class Rule : uint8_t {
    Anyone,       // none is known
    FirstThread,  // thread 0 has every element
    Runs,         // iteration k of a nest has elements k * run to (k + 1) * run - 1
    Axes,         // the nest's counters can be read off an element's coordinates, as `key` describes
  };

  Rule rule = Rule::Anyone;
  int64_t run = 0;
  std::vector<int64_t> key = {};

  bool operator==(const Owner&) const = default;
};

class Indices {
 public:
  explicit Indices(const Analysis& analysis);

  // Expanded, and with one term for values that are sure to be equal.
  Affine<Id> sum_of(const Affine<Id>& index) const;
  Congruence congruence_of(const Affine<Id>& sum) const;

  // For a load or store in a nest of thread loops. Values computed in `tile`, or outside it, stay the same.
  Owner owner_of(Id access, const Nest& nest, Id tile) const;

  // For each loop of the nest that has several iterations, the axis whose index is just its counter; or
  // nothing, if one has no such axis.
  std::optional<std::vector<size_t>> counter_axes(const Place& place, const Nest& nest) const;

  // Whether the value may differ between iterations of the loop.
  bool varies_with(Id value, Id loop) const;

  // Whether a statement runs as often in each lane of a warp. The nest's last `lane_loops` count the lanes.
  bool is_run_by_whole_warps(Id id, const Nest& nest, size_t lane_loops) const;

 private:
  struct Parts;

  Parts parts_of(const Affine<Id>& index, const Nest& nest, Id tile) const;
  Congruence congruence_of(Id id) const;
  Congruence derive_congruence(Id id) const;

  const Analysis& analysis_;
  IdMap<Id> numbers_;
  IdMap<Congruence> congruences_;
};

}  // namespace uir::cuda
