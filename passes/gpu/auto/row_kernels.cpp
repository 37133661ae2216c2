#include "passes/gpu/auto/row_kernels.h"

#include "passes/auto/batches.h"
#include "passes/gpu/auto/product_kernels.h"
#include "passes/gpu/auto/proposals.h"
#include "passes/gpu/gpu.h"

namespace uir {
namespace {

// For a stage as it stands within the block.
Directives threads_for_stage(Conflicts& conflicts, const Node& own) {
  const Node* first = &own;
  while (first->value->is(1) && sole_loop(*first)) first = sole_loop(*first);
  const Loops band = independent_from(conflicts, *first);
  if (band.empty()) return {};
  if (const std::optional<GpuProduct> product = product_in(band)) return product_in_block(*product);
  if (!long_loops_in(band.back()->body).empty() && iterations_of(band) <= 64) return rows_in_block(band);
  Directives directives = {verb::GpuThreads{names_of(band)}};
  unroll_short_loops(band.back()->body, directives);
  return directives;
}

// `outer` are the host's loops that pick the rows, and a block takes several iterations of `cut`.
std::optional<KernelPlan> planned(const FusionContext& context, const Loops& outer, const Node& cut,
                                  const std::vector<const Nest*>& members, int64_t rows, bool has_products) {
  const std::string batch = new_loop_name(cut, "batch");
  const std::string item = new_loop_name(cut, "item");
  KernelPlan plan{{verb::Split{cut.name(), batch, item, rows, Tail::Mask}}};
  std::vector<std::string> blocks = names_of(outer);
  std::ranges::replace(blocks, cut.name(), batch);
  const std::string innermost = blocks.back();
  if (innermost != batch) plan.directives.emplace_back(verb::Reorder{{innermost, item}});
  extend(plan.directives, {verb::GpuBlocks{blocks}, verb::GpuBlockSize{blocks[0], kUsualBlockSize}});
  for (const Nest* nest : std::span(members).subspan(1))
    plan.directives.emplace_back(verb::ComputeAt{nest->node->name(), innermost});
  plan.nests = members;
  plan.reason = fmt::format("{} rows to a block, through {} stages", rows, members.size());
  const std::optional<LoopTree> trial = context.attempt(members, plan.directives);
  if (!trial) return std::nullopt;
  for_each_node(trial->body, [&](const Node& loop) {
    for (const Node& node :
         loop.is_loop() && !loop.is_stage() && loop.name() == innermost ? Nodes(loop.body) : Nodes()) {
      if (node.is_loop()) extend(plan.directives, threads_for_stage(context.conflicts, node));
      // A product's threads read down a column, which an odd length spreads over the banks.
      if (const Buffer* buffer = node.buffer;
          has_products && buffer && buffer->stage && buffer->shape.back().typical() > rows) {
        plan.directives.emplace_back(verb::AlignStorage{
            buffer->stage.name(), static_cast<int64_t>(buffer->number_of(buffer->shape.size() - 1)),
            buffer->shape.back().typical() | 1});
      }
    }
  });
  return plan;
}

}  // namespace

std::vector<KernelPlan> row_kernels(const FusionContext& context, const Nest& host,
                                    const FreeLoops& free_loops) {
  const auto growth_of = [&](const Loops& loops) {  // shared memory must hold the largest sizes
    double growth = 1;
    for (const Node* loop : loops) {
      if (const auto most = free_loops.find(loop->name()); most != free_loops.end())
        growth *= static_cast<double>(most->second) / static_cast<double>(loop->most_iterations());
    }
    return growth;
  };
  const auto folds = [](const Nest* nest) {
    const Loops band = band_of(*nest);
    return !band.empty() &&
           long_loops_in(band.back()->body).size() + std::ranges::count_if(band, [](const Node* loop) {
             return loop->loop.reduces;
           }) > 0;
  };
  const auto is_product = [&](const Nest* nest) {
    const Node* first = sole_loop(*nest->node);
    return first && product_in(independent_from(context.conflicts, *first));
  };
  std::vector<KernelPlan> plans;
  const Node* first = host.node->is_stage() ? sole_loop(*host.node) : nullptr;
  const Readers readers = readers_among(context.nests);
  for (Loops outer = first ? independent_from(context.conflicts, *first) : Loops();
       !outer.empty() && plans.empty(); outer.pop_back()) {
    const std::vector<const Nest*> chain = aligned_with(context.nests, readers, host, outer);
    for (size_t count = 2; count <= chain.size(); count++) {
      const std::vector<const Nest*> members(chain.begin(), chain.begin() + static_cast<int64_t>(count));
      const auto has_row_folds = [&](const Nest* nest) { return folds(nest) && !is_product(nest); };
      if ((count < chain.size() && !is_product(chain[count])) || std::ranges::none_of(members, has_row_folds))
        continue;
      const bool has_products = std::ranges::any_of(members, is_product);
      double largest = 0;  // of a row's stages
      for (const Nest* nest : std::span(members).subspan(1))
        largest = std::max(largest, static_cast<double>(nest->buffer->bytes()) * growth_of(band_of(*nest)) /
                                        iterations_of(outer) / growth_of(outer));
      if (largest > 18 << 10) continue;
      const Node& cut = **std::ranges::max_element(outer, {}, [&](const Node* loop) {
        return loop == outer.back() && loop->most_iterations() >= 32 ? INT64_MAX : loop->most_iterations();
      });
      int64_t rows = has_products ? 32 : 16;
      while (rows > 2 && (static_cast<double>(rows) * largest > 36 << 10 || rows > cut.most_iterations() ||
                          iterations_of(outer) < static_cast<double>(rows) * 64))
        rows /= 2;
      for (const int64_t each : {rows, rows / 2}) {
        if (std::optional<KernelPlan> plan =
                each < 2 ? std::nullopt : planned(context, outer, cut, members, each, has_products))
          plans.push_back(std::move(*plan));
      }
    }
  }
  return plans;
}

}  // namespace uir
