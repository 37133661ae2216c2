#include "backends/backends.h"

#include <mutex>

#include "emit_c/scratch.h"
#include "oracle/oracle.h"
#include "runtime/compiled.h"
#include "runtime/handle.h"
#include "simulator/module.h"
#include "simulator/simulator.h"

namespace uir {
namespace {

// The oracle knows only dense tensors, so a strided array is copied to one and back.
void interpret_in_place(const Analysis& program, void* const* arguments) {
  const CallNumbers numbers = numbers_among(program, arguments);
  const std::vector<ArrayLayout> layouts = layouts_for(program, numbers);
  std::vector<Tensor> tensors;
  tensors.reserve(layouts.size());
  const auto exchange = [&](size_t slot, bool back) {
    const DType dtype = tensors[slot].dtype();
    const int64_t lowest = layouts[slot].span().first;
    Tensor own(dtype, {}, static_cast<char*>(arguments[slot]) + lowest * bytes_of(dtype));
    for (int64_t k = 0; k < tensors[slot].size(); k++) {
      const int64_t at = layouts[slot].offset_of(k) - lowest;
      back ? own.set(at, tensors[slot].get(k)) : tensors[slot].set(k, own.get(at));
    }
  };
  const auto is_dense = [&](size_t slot) { return layouts[slot].strides == strides_of(layouts[slot].shape); };
  for (size_t slot = 0; slot < layouts.size(); slot++) {
    const DType dtype = program.dtype(program.params[slot]);
    if (program.is_sparse(program.params[slot])) {
      copy_leaves(arguments[slot],
                  tensors.emplace_back(dtype, layouts[slot].shape, program.blocks(program.params[slot])));
      continue;
    }
    tensors.push_back(is_dense(slot) ? Tensor(dtype, layouts[slot].shape, arguments[slot])
                                     : Tensor(dtype, layouts[slot].shape));
    if (!is_dense(slot)) exchange(slot, false);
  }
  program.free_sizes.empty() ? interpret(program, tensors) : interpret(at_sizes(program, numbers), tensors);
  const std::vector<bool> stored = program.stored_slots();
  for (size_t slot = 0; slot < layouts.size(); slot++) {
    if (stored[slot] && tensors[slot].leaves()) copy_leaves(tensors[slot], arguments[slot]);
    if (stored[slot] && !is_dense(slot)) exchange(slot, true);
  }
}

Runnable for_oracle(const Analysis& program, const BackendOptions& /*options*/) {
  return {[own = std::make_shared<const Analysis>(program)](void* const* arguments) {
    interpret_in_place(*own, arguments);
  }};
}

// Outermost allocs of tuned code share their memory, so their sum would be too much.
double scratch_of(const Analysis& loops) {
  const ScratchPlan plan = plan_scratch(loops);
  return loops.is_tuned() ? static_cast<double>((plan.shared_bytes + plan.thread_bytes).constant)
                          : loops.scratch_bytes();
}

std::function<void(void* const*)> with_panels(const CompiledKernel& each_call, const Analysis& program,
                                              const BackendOptions& options) {
  struct Panels {
    std::vector<Tensor> arrays;
    std::once_flag are_filled;
  };
  const auto panels = std::make_shared<Panels>();
  for (const int64_t bytes : options.panel_bytes)
    panels->arrays.emplace_back(DType::U64, Shape{(bytes + 7) / 8});
  const size_t slots = program.params.size();
  const size_t numbers = count_of_numbers(program);
  return [=, once = CompiledKernel(options.source_for_once, slots + panels->arrays.size(), numbers)](
             void* const* given) {
    std::vector<void*> words(given, given + slots);
    for (Tensor& panel : panels->arrays) words.push_back(panel.data());
    words.insert(words.end(), given + slots, given + slots + numbers);
    std::call_once(panels->are_filled, [&] { once(words.data()); });
    each_call(words.data());
  };
}

Runnable for_cpu(const Analysis& loops, const BackendOptions& options) {
  const CompiledKernel kernel(options.source ? *options.source : emit_c(loops),
                              loops.params.size() + options.panel_bytes.size(), count_of_numbers(loops),
                              loops.free_sizes.empty() ? scratch_of(loops) : 0);
  if (!kernel.has_its_threads() && options.remark)
    options.remark("note: the C compiler has no OpenMP, so the parallel loops run on one thread");
  if (!options.panel_bytes.empty()) return {with_panels(kernel, loops, options), kernel.compile_ms()};
  return {kernel, kernel.compile_ms(), std::nullopt, kernel.line_ms()};
}

Runnable for_simulator(const Analysis& loops, const BackendOptions& options) {
  sim::Options how{
      .arch = options.arch.value(), .seed = options.seed, .counts = options.take_counts != nullptr};
  for (const Id param : loops.params) how.names.push_back(loops.program.spelling(param));
  const auto module = std::make_shared<sim::Module>(
      options.source ? *options.source : emitted_text(loops, options),
      loops.params.size() + count_of_numbers(loops), options.source.has_value());
  const auto turn = std::make_shared<std::mutex>();  // a module has one shared memory, so runs take turns
  return {[=, own = std::make_shared<const Analysis>(loops),
           take_counts = options.take_counts](void* const* arguments) {
    std::vector<sim::Span> arrays;
    for (const ArrayLayout& layout : layouts_for(*own, numbers_among(*own, arguments))) {
      const auto [lowest, highest] = layout.span();
      const Id param = own->params[arrays.size()];
      const int64_t bytes = own->is_sparse(param) ? 0 : bytes_of(own->dtype(param));
      arrays.push_back({reinterpret_cast<uintptr_t>(arguments[arrays.size()]) + lowest * bytes,
                        static_cast<size_t>((highest - lowest + 1) * bytes)});
    }
    const std::scoped_lock lock(*turn);
    const std::vector<sim::KernelCounts> counts = sim::simulate(*module, arguments, arrays, how);
    if (take_counts) take_counts(counts);
  }};
}

Runnable for_gpu(const Analysis& loops, const BackendOptions& options) {
  const GpuKernel kernel(emitted_text(loops, options), loops, options.nvcc_arch);
  return {kernel, kernel.compile_ms(), kernel};
}

constexpr std::array<Backend, 4> kBackends = {{
    {"oracle", false, for_oracle},
    {"c", false, for_cpu},
    {"cuda-sim", true, for_simulator},
    {"cuda", true, for_gpu},
}};

// The pointers for some slots, and the handles that the sparse ones need.
struct HostArguments {
  std::vector<void*> words;
  std::vector<Handle> handles;

  HostArguments(std::vector<Tensor>& slots, const CallNumbers& numbers)
      : words(with_numbers(data_of(slots), numbers)) {
    for (size_t slot = 0; slot < slots.size(); slot++) {
      if (slots[slot].leaves()) words[slot] = handles.emplace_back(handle_for(slots[slot])).get();
    }
  }
};

}  // namespace

void Runnable::operator()(std::vector<Tensor>& slots, const CallNumbers& numbers) const {
  const HostArguments arguments(slots, numbers);
  run(arguments.words.data());
  for (size_t slot = 0; slot < slots.size(); slot++) {
    if (slots[slot].leaves()) copy_leaves(arguments.words[slot], slots[slot]);
  }
}

std::function<void()> Runnable::bound_to(std::vector<Tensor>& slots, const CallNumbers& numbers) const {
  return [call = run, arguments = HostArguments(slots, numbers)] { call(arguments.words.data()); };
}

std::span<const Backend> all_backends() { return kBackends; }

const Backend& backend_named(std::string_view name) {
  const Backend* backend = std::ranges::find(kBackends, name, &Backend::name);
  if (backend == kBackends.end()) throw input_error("there is no back end named {}", name);
  return *backend;
}

}  // namespace uir
