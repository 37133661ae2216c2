#include "passes/gpu/auto/product_kernels.h"

#include <array>
#include <cmath>

#include "passes/auto/cost_model.h"
#include "passes/gpu/auto/gpu_model.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

// A level of a tile's side, from the outermost in. The threads of a warp come last among the threads.
struct Level {
  enum Kind : uint8_t { Own, Warp, Lane } kind;
  int64_t count;
};

struct ProductTiling {
  std::vector<Level> rows;
  std::vector<Level> columns;
  int64_t terms;        // in a step
  int64_t at_once = 0;  // terms that a tensor core takes
};

int64_t length_of(const std::vector<Level>& side) {
  int64_t length = 1;
  for (const Level& level : side) length *= level.count;
  return length;
}

// A thread's columns come in fours, each of which is one load, and its neighbour's are the next four.
ProductTiling tiling_of(int64_t height, int64_t width) {
  const int64_t down = std::min<int64_t>(height, 16);
  const int64_t across = kUsualBlockSize / down;
  const int64_t own = std::min<int64_t>(width / across, 4);
  return {{{Level::Warp, down}, {Level::Own, height / down}},
          {{Level::Own, width / across / own}, {Level::Lane, across}, {Level::Own, own}},
          height * width >= 128 * 128 ? 8
          : height * width >= 64 * 64 ? 16
                                      : 32};
}

// As emit_cuda/plan/matrix.h wants it, in eight warps.
ProductTiling matrix_tiling(int64_t height, int64_t width, int64_t at_once) {
  const int64_t down = height >= 32 ? 2 : 1;
  return {{{Level::Warp, down}, {Level::Own, height / down / 8}, {Level::Lane, 8}},
          {{Level::Warp, 8 / down}, {Level::Own, width * down / 64}, {Level::Lane, 4}, {Level::Own, 2}},
          2 * at_once,
          at_once};
}

// The terms that a tensor core would take at once, or 0 if it cannot do this product.
int64_t matrix_terms(const GpuProduct& product, const PassOptions& options) {
  const Nodes body = product.folds[0].back()->body;
  if (!options.gpu->has_matrix_instructions() || product.folds.size() > 1 || body.size() > 1 ||
      !body[0].is_update())
    return 0;
  const Expr sum = body[0].value;
  const Expr term = sum->op == Op::Add ? sum->operands[sum->operands[0] == body[0].place ? 1 : 0] : sum;
  if (term->op != (sum->op == Op::Add ? Op::Mul : Op::Fma)) return 0;
  const auto source_of = [&](size_t k) {
    return term->operands[k]->op == Op::Cast ? term->operands[k]->operands[0]->dtype : DType::F64;
  };
  const auto is_byte = [](DType dtype) { return dtype == DType::I8 || dtype == DType::U8; };
  return sum->dtype == DType::I32 ? (is_byte(source_of(0)) && is_byte(source_of(1)) ? 32 : 0)
         : sum->dtype == DType::F32 && options.relaxed_math && is_half(source_of(0)) &&
                 source_of(0) == source_of(1)
             ? 16
             : 0;
}

class ProductWriter {
 public:
  ProductWriter(const GpuProduct& product, const ProductTiling& tiling)
      : product_(product), tiling_(tiling) {}

  // batch, tiles; steps; threads; terms; a thread's own
  Directives write(bool has_blocks) {
    tiles_ = names_of(product_.batch);
    std::vector<std::string> grouped = tiles_;
    for (const Loops* side : {&product_.rows, &product_.columns})
      std::ranges::copy(names_of(*side), std::back_inserter(grouped));
    if (grouped != names_of(product_.band)) add(verb::Reorder{grouped});
    split_side(product_.rows, "y", tiling_.rows);
    split_side(product_.columns, "x", tiling_.columns);
    for (const Loops& fold : product_.folds) split_terms(fold);
    std::vector<std::string> threads = by_kind_[Level::Warp];
    std::ranges::copy(by_kind_[Level::Lane], std::back_inserter(threads));
    std::vector<std::string> order;
    for (const auto* level : {&tiles_, &steps_, &threads, &terms_, &by_kind_[Level::Own]})
      std::ranges::copy(*level, std::back_inserter(order));
    add(verb::Reorder{order});
    if (has_blocks)
      extend(directives_, {verb::GpuBlocks{tiles_}, verb::GpuBlockSize{tiles_[0], kUsualBlockSize}});
    add(verb::GpuThreads{threads});
    for (const std::string& loop : by_kind_[Level::Own]) add(verb::Unroll{loop});
    extend(directives_, last_);
    return directives_;
  }

