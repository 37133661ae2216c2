// How a kernel lies on the GPU: its grid, its block, and where each of its allocs lives.
//
// The work of one block is a tile. All threads run a tile's own statements, and the loops that hold thread
// loops. They share out each nest of thread loops: iteration k goes to thread k mod the block's size. Thread
// 0 alone does the other stores and loops.
#pragma once

#include "emit_cuda/emit_cuda.h"
#include "emit_cuda/plan/indices.h"
#include "emit_cuda/plan/kernels.h"

namespace uir::cuda {

struct Home {
  enum class Kind : uint8_t {
    Local,          // an array of a thread's own
    Registers,      // a block's alloc, of which each thread holds the part that it alone touches
    Shared,         // part of the block's shared memory
    BlockScratch,   // too large for that
    ThreadScratch,  // too large for a local array
  };

  Kind kind = Kind::Local;
  int64_t offset = 0;  // in bytes

  // Of Registers: the axes that pick the thread, and the elements that one iteration and one thread have.
  std::vector<size_t> thread_axes = {};
  int64_t per_iteration = 0;
  int64_t per_thread = 0;
  std::set<Id> shuffles = {};  // the loads that take another lane's element

  int64_t zeroing_run = 1;  // how many consecutive elements a thread clears
  bool is_loaded = false;

  bool is_private() const { return kind != Kind::Shared && kind != Kind::BlockScratch; }
};

struct Layout {
  Nest tiles = {};              // no loops for a stretch
  const Steps* body = nullptr;  // of one tile
  Id tile_loop = Id::None;      // the loop whose body that is
  bool open_ended = false;      // only the kernel knows how many of the tiles there are

  std::map<Id, Nest> nests = {};  // of thread loops, by the outermost; if none, a block is one thread
  std::map<Id, Home> homes = {};

  int64_t grid = 1;
  int64_t threads = 1;
  int64_t elements_per_thread = 1;
  int64_t shared_bytes = 0;
  int64_t block_scratch = 0;   // bytes for the block as a whole
  int64_t thread_scratch = 0;  // and after those, for each of its threads

  int64_t trips(const Nest& nest) const { return (nest.count + threads - 1) / threads; }
  int64_t scratch_bytes() const { return block_scratch + threads * thread_scratch; }
  Formula grid_by_size() const { return lesser(tiles.by_size.product(), grid); }
  bool strides() const { return grid < tiles.count; }
};

// A thread goes through at most this many iterations of a nest with its loop unrolled.
inline constexpr int64_t kMostUnrolledTrips = 16;

constexpr int64_t round_up(int64_t number, int64_t unit) { return (number + unit - 1) / unit * unit; }

Formula bytes_in(const Analysis& analysis, Id buffer);

// The result points into `kernel`. Throws if the kernel is past a limit of the GPU.
Layout lay_out(const Analysis& analysis, const Indices& indices, const Kernel& kernel,
               const CudaOptions& options, std::vector<std::string>& notes);

}  // namespace uir::cuda
