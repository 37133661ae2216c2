#include "passes/gpu/gpu.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

// The block loops that make up the whole of a stage or a range, outermost first.
std::vector<Node*> grid_of(Node& nest) {
  std::vector<Node*> grid;
  Node* loop = nest.is_stage() && nest.body.size() == 1 ? nest.body.data() : &nest;
  for (; is_block(*loop) && loop->is_sized_loop(); loop = loop->body.data()) {
    grid.push_back(loop);
    if (loop->body.size() != 1) break;
  }
  if (grid.empty())
    throw Refusal(fmt::format("{} is not one nest of block loops with static bounds", nest.name()),
                  {"help: tile it with tail=mask, and give the outer loops to gpu_blocks"});
  return grid;
}

void join_in(Exprs& exprs, Block& block, size_t guest_at, size_t host_at) {
  Node& guest = block[guest_at];
  Node& host = block[host_at];
  const Nodes passed = Nodes(block).subspan(guest_at + 1, host_at - guest_at);
  if (const Buffer* buffer = buffer_use(only(guest)).shared_with(buffer_use(passed))) {
    throw refusal("{} cannot run later, in the kernel of {}: %{} would be read or written in another order",
                  guest.name(), host.name(), buffer->name);
  }
  const std::vector<Node*> own = grid_of(guest);
  const std::vector<Node*> grid = grid_of(host);
  if (own.size() != grid.size())
    throw refusal("{} has {} block loops, and {} has {}", guest.name(), own.size(), host.name(), grid.size());

  // The grid grows to hold both, and each keeps to the blocks that it had.
  std::vector<Expr> counters;
  std::vector<Expr> bounds;
  for (size_t k = 0; k < grid.size(); k++) {
    const Expr bound = bounds.emplace_back(exprs.apply(Op::Max, {own[k]->value, grid[k]->value}));
    counters.push_back(exprs.counter(grid[k]->variable->name, bound));
  }
  const auto work_of = [&](const std::vector<Node*>& loops) {
    Rewriter rewrite(exprs);
    Expr inside = exprs.integer(1, DType::Bool);
    for (size_t k = 0; k < loops.size(); k++) {
      rewrite.replace(loops[k]->variable,
                      exprs.clamp(counters[k], 0, greater(loops[k]->value->reach().hi(), 1) - 1));
      inside = exprs.apply(Op::And, {inside, exprs.apply(Op::CmpLt, {counters[k], loops[k]->value})});
    }
    Block work = rewrite(loops.back()->body);
    return inside->is(1) ? work : block_of(make_guard(exprs, inside, std::move(work)));
  };
  Block both = work_of(own);
  if (guest.is_stage()) {
    guest.body = std::move(both);
    both = block_of(std::move(guest));
  }
  append(both, work_of(grid));
  for (size_t k = 0; k < grid.size(); k++) {
    grid[k]->variable = counters[k];
    grid[k]->value = bounds[k];
  }
  grid.back()->body = std::move(both);
  block.erase(block.begin() + static_cast<int64_t>(guest_at));
}

}  // namespace

void join_kernels(Exprs& exprs, Block& body, LoopId guest, LoopId host) {
  size_t joined = 0;
  for_each_block(body, [&](Block& block) {
    const auto position = [&](LoopId id) -> size_t {
      return std::ranges::find(block, id, [](const Node& node) { return node.loop.id; }) - block.begin();
    };
    const size_t first = position(guest);
    const size_t second = position(host);
    if (first >= second || second == block.size()) return;
    join_in(exprs, block, first, second);
    joined++;
  });
  if (joined == 0)
    throw refusal("{} is not a stage that stands before {}, in the same loop", guest.name(), host.name());
}

}  // namespace uir
