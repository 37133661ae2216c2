// Only an element that is the block's sole access to its buffer qualifies, so nothing can change it behind
// the scalar's back.
#include <map>

#include "passes/loops/loops.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

struct Usage {
  Expr place = nullptr;
  size_t first = 0;  // statements of the block
  size_t last = 0;
  bool one_place = true;
  bool starts_with_store = false;
  bool stored_in_loop = false;
  bool surely_stored = false;  // or else the final store would be a new one, which could race
};

std::vector<Usage> usages_in(const Block& block) {
  std::vector<Usage> usages;
  std::map<Buffer*, size_t> number_of;
  for (size_t k = 0; k < block.size(); k++) {
    for (const Access& access : accesses_in(only(block[k]))) {
      const bool sure_store = access.is_sure_store();
      const auto [entry, fresh] = number_of.try_emplace(access.place->buffer, usages.size());
      if (fresh) usages.push_back({.place = access.place, .first = k, .starts_with_store = sure_store});
      Usage& usage = usages[entry->second];
      usage.last = k;
      usage.one_place = usage.one_place && usage.place == access.place &&
                        !access.statement->update.is_shared() && !access.statement->deactivates;
      usage.stored_in_loop |= access.is_store && !access.loops.empty();
      usage.surely_stored |= sure_store;
    }
  }
  return usages;
}

bool qualifies(const Block& block, const Usage& usage, const BufferUse& use) {
  Buffer* buffer = usage.place->buffer;
  if (!usage.one_place || !usage.stored_in_loop || !usage.surely_stored || use.allocated.contains(buffer) ||
      !use.loaded.contains(buffer) || buffer->is_sparse())
    return false;
  if (buffer->op == Op::Alloc && buffer->shape.empty()) return false;
  const ExprSet inner = variables_in(Nodes(block).subspan(usage.first, usage.last - usage.first + 1));
  return std::ranges::none_of(usage.place->operands,
                              [&](Expr index) { return reads_memory(index) || mentions_any(index, inner); });
}

}  // namespace

void keep_accumulators(Exprs& exprs, Block& block) {
  if (std::ranges::none_of(block, &Node::is_loop)) return;
  const BufferUse use = buffer_use(block);
  std::vector<Usage> usages = usages_in(block);
  std::erase_if(usages, [&](const Usage& usage) { return !qualifies(block, usage, use); });

  Rewriter rewrite(exprs);
  std::map<size_t, Block> before;
  std::map<size_t, Block> after;
  for (const Usage& usage : usages) {
    const Buffer& original = *usage.place->buffer;
    const Expr scalar = exprs.element(exprs.buffer({.op = Op::Alloc,
                                                    .name = original.name + "_acc",
                                                    .dtype = original.dtype,
                                                    .shape = {},
                                                    .written_before_read = true,
                                                    .accumulates = original.name}),
                                      {});
    rewrite.replace(usage.place, scalar);
    before[usage.first].push_back(make_alloc(scalar->buffer));
    if (!usage.starts_with_store) before[usage.first].push_back(make_store(scalar, usage.place));
    after[usage.last].push_back(make_store(usage.place, scalar));
    after[usage.last].back().line = block[usage.last].line;
  }
  if (!usages.empty()) rewrite.edit(block);
  Block result;
  for (size_t k = 0; k < block.size(); k++) {
    keep_accumulators(exprs, block[k].body);
    append(result, std::move(before[k]));
    result.push_back(std::move(block[k]));
    append(result, std::move(after[k]));
  }
  block = std::move(result);
}

}  // namespace uir
