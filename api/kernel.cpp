// Compiling for each back end.
#include "uir/v1/kernel.h"

#include "api/bridge.h"
#include "api/state/arrays.h"
#include "api/state/state.h"
#include "backends/backends.h"
#include "runtime/handle.h"
#include "text/strings.h"

namespace uir::v1 {
namespace {

using detail::bad_launch;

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

}  // namespace

struct Kernel::Compiled {
  Analysis loops = {};
  std::vector<bool> stored = {};
  Runnable program = {};
  std::vector<std::string> notes = {};
  std::unique_ptr<detail::LastPlan> last_plan = std::make_unique<detail::LastPlan>();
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
  compiled.loops = analysis;
  compiled.stored = analysis.stored_slots();
  const auto remark = [&](const std::string& note) { compiled.notes.push_back(note); };
  compiled.program = detail::for_library([&] {
    return backend_for(config).prepare(
        analysis, {pass_options(planned).gpu, pass_options(planned).relaxed_math, remark, gpu.arch});
  });
  compiled_ = std::make_shared<Compiled>(std::move(compiled));
}

void Kernel::launch(std::span<const Array> arrays) const { launch(arrays, {}); }

void Kernel::launch(std::span<const Array> arrays, const std::map<std::string, int32_t>& sizes) const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  const Runnable& program = compiled_->program;
  const bool on_gpu = !arrays.empty() && arrays[0].on_gpu && program.on_gpu;
  if (on_gpu && compiled_->loops.has_sparse())
    throw bad_launch("a program with sparse buffers takes arrays on the host");
  const std::vector<void*> arguments =
      compiled_->last_plan->checked_arguments(compiled_->loops, compiled_->stored, arrays, sizes, on_gpu);
  detail::for_library(
      [&] { on_gpu ? program.on_gpu.value().launch(arguments.data()) : program.run(arguments.data()); });
}

const std::vector<std::string>& Kernel::notes() const {
  if (!compiled_) throw bad_launch("this Kernel has been moved from");
  return compiled_->notes;
}

Sparse::Sparse(const Kernel& kernel, const std::string& param) {
  if (!kernel.compiled_) throw bad_launch("this Kernel has been moved from");
  const Analysis& loops = kernel.compiled_->loops;
  const auto found = std::ranges::find(loops.params, param, [&](Id id) { return loops[id].name; });
  if (found == loops.params.end() || !loops.is_sparse(*found))
    throw bad_launch("the program has no sparse param %{}", excerpt(param));
  dtype_ = static_cast<DType>(loops.dtype(*found));
  shape_ = loops.shape(*found);
  leaf_shape_ = loops.leaf_shape(*found);
  handle_ = detail::for_library(
      [&] { return handle_for(Tensor(loops.dtype(*found), shape_, loops.blocks(*found))); });
}

Array::Array(Sparse& handle) : Array(handle.handle_.get(), handle.dtype_, handle.shape_) { is_sparse = true; }
Array::Array(const Sparse& handle) : Array(handle.handle_.get(), handle.dtype_, handle.shape_) {
  is_sparse = is_const = true;
}

namespace {

void check_elements(const void* handle, const Array& array, DType dtype, size_t count) {
  if (!handle) throw bad_launch("this Sparse has been moved from");
  if (array.dtype != dtype || array.is_sparse || array.on_gpu || !array.strides.empty() ||
      element_count(array.shape) != static_cast<int64_t>(count))
    throw bad_launch("it needs a dense array of {} of {}, but has {}",
                     counted(static_cast<int64_t>(count), "element"), name_of(detail::inner(dtype)),
                     type_text(detail::inner(array.dtype), array.shape));
}

}  // namespace

void Sparse::fill(std::span<const int32_t> coordinates, const Array& values) {
  const size_t rank = std::max<size_t>(shape_.size(), 1);
  check_elements(handle_.get(), values, dtype_, coordinates.size() / rank);
  if (coordinates.size() % rank != 0)
    throw bad_launch("each value needs {}", counted(std::ssize(shape_), "coordinate"));
  detail::for_library(
      [&] { fill_handle(handle_.get(), element_count(values.shape), coordinates.data(), values.data); });
}

std::vector<int32_t> Sparse::origins() const {
  if (!handle_) throw bad_launch("this Sparse has been moved from");
  return detail::for_library([&] {
    const int64_t count = list_handle(handle_.get(), 0, nullptr, nullptr);
    std::vector<int32_t> all(count * shape_.size());
    list_handle(handle_.get(), count, all.data(), nullptr);
    return all;
  });
}

void Sparse::read(const Array& leaves) const {
  const size_t count = origins().size() / shape_.size();
  check_elements(handle_.get(), leaves, dtype_, count * element_count(leaf_shape_));
  if (leaves.is_const) throw bad_launch("the array for the leaves is const");
  detail::for_library([&] { list_handle(handle_.get(), static_cast<int64_t>(count), nullptr, leaves.data); });
}

std::string emit(Program program, const Config& config, const std::string& function, const Pass& pipeline) {
  if (config.backend == Backend::Oracle)
    throw bad_launch("the oracle interprets, so it has no source to emit");
  const Lowered lowered = loops_for(program, config, pipeline);
  return detail::for_library([&] {
    return emitted_text(lowered.analysis, {pass_options(config).gpu, pass_options(config).relaxed_math},
                        {function});
  });
}

}  // namespace uir::v1
