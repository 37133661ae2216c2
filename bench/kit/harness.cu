// Checks one program's bits, times it if it is a workload, and prints its row of the table. Each program is a
// process of its own, since a fault on the GPU spoils all later CUDA calls of its process.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "entry.h"

namespace {

enum Status { kRight = 0, kWrong = 1, kSlow = 3 };

using Bytes = std::vector<unsigned char>;

void start_row() { printf("%-42s %-9s ", kit_entry().name, kit_entry().reference); }

[[noreturn]] void fail(const std::string& why) {
  start_row();
  printf("WRONG  %s\n", why.c_str());
  exit(kWrong);
}

void require(cudaError_t status, const char* what) {
  if (status != cudaSuccess) fail(std::string(what) + " failed: " + cudaGetErrorString(status));
}

// This, initial_bytes and check repeat what bench/kit_data.py does. The mixer is SplitMix64's.
uint64_t mix(uint64_t word, uint64_t position) {
  word += (position + 1) * 0x9e3779b97f4a7c15;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

// Of the f16 that is so many 2048ths.
uint64_t half_bits(uint64_t count) {
  int exponent = 14;
  for (; count != 0 && count < 1024; count *= 2) exponent--;
  return count == 0 ? 0 : exponent << 10 | (count - 1024);
}

Bytes initial_bytes(const KitSlot& slot, uint64_t seed) {
  const size_t width = slot.element_bytes;
  Bytes bytes(slot.elements * width);
  if (slot.initial) {
    std::copy_n(slot.initial, bytes.size(), bytes.begin());
    return bytes;
  }
  for (size_t k = 0; k < slot.elements; k++) {
    uint64_t word = mix(seed, k);
    if (slot.kind == 'b') word &= 1;
    if (slot.kind == 'f') {
      const float single = (float)(word >> 40) * 0x1p-24f;
      const double twice = (double)(word >> 11) * 0x1p-53;
      const uint64_t half = half_bits(word >> 53);
      memcpy(&word, width == 4 ? (const void*)&single : width == 8 ? (const void*)&twice : &half, width);
    }
    memcpy(&bytes[k * width], &word, width);
  }
  return bytes;
}

// An element's bits, with all NaNs made alike.
uint64_t canonical_word(const KitSlot& slot, const Bytes& bytes, size_t k) {
  uint64_t word = 0;
  memcpy(&word, &bytes[k * slot.element_bytes], slot.element_bytes);
  const bool nan = slot.element_bytes == 2   ? (word & 0x7fff) > 0x7c00
                   : slot.element_bytes == 4 ? (word & 0x7fffffff) > 0x7f800000
                                             : (word & 0x7fffffffffffffff) > 0x7ff0000000000000;
  return slot.kind == 'f' && nan ? UINT64_MAX : word;
}

void check(const KitSlot& slot, const Bytes& bytes, const char* through) {
  for (size_t first = 0; first < slot.elements; first += slot.piece) {
    const size_t end = std::min(first + slot.piece, slot.elements);
    uint64_t hash = 0;
    for (size_t k = first; k < end; k++) hash += mix(canonical_word(slot, bytes, k), k);
    if (hash != slot.hashes[first / slot.piece]) {
      fail(std::string(slot.name) + " differs in flat elements " + std::to_string(first) + " to " +
           std::to_string(end - 1) + ", through " + through);
    }
  }
}

void* allocate(size_t bytes) {
  void* pointer = nullptr;
  require(cudaMalloc(&pointer, std::max<size_t>(bytes, 1)), "cudaMalloc");
  return pointer;
}

void check_wrapper(const KitEntry& entry, std::vector<Bytes> slots) {
  std::vector<void*> pointers;
  for (Bytes& bytes : slots) pointers.push_back(bytes.data());
  require(entry.run(pointers.data()), "the wrapper");
  for (size_t k = 0; k < slots.size(); k++) check(entry.slots[k], slots[k], "the wrapper");
}

// Gives the slots on the device.
std::vector<void*> check_launcher(const KitEntry& entry, std::vector<Bytes> slots, void* workspace) {
  std::vector<void*> device;
  for (const Bytes& bytes : slots) {
    device.push_back(allocate(bytes.size()));
    require(cudaMemcpy(device.back(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "cudaMemcpy");
  }
  require(entry.launch(device.data(), workspace), "the launcher");
  require(cudaDeviceSynchronize(), "a kernel");
  for (size_t k = 0; k < slots.size(); k++) {
    require(cudaMemcpy(slots[k].data(), device[k], slots[k].size(), cudaMemcpyDeviceToHost), "cudaMemcpy");
    check(entry.slots[k], slots[k], "the launcher");
  }
  return device;
}

// The median time between events, after a first third that warms up. Short work is enqueued once more ahead
// of the first event, so that the GPU does not stand waiting for the host inside the timed span.
float median_ms(const std::function<cudaError_t()>& enqueue) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start), "cudaEventCreate");
  require(cudaEventCreate(&stop), "cudaEventCreate");
  std::vector<float> samples;
  for (float spent = 0; samples.size() < 2 || (spent < 300 && samples.size() < 300);) {
    if (!samples.empty() && samples.back() < 5) require(enqueue(), "a launch");
    require(cudaEventRecord(start, 0), "cudaEventRecord");
    require(enqueue(), "a launch");
    require(cudaEventRecord(stop, 0), "cudaEventRecord");
    require(cudaEventSynchronize(stop), "a kernel");
    samples.push_back(0);
    require(cudaEventElapsedTime(&samples.back(), start, stop), "cudaEventElapsedTime");
    spent += samples.back();
  }
  samples.erase(samples.begin(), samples.begin() + (samples.size() + 2) / 3);
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

// A copy both reads and writes, so one of half the params' bytes moves as much as the program must.
Status time_beside_copy(const KitEntry& entry, const std::vector<void*>& device, void* workspace, size_t bytes, double peer) {
  const size_t half = (bytes + 1) / 2;
  void *from = allocate(half), *to = allocate(half);
  require(cudaMemsetAsync(from, 0x5a, half, 0), "cudaMemsetAsync");
  const float kernel = median_ms([&] { return entry.launch(device.data(), workspace); });
  const float copy = median_ms([&] { return cudaMemcpyAsync(to, from, half, cudaMemcpyDeviceToDevice, 0); });
  const bool by_peer = entry.peer_target > 0 && peer > 0;
  const double target = by_peer ? entry.peer_target : entry.target;
  const bool slow = target > 0 && kernel > target * (by_peer ? peer : copy);
  start_row();
  printf("right %8.1f %10.4f %9.4f %9.2f", bytes / 1048576.0, kernel, copy, kernel / copy);
  peer > 0 ? printf(" %12.2f", kernel / peer) : printf(" %12s", "-");
  if (target > 0) printf("  %s %.1f", slow ? "MISSES" : "meets", target);
  printf("\n");
  return slow ? kSlow : kRight;
}

}  // namespace

// An argument is PyTorch's time in milliseconds.
int main(int count, char** words) {
  const KitEntry& entry = kit_entry();
  std::vector<Bytes> slots;
  size_t bytes = 0;
  for (size_t k = 0; k < entry.slot_count; k++) {
    slots.push_back(initial_bytes(entry.slots[k], k));
    bytes += slots.back().size();
  }
  check_wrapper(entry, slots);
  void* workspace = allocate(entry.workspace_bytes);
  const std::vector<void*> device = check_launcher(entry, std::move(slots), workspace);
  if (entry.timed) return time_beside_copy(entry, device, workspace, bytes, count > 1 ? atof(words[1]) : 0);
  start_row();
  printf("right\n");
  return kRight;
}
