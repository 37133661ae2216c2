#include "emit_cuda/print/names.h"

#include "emit_c/names.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir::cuda {
namespace {

constexpr std::string_view kOfCuda =
    "threadIdx blockIdx blockDim gridDim warpSize dim3 co_await co_return co_yield const_cast dynamic_cast "
    "reinterpret_cast static_cast errno stdin stdout stderr std";

// Of the emitted file. Those of the second list are followed by a kernel's number.
constexpr std::string_view kOfTheFile = "tile shared scratch thread slot trip stream status freed launch run";
constexpr std::string_view kNumbered = "traits tile kernel uint";

// What cuda_runtime.h declares beside C's own functions: vector types, and more maths, perhaps with an f.
constexpr std::string_view kVectorTypes =
    "char uchar short ushort int uint long ulong longlong ulonglong float double";
constexpr std::string_view kFunctions =
    "min max umin umax llmin llmax ullmin ullmax cospi erfinv norm norm3d normcdf rcbrt rnorm rsqrt "
    "sincos sinpi saturate random select all any ballot shared";

bool is_among(std::string_view words, std::string_view name) {
  return std::ranges::count(split(words, ' '), name) > 0;
}

bool is_numbered(std::string_view words, std::string_view name) {
  const size_t stem = name.find_last_not_of("0123456789") + 1;
  return stem < name.size() && is_among(words, name.substr(0, stem));
}

bool belongs_to_cuda(std::string_view name) { return name.starts_with("cuda") || is_among(kOfCuda, name); }

}  // namespace

void check_function_name(const std::string& name) {
  if (!is_free_c_name(name) || belongs_to_cuda(name) || is_numbered(kVectorTypes, name) ||
      is_among(kFunctions, name) ||
      (name.ends_with('f') && is_among(kFunctions, name.substr(0, name.size() - 1)))) {
    throw input_error(
        "'{}' cannot name the function: it must be an identifier that C++, CUDA and their libraries do not "
        "use",
        excerpt(name));
  }
}

void avoid_taken_names(Printer& printer) {
  const std::vector<Id> ids = printer.analysis.program.ids();
  const std::string& function = printer.options.function;
  const std::set<std::string> entries = {function + "_launch_in", function + "_workspace_bytes"};
  std::set<std::string> used = entries;
  for (Id id : ids) used.insert(printer.name(id));
  for (Id id : ids) {
    std::string name = printer.name(id);
    if (!belongs_to_cuda(name) && !is_among(kOfTheFile, name) && !is_numbered(kNumbered, name) &&
        !entries.contains(name))
      continue;
    name.insert(0, "v_");
    while (!used.insert(name).second) name += '_';
    printer.spell(id, name);
  }
}

}  // namespace uir::cuda
