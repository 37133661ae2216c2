// A piece of the simulated GPU's memory, which remembers who last loaded and stored each part of it.
#pragma once

#include <memory>
#include <span>

#include "simulator/module.h"

namespace uir::sim {

// A phase is one block's work from one barrier to the next. They are numbered from 1 through the whole run,
// so a phase also tells the block and the launch.
struct Touch {
  uint32_t phase;
  uint16_t thread;
  Site site;
};

struct History {
  Touch store;
  Touch load;
  Touch atomic;
};

class Buffer {
 public:
  // Fresh memory holds this, which is neither small as an integer nor ordinary as a float.
  static constexpr int kPoison = 0xCB;

  Buffer(size_t number, size_t bytes);

  size_t number() const { return number_; }
  std::byte* data() const { return memory_.data(); }
  Span span() const { return memory_.span(); }

  // Whether an address is in it, or so near that it was surely meant to be.
  bool is_near(uintptr_t address) const { return memory_.with_margins().holds(address); }

  void poison();

  // Those of an aligned access of 1, 2, 4, 8 or 16 bytes. There is one history for each granule, which is as
  // large as the smallest access so far.
  std::span<History> histories(size_t offset, size_t bytes) {
    if (bytes >> granule_log_ == 0) split_granules(bytes);
    return {reinterpret_cast<History*>(histories_->data()) + (offset >> granule_log_), bytes >> granule_log_};
  }

  // Whether the block that started in this phase has yet to load, or store, in the sector. Now it has.
  bool is_new_sector(size_t offset, bool store, uint32_t block_start);

 private:
  void split_granules(size_t bytes);

  size_t number_;
  Mapping memory_;
  std::unique_ptr<Mapping> histories_;
  std::vector<uint32_t> sector_blocks_;
  int granule_log_ = 5;
};

}  // namespace uir::sim