 private:
  void add(Directive directive) { directives_.push_back(std::move(directive)); }
  std::string name(const std::string& role) const { return new_loop_name(*product_.band[0], role); }

  void split_side(const Loops& loops, const std::string& side, const std::vector<Level>& levels) {
    std::string rest = name("in_" + side);
    int64_t length = length_of(levels);
    add(verb::Split{fuse_loops(name("all_" + side), names_of(loops), directives_),
                    tiles_.emplace_back(name("block_" + side)), rest, length, Tail::Mask});
    for (size_t k = 0; k < levels.size() && length > 1; k++) {
      if (levels[k].count == 1) continue;
      length /= levels[k].count;
      const std::string& own = by_kind_[levels[k].kind].emplace_back(
          length == 1
              ? rest
              : name(fmt::format("{}_{}{}", levels[k].kind == Level::Own ? "own" : "thread", side, k)));
      if (length > 1) add(verb::Split{rest, own, rest, length});
    }
  }

  // A step has the innermost loops whole, as many as make about enough terms, and a part of the next.
  void split_terms(const Loops& fold) {
    const std::string number = last_.empty() ? "" : std::to_string(last_.size());
    std::vector<std::string> names = names_of(fold);
    if (tiling_.at_once > 0) names = {fuse_loops(name("all_terms"), names, directives_)};
    size_t cut = names.size() - 1;
    int64_t inside = 1;
    for (; cut > 0 && inside * fold[cut]->most_iterations() <= 2 * std::max<int64_t>(tiling_.terms, 16);
         cut--)
      inside *= fold[cut]->most_iterations();
    const auto slices =
        static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(ceil_div(tiling_.terms, inside))));
    steps_.insert(steps_.end(), names.begin(), names.begin() + static_cast<int64_t>(cut));
    const std::string step = steps_.emplace_back(name("step" + number));
    const std::string term = name("term" + number);
    add(verb::Split{names[cut], step, term, slices});
    if (tiling_.at_once > 0) {
      add(verb::Split{term, terms_.emplace_back(name("slice")), term, tiling_.at_once});
      terms_.push_back(term);
      last_.emplace_back(verb::GpuMatrix{step});
      return;
    }
    terms_.push_back(term);
    terms_.insert(terms_.end(), names.begin() + static_cast<int64_t>(cut) + 1, names.end());
    last_.emplace_back(verb::GpuShare{step});
  }

  const GpuProduct& product_;
  const ProductTiling& tiling_;
  Directives directives_;
  Directives last_;
  std::vector<std::string> tiles_;
  std::vector<std::string> steps_;
  std::vector<std::string> terms_;
  std::array<std::vector<std::string>, 3> by_kind_;
};

}  // namespace

