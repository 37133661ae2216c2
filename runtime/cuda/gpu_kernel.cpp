#include "runtime/cuda/gpu_kernel.h"

#include "runtime/cuda/device.h"
#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

// nvcc also takes flags from the environment, so the library depends on those too.
std::string nvcc_environment() {
  std::string text;
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}) {
    const char* value = std::getenv(variable);
    text += fmt::format("{}\n", value ? value : "");
  }
  return text;
}

// nvcc hands paths to a shell, and to tools that split them at commas.
void require_fit_for_nvcc(const std::string& path) {
  if (const size_t at = path.find_first_of("\",$`\\"); at != std::string::npos)
    throw fault("nvcc cannot work in a folder with {} in its path; set TMPDIR to another",
                character_text(path[at]));
}

void require_success(const CudaBridge& bridge, int status, std::string_view doing) {
  if (status == CudaBridge::kOutOfMemory) throw limit_error("not enough memory on the GPU while {}", doing);
  if (status != 0)
    throw fault("CUDA failed while {}: {} (error {})", doing, bridge.error_text(status), status);
}

GpuTimer event_timer(const CudaBridge& bridge, std::function<int()> enqueue, const char* doing) {
  // A launch costs the host microseconds, which only short work would show.
  constexpr float kShortMs = 5;
  return [bridge, enqueue = std::move(enqueue), doing, last_ms = kShortMs]() mutable -> double {
    const auto call = [](const void* work) { return (*static_cast<const std::function<int()>*>(work))(); };
    require_success(bridge, bridge.time(call, &enqueue, last_ms < kShortMs ? 1 : 0, &last_ms), doing);
    return last_ms;
  };
}

}  // namespace

GpuKernel::GpuKernel(const std::string& source, const Analysis& program, const std::string& arch) {
  // No flag here touches floats. Hidden symbols keep two kernels in one process apart.
  const std::vector<std::string> command = {find_nvcc(),
                                            "-std=c++17",
                                            "-O2",
                                            "-arch=" + arch,
                                            "-shared",
                                            "-Xcompiler",
                                            "-fPIC,-fvisibility=hidden"};
  const std::string text = CudaBridge::appended_to(source, program.params.size() + count_of_numbers(program),
                                                   program.params.size(), program.free_sizes.size());
  const Library library("the CUDA compiler", command, nvcc_environment() + text,
                        [&](const TemporaryFolder& folder, const std::string& output) {
                          require_fit_for_nvcc(output);
                          write_file(folder / "kernel.cu", text);
                          std::vector<std::string> words = command;
                          words.insert(words.end(), {folder / "kernel.cu", "-o", output});
                          return run_process(words, folder / "");
                        });
  bridge_ = CudaBridge::of(library);
  compile_ms_ = library.compile_ms();
  library.keep();
}

void GpuKernel::operator()(void* const* host_slots) const {
  require_success(bridge_, bridge_.run(host_slots), "running the program");
}

void GpuKernel::launch(void* const* device_slots, void* stream) const {
  require_success(bridge_, bridge_.launch(device_slots, stream), "launching the program");
}

DeviceMemory GpuKernel::allocate(size_t bytes) const {
  void* pointer = nullptr;
  require_success(bridge_, bridge_.allocate(&pointer, std::max<size_t>(bytes, 1)),
                  "allocating " + bytes_text(static_cast<double>(bytes)));
  return {pointer, bridge_.release};
}

GpuTimer GpuKernel::launch_timer(const std::vector<DeviceMemory>& slots, const CallNumbers& numbers) const {
  std::vector<void*> pointers(slots.size());
  for (size_t slot = 0; slot < slots.size(); slot++) pointers[slot] = slots[slot].get();
  return event_timer(
      bridge_,
      [launch = bridge_.launch, pointers = with_numbers(pointers, numbers)] {
        return launch(pointers.data(), nullptr);
      },
      "running the program");
}

GpuTimer GpuKernel::copy_timer(void* to, const void* from, size_t bytes,
                               CudaBridge::Direction direction) const {
  return event_timer(
      bridge_, [=, copy = bridge_.copy] { return copy(to, from, bytes, direction); }, "copying");
}

}  // namespace uir
