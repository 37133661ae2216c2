#include "runtime/cuda/device.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>

#include "system/process.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

int arch_number(const std::string& arch) { return std::stoi(arch.substr(arch.find('_') + 1)); }

constexpr const char* kSimulatorHint = "uirc run --backend cuda-sim runs the same CUDA on the CPU";

// The few functions of the driver that describe a GPU. The numbers are those of cuda.h.
class Driver {
 public:
  enum Attribute : uint8_t { CacheBytes = 38, Major = 75, Minor = 76, MostSharedBytes = 97 };

  Driver() : library_(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)) {  // never closed: it starts threads
    if (!library_)
      throw fault("there is no GPU to use: NVIDIA's driver cannot be loaded ({}); {}", dlerror(),
                  kSimulatorHint);
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    const int status = function<Args...>(name)(args...);
    if (status == 0) return;
    const char* text = nullptr;
    function<int, const char**>("cuGetErrorString")(status, &text);
    throw fault("there is no GPU to use: the driver's {} failed with error {} ({}); {}", name, status,
                text ? text : "unknown", kSimulatorHint);
  }

  int attribute(Attribute which, int device) const {
    int value = 0;
    call("cuDeviceGetAttribute", &value, static_cast<int>(which), device);
    return value;
  }

 private:
  template <class... Args>
  auto function(const char* name) const -> int (*)(Args...) {
    void* address = dlsym(library_, name);
    if (!address) throw fault("there is no GPU to use: libcuda.so.1 has no {}; {}", name, kSimulatorHint);
    return reinterpret_cast<int (*)(Args...)>(address);
  }

  void* library_;
};

}  // namespace

GpuArch GpuDevice::limits() const {
  const GpuArch* best = nullptr;
  for (const GpuArch& known : known_archs()) {
    if (known.name == arch) return known;
    if (known.shared_bytes <= shared_bytes && (!best || known.shared_bytes >= best->shared_bytes))
      best = &known;
  }
  if (!best)
    throw fault("the {} ({}) is too old: it has less shared memory than {}; {}", name, arch,
                known_archs().front().name, kSimulatorHint);
  return *best;
}

GpuDevice find_gpu() {
  const Driver driver;
  driver.call("cuInit", 0U);
  int count = 0;
  driver.call("cuDeviceGetCount", &count);
  if (count == 0) throw fault("there is no GPU to use: the driver shows none; {}", kSimulatorHint);
  int device = 0;
  driver.call("cuDeviceGet", &device, 0);
  std::array<char, 256> name{};
  driver.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  return {printable(name.data()),
          fmt::format("sm_{}{}", driver.attribute(Driver::Major, device),
                      driver.attribute(Driver::Minor, device)),
          driver.attribute(Driver::MostSharedBytes, device), driver.attribute(Driver::CacheBytes, device)};
}

GpuTarget GpuTarget::find(std::string& planned_arch) {
  if (!planned_arch.empty()) arch_named(planned_arch);  // a wrong name is wrong on any machine
  const GpuDevice device = find_gpu();
  if (planned_arch.empty()) {
    planned_arch = device.limits().name;
    return {device, device.arch};
  }
  if (arch_number(planned_arch) > arch_number(device.arch))
    throw input_error("--arch {}: the {} is {}, and cannot run code for a later architecture", planned_arch,
                      device.name, device.arch);
  GpuTarget target = {device, planned_arch};
  if (arch_named(planned_arch).shared_bytes > device.shared_bytes) planned_arch = device.limits().name;
  return target;
}

std::string find_nvcc() {
  if (const char* chosen = std::getenv("NVCC"); chosen && *chosen) {
    if (const std::optional<std::string> path = find_program(chosen)) return *path;
    throw fault("the CUDA compiler '{}', named in NVCC, was not found", printable(chosen));
  }
  std::vector<std::string> places = {"nvcc"};
  if (const char* home = std::getenv("CUDA_HOME"); home && *home)
    places.push_back(fmt::format("{}/bin/nvcc", home));
  places.emplace_back("/usr/local/cuda/bin/nvcc");
  for (const std::string& place : places) {
    if (const std::optional<std::string> path = find_program(place)) return *path;
  }
  throw fault("nvcc was not found: install the CUDA toolkit, or name it in NVCC or CUDA_HOME; {}",
              kSimulatorHint);
}

}  // namespace uir
