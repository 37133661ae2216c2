// A struct for each directive of a schedule. Its names are as they are written; applying it looks up their
// ids.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "passes/loops/loops.h"

namespace uir::verb {

// In a form, LOOP is a loop, NEW a new loop's name, %.. a value, N a positive number and AXIS or OFFSET any;
// a word in lower case stands for itself. The last may be optional, in brackets, or repeat, with dots.
struct Info {
  enum About : uint8_t { Loops, Stages, Layout };

  std::string_view name;
  std::string_view form;
  About about = Loops;
};

using Name = std::string;
using MaybeTail = std::optional<Tail>;

// `words` visits the members that the form gives, in its order.
struct Split {
  static constexpr Info kInfo = {"split", "LOOP NEW NEW N"};
  Name loop, outer, inner;
  int64_t factor;
  MaybeTail tail = {};
  void words(auto visit) { visit(loop, outer, inner, factor); }
};

struct Tile {
  static constexpr Info kInfo = {"tile", "LOOP LOOP NEW NEW NEW NEW N N"};
  Name rows, columns, outer_rows, outer_columns, inner_rows, inner_columns;
  int64_t height, width;
  MaybeTail tail = {};
  void words(auto visit) {
    visit(rows, columns, outer_rows, outer_columns, inner_rows, inner_columns, height, width);
  }
};

struct Reorder {
  static constexpr Info kInfo = {"reorder", "LOOP LOOP..."};
  std::vector<Name> loops;
  void words(auto visit) { visit(loops); }
};

struct Fuse {
  static constexpr Info kInfo = {"fuse", "LOOP LOOP NEW"};
  Name outer, inner, fused;
  void words(auto visit) { visit(outer, inner, fused); }
};

struct Unroll {
  static constexpr Info kInfo = {"unroll", "LOOP [N]"};
  Name loop;
  std::optional<int64_t> factor = {};
  MaybeTail tail = {};
  void words(auto visit) { visit(loop, factor); }
};

struct Vectorize {
  static constexpr Info kInfo = {"vectorize", "LOOP [N]"};
  Name loop;
  std::optional<int64_t> factor = {};
  MaybeTail tail = {};
  void words(auto visit) { visit(loop, factor); }
};

struct Parallel {
  static constexpr Info kInfo = {"parallel", "LOOP [N]"};
  Name loop;
  std::optional<int64_t> factor = {};
  MaybeTail tail = {};
  void words(auto visit) { visit(loop, factor); }
};

struct Rfactor {
  static constexpr Info kInfo = {"rfactor", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct Partition {
  static constexpr Info kInfo = {"partition", "LOOP N"};
  Name loop;
  int64_t rows;
  void words(auto visit) { visit(loop, rows); }
};

struct Pack {
  static constexpr Info kInfo = {"pack", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct Pair {
  static constexpr Info kInfo = {"pair", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct ComputeWith {
  static constexpr Info kInfo = {"compute_with", "LOOP LOOP"};
  Name loop, other;
  void words(auto visit) { visit(loop, other); }
};

struct GpuBlocks {
  static constexpr Info kInfo = {"gpu_blocks", "LOOP [LOOP...]"};
  std::vector<Name> loops;
  void words(auto visit) { visit(loops); }
};

struct GpuThreads {
  static constexpr Info kInfo = {"gpu_threads", "LOOP [LOOP...]"};
  std::vector<Name> loops;
  void words(auto visit) { visit(loops); }
};

struct GpuBlockSize {
  static constexpr Info kInfo = {"gpu_block_size", "LOOP N"};
  Name loop;
  int64_t threads;
  void words(auto visit) { visit(loop, threads); }
};

struct GpuFold {
  static constexpr Info kInfo = {"gpu_fold", "LOOP [N]"};
  Name loop;
  std::optional<int64_t> blocks = {};
  void words(auto visit) { visit(loop, blocks); }
};

struct GpuRows {
  static constexpr Info kInfo = {"gpu_rows", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct GpuScan {
  static constexpr Info kInfo = {"gpu_scan", "LOOP N"};
  Name loop;
  int64_t terms;
  void words(auto visit) { visit(loop, terms); }
};

struct GpuAtomic {
  static constexpr Info kInfo = {"gpu_atomic", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct GpuSort {
  static constexpr Info kInfo = {"gpu_sort", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct GpuShare {
  static constexpr Info kInfo = {"gpu_share", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct GpuMatrix {
  static constexpr Info kInfo = {"gpu_matrix", "LOOP"};
  Name loop;
  void words(auto visit) { visit(loop); }
};

struct Inline {
  static constexpr Info kInfo = {"inline", "%value", Info::Stages};
  Name value;
  void words(auto visit) { visit(value); }
};

struct ComputeRoot {
  static constexpr Info kInfo = {"compute_root", "%value", Info::Stages};
  Name value;
  void words(auto visit) { visit(value); }
};

struct ComputeAt {
  static constexpr Info kInfo = {"compute_at", "%value LOOP", Info::Stages};
  Name value, loop;
  void words(auto visit) { visit(value, loop); }
};

struct StoreAt {
  static constexpr Info kInfo = {"store_at", "%value LOOP", Info::Stages};
  Name value, loop;
  void words(auto visit) { visit(value, loop); }
};

struct StoreRoot {
  static constexpr Info kInfo = {"store_root", "%value", Info::Stages};
  Name value;
  void words(auto visit) { visit(value); }
};

struct Stage {
  static constexpr Info kInfo = {"stage", "%buffer in %consumer as %name", Info::Stages};
  Name source, consumer, copy;
  void words(auto visit) { visit(source, consumer, copy); }
};

struct Clone {
  static constexpr Info kInfo = {"clone", "%value in %consumer as %name", Info::Stages};
  Name source, consumer, copy;
  void words(auto visit) { visit(source, consumer, copy); }
};

struct Separate {
  static constexpr Info kInfo = {"separate", "LOOP as %name", Info::Stages};
  Name loop, rows;
  void words(auto visit) { visit(loop, rows); }
};

struct AlignRegion {
  static constexpr Info kInfo = {"align_region", "%value AXIS N [OFFSET]", Info::Stages};
  Name value;
  int64_t axis, multiple;
  std::optional<int64_t> offset = {};
  void words(auto visit) { visit(value, axis, multiple, offset); }
};

struct GpuJoin {
  static constexpr Info kInfo = {"gpu_join", "%stage in %later", Info::Stages};
  Name guest, host;
  void words(auto visit) { visit(guest, host); }
};

struct ReorderStorage {
  static constexpr Info kInfo = {"reorder_storage", "%value AXIS AXIS...", Info::Layout};
  Name buffer;
  std::vector<int64_t> axes;
  void words(auto visit) { visit(buffer, axes); }
};

struct AlignStorage {
  static constexpr Info kInfo = {"align_storage", "%value AXIS N", Info::Layout};
  Name buffer;
  int64_t axis, multiple;
  void words(auto visit) { visit(buffer, axis, multiple); }
};

struct SplitStorage {
  static constexpr Info kInfo = {"split_storage", "%value AXIS N", Info::Layout};
  Name buffer;
  int64_t axis, width;
  void words(auto visit) { visit(buffer, axis, width); }
};

struct Stream {
  static constexpr Info kInfo = {"stream", "%param", Info::Layout};
  Name param;
  void words(auto visit) { visit(param); }
};

using Any =
    std::variant<Split, Tile, Reorder, Fuse, Unroll, Vectorize, Parallel, Rfactor, Partition, Pack, Pair,
                 ComputeWith, GpuBlocks, GpuThreads, GpuBlockSize, GpuFold, GpuRows, GpuScan, GpuAtomic,
                 GpuSort, GpuShare, GpuMatrix, Inline, ComputeRoot, ComputeAt, StoreAt, StoreRoot, Stage,
                 Clone, Separate, AlignRegion, GpuJoin, ReorderStorage, AlignStorage, SplitStorage, Stream>;

}  // namespace uir::verb
