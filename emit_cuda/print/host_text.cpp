// `run` returns at the first error, and its caller frees the scratch memory on any path.
#include "emit_cuda/print/host_text.h"

#include "emit_c/leaves.h"
#include "emit_cuda/print/kernel_text.h"
#include "emit_cuda/print/names.h"
#include "text/strings.h"

namespace uir::cuda {
namespace {

constexpr std::string_view kLaunch = R"(template <class Traits, class... Parameters, class... Arguments>
static cudaError_t launch(void (*kernel)(Parameters...), {1}cudaStream_t stream, Arguments... arguments) {{
{0}  void *pointers[] = {{&arguments..., nullptr}};
  return cudaLaunchKernel(kernel, dim3({2}grid), dim3(Traits::block), pointers, Traits::shared_bytes, stream);
}}

)";

constexpr std::string_view kAskForShared =
    R"(  if constexpr (Traits::shared_bytes > 48 * 1024) {  // a block gets this much only if it asks
    UIR_TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)Traits::shared_bytes));
  }
)";

constexpr std::string_view kSpan = R"(// The memory from the lowest element of a strided array to its highest.
template <int rank>
struct uir_span {
  const int64_t *extents, *strides;
  int64_t before = 0, length = 1, count = 1;

  uir_span(const int64_t (&own_extents)[rank], const int64_t (&own_strides)[rank]) : extents(own_extents), strides(own_strides) {
    for (int axis = 0; axis < rank; axis++) {
      const int64_t reach = (extents[axis] - 1) * strides[axis];
      before += reach < 0 ? -reach : 0;
      length += reach < 0 ? -reach : reach;
      count *= extents[axis];
    }
  }

  // What lies between the elements is not the array's, and stays as it is.
  template <class T>
  cudaError_t copy_back(T *host, const T *device) const {
    T *all = (T *)malloc(length * sizeof(T));
    const cudaError_t status = all ? cudaMemcpy(all, device, length * sizeof(T), cudaMemcpyDeviceToHost) : cudaErrorMemoryAllocation;
    for (int64_t element = 0; status == cudaSuccess && element < count; element++) {
      int64_t at = 0, rest = element;
      for (int axis = rank - 1; axis >= 0; rest /= extents[axis--]) at += rest % extents[axis] * strides[axis];
      host[at] = all[before + at];
    }
    free(all);
    return status;
  }
};
)";

class HostPrinter {
 public:
  HostPrinter(TilePrinter& printer, const Plan& plan)
      : printer_(printer),
        analysis_(printer.analysis),
        code_(printer.code),
        plan_(plan),
        kernels_(plan.kernels),
        stored_(analysis_.stored_slots()) {}

  HostText text() {
    const bool asks = std::ranges::any_of(
        kernels_, [](const PlannedKernel& k) { return k.layout.shared_bytes > GpuArch::kPlainSharedBytes; });
    const bool is_free = !analysis_.free_sizes.empty();
    HostText text;
    if (!kernels_.empty())
      text.inner = fmt::format(kLaunch, asks ? kAskForShared : "", is_free ? "uint32_t grid, " : "",
                               is_free ? "" : "Traits::");
    text.inner += run_text();
    code_ = {};
    print_workspace_size();
    code_.line("");
    print_launcher();
    code_.line("");
    print_allocating_launcher();
    code_.line("");
    print_wrapper();
    text.entries = code_.text();
    return text;
  }

 private:
  bool is_sparse(size_t slot) const { return analysis_.is_sparse(analysis_.params[slot]); }
  bool has_sparse_allocs() const {
    return std::ranges::any_of(analysis_.placement.order, [&](Id id) {
      return analysis_[id].op == Op::Alloc && analysis_[id].is_sparse();
    });
  }
  std::string layout_of(Id buffer) const {
    return printer_.prelude.scope + layout_name(printer_.prelude, analysis_, buffer);
  }

  // What follows the stream, in a declaration or in a call.
  std::string room(std::string_view type) const {
    return has_sparse_allocs() ? fmt::format(", {}uir_room", type) : "";
  }

