// The checks that each load and store of a thread has to pass.
#include <algorithm>
#include <bit>

#include "simulator/launch.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::sim {

void Launch::checked_access(uintptr_t address, size_t bytes, int kind, const void* code) {
  Module& module = device_.module;
  const bool store = (kind & UIR_SIM_STORE) != 0;
  const Span arguments{reinterpret_cast<uintptr_t>(launch_.arguments), launch_.argument_bytes};
  if (bytes == 0 || (!store && (module.image().holds(address) || arguments.holds(address)))) return;

  const Site site = module.site(code);
  Buffer* buffer = shared_.is_near(address) ? &shared_ : device_.memory.near(address);
  const auto refuse = [&](const char* fault, const std::string& what) {
    stop(early_load_.value_or(fmt::format("{} in {}: {} {} {}{}", fault, name(), who(now(site)),
                                          store ? "stores" : "loads", what, module.quote(site))));
  };
  if (!buffer) return refuse("out of bounds", "at an address that is in no buffer of the device");
  if (!buffer->span().holds(address, bytes)) {
    refuse("out of bounds", fmt::format("{}, which has {}", device_.memory.place(*buffer, address, bytes),
                                        counted(buffer->span().bytes, "byte")));
  }

  // What a GPU cannot move at once goes in the widest pieces that its size and address allow.
  size_t piece = bytes;
  if ((kind & UIR_SIM_BYTEWISE) != 0) {
    piece = 1;
  } else if (bytes > GpuArch::kWidestAccess || !std::has_single_bit(bytes)) {
    piece = size_t{1} << std::countr_zero(bytes | address | GpuArch::kWidestAccess);
  } else if ((address & (bytes - 1)) != 0) {
    refuse("misaligned access", fmt::format("{} at once, which needs a multiple of {} as its start",
                                            device_.memory.place(*buffer, address, bytes), bytes));
  }
  for (size_t done = 0; done < bytes; done += piece) touch(*buffer, address + done, piece, kind, site);
}

void Launch::touch(Buffer& buffer, uintptr_t address, size_t bytes, int kind, Site site) {
  const bool store = (kind & UIR_SIM_STORE) != 0;
  const bool atomic = (kind & UIR_SIM_ATOMIC) != 0;
  const bool shared = &buffer == &shared_;
  const uint32_t block_start = blocks_.back().first;

  // Nothing orders this block with the launch's other blocks, or this thread with the others of its phase.
  const auto in_other_block = [&](const Touch& past) {
    return !shared && past.phase >= blocks_.front().first && past.phase < block_start;
  };
  const auto unordered = [&](const Touch& past) {
    return past.phase == device_.phase ? past.thread != thread_ : in_other_block(past);
  };
  const auto race = [&](const Touch& past, const char* verb) {
    stop(fmt::format("race in {} on {}, {}\n  {} {}{}\n  {} {}{}", name(),
                     device_.memory.place(buffer, address, bytes),
                     in_other_block(past) ? "between blocks of one launch" : "with no barrier between",
                     who(past), verb, device_.module.quote(past.site), who(now(site)),
                     store ? "stores" : "loads", device_.module.quote(site)));
  };

  const size_t offset = address - buffer.span().start;
  for (History& history : buffer.histories(offset, bytes)) {
    if (atomic && !store) break;  // it may be for a neighbouring byte
    if (unordered(history.store)) race(history.store, "stores");
    if (!atomic && unordered(history.atomic)) race(history.atomic, "updates atomically");
    if (store) {
      if (unordered(history.load)) race(history.load, "loads");
      if (!atomic || !unordered(history.atomic)) (atomic ? history.atomic : history.store) = now(site);
      continue;
    }
    // One load is enough to remember: if it is unordered with this one, it is with whatever else would be.
    if (!unordered(history.load)) history.load = now(site);
    if (shared && std::max(history.store.phase, history.atomic.phase) < block_start && !early_load_) {
      early_load_ = fmt::format(
          "unwritten shared memory in {}: {} loads {} before any thread has stored there{}", name(),
          who(now(site)), device_.memory.place(buffer, address, bytes), device_.module.quote(site));
    }
  }

  if (!device_.counts_traffic) return;
  threads_[thread_].bytes += bytes;
  if (!shared && buffer.is_new_sector(offset, store, block_start)) {
    BufferCounts& counts = counts_.buffers[buffer.number()];
    (store ? counts.stores : counts.loads).fetched++;
  }
  device_.log.add(site, {buffer.number(), bytes, store}, thread_ % GpuArch::kWarp, offset);
  if (threads_.size() == 1) device_.log.settle(counts_);  // a serial kernel's log would be very long
}

void Launch::bad_index(ptrdiff_t index, const void* code) {
  const Site site = device_.module.site(code);
  stop(early_load_.value_or(
      fmt::format("out of bounds in {}: {} takes element {} of an array that has none such{}", name(),
                  who(now(site)), index, device_.module.quote(site))));
}

std::string Launch::who(const Touch& touch) const {
  const auto later = std::upper_bound(blocks_.begin(), blocks_.end(), std::pair(touch.phase, UINT64_MAX));
  return fmt::format("thread {} of block {}", touch.thread, std::prev(later)->second);
}

void Launch::stop(const std::string& message) const { throw Error(Error::Cause::Limit, message); }

}  // namespace uir::sim
