#include "uirc/backends.h"

#include "runtime/cuda_sim/cuda_sim.h"
#include "runtime/files/io.h"
#include "uir/error.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

constexpr size_t kMostSourceBytes = 64 << 20;

std::string run_on_gpu(const ScalarLoops& loops, const BackendFlags& flags, std::vector<Tensor>& slots) {
  loops.compile(flags.gpu)(slots);
  return "";
}

std::string run_in_c(const ScalarLoops& loops, const BackendFlags& /*flags*/, std::vector<Tensor>& slots) {
  loops.compile()(slots);
  return "";
}

std::string run_in_simulator(const ScalarLoops& loops, const BackendFlags& flags,
                             std::vector<Tensor>& slots) {
  sim::Options options = loops.simulator_options();
  options.seed = flags.seed;
  options.counts = flags.counts;
  options.edited = !flags.source.empty();
  const std::string text = options.edited ? read_file(flags.source, kMostSourceBytes) : loops.cuda().text;
  if (options.edited && text.size() > kMostSourceBytes)
    throw input_error("{} is longer than {}", flags.source, bytes_text(kMostSourceBytes));
  const std::vector<sim::KernelCounts> counts = sim::simulate(text, slots, options);
  return flags.counts ? sim::counts_text(counts) : "";
}

}  // namespace

const std::vector<Backend>& compiled_backends() {
  static const std::vector<Backend> backends = {
      {"c", false, run_in_c},
      {"cuda-sim", true, run_in_simulator},
      {"cuda", true, run_on_gpu},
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
