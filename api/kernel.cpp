// Compiling for each back end, and the checks that stand between the caller's arrays and the compiled code.
#include "uir/v1/kernel.h"

#include "api/bridge.h"
#include "api/state/state.h"
#include "backends/backends.h"
#include "text/strings.h"

namespace uir::v1 {
namespace detail {

struct Slot {
  std::string name;
  uir::DType dtype;
  Shape shape;
  int64_t elements;
  bool stored;

  size_t bytes() const { return elements * bytes_of(dtype); }
};

}  // namespace detail

namespace {

using detail::Slot;

template <class... Args>
Error bad_launch(fmt::format_string<Args...> text, Args&&... args) {
  return detail::usage_error(detail::kNowhere, text, std::forward<Args>(args)...);
}

const uir::Backend& backend_for(const Config& config) {
  constexpr std::array kNames = {"oracle", "c", "cuda", "cuda-sim"};  // in the order of the public enum
  return backend_named(kNames.at(static_cast<size_t>(config.backend)));
}

Lowered loops_for(Program& program, const Config& config, const Pass& pipeline) {
  Analyses analyses(program);
  if (pipeline) pipeline(program, config, analyses);
  Lowered lowered = detail::Access::state(program)->for_emitter();
  if (config.backend != Backend::Oracle && !lowered.analysis.is_scalar_form())
    throw bad_launch(
        "the pipeline left tensor statements, which only the oracle runs; end it with standard_pipeline, or "
        "lower");
  return lowered;
}

void check_array(const Slot& slot, const Array& array) {
  const bool fits = array.shape == slot.shape || (array.shape.size() == 1 && array.shape[0] == slot.elements);
  if (detail::inner(array.dtype) != slot.dtype || !fits)
    throw bad_launch("{} is {}, but its array is {}", slot.name, type_text(slot.dtype, slot.shape),
                     type_text(detail::inner(array.dtype), array.shape));
  if (!array.data) throw bad_launch("the array for {} is null", slot.name);
  if (reinterpret_cast<uintptr_t>(array.data) % bytes_of(slot.dtype) != 0)
    throw bad_launch("the array for {} is not aligned to {} bytes", slot.name, bytes_of(slot.dtype));
  if (slot.stored && array.is_const)
    throw bad_launch("the program stores to {}, but its array is const", slot.name);
}

void check_apart(const Slot& a, const void* a_data, const Slot& b, const void* b_data) {
  const auto a_start = reinterpret_cast<uintptr_t>(a_data);
  const auto b_start = reinterpret_cast<uintptr_t>(b_data);
  if ((a.stored || b.stored) && a_start < b_start + b.bytes() && b_start < a_start + a.bytes())
    throw bad_launch("the arrays for {} and {} overlap, and the program stores to {}", a.name, b.name,
                     a.stored ? a.name : b.name);
}

}  // namespace

struct Kernel::Compiled {
  std::vector<Slot> slots = {};
  Runnable program = {};
  std::vector<std::string> notes = {};
};

Kernel::Kernel(Program program, const Config& config, const Pass& pipeline) {
  Compiled compiled;
  Config planned = config;
  GpuTarget gpu;
  if (config.backend == Backend::Cuda)
    gpu = detail::for_library([&] { return GpuTarget::find(planned.arch); });
  const Lowered lowered = loops_for(program, planned, pipeline);
  for (const std::string& note : lowered.notes) compiled.notes.push_back("note: " + note);

  const Analysis& analysis = lowered.analysis;
  const std::vector<bool> stored = analysis.stored_slots();
  for (const Id param : analysis.params) {
    compiled.slots.push_back({analysis.program.spelling(param), analysis.dtype(param), analysis.shape(param),
                              element_count(analysis.shape(param)), stored[compiled.slots.size()]});
  }
  const auto remark = [&](const std::string& note) { compiled.notes.push_back(note); };
  compiled.program = detail::for_library([&] {
    return backend_for(config).prepare(analysis, {pass_options(planned).gpu, remark, gpu.arch});
  });
  compiled_ = std::make_shared<Compiled>(std::move(compiled));
}

void Kernel::launch(std::span<const Array> arrays) const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  const std::vector<Slot>& slots = compiled_->slots;
  if (arrays.size() != slots.size())
    throw bad_launch("the program has {}, but was given {}", counted(std::ssize(slots), "param"),
                     counted(std::ssize(arrays), "array"));
  const Runnable& program = compiled_->program;
  const bool on_gpu = !arrays.empty() && arrays[0].on_gpu && program.on_gpu;
  std::vector<void*> pointers(slots.size());
  for (size_t k = 0; k < slots.size(); k++) {
    check_array(slots[k], arrays[k]);
    if (arrays[k].on_gpu != on_gpu)
      throw bad_launch(
          "the array for {} is on the {}; all must be on the host, or for Backend::Cuda all on the GPU",
          slots[k].name, on_gpu ? "host" : "GPU");
    pointers[k] = arrays[k].data;
    for (size_t other = 0; other < k; other++)
      check_apart(slots[other], pointers[other], slots[k], pointers[k]);
  }
  detail::for_library(
      [&] { on_gpu ? program.on_gpu.value().launch(pointers.data()) : program.run(pointers.data()); });
}

const std::vector<std::string>& Kernel::notes() const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  return compiled_->notes;
}

std::string emit(Program program, const Config& config, const std::string& function, const Pass& pipeline) {
  if (config.backend == Backend::Oracle)
    throw bad_launch("the oracle interprets, so it has no source to emit");
  const Lowered lowered = loops_for(program, config, pipeline);
  return detail::for_library(
      [&] { return emitted_text(lowered.analysis, {pass_options(config).gpu}, {function}); });
}

}  // namespace uir::v1
