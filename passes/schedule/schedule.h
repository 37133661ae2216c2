// A schedule: a list of directives that say how to run a program, and never what it computes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/loops/loops.h"
#include "uir/text/diagnostic.h"

namespace uir {

inline constexpr int kScheduleVersion = 1;
inline constexpr size_t kMostDirectives = 2000;

enum class Verb : uint8_t {
  Split,
  Tile,
  Reorder,
  Fuse,
  Unroll,
  Vectorize,
  Parallel,
  Rfactor,
  ComputeWith,
  GpuBlocks,
  GpuThreads,
  GpuBlockSize,
  GpuFold,
  Inline,
  ComputeRoot,
  ComputeAt,
  StoreAt,
  StoreRoot,
  Stage,
  Clone,
  AlignRegion,
  GpuJoin,
  ReorderStorage,
  AlignStorage,
  SplitStorage,
  Stream,
};

struct Directive {
  Verb verb;
  std::vector<std::string> names = {};  // of values and loops, in the order in which they are written
  std::vector<int64_t> numbers = {};
  std::optional<Tail> tail = {};
  std::optional<Part> part = {};
  Span where = {};

  bool is_about_loops() const { return verb < Verb::Inline; }
  bool is_about_layout() const { return verb >= Verb::ReorderStorage; }
};

struct Schedule {
  std::vector<Directive> directives = {};
  std::vector<std::string> comments = {};  // printed below the version line
};

// Reports each line that it cannot read.
Schedule parse_schedule(const std::string& text, Diagnostics& diagnostics);

std::string schedule_text(const Schedule& schedule);

}  // namespace uir
