#include "passes/gpu/auto/proposals.h"

#include "passes/auto/cost_model.h"
#include "passes/gpu/auto/kernel_fusion.h"
#include "passes/gpu/auto/product_kernels.h"
#include "passes/gpu/gpu.h"
#include "passes/loops/blocked_sums.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr int64_t kBusyBlocks = 1024;

// The nests that a stage is cut into share its name, so a new loop is called after the one that it comes
// from.
std::string named_after(const Node& loop, const std::string& role) {
  return loop.name().starts_with('%') ? new_loop_name(loop, role) : loop.name() + "_" + role;
}

Loops long_loops_of(Nodes body) {
  Loops loops;
  for (const Node& node : body) {
    if (node.is_loop() && !is_short(node)) loops.push_back(&node);
  }
  return loops;
}

// With the short loops too. None if they cannot be fused.
Loops perfect_nest(const Node& first) {
  Loops nest = {&first};
  while (const Node* inner = sole_loop(*nest.back())) nest.push_back(inner);
  const auto can_fuse = [](const Node* loop) { return loop->is_static_loop() && loop->loop.id; };
  return std::ranges::all_of(nest, can_fuse) && iterations_of(nest) <= kMaxExtent / 4.0 ? nest : Loops();
}

// Gives the threads of a row one long loop to share, where the innermost would be too short for them.
void fuse_terms(Nodes body, Directives& directives) {
  for (const Node* fold : long_loops_of(body)) {
    const Loops nest = perfect_nest(*fold);
    if (nest.size() > 1 && nest.back()->most_iterations() < 256)
      fuse_loops(named_after(*fold, "terms"), names_of(nest), directives);
  }
}

class Proposer {
 public:
  Proposer(Exprs& exprs, Conflicts& conflicts, const Node& first, const PassOptions& options)
      : exprs_(exprs),
        conflicts_(conflicts),
        options_(options),
        first_(first),
        band_(independent_from(conflicts, first)),
        grid_(grid_from(conflicts, first)),
        folds_(long_loops_of(band_.empty() ? only(first) : Nodes(band_.back()->body))) {}

  std::vector<Proposal> run() {
    if (grid_)
      proposals_.push_back(
          {tile_directives(*grid_, plain_tiling(exprs_, {*grid_})), "a thread for each result"});
    if (folds_.empty()) return proposals_;
    if (const std::optional<GpuProduct> product = product_in(band_))
      std::ranges::move(product_proposals(*product, options_), std::back_inserter(proposals_));
    if (outputs() >= kBusyThreads && proposals_.size() > 1) return proposals_;
    propose_rows();
    propose_inner_threads();
    propose_copies();
    propose_scatters();
    if (folds_.size() == 1 && outputs() < kBusyThreads / 4) {
      propose_blocks(band_from(*folds_[0]));
      propose_chunks(*folds_[0]);
    }
    return proposals_;
  }

 private:
  double outputs() const { return iterations_of(band_); }

  void propose_rows() {
    if (band_.empty() || outputs() > kMaxExtent / 2.0) return;
    const int64_t most = outputs() >= 32 * 64 ? 32 : outputs() >= 8 * 32 ? 8 : 1;
    for (const int64_t count : {most, most / 4}) {
      if (count == 0) continue;
      const std::string block = named_after(first_, "rows");
      const std::string row = named_after(first_, "row");
      Directives directives;
      const std::string all = fuse_loops(named_after(first_, "all"), names_of(band_), directives);
      extend(directives, {verb::Split{all, block, row, count, Tail::Mask}, verb::GpuBlocks{{block}}});
      fuse_terms(band_.back()->body, directives);
      directives.emplace_back(verb::GpuRows{row});
      proposals_.push_back({directives, fmt::format("threads along the rows, {} to a block", count)});
    }
  }

  // A block for each result, if that is itself a row which the loops within go along.
  void propose_inner_threads() {
    Directives directives = {verb::GpuBlocks{names_of(band_)}};
    const std::function<void(Nodes)> visit = [&](Nodes nodes) {
      for (const Node& node : nodes) {
        const Loops inner = node.is_loop() && !node.is_stage() ? independent_from(conflicts_, node) : Loops();
        inner.empty() ? visit(node.body) : void(directives.emplace_back(verb::GpuThreads{names_of(inner)}));
      }
    };
    if (!band_.empty()) visit(band_.back()->body);
    if (directives.size() > 1) proposals_.push_back({directives, "a block for each row"});
  }