  std::string pointer_type(size_t slot, bool on_device = true) const {
    if (is_sparse(slot))
      return on_device ? "uir_pool *" : stored_[slot] ? "uir_sparse *" : "const uir_sparse *";
    return fmt::format("{}{} *", stored_[slot] ? "" : "const ",
                       c_type(analysis_.dtype(analysis_.params[slot])));
  }
  std::string spelt(const Formula& formula) const { return printer_.arguments().text(formula); }
  bool is_strided(size_t slot) const { return !analysis_.strided_axes(analysis_.params[slot]).empty(); }
  const std::string& slot_name(size_t slot) const { return printer_.name(analysis_.params[slot]); }

  // One entry for each slot, then the sizes and strides, and then `more`. They get types if there is a prefix
  // for them.
  template <class Entry>
  std::string list(const Entry& entry, const std::string& more = "", const char* prefix = nullptr) const {
    std::vector<std::string> entries;
    for (size_t slot = 0; slot < stored_.size(); slot++) entries.push_back(entry(slot));
    for (const NumberArgument& number : printer_.arguments().all())
      entries.push_back((prefix ? prefix + number.type + " " : "") + number.name);
    if (!more.empty()) entries.push_back(more);
    return join(entries, ", ");
  }

  std::string parameters(bool on_device, const std::string& more = "") const {
    return list([&](size_t slot) { return pointer_type(slot, on_device) + slot_name(slot); }, more, "");
  }

  void print_scratch_pointers() {
    const auto point = [&](const std::string& name, Id id) {
      code_.line("{0} *{1} = ({0} *)(scratch + {2});", c_type(analysis_.dtype(id)), name,
                 spelt(plan_.scratch_offsets.at(id)));
    };
    for (Id alloc : plan_.host.allocs) {
      const auto origin = printer_.printing(alloc);
      point(printer_.name(alloc), alloc);
      printer_.annotate(alloc);
    }
    for (Id value : plan_.host.cells) point(printer_.cell(value), value);
  }

