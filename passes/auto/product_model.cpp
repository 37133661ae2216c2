// For a choice of column and row, each value of a statement is of one of three kinds. One that no row changes
// is loaded once for each vector of the tile, from a panel if there is one. One that no column changes is
// worked out once for each row, and broadcast. The rest are worked out for each vector of each row.
#include "passes/auto/product_model.h"

#include <array>

#include "passes/finish/finish.h"
#include "passes/finish/interior.h"
#include "passes/stages/frozen.h"
#include "passes/stages/stages.h"
#include "passes/tree/measure.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

constexpr double kPerCycle = 2;                // loads, and again operations
constexpr double kFoldLatency = 5;             // cycles for a step of a fold, which only other folds can hide
constexpr double kFromSecondLevel = 1.0 / 16;  // cycles a byte
constexpr double kLoopStep = 1;
constexpr double kTileStart = 12;  // cycles to enter and leave its loops

struct Instructions {
  double loads = 0;
  double operations = 0;

  Instructions& add(const Instructions& other, double times) {
    loads += other.loads * times;
    operations += other.operations * times;
    return *this;
  }
  double cycles() const {
    return (std::max(loads, operations) + 0.15 * std::min(loads, operations)) / kPerCycle;
  }
};

// One statement of the body.
struct Step {
  double times = 1;  // for each output
  bool is_fold = false;
  bool is_in_a_loop = false;  // which will not be unrolled
  std::vector<Expr> for_columns = {};
  Instructions unpacked = {};  // those, for one vector
  Instructions packing = {};
  Instructions for_row = {};
  Instructions for_output = {};
  double column_jumps = 0;  // cycles of waiting for operands that are read where they lie
  double row_jumps = 0;
};

class Counter {
 public:
  Counter(const Node& column, const Node& row, Nodes body, int lanes, const Target& target)
      : column_(column), row_(row), lanes_(lanes), target_(target), written_(buffer_use(body).stored) {
    for_each_execution(body, {}, [&](const Node& statement, const Loops& loops, double times) {
      steps.push_back(step_for(statement, loops, times));
    });
  }

  std::vector<Step> steps;

 private:
  // Of one vector from or to this place.
  double access_cost(Expr place) const {
    const bool has_border = std::ranges::any_of(parts_of(place->operands), [&](Expr part) {
      return is_test(part) && mentions(part, column_.variable);
    });
    const double near_border =
        has_border ? std::min(2.0 * lanes_ / static_cast<double>(column_.most_iterations()), 1.0) : 0;
    return uir::access_cost(place, column_, lanes_) + near_border * 2 * lanes_;
  }

  // Down to the parts that are counted elsewhere. A product goes into its sum at no cost.
  Instructions count(Expr root, const std::vector<Expr>& elsewhere, const Node* term = nullptr) const {
    Instructions total;
    std::set<Expr> seen(elsewhere.begin(), elsewhere.end());
    const std::function<void(Expr, bool)> visit = [&](Expr part, bool is_added) {
      if (!part->is_data || part->is_variable() || !seen.insert(part).second) return;
      if (part->op == Op::Load) {
        total.loads += part->operands.empty()                           ? 0
                       : term && transposes_along(part, *term, column_) ? 0.6 * lanes_
                                                                        : access_cost(part);
        return;
      }
      const bool is_extreme = (part->op == Op::Min || part->op == Op::Max) && is_float(part->dtype);
      total.operations += has_recipe(part->op)                                       ? 20
                          : part->op == Op::Div || part->op == Op::Sqrt              ? 8
                          : is_extreme                                               ? 3
                          : part->op == Op::Mul && is_added && is_float(part->dtype) ? 0
                                                                                     : 1;
      for (const Expr operand : part->operands) visit(operand, part->op == Op::Add);
    };
    visit(root, false);
    return total;
  }

  static double bytes_along(Expr place, const Node& loop) {
    return std::fabs(place_stride(place, loop.variable).value_or(0)) * bytes_of(place->dtype);
  }

