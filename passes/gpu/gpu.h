// The passes that only a GPU needs. Each keeps the result; the verifier proves their kinds again.
#pragma once

#include <bit>

#include "passes/loops/loops.h"

namespace uir {

inline constexpr int64_t kUsualBlockSize = 256;
inline constexpr int64_t kShortestShared = 16;  // iterations of a loop that the threads of a row share

inline bool is_block(const Node& node) { return node.is_loop() && node.loop.kind == LoopKind::Block; }
inline bool is_thread(const Node& node) { return node.is_loop() && node.loop.kind == LoopKind::Thread; }
inline bool is_on_gpu(const Node& node) {
  return any_node(only(node), is_block) || any_node(only(node), is_thread);
}

// Makes kernels of the independent outer loops of each nest that has no block or thread loop yet.
//
//   for y < 600: for x < 800: f(y, x)   =>   block y < 600: block b < 4: thread t < min(256, 800 - b*256):
//                                              f(y, b*256 + t)
void offload(Exprs& exprs, Block& block);

// Replaces each small let with its value, if nothing later in the block changes that.
void read_lets_in_place(Exprs& exprs, Block& block);

// Shares the terms of a fold among the threads of so many new blocks, or else of the block that it is in.
// That regroups the fold, so sums and products of floats need `relaxed`.
Block spread_fold(Exprs& exprs, const Node& loop, std::optional<int64_t> blocks, bool relaxed);

// The threads in such a block: as many as have room for their copies of the results.
int64_t threads_for(const std::vector<Fold>& folds);

// Has a block's threads do a few independent rows together, and share the long loops within each.
Block spread_rows(Exprs& exprs, Conflicts& conflicts, const Node& rows, bool relaxed);

// The running total, if the loop is a scan whose order cannot matter.
std::optional<Fold> scan_of(const Node& loop);

// Cuts each such loop that passes `test` into chunks of `length` terms, which run at once.
void spread_scans(Exprs& exprs, Conflicts& conflicts, Block& block,
                  const std::function<bool(const Node&)>& test, int64_t length);

// A length that leaves enough chunks for a GPU, and few enough for one warp to scan their totals.
inline int64_t scan_chunk_for(int64_t terms) {
  return std::max<int64_t>(static_cast<int64_t>(std::bit_ceil<uint64_t>(terms)) / 2048, 128);
}

// Makes an accumulate of each store, so that the iterations may run at once.
Node fold_atomically(Exprs& exprs, Node loop);

// Runs a scatter in its own order, with a thread for each element of the result.
Block sort_terms(Exprs& exprs, Conflicts& conflicts, const Node& loop);

// For a loop around a nest of thread loops: puts what several threads read in a step into shared memory. With
// `for_matrices`, it stays as narrow as it is stored, in rows of terms. What is `near` is there already.
Block share_operands(Exprs& exprs, Node steps, bool for_matrices, const std::set<Buffer*>& near);

// Moves the work of one stage's blocks into those of a later stage, so that one kernel does both.
void join_kernels(Exprs& exprs, Block& body, LoopId guest, LoopId host);

// Declares each buffer of a block just before its first use, so that more of them can share their memory.
void share_gpu_buffers(Exprs& exprs, Block& block);

// Gives each nest of thread loops a copy without clamps and masks, for the tiles that need none. Only there
// are vector loops written out, so that the emitter can make their accesses wide.
void specialize_tiles(Exprs& exprs, Block& block);

// Makes one nest of two neighbouring nests of thread loops that have the same bounds and no buffer between
// them, so that they share their loads.
void merge_thread_nests(Exprs& exprs, Block& block);

}  // namespace uir
