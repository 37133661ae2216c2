#include "uirc/backends.h"

#include "uir/error.h"

namespace uir {
namespace {

std::string run_in_c(const ScalarLoops& loops, const BackendFlags& /*flags*/, std::vector<Tensor>& slots) {
  loops.compile()(slots);
  return "";
}

}  // namespace

const std::vector<Backend>& compiled_backends() {
  static const std::vector<Backend> backends = {
      {"c", false, run_in_c},
  };
  return backends;
}

const Backend& backend_named(const std::string& name) {
  for (const Backend& backend : compiled_backends()) {
    if (backend.name == name) return backend;
  }
  throw input_error("there is no back end named {}", name);
}

}  // namespace uir