  double jump_in(Expr place) const {
    return cycles_a_jump(static_cast<double>(place->buffer->bytes()), target_);
  }

  // For a term, if the innermost loop takes large steps.
  double jumps_in(Expr root, const Loops& loops) const {
    constexpr double kCrowdedOut = 9;  // cycles, if the lines fall in too few sets of the first-level cache
    double cycles = 0;
    for (const Expr part : parts_of({root})) {
      if (part->op != Op::Load || loops.empty() || bytes_along(part, *loops.back()) < 1024) continue;
      const bool crowds = rows_in_cache(part, loops.back()->variable) < loops.back()->most_iterations();
      const bool is_still_there =
          !mentions(part, column_.variable) && bytes_along(part, row_) <= 8 &&
          loops.back()->most_iterations() <= target_.l1_bytes / 256;  // from the last tile
      cycles += std::max(is_still_there ? 0 : jump_in(part), crowds ? kCrowdedOut : 0) *
                (bytes_along(part, column_) >= 1024 ? lanes_ : 1);
    }
    return cycles;
  }

  Step step_for(const Node& statement, const Loops& loops, double times) const {
    Step step{times, statement.is_update() && !loops.empty(), !loops.empty() && !is_written_out(*loops[0])};
    const auto is_free_of = [&](const Node& loop) {
      return [&](Expr part) {
        return !mentions(part, loop.variable) && std::ranges::none_of(parts_of({part}), [&](Expr each) {
          return written_.contains(each->buffer);
        });
      };
    };
    std::vector<Expr> shared = largest_parts(statement.value, is_free_of(column_));
    for (const Expr part : shared) {
      step.for_row.add(count(part, {}), 1);
      step.row_jumps += jumps_in(part, loops);
    }
    for (const Expr part : largest_parts(statement.value, is_free_of(row_))) {
      if (!mentions(part, column_.variable)) continue;
      step.unpacked.add(count(part, {}), 1);
      step.packing.add(count(part, {}, loops.empty() ? nullptr : loops.back()), 1).loads += 1;
      step.column_jumps += jumps_in(part, loops);
      step.for_columns.push_back(part);
      shared.push_back(part);
    }
    step.for_output = count(statement.value, shared);
    if (const Expr place = statement.place; statement.is_store() && !place->operands.empty()) {
      const bool has_a_line_each = std::min(bytes_along(place, column_), bytes_along(place, row_)) >= 64;
      step.for_output.loads += 2 * access_cost(place) + (has_a_line_each ? lanes_ * jump_in(place) : 0);
    }
    return step;
  }

  const Node& column_;
  const Node& row_;
  int lanes_;
  const Target& target_;
  std::set<Buffer*> written_;
};

double iterations(const Node& loop) { return static_cast<double>(loop.most_iterations()); }

class Chooser {
 public:
  Chooser(const NestWriter& writer, const Loops& band, bool threads)
      : writer_(writer), target_(writer.target), band_(band), body_(band.back()->body), threads_(threads) {}

  std::optional<ProductTile> run() {
    for (const Node* column : band_) {
      const int lanes = std::min<int>(lanes_for(*column, target_),
                                      std::bit_ceil(static_cast<uint64_t>(column->most_iterations())));
      for (auto row = band_.rbegin(); row != band_.rend() && lanes >= 4; ++row) {
        if (*row != column) consider({.column = column, .row = *row, .lanes = lanes});
      }
    }
    if (candidates_.empty()) return std::nullopt;
    // Of two that are nearly equal, the one that was tried first is the simpler.
    for (auto next = candidates_.begin(); next != candidates_.end(); ++next) {
      auto best = next;
      for (auto other = next; other != candidates_.end(); ++other)
        best = other->cycles < 0.99 * best->cycles ? other : best;
      std::rotate(next, best, best + 1);
    }
    if (!candidates_[0].shares_operands) return std::nullopt;  // a stencil's plan suits the nest better
    std::erase_if(candidates_, [](const ProductTile& each) { return !each.shares_operands; });
    ProductTile chosen = candidates_[std::min<size_t>(writer_.context.knobs.product, candidates_.size() - 1)];
    for (const ProductTile& other : candidates_) {
      if (other.column != chosen.column) chosen.next_best = std::min(chosen.next_best, other.cycles);
    }
    return chosen;
  }

