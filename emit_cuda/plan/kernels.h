// Cuts a program into kernels and the host code that launches them.
//
// Each outermost block loop is a kernel, and so is each stretch between them that touches memory. A kernel
// computes again whatever it needs from outside. Only a load whose buffer is overwritten later cannot be
// repeated: the kernel that runs it saves its value in a cell of device memory.
#pragma once

#include <set>

#include "emit_cuda/plan/steps.h"

namespace uir::cuda {

struct Kernel {
  Id loop = Id::None;   // the outermost block loop, which is the last step; none for a stretch
  Id scope = Id::None;  // the host loop that it is launched in
  Steps steps = {};

  std::set<Id> buffers = {};   // params and host allocs
  std::set<Id> written = {};   // those of them that it stores to
  std::set<Id> counters = {};  // of host loops, and the lengths of lists of leaves
  std::set<Id> restored = {};  // values that it takes from cells
  std::set<Id> saved = {};     // values that it leaves in cells
};

struct HostStep {
  enum class Kind : uint8_t { Launch, Alloc, Value, Loop, List };

  Kind kind;
  Id id = Id::None;
  size_t kernel = 0;
  bool bound_in_cell = false;
  std::vector<HostStep> body = {};
};

struct HostPlan {
  std::vector<HostStep> steps;
  std::vector<Kernel> kernels;
  std::vector<Id> allocs;
  std::set<Id> cells;
};

HostPlan plan_kernels(const Analysis& analysis);

}  // namespace uir::cuda
