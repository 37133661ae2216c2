// A stage that needs no zeros may take over the buffer of one that is dead, if they have the same dtype and
// rank. The buffer grows to hold either, unless that would take more than the two apart.
#include <map>

#include "passes/finish/finish.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

struct Pool {
  Buffer* buffer;
  size_t busy_until;  // a statement of the block
  int users = 1;
};

bool grow_to_hold(Pool& pool, const Buffer& buffer) {
  Extents shape = pool.buffer->shape;
  if (pool.buffer->dtype != buffer.dtype || shape.size() != buffer.shape.size()) return false;
  std::ranges::transform(shape, buffer.shape, shape.begin(),
                         [](const Formula& a, const Formula& b) { return greater(a, b); });
  // Or it would be small at the typical sizes, and huge at others.
  const bool grows_alike =
      std::ranges::equal(pool.buffer->shape, buffer.shape, {}, &Formula::is_constant, &Formula::is_constant);
  if (!grows_alike || element_count(shape.typical()) >= pool.buffer->elements() + buffer.elements() ||
      element_count(shape.most()) >=
          std::min(element_count(pool.buffer->shape.most()) + element_count(buffer.shape.most()), kMaxExtent))
    return false;
  pool.buffer->shape = std::move(shape);
  return true;
}

void share_in(Exprs& exprs, Block& block) {
  const auto is_candidate = [](const Node& node) {
    return node.buffer && node.buffer->written_before_read && !node.buffer->shape.empty() &&
           !node.buffer->of_threads;
  };
  if (std::ranges::count_if(block, is_candidate) < 2) return;
  std::map<Buffer*, size_t> last_use;
  for (size_t k = 0; k < block.size(); k++) {
    for (const Access& access : accesses_in(only(block[k]))) last_use[access.place->buffer] = k;
  }
  std::vector<Pool> pools;
  Rewriter rewrite(exprs);
  Block result;
  for (size_t k = 0; k < block.size(); k++) {
    if (is_candidate(block[k])) {
      Buffer* buffer = block[k].buffer;
      const auto free = std::ranges::find_if(
          pools, [&](Pool& pool) { return pool.busy_until < k && grow_to_hold(pool, *buffer); });
      if (free != pools.end()) {
        free->busy_until = last_use[buffer];
        if (++free->users == 2) free->buffer->name += "_etc";
        free->buffer->over_read |= buffer->over_read;
        rewrite.redirect(buffer, free->buffer);
        continue;
      }
      pools.push_back({block[k].buffer = exprs.buffer(*buffer), last_use[buffer]});
      rewrite.redirect(buffer, block[k].buffer);
    }
    result.push_back(std::move(block[k]));
  }
  rewrite.edit(result);
  block = std::move(result);
}

}  // namespace

void share_buffers(Exprs& exprs, Block& block) {
  for_each_block(block, [&](Block& nodes) { share_in(exprs, nodes); });
}

}  // namespace uir