  std::string run_text() {
    code_ = {};
    code_.open("");
    print_scratch_pointers();
    find_needs(plan_.host.steps);
    print_steps(plan_.host.steps);
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (is_sparse(slot)) code_.line("UIR_TRY({}->check(stream));", slot_name(slot));
    }
    code_.line("return cudaSuccess;");
    code_.close();
    const auto parameter = [&](size_t slot) {
      const auto takes_it = [&](const PlannedKernel& planned) {
        return planned.kernel.buffers.contains(analysis_.params[slot]);
      };
      return pointer_type(slot) +
             parameter_name(slot_name(slot), is_sparse(slot) || std::ranges::any_of(kernels_, takes_it));
    };
    const std::string scratch = plan_.scratch_bytes != 0 ? "unsigned char *scratch, " : "";
    return fmt::format(
        "static cudaError_t run({}) {}\n",
        list(parameter,
             scratch + "cudaStream_t " +
                 parameter_name("stream", !kernels_.empty() || analysis_.has_sparse()) + room("size_t "),
             "[[maybe_unused]] "),
        code_.text());
  }

  // Kernels work out their own values, so the host needs only the bounds of its loops.
  void find_needs(const std::vector<HostStep>& steps) {
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      find_needs(step->body);
      if (step->kind == HostStep::Kind::Loop ? step->bound_in_cell : !needed_.contains(step->id)) continue;
      for (const Operand& operand : analysis_[step->id].operands) needed_.insert(operand.id);
    }
  }

  void print_steps(const std::vector<HostStep>& steps) {
    for (const HostStep& step : steps) {
      const auto origin = printer_.printing(step.id);
      switch (step.kind) {
        case HostStep::Kind::Launch: print_launch(step.kernel); break;
        case HostStep::Kind::Value:
          if (needed_.contains(step.id)) printer_.print_statement(step.id);
          break;
        case HostStep::Kind::Loop: print_loop(step); break;
        case HostStep::Kind::List: print_list(step.id); break;
        case HostStep::Kind::Alloc:
          if (analysis_[step.id].is_sparse()) print_pool(step.id);
          if (analysis_[step.id].is_sparse() || !printer_.analysis[step.id].is_zeroed()) break;
          code_.line("UIR_TRY(cudaMemsetAsync({}, 0, {}, stream));", printer_.name(step.id),
                     spelt(bytes_in(analysis_, step.id)));
      }
    }
    for (const HostStep& step : steps) {
      if (step.kind == HostStep::Kind::Alloc && analysis_[step.id].is_sparse())
        code_.line("UIR_TRY({}->check(stream));", printer_.name(step.id));
    }
  }

  void print_pool(Id alloc) {
    code_.line("uir_pool {}[1];", printer_.name(alloc));
    code_.line("UIR_TRY({}->make(&{}, uir_room));", printer_.name(alloc), layout_of(alloc));
    code_.line("UIR_TRY({}->upload(nullptr, stream));", printer_.name(alloc));
  }

  void print_list(Id list) {
    code_.line("uir_pool::Leaves uir_list_{};", printer_.name(list));
    code_.line("UIR_TRY({}->list_for_kernels(uir_list_{}, stream));",
               printer_.name(analysis_.facts[list].buffer), printer_.name(list));
    code_.line("const int32_t {0} = uir_list_{0}.count;", printer_.name(list));
  }

  void print_launch(size_t number) {
    const auto origin = printer_.printing(kernels_[number].kernel.loop);
    std::vector<std::string> arguments = kernel_arguments(printer_, kernels_[number]);
    arguments.insert(arguments.begin(), "stream");
    if (!analysis_.free_sizes.empty())
      arguments.insert(arguments.begin(), trait_text(printer_, number, "grid"));
    code_.line("UIR_TRY(launch<traits{0}>(kernel{0}, {1}));", number, join(arguments, ", "));
  }

  void print_loop(const HostStep& loop) {
    if (loop.bound_in_cell) {
      const std::string& counter = printer_.name(loop.id);
      code_.line("int32_t uir_bound_{} = 0;", counter);
      code_.line(
          "UIR_TRY(cudaMemcpyAsync(&uir_bound_{}, {}, sizeof(int32_t), cudaMemcpyDeviceToHost, stream));",
          counter, printer_.cell(analysis_[loop.id].operand(0)));
      code_.line("UIR_TRY(cudaStreamSynchronize(stream));");
      code_.open("for (int32_t {0} = 0; {0} < uir_bound_{0}; {0}++)", counter);
      printer_.annotate(loop.id);
      waits_ = true;
    } else {
      printer_.open_loop(loop.id);
    }
    print_steps(loop.body);
    printer_.close_loop(loop.id);
  }

  int64_t alignment_of(Id param) const {
    const auto wide = printer_.alignments.find(param);
    return wide == printer_.alignments.end() ? 0 : wide->second;
  }

  void print_checks() {
    if (printer_.arguments().all().empty()) return;
    code_.line("using namespace uir_{};", printer_.options.function);
    printer_.arguments().print_checks(code_, "cudaErrorInvalidValue", "cudaErrorInvalidPitchValue");
  }

  std::string workspace_bytes() const {
    return fmt::format("{}_workspace_bytes({})", printer_.options.function, sizes_text(printer_, ""));
  }

  std::string launch_in(const auto& entry, const std::string& workspace, const std::string& stream) const {
    return fmt::format("{}_launch_in({})", printer_.options.function,
                       list(entry, workspace + ", " + stream + room("")));
  }

  void print_workspace_size() {
    code_.line("// The scratch memory that a launch needs on the device.");
    code_.open("extern \"C\" size_t {}_workspace_bytes({})", printer_.options.function,
               sizes_text(printer_, "[[maybe_unused]] int32_t "));
    if (!analysis_.free_sizes.empty()) code_.line("using namespace uir_{};", printer_.options.function);
    code_.line("return {};", spelt(plan_.scratch_bytes));
    code_.close();
  }

  void print_allocating_launcher() {
    const std::string call = launch_in([&](size_t slot) { return slot_name(slot); },
                                       plan_.scratch_bytes != 0 ? "scratch" : "nullptr", "stream");
    code_.line("// The same, with a workspace from cudaMallocAsync if it needs one.");
    code_.open("extern \"C\" cudaError_t {}_launch({})", printer_.options.function,
               parameters(true, "cudaStream_t stream" + room("size_t ")));
    if (plan_.scratch_bytes != 0) {
      print_checks();
      code_.line("void *scratch = nullptr;");
      code_.line("UIR_TRY(cudaMallocAsync(&scratch, {}, stream));", workspace_bytes());
      code_.line("const cudaError_t status = {};", call);
      code_.line("const cudaError_t freed = cudaFreeAsync(scratch, stream);");
      code_.line("return status != cudaSuccess ? status : freed;");
    } else {
      code_.line("return {};", call);
    }
    code_.close();
  }

  void print_launcher() {
    std::vector<std::vector<std::string>> rows;
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      const Id param = analysis_.params[slot];
      const std::string aligned =
          alignment_of(param) > 0 ? fmt::format(", aligned to {} bytes", alignment_of(param)) : "";
      rows.push_back({slot_name(slot), type_text(analysis_.dtype(param), analysis_.extents(param)),
                      (stored_[slot] ? "written" : "only read") + aligned});
    }
    for (const NumberArgument& number : printer_.arguments().all())
      rows.push_back({number.name, number.type, number.meaning});
    if (plan_.scratch_bytes != 0)
      rows.push_back(
          {"scratch", "the workspace", "aligned to 16 bytes, and the launch's own until it is done"});
    code_.line(
        "// Queues the program on a stream. Each pointer is to a dense row-major array on the device, and no "
        "two");
    code_.line("// may overlap.\n{}// {}", table_text(rows, "", "//   "),
               analysis_.has_sparse()
                   ? "A sparse param is a pool, and a sparse alloc gets one with uir_room bytes for leaves. "
                     "It waits for\n// the stream, and gives cudaErrorMemoryAllocation if a pool was full."
               : waits_ ? "It waits for the stream where the device computes the bound of a loop of launches."
                        : "It does not wait for the kernels.");
    if (std::ranges::any_of(analysis_.params, [&](Id param) { return alignment_of(param) > 0; }))
      code_.line(
          "// A pointer without its alignment gives cudaErrorMisalignedAddress; cudaMalloc's always have "
          "it.");
    const std::string& function = printer_.options.function;
    code_.open("extern \"C\" cudaError_t {}_launch_in({})", function,
               parameters(true, "void *" + parameter_name("scratch", plan_.scratch_bytes != 0) +
                                    ", cudaStream_t stream" + room("size_t ")));
    print_checks();
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (is_sparse(slot))
        code_.line("if (!{0} || !uir_has_layout(&{0}->start.tree, &{1})) return cudaErrorInvalidValue;",
                   slot_name(slot), layout_of(analysis_.params[slot]));
    }
    for (Id param : analysis_.params) {
      if (alignment_of(param) == 0) continue;
      code_.line("if ((uintptr_t){} % {} != 0) return cudaErrorMisalignedAddress;", printer_.name(param),
                 alignment_of(param));
    }
    if (plan_.scratch_bytes != 0) {
      code_.line("if (!scratch && {} > 0) return cudaErrorInvalidValue;", workspace_bytes());
      code_.line("if ((uintptr_t)scratch % 16 != 0) return cudaErrorMisalignedAddress;");
    }
    code_.line("return uir_{}::run({});", function,
               list([&](size_t slot) { return slot_name(slot); },
                    (plan_.scratch_bytes != 0 ? "(unsigned char *)scratch, stream" : "stream") + room("")));
    code_.close();
  }

  void print_wrapper() {
    const std::string& function = printer_.options.function;
    const auto on_device = [&](size_t slot) { return "uir_device_" + slot_name(slot); };
    const auto span = [&](size_t slot) { return "uir_span_" + slot_name(slot); };
    const auto bytes = [&](size_t slot) {
      const Id param = analysis_.params[slot];
      return is_strided(slot) ? fmt::format("{}.length * {}", span(slot), bytes_of(analysis_.dtype(param)))
                              : spelt(bytes_in(analysis_, param));
    };
    const auto shifted = [&](size_t slot, const std::string& pointer, char sign) {
      return is_strided(slot) ? fmt::format("{} {} {}.before", pointer, sign, span(slot)) : pointer;
    };
    code_.line(
        "// The same for arrays on the host: copies them to the device, runs the program, and copies back "
        "those");
    code_.line("// that it writes.");
    code_.open("extern \"C\" cudaError_t {}({})", function, parameters(false));
    print_checks();
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (is_sparse(slot))
        code_.line("if (!uir_has_layout({}, &{})) return cudaErrorInvalidValue;", slot_name(slot),
                   layout_of(analysis_.params[slot]));
    }
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (!is_strided(slot)) continue;
      printer_.prelude.define("uir_span", [] { return std::string(kSpan); });
      printer_.arguments().declare_layout(code_, analysis_.params[slot]);
      code_.line("const uir_span<{0}> {1}(uir_extents_{2}, uir_strides_{2});",
                 analysis_.shape(analysis_.params[slot]).size(), span(slot), slot_name(slot));
    }
    if (analysis_.has_sparse()) {
      code_.line("// If a pool is too small, it starts again with larger ones.");
      code_.open("for (size_t uir_room = 1 << 20;; uir_room *= 4)");
      code_.line("bool uir_ran = false;");
    }
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      is_sparse(slot)
          ? code_.line("uir_pool {}[1];", on_device(slot))
          : code_.line("{} *{} = nullptr;", c_type(analysis_.dtype(analysis_.params[slot])), on_device(slot));
    }
    const bool has_scratch = plan_.scratch_bytes != 0;
    if (has_scratch) code_.line("void *scratch = nullptr;");
    code_.open("cudaError_t status = [&]() -> cudaError_t");
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (is_sparse(slot)) {
        code_.line("UIR_TRY({}->make(&{}->layout, uir_room));", on_device(slot), slot_name(slot));
        code_.line("UIR_TRY({}->upload({}, nullptr));", on_device(slot), slot_name(slot));
        continue;
      }
      code_.line("UIR_TRY(cudaMalloc((void **)&{}, {}));", on_device(slot), bytes(slot));
      code_.line("UIR_TRY(cudaMemcpy({}, {}, {}, cudaMemcpyHostToDevice));", on_device(slot),
                 shifted(slot, slot_name(slot), '-'), bytes(slot));
    }
    if (has_scratch) code_.line("UIR_TRY(cudaMalloc(&scratch, {}));", workspace_bytes());
    code_.line("UIR_TRY({});", launch_in([&](size_t slot) { return shifted(slot, on_device(slot), '+'); },
                                         has_scratch ? "scratch" : "nullptr", "nullptr"));
    code_.line("UIR_TRY(cudaStreamSynchronize(nullptr));");
    if (analysis_.has_sparse()) code_.line("uir_ran = true;");
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (stored_[slot] && is_sparse(slot))
        code_.line("UIR_TRY({}->download({}, nullptr));", on_device(slot), slot_name(slot));
      if (stored_[slot] && is_strided(slot))
        code_.line("UIR_TRY({}.copy_back({}, {}));", span(slot), slot_name(slot), on_device(slot));
      if (!stored_[slot] || is_strided(slot) || is_sparse(slot)) continue;
      code_.line("UIR_TRY(cudaMemcpy({}, {}, {}, cudaMemcpyDeviceToHost));", slot_name(slot), on_device(slot),
                 bytes(slot));
    }
    code_.line("return cudaSuccess;");
    code_.close("();");
    const auto release = [&](const std::string& pointer) {
      code_.line("if (const cudaError_t freed = cudaFree({}); status == cudaSuccess) status = freed;",
                 pointer);
    };
    for (size_t slot = 0; slot < stored_.size(); slot++) {
      if (!is_sparse(slot)) release(on_device(slot));
    }
    if (has_scratch) release("scratch");
    if (analysis_.has_sparse()) {
      code_.line("if (status != cudaErrorMemoryAllocation || uir_ran || uir_room >> 38 != 0) return status;");
      code_.close();
    } else {
      code_.line("return status;");
    }
    code_.close();
  }

  TilePrinter& printer_;
  const Analysis& analysis_;
  CodeText& code_;
  const Plan& plan_;
  const std::vector<PlannedKernel>& kernels_;
  const std::vector<bool> stored_;
  std::set<Id> needed_;
  bool waits_ = false;
};

}  // namespace

HostText host_text(TilePrinter& printer, const Plan& plan) { return HostPrinter(printer, plan).text(); }

}  // namespace uir::cuda
