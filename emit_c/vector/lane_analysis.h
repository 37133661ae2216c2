// How each value of a vector loop differs from lane to lane.
#pragma once

#include <map>
#include <optional>

#include "verifier/analysis.h"

namespace uir {

// Each lane's value less lane 0's, if those are constants.
using LaneOffsets = std::optional<std::vector<int64_t>>;

bool steps_by(const LaneOffsets& offsets, int64_t step);

class LaneAnalysis {
 public:
  LaneAnalysis(const Analysis& analysis, Id loop, int lanes, bool dense_inside);

  LaneOffsets offsets(Id id) const;
  LaneOffsets address_offsets(Id view) const;
  bool is_uniform(Id id) const { return steps_by(offsets(id), 0); }

  // Each lane's value, for what is computed from the loop's counter and constants alone.
  std::optional<std::vector<Word>> known(Id id) const;
  const std::map<Id, std::vector<Word>>& all_known() const { return known_; }

  // Whether the view is of an alloc of the loop, of which each lane has its own.
  bool is_private(Id view) const;

  // Whether a few whole vectors span the elements that the lanes read.
  bool is_compact(Id view) const;

  // The clamped index by which alone the lanes' elements differ, if they are neighbours wherever it is idle.
  Id clamped_index(Id view) const;

 private:
  bool creeps(Id id) const;
  bool work_out(Id id);
  LaneOffsets arithmetic_offsets(Id id) const;

  const Analysis& analysis_;
  Id loop_;
  size_t lanes_;
  bool dense_inside_;
  std::map<Id, LaneOffsets> offsets_;  // what is missing here is uniform
  std::map<Id, std::vector<Word>> known_;
};

}  // namespace uir
