#include "simulator/launch.h"

#include <numeric>
#include <utility>

#include "uir/error.h"

namespace uir::sim {
namespace {

UirSimIndex index_in(const UirSimIndex& size, uint64_t number) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

uint64_t volume(const UirSimIndex& size) { return uint64_t{size.x} * size.y * size.z; }

// Not std::shuffle, whose order differs between libraries.
template <class Number>
void shuffle_numbers(std::vector<Number>& order, size_t count, Random& random) {
  order.resize(count);
  std::iota(order.begin(), order.end(), 0);
  for (size_t k = count; k > 1; k--) std::swap(order[k - 1], order[random.bits() % k]);
}

}  // namespace

Launch::Launch(Device& device, const UirSimLaunch& launch, KernelCounts& counts)
    : device_(device),
      launch_(launch),
      counts_(counts),
      shared_(GlobalMemory::kShared, launch.shared_bytes),
      threads_(volume(launch.block)) {
  for (size_t thread = 0; thread < threads_.size(); thread++)
    threads_[thread].index = index_in(launch.block, thread);
  device.module.link().grid_size = launch.grid;
  device.module.link().block_size = launch.block;
  device.module.set_shared_memory(shared_.data());
  device.running = this;
}

Launch::~Launch() { device_.running = nullptr; }

void Launch::run() {
  const uint64_t blocks = volume(launch_.grid);
  require_memory(24.0 * static_cast<double>(blocks), "the simulator's list of blocks");
  counts_.launches++;
  counts_.blocks += blocks;
  counts_.threads = threads_.size();
  counts_.shared_bytes = std::max<uint64_t>(counts_.shared_bytes, launch_.shared_bytes);
  std::vector<uint64_t> order;
  shuffle_numbers(order, blocks, device_.random);
  for (const uint64_t block : order) run_block(block);
}

void Launch::run_block(uint64_t block) {
  blocks_.emplace_back(device_.phase + 1, block);
  device_.module.link().block_index = index_in(launch_.grid, block);
  shared_.poison();
  while (run_phase()) {
    check_barrier();
    counts_.barriers++;
  }
  for (Thread& thread : threads_)
    counts_.thread_bytes = std::max(counts_.thread_bytes, std::exchange(thread.bytes, 0));
}

// True if some thread is left waiting.
bool Launch::run_phase() {
  if (++device_.phase == UINT32_MAX) throw limit_error("the run is too long to simulate");
  constexpr size_t kWarp = GpuArch::kWarp;
  shuffle_numbers(warp_order_, (threads_.size() + kWarp - 1) / kWarp, device_.random);
  for (const size_t warp : warp_order_) {
    shuffle_numbers(lane_order_, std::min(kWarp, threads_.size() - warp * kWarp), device_.random);
    while (!lane_order_.empty()) {
      for (const size_t lane : lane_order_) run_thread(warp * kWarp + lane);
      device_.log.settle(counts_);
      keep_lanes_that_meet(warp * kWarp);
    }
  }
  if (early_load_) stop(*early_load_);
  return std::ranges::any_of(threads_, [](const Thread& thread) { return thread.fiber != nullptr; });
}

void Launch::run_thread(uint16_t thread) {
  std::unique_ptr<Fiber>& fiber = threads_[thread].fiber;
  std::vector<std::unique_ptr<Fiber>>& idle = device_.idle_fibers;
  if (!fiber && idle.empty()) {
    fiber = std::make_unique<Fiber>([&device = device_] {
      const UirSimLaunch& launch = device.running->launch_;
      launch.run_thread(launch.arguments);
    });
  } else if (!fiber) {
    fiber = std::move(idle.back());
    idle.pop_back();
  }
  thread_ = thread;
  stack_ = fiber->stack();
  device_.module.link().thread_index = threads_[thread].index;
  if (fiber->resume()) idle.push_back(std::move(fiber));
}

void Launch::barrier(const void* code) {
  threads_[thread_].waits_at = device_.module.site(code);
  threads_[thread_].fiber->pause();
}

std::string Launch::state_of(size_t thread) const {
  if (thread >= threads_.size()) return "is not in the block";
  const Thread& own = threads_[thread];
  if (!own.fiber) return "has returned";
  return (own.mask ? fmt::format("waits with the mask {:#010x}", own.mask) : "waits at a barrier") +
         device_.module.quote(own.waits_at);
}

void Launch::check_barrier() const {
  const Thread& first = threads_[0];
  for (size_t thread = 1; thread < threads_.size(); thread++) {
    const Thread& other = threads_[thread];
    if (!first.fiber != !other.fiber || (first.fiber && first.waits_at != other.waits_at)) {
      stop(
          fmt::format("divergent barrier in {}: the threads of block {} do not all reach the same one\n"
                      "  thread 0 {}\n  thread {} {}",
                      name(), blocks_.back().second, state_of(0), thread, state_of(thread)));
    }
  }
}

}  // namespace uir::sim
