// One launch of a kernel. Blocks run one at a time, and a block's threads each run up to the next barrier,
// all in shuffled order. Races are found from the history of each byte, so whether one is reported does not
// depend on that order.
#pragma once

#include <array>
#include <optional>

#include "simulator/fiber.h"
#include "simulator/memory.h"
#include "simulator/module.h"
#include "simulator/warp_log.h"
#include "uir/gpu.h"
#include "uir/random.h"

namespace uir::sim {

// What lasts from one launch to the next.
struct Device {
  Module& module;
  GlobalMemory memory;
  Random random;
  bool counts_traffic;
  uint32_t phase = 0;
  WarpLog log = {};
  std::vector<std::unique_ptr<Fiber>> idle_fibers = {};
  class Launch* running = nullptr;
};

class Launch {
 public:
  Launch(Device& device, const UirSimLaunch& launch, KernelCounts& counts);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  void run();

  // The running thread calls these. Each throws at a fault, before it happens.
  void access(uintptr_t address, size_t bytes, int kind, const void* code) {
    if (!stack_.holds(address)) checked_access(address, bytes, kind, code);
  }
  void barrier(const void* code);
  const UirSimOffer* exchange(unsigned mask, unsigned sources, const UirSimOffer& offer, const void* code);
  [[noreturn]] void bad_index(ptrdiff_t index, const void* code);

 private:
  struct Thread {
    UirSimIndex index;
    std::unique_ptr<Fiber> fiber;  // none before it starts and after it ends
    Site waits_at = 0;
    uint64_t bytes = 0;  // that it has loaded and stored in this block
    unsigned mask = 0;   // of the warp's instruction at which it waits; 0 if it waits at none
    unsigned sources = 0;
    UirSimOffer offer = {};
  };

  // launch.cpp
  void run_block(uint64_t block);
  bool run_phase();
  void run_thread(uint16_t thread);
  void check_barrier() const;
  std::string state_of(size_t thread) const;

  // exchange.cpp
  void keep_lanes_that_meet(size_t first);

  // checks.cpp
  void checked_access(uintptr_t address, size_t bytes, int kind, const void* code);
  void touch(Buffer& buffer, uintptr_t address, size_t bytes, int kind, Site site);
  std::string name() const { return device_.module.function_name(launch_.kernel); }
  std::string who(const Touch& touch) const;
  Touch now(Site site) const { return {device_.phase, thread_, site}; }
  [[noreturn]] void stop(const std::string& message) const;

  Device& device_;
  const UirSimLaunch& launch_;
  KernelCounts& counts_;
  Buffer shared_;
  std::vector<Thread> threads_;
  std::vector<uint16_t> warp_order_;
  std::vector<uint16_t> lane_order_;
  std::array<UirSimOffer, GpuArch::kWarp> offers_{};  // at the running warp's last meeting

  std::vector<std::pair<uint32_t, uint64_t>> blocks_;  // each one's first phase and number, as they were run
  uint16_t thread_ = 0;
  Span stack_;

  // A load of shared memory that nothing has stored. If a store follows in this phase, the fault is a race.
  std::optional<std::string> early_load_;
};

}  // namespace uir::sim
