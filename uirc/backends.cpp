#include "uirc/backends.h"

#include "runtime/cuda_sim/cuda_sim.h"
#include "runtime/files/io.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string run_in_c(const ScalarLoops& loops, const BackendFlags& /*flags*/, std::vector<Tensor>& slots) {
  loops.compile()(slots);
  return "";
}

std::string run_in_simulator(const ScalarLoops& loops, const BackendFlags& flags,
                             std::vector<Tensor>& slots) {
  const Analysis& analysis = loops.lowered.analysis;
  sim::Options options{.seed = flags.seed, .counts = flags.counts, .edited = !flags.source.empty()};
  for (const Id param : analysis.params) options.names.push_back(analysis.program.spelling(param));
  const std::string text = read_source(flags.source).text;
  const std::vector<sim::KernelCounts> counts = sim::simulate(text, slots, options);
  return flags.counts ? sim::counts_text(counts) : "";
}

}  // namespace

const std::vector<Backend>& compiled_backends() {
  static const std::vector<Backend> backends = {
      {"c", false, run_in_c},
      {"cuda-sim", true, run_in_simulator},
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