 private:
  void consider(ProductTile product) {
    steps_ = Counter(*product.column, *product.row, body_, product.lanes, target_).steps;
    std::vector<Expr> operands;
    double terms = 0;
    double panel_bytes = 0;  // for one column
    bool is_long = false;
    for (const Step& step : steps_) {
      for (const Expr operand : step.is_fold ? step.for_columns : std::vector<Expr>()) {
        operands.push_back(operand);
        panel_bytes += step.times * bytes_of(operand->dtype);
      }
      terms += step.is_fold ? step.times : 0;
      is_long |= step.is_in_a_loop;
    }
    std::ranges::copy_if(band_, std::back_inserter(product.sharing), [&](const Node* loop) {
      return loop == product.row || (loop != product.column && std::ranges::none_of(operands, [&](Expr each) {
                                       return mentions(each, loop->variable);
                                     }));
    });
    product.has_one_panel =
        panel_bytes * iterations(*product.column) <= static_cast<double>(target_.l1_bytes);
    const int folds = static_cast<int>(std::ranges::count_if(steps_, &Step::is_fold));
    const Knobs& knobs = writer_.context.knobs;
    const RowOperand of_rows = row_operand(product);
    product.shares_operands = !operands.empty();
    packs_once_ = std::ranges::all_of(
        operands, [&](Expr each) { return is_frozen(each, writer_.context.options.frozen); });
    enum Way : uint8_t { InPlace, FromPanel, InPasses };
    std::array<std::optional<ProductTile>, 3> best;  // for each way
    const bool may_pass = may_go_in_passes(product);
    for (product.rows = 1;
         product.rows <= std::min<int64_t>(product.row->most_iterations(), is_long ? 14 : 4);
         product.rows++) {
      for (product.columns = 1; product.columns <= (is_long ? 4 : 1); product.columns++) {
        const int accumulators = product.rows * product.columns * (is_long ? 1 : folds);
        if (accumulators + product.columns + 2 > target_.vector_registers ||
            product.width() >= product.column->most_iterations() + product.lanes ||
            (knobs.rows > 0 && product.rows > knobs.rows) ||
            (knobs.columns > 0 && product.columns > knobs.columns))
          continue;
        for (const Way way : {InPlace, FromPanel, InPasses}) {
          const bool packs = product.packs = way == FromPanel;
          product.in_passes = way == InPasses;
          product.packs_rows =
              packs && of_rows.is_dear && !product.has_one_panel && product.rows > 1 &&
              product.column->most_iterations() >= (of_rows.is_computed ? 2 : 8) * product.width();
          if (!product.packs_rows && product.rows > of_rows.most_rows) continue;
          if (packs ? operands.empty() || panel_bytes * static_cast<double>(product.width()) > 1 << 24
              : product.in_passes ? !may_pass
                                  : !is_near(operands, terms, product))
            continue;
          price(product, panel_bytes);
          if (!best[way] || product.cycles < 0.99 * best[way]->cycles) best[way] = product;
        }
      }
    }
    for (const std::optional<ProductTile>& each : best) {
      if (each) candidates_.push_back(*each);
    }
  }

  bool may_go_in_passes(const ProductTile& product) const {
    const auto suits = [](const Node& node) {
      return !node.is_loop() || (node.is_static_loop() && node.most_iterations() >= 4 * kTermsAPass &&
                                 !any_node(node.body, &Node::is_loop));
    };
    const auto jumps = [](const Step& step) { return step.column_jumps > 0; };
    return !product.has_one_panel && product.sharing.size() == 1 && product.row->is_static_loop() &&
           product.row->most_iterations() <= 128 && std::ranges::any_of(steps_, jumps) &&
           std::ranges::all_of(body_, suits);
  }

