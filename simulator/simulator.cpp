#include "simulator/simulator.h"

#include "simulator/launch.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::sim {
namespace {

// Answers the calls of a module's host code, and passes those of its threads to the running launch.
class Simulation {
 public:
  Simulation(Module& module, std::vector<GlobalMemory::Param> params, const Options& options)
      : options_(options),
        device_{module, GlobalMemory(std::move(params)), Random(options.seed), options.counts} {
    current = this;
    UirSimLink& link = module.link();
    link.access = [](const void* address, size_t bytes, int kind, const void* code) {
      const auto at = reinterpret_cast<uintptr_t>(address);
      if (Launch* launch = current->device_.running) return launch->access(at, bytes, kind, code);
      if (current->device_.memory.near(at)) current->refuse_host("touches the device's memory", code);
    };
    link.barrier = [](const void* code) {
      if (Launch* launch = current->device_.running) return launch->barrier(code);
      current->refuse_host("calls __syncthreads", code);
    };
    link.exchange = [](unsigned mask, unsigned sources, UirSimOffer offer, const void* code) {
      if (Launch* launch = current->device_.running) return launch->exchange(mask, sources, offer, code);
      current->refuse_host("calls a warp's instruction", code);
    };
    link.bad_index = [](ptrdiff_t index, const void* code) {
      if (Launch* launch = current->device_.running) launch->bad_index(index, code);
      current->refuse_host("indexes an array out of bounds", code);
    };
    link.launch = [](const UirSimLaunch* launch) { host().launch(*launch); };
    link.allow_shared = [](const void* kernel, int bytes) { host().allow_shared(kernel, bytes); };
    link.allocate = [](size_t bytes) { return host().device_.memory.allocate(bytes); };
    link.release = [](void* address) { host().device_.memory.release(address); };
    link.copy = [](void* to, const void* from, size_t bytes, int direction) {
      host().device_.memory.copy(to, from, bytes, direction);
    };
    link.fill = [](void* to, int byte, size_t bytes) { host().device_.memory.fill(to, byte, bytes); };
  }

  std::vector<KernelCounts> run(void* const* arguments) {
    if (const int error = device_.module.call(arguments))
      throw limit_error("the function `kernel` returned CUDA error {}", error);
    device_.memory.check_all_released();
    for (KernelCounts& kernel : counts_) {
      for (auto& [number, buffer] : kernel.buffers) {
        buffer.name = device_.memory.name(number);
        buffer.shared = number == GlobalMemory::kShared;
      }
    }
    return counts_;
  }

 private:
  static inline thread_local Simulation* current = nullptr;

  static Simulation& host() {
    if (current->device_.running)
      throw limit_error("a kernel calls the CUDA runtime, which only host code may");
    return *current;
  }

  [[noreturn]] void refuse_host(const char* deed, const void* code) {
    throw limit_error("host code {}{}", deed, device_.module.quote(device_.module.site(code)));
  }

  void allow_shared(const void* kernel, int bytes) {
    if (bytes < 0 || bytes > options_.arch.shared_bytes)
      throw limit_error("cudaFuncSetAttribute asks for {} bytes of shared memory, and {} has {} for a block",
                        bytes, options_.arch.name, options_.arch.shared_bytes);
    allowed_shared_[kernel] = bytes;
  }

  void check_limits(const UirSimLaunch& launch) const {
    const auto name = [&] { return device_.module.function_name(launch.kernel); };
    const auto within = [&](uint64_t count, uint64_t most, const char* what) {
      if (count < 1 || count > most)
        throw limit_error("bad launch of {}: it has {} {}, and may have from 1 to {}", name(), count, what,
                          most);
    };
    within(launch.grid.x, GpuArch::kMostBlocks, "blocks along x");
    within(launch.grid.y, UINT16_MAX, "blocks along y");
    within(launch.grid.z, UINT16_MAX, "blocks along z");
    within(launch.block.z, 64, "threads along z");
    within(uint64_t{launch.block.x} * launch.block.y, GpuArch::kMostThreads, "threads in a block");
    within(uint64_t{launch.block.x} * launch.block.y * launch.block.z, GpuArch::kMostThreads,
           "threads in a block");
    const auto allowed = allowed_shared_.find(launch.kernel);
    const size_t most = allowed == allowed_shared_.end() ? GpuArch::kPlainSharedBytes : allowed->second;
    if (launch.shared_bytes > most)
      throw limit_error(
          "bad launch of {}: it has {} bytes of shared memory, and may have {} unless cudaFuncSetAttribute "
          "allows more",
          name(), launch.shared_bytes, most);
  }

  void launch(const UirSimLaunch& launch) {
    check_limits(launch);
    const auto [entry, is_new] = kernel_numbers_.emplace(launch.kernel, counts_.size());
    if (is_new) counts_.push_back({options_.counts ? device_.module.function_name(launch.kernel) : ""});
    Launch(device_, launch, counts_[entry->second]).run();
  }

  const Options& options_;
  Device device_;
  std::map<const void*, size_t> allowed_shared_;
  std::map<const void*, size_t> kernel_numbers_;
  std::vector<KernelCounts> counts_;
};

}  // namespace

std::vector<KernelCounts> simulate(Module& module, void* const* arguments, const std::vector<Span>& arrays,
                                   const Options& options) {
  std::vector<GlobalMemory::Param> params;
  params.reserve(arrays.size());
  for (size_t slot = 0; slot < arrays.size(); slot++)
    params.push_back(
        {slot < options.names.size() ? options.names[slot] : fmt::format("slot {}", slot), arrays[slot]});
  return Simulation(module, std::move(params), options).run(arguments);
}

}  // namespace uir::sim