  // For folds that may be regrouped: each thread has a copy of the result.
  void propose_copies() {
    const bool relaxed = options_.relaxed_math;
    Directives directives;
    const BufferUse use = buffer_use(only(first_));
    for (const Node* fold : folds_) {
      const Loops terms = band_from(*fold);
      const double count = iterations_of(terms);
      if (count < kUsualBlockSize || perfect_nest(*fold).empty() || !only_folds(*fold, relaxed)) return;
      const std::vector<Fold> results = folds_of(*fold, relaxed);
      if (!band_.empty() && !std::ranges::all_of(results, [&](const Fold& into) {
            return use.allocated.contains(into.buffer);
          }))
        return;
      const std::string label = fuse_loops(named_after(*fold, "all"), names_of(terms), directives);
      unroll_short_loops(terms.back()->body, directives);
      if (!band_.empty() && (outputs() > 16 || count < kBusyThreads)) {
        extend(directives, {verb::GpuBlocks{names_of(band_)}, verb::GpuFold{label}});
        continue;
      }
      // Each thread should fold more terms than it has elements to reset and hand over.
      double elements = 0;
      for (const Fold& into : results) elements += static_cast<double>(into.buffer->elements());
      const double threads = std::min(count / std::max(elements, 16.0), (1 << 26) / elements);
      if (threads < GpuArch::kWarp) return;
      directives.emplace_back(verb::GpuFold{
          label, std::clamp<int64_t>(static_cast<int64_t>(threads) / threads_for(results), 1, kBusyBlocks)});
    }
    proposals_.push_back({directives, "a copy of the result for each thread"});
  }

  void propose_scatters() {
    if (!first_.loop.id || !only_folds(first_, true) || (grid_ && outputs() >= kBusyThreads / 4)) return;
    const Loops nest = perfect_nest(first_);
    if (only_folds(first_, false)) {
      proposals_.push_back({{verb::GpuAtomic{first_.name()}}, "a thread for each term, with atomics"});
    } else if (!nest.empty() && nest.back()->body.back().is_store() &&
               !nest.back()->body.back().place->operands.empty()) {
      Directives directives;
      const std::string all = fuse_loops(named_after(first_, "all"), names_of(nest), directives);
      directives.emplace_back(verb::GpuSort{all});
      proposals_.push_back({directives, "the terms sorted by their places, since their order matters"});
    }
  }

  // The blocks of a long float sum are independent, and keep every bit.
  void propose_blocks(const Loops& terms) {
    const std::optional<BlockCut> cut = cut_of(terms, 2);
    if (!cut || options_.relaxed_math) return;  // rfactor would then regroup the terms
    const Node& whole = *terms[cut->loop];
    Directives directives = {verb::Split{whole.name(), named_after(whole, "part"),
                                         named_after(whole, "piece"), cut->iterations, Tail::Guard}};
    std::vector<std::string> outer = names_of(terms);
    outer.resize(cut->loop);
    outer.push_back(named_after(whole, "part"));
    const std::string parts = fuse_loops(named_after(whole, "parts"), outer, directives);
    directives.emplace_back(verb::Rfactor{parts});
    std::vector<std::string> order = names_of(band_);
    order.insert(order.begin(), parts);
    if (!band_.empty()) directives.emplace_back(verb::Reorder{order});
    proposals_.push_back({directives, "the blocks of a long sum apart", true});
  }

  void propose_chunks(const Node& scan) {
    if (!scan.loop.id || !scan_of(scan)) return;
    const auto terms = static_cast<double>(scan.most_iterations());
    const bool is_along_rows = band_.empty() || place_stride(scan.body.back().place, scan.variable) == 1.0;
    const auto wanted = static_cast<uint64_t>(
        std::max(terms * outputs() / (is_along_rows ? 2048 : 32768), is_along_rows ? 128.0 : 16.0));
    if (const auto length = static_cast<int64_t>(std::bit_ceil(wanted)); 2 * length <= scan.most_iterations())
      proposals_.push_back(
          {{verb::GpuScan{scan.name(), length}}, fmt::format("a scan in chunks of {}", length)});
  }

  Exprs& exprs_;
  Conflicts& conflicts_;
  const PassOptions& options_;
  const Node& first_;
  const Loops band_;
  const std::optional<Grid> grid_;
  const Loops folds_;
  std::vector<Proposal> proposals_;
};

}  // namespace

std::vector<Proposal> proposals_for(Exprs& exprs, Conflicts& conflicts, const Node& first,
                                    const PassOptions& options) {
  return Proposer(exprs, conflicts, first, options).run();
}

Directives rows_in_block(const Loops& band) {
  Directives directives;
  const std::string rows = fuse_loops(named_after(*band[0], "all"), names_of(band), directives);
  fuse_terms(band.back()->body, directives);
  directives.emplace_back(verb::GpuRows{rows});
  return directives;
}

}  // namespace uir