  struct RowOperand {
    bool is_computed = false;
    bool is_dear = false;  // a term costs that, a cache line or a division, and a copy would be no larger
    int64_t most_rows = INT64_MAX;  // of a tile that reads it where it lies
  };

  RowOperand row_operand(const ProductTile& product) const {
    RowOperand operand{std::ranges::any_of(
        steps_, [](const Step& step) { return step.is_fold && step.for_row.operations > 0; })};
    for (const Access& access : accesses_) {
      const Expr place = access.place;
      if (access.loops.empty() || is_written_out(*access.loops[0]) ||
          mentions(place, product.column->variable) || !mentions(place, product.row->variable))
        continue;
      operand.most_rows = std::min(operand.most_rows, rows_in_cache(place, product.row->variable));
      double copied = 1;
      for (const Loops* loops : {&product.sharing, &access.loops}) {
        for (const Node* loop : *loops) copied *= iterations(*loop);
      }
      const Expr term = access.loops[0]->variable;
      const auto divides = [&](Expr part) { return part->op == Op::Div && mentions(part, term); };
      const bool is_scattered = access.loops.size() == 1 && place->buffer->bytes() > target_.l1_bytes &&
                                (place_stride(place, term).value_or(0) * bytes_of(place->dtype) >= 1024 ||
                                 std::ranges::any_of(parts_of(place->operands), divides));
      operand.is_dear |= (operand.is_computed || is_scattered) &&
                         copied <= std::min<double>(static_cast<double>(place->buffer->elements()), 1 << 23);
    }
    return operand;
  }

  // Whether the operands, as they lie, stay in the first-level cache as a panel would.
  bool is_near(const std::vector<Expr>& operands, double terms, const ProductTile& product) const {
    return std::ranges::all_of(parts_of(operands), [&](Expr part) {
      return part->op != Op::Load || part->operands.empty() ||
             std::min(terms * static_cast<double>(part->buffer->shape.back().typical()),
                      static_cast<double>(part->buffer->elements())) *
                     bytes_of(part->dtype) <=
                 static_cast<double>(target_.l1_bytes) ||
             product.rows == product.row->most_iterations();
    });
  }

  double cycles_of_tile(const ProductTile& product, int rows) const {
    double cycles = kTileStart;
    for (const Step& step : steps_) {
      Instructions all = Instructions().add(step.for_output, rows * product.columns);
      all.add(step.is_fold && product.packs_rows ? Instructions{1} : step.for_row, rows);
      all.add(step.is_fold && product.packs ? Instructions{static_cast<double>(step.for_columns.size())}
                                            : step.unpacked,
              product.columns);
      const double own = step.is_in_a_loop ? std::max(all.cycles(), kFoldLatency) + kLoopStep : all.cycles();
      const double wait = (product.packs || product.in_passes ? 0 : step.column_jumps) +
                          (product.packs_rows ? 0 : step.row_jumps);
      const double pass =
          product.in_passes && step.is_fold ? (kTileStart / 2 + rows * product.columns) / kTermsAPass : 0;
      cycles += step.times * (std::max(own, wait) + pass);
    }
    return cycles;
  }

