// Shuffles and matrix instructions, at which the lanes of a warp meet. They order no access to memory.
#include <bit>

#include "simulator/launch.h"

namespace uir::sim {

const UirSimOffer* Launch::exchange(unsigned mask, unsigned sources, const UirSimOffer& offer,
                                    const void* code) {
  Thread& own = threads_[thread_];
  own.waits_at = device_.module.site(code);
  if (const unsigned left_out = (sources | 1U << thread_ % GpuArch::kWarp) & ~mask) {
    stop(fmt::format("wrong mask in {}: {} leaves lane {} out of {:#010x}, but it is that lane or reads it{}",
                     name(), who(now(own.waits_at)), std::countr_zero(left_out), mask,
                     device_.module.quote(own.waits_at)));
  }
  own.mask = mask;
  own.sources = sources;
  own.offer = offer;
  own.fiber->pause();
  return offers_.data();
}

// Leaves in lane_order_ those whose partners have all come. A lane that has returned is not waited for, but
// it has no value either.
void Launch::keep_lanes_that_meet(size_t first) {
  const std::span<Thread> warp =
      std::span(threads_).subspan(first, std::min<size_t>(GpuArch::kWarp, threads_.size() - first));
  std::optional<std::pair<size_t, size_t>> stuck;  // a lane, and one that it misses
  lane_order_.clear();
  for (size_t lane = 0; lane < warp.size(); lane++) {
    const Thread& own = warp[lane];
    if (own.mask == 0) continue;
    unsigned missing = own.mask;
    for (size_t other = 0; other < GpuArch::kWarp; other++) {
      const bool is_gone = other >= warp.size() || !warp[other].fiber;
      if (is_gone ? (own.sources >> other & 1) == 0
                  : warp[other].mask == own.mask && warp[other].waits_at == own.waits_at)
        missing &= ~(1U << other);
    }
    if (missing == 0) lane_order_.push_back(lane);
    if (missing != 0 && !stuck) stuck = {first + lane, first + std::countr_zero(missing)};
  }
  if (stuck && lane_order_.empty()) {
    stop(fmt::format("absent lane in {}: a warp of block {} never meets\n  thread {} {}\n  thread {} {}",
                     name(), blocks_.back().second, stuck->first, state_of(stuck->first), stuck->second,
                     state_of(stuck->second)));
  }
  for (const size_t lane : lane_order_) {
    offers_[lane] = warp[lane].offer;
    warp[lane].mask = 0;
  }
}

}  // namespace uir::sim