std::optional<GpuProduct> product_in(const Loops& band) {
  if (band.size() < 2) return std::nullopt;
  GpuProduct product{band, {}, {}, {}, {}};
  const Nodes body = band.back()->body;
  const BufferUse use = buffer_use(body);
  std::vector<Expr> loads;
  for (const Node& node : body) {
    if (!node.is_loop() || is_short(node)) continue;
    Loops& fold = product.folds.emplace_back(1, &node);
    while (const Node* inner = sole_loop(*fold.back())) fold.push_back(inner);
    const auto is_fit = [](const Node* loop) { return loop->is_static_loop() && loop->loop.id; };
    if (!std::ranges::all_of(fold, is_fit) || any_node(fold.back()->body, &Node::is_loop))
      return std::nullopt;
    for (const Access& access : accesses_in(only(node))) {
      if (!use.stored.contains(access.place->buffer)) loads.push_back(access.place);
    }
  }
  if (loads.empty() || !can_jam(*band[0], body)) return std::nullopt;
  const auto readers_of = [&](const Node* loop) {
    std::vector<int> mentioned(loads.size());
    std::ranges::transform(loads, mentioned.begin(),
                           [&](Expr load) { return mentions(load, loop->variable); });
    return mentioned;
  };
  const auto is_apart_from_columns = [&](const Node* loop) {
    return std::ranges::none_of(loads, [&](Expr load) {
      return mentions(load, loop->variable) && mentions(load, product.columns[0]->variable);
    });
  };
  for (auto loop = band.rbegin(); loop != band.rend(); ++loop) {
    const std::vector<int> own = readers_of(*loop);
    Loops& side = std::ranges::all_of(own, std::identity())                          ? product.batch
                  : product.columns.empty() || own == readers_of(product.columns[0]) ? product.columns
                  : is_apart_from_columns(*loop)                                     ? product.rows
                                                                                     : product.batch;
    // Only neighbours are fused: the results then lie in order, and their stores are easily proved apart.
    Loops& home = side.empty() || side[0] == *(loop - 1) ? side : product.batch;
    home.insert(home.begin(), *loop);
  }
  return product.rows.empty() ? std::nullopt : std::optional(product);
}

std::vector<Proposal> product_proposals(const GpuProduct& product, const PassOptions& options) {
  const double rows = iterations_of(product.rows);
  const double columns = iterations_of(product.columns);
  const int64_t at_once = matrix_terms(product, options);
  const bool has_two_sums = product.folds.size() > 1 || !product.folds[0].back()->body.back().marks.empty();
  std::vector<Proposal> proposals;
  const auto add = [&](const ProductTiling& tiling, size_t most) {
    const auto height = static_cast<double>(length_of(tiling.rows));
    const auto width = static_cast<double>(length_of(tiling.columns));
    const double blocks =
        iterations_of(product.batch) * std::ceil(rows / height) * std::ceil(columns / width);
    const bool is_smallest = height * width <= (tiling.at_once > 0 ? 1024 : 256);
    if (proposals.size() >= most || (height >= 2 * rows && height > (tiling.at_once > 0 ? 16 : 4)) ||
        (width >= 2 * columns && width > 16) || (blocks < kMultiprocessors / 2 && !is_smallest) ||
        (has_two_sums && height * width > 128 * 64))
      return;
    proposals.push_back({ProductWriter(product, tiling).write(true),
                         fmt::format("a product in tiles of {} x {}{}", height, width,
                                     tiling.at_once > 0 ? ", on tensor cores" : "")});
  };
  for (const auto& [height, width] : {std::pair(128, 64), {64, 64}, {32, 32}, {16, 64}}) {
    if (at_once > 0 && iterations_of(product.folds[0]) >= static_cast<double>(at_once))
      add(matrix_tiling(height, width, at_once), 2);
  }
  if (!proposals.empty()) return proposals;
  for (const auto& [height, width] : {std::pair(128, 128),
                                      {128, 64},
                                      {64, 64},
                                      {32, 64},
                                      {32, 32},
                                      {16, 64},
                                      {16, 32},
                                      {16, 16},
                                      {8, 32},
                                      {4, 64}})
    add(tiling_of(height, width), 3);
  return proposals;
}

Directives product_in_block(const GpuProduct& product) {
  const auto height = std::clamp<int64_t>(
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(iterations_of(product.rows)))), 4, 64);
  ProductTiling tiling = tiling_of(height, 64);
  tiling.terms = 16;
  return ProductWriter(product, tiling).write(false);
}

}  // namespace uir