  void price(ProductTile& product, double panel_bytes) const {
    const int64_t extent = product.row->most_iterations();
    const auto whole_tiles = static_cast<double>(extent / product.rows);  // NOLINT(bugprone-integer-division)
    const int left_over = static_cast<int>(extent % product.rows);
    const double tiles = std::ceil(iterations(*product.column) / static_cast<double>(product.width()));
    double panels = tiles;
    double uses = 1;  // of a panel, by all the rows
    for (const Node* loop : band_) {
      if (loop != product.column && loop != product.row)
        (std::ranges::count(product.sharing, loop) > 0 ? uses : panels) *= iterations(*loop);
    }
    double packing = 0;
    for (const Step& step : steps_)
      packing += step.is_fold && product.packs && !packs_once_
                     ? step.times * std::max(step.packing.cycles() * product.columns, step.column_jumps)
                     : 0;
    for (const Step& step : product.packs_rows ? std::span(steps_) : std::span<const Step>())
      packing += step.is_fold
                     ? step.times * (step.for_row.cycles() + 1) * uses * iterations(*product.row) / tiles
                     : 0;
    const double bytes = panel_bytes * static_cast<double>(product.width());
    const double least =
        product.in_passes
            ? 0
            : bytes * std::max(cycles_a_byte(bytes, target_),
                               bytes > static_cast<double>(target_.l1_bytes) ? kFromSecondLevel : 0);
    const double rows = uses * (whole_tiles * std::max(cycles_of_tile(product, product.rows), least) +
                                (left_over > 0 ? std::max(cycles_of_tile(product, left_over), least) : 0));
    product.shared = nullptr;
    product.cycles = panels * (packing + rows);
    for (const Node* loop : threads_ ? band_ : Loops()) {
      if (product.in_passes && loop == product.row) continue;
      const bool is_inside = std::ranges::count(product.sharing, loop) > 0;
      const double count = loop == product.column ? tiles
                           : loop == product.row  ? whole_tiles
                                                  : iterations(*loop);
      const double share = std::ceil(count / target_.cores) / count;
      const double cycles = panels * (is_inside ? packing + share * rows : share * (packing + rows)) +
                            kFork * forks(product, *loop, tiles);
      if (cycles >= product.cycles) continue;
      product.cycles = cycles;
      product.shared = loop;
    }
  }

  // How often the loop is entered.
  double forks(const ProductTile& product, const Node& loop, double tiles) const {
    double count = 1;
    for (const Node* outer : loops_in_order(product, band_)) {
      if (outer == &loop) break;
      count *= outer == product.column ? tiles
               : outer == product.row  ? std::ceil(iterations(*outer) / product.rows)
                                       : iterations(*outer);
    }
    return count;
  }

  const NestWriter& writer_;
  const Target& target_;
  const Loops& band_;
  Nodes body_;
  const std::vector<Access> accesses_ = accesses_in(body_);
  bool threads_;
  std::vector<Step> steps_;  // for the column and the row in hand
  bool packs_once_ = false;
  std::vector<ProductTile> candidates_;
};

}  // namespace

bool is_written_out(const Node& fold) { return is_short(fold) && work_in(only(fold)) <= 200; }

Loops loops_in_order(const ProductTile& product, const Loops& band) {
  Loops order = band;
  std::erase_if(order, [&](const Node* loop) {
    return loop == product.column || std::ranges::count(product.sharing, loop) > 0;
  });
  if (!product.has_one_panel) order.push_back(product.column);
  order.insert(order.end(), product.sharing.begin(), product.sharing.end());
  if (product.has_one_panel) order.push_back(product.column);
  return order;
}

std::optional<ProductTile> best_product(const NestWriter& writer, const Loops& band, bool threads) {
  constexpr size_t kLargestBody = 400;
  const Nodes body = band.back()->body;
  const auto is_obstacle = [&](const Node& node) {
    return node.kind == Node::Kind::Let || node.is_stage() || node.gate || node.update.term ||
           (node.buffer && !node.buffer->shape.empty()) ||
           (node.is_loop() && (!node.is_fixed_loop() || !node.loop.id));
  };
  const auto is_plain = [&](const Node* loop) {
    return loop->is_fixed_loop() && loop->most_iterations() > 1 && writer.is_free(*loop);
  };
  if (band.size() < 2 || !any_node(body, &Node::is_loop) || any_node(body, is_obstacle) ||
      size_of(body) > kLargestBody || !std::ranges::all_of(band, is_plain))
    return std::nullopt;
  return Chooser(writer, band, threads).run();
}

}  // namespace uir
