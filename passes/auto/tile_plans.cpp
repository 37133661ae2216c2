#include "passes/auto/tile_plans.h"

#include "passes/finish/finish.h"
#include "passes/stages/stages.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr double kMostSingleLanes = 512;  // beyond which gcc takes many seconds
constexpr double kSmallBody = 32;         // operations that can be written out several times

// The label of the only long loop in `body`, if it is worth unrolling in part.
std::optional<std::string> sum_of_small_terms(Nodes body) {
  const std::vector<std::string> sums = long_loops_in(body);
  const auto suits = [&](const Node& node) {
    return node.is_static_loop() && node.name() == sums[0] && node.most_iterations() >= 2 * kTermsAPass &&
           work_in(node.body) <= kSmallBody;
  };
  return sums.size() == 1 && any_node(body, suits) ? std::optional(sums[0]) : std::nullopt;
}

class TilePlanner {
 public:
  TilePlanner(NestWriter& writer, const Node& column, Nodes body)
      : writer_(writer), target_(writer.target), knobs_(writer.context.knobs), column_(column), body_(body) {}

  void run(const Loops& band, bool threads) {
    std::ranges::copy_if(band, std::back_inserter(outer_),
                         [&](const Node* loop) { return loop != &column_; });
    if (!outer_.empty() && writer_.is_free(*outer_.back())) row_ = outer_.back();
    const bool crosses_rows = walks_rows(column_, body_);  // more lanes would only crowd the cache
    lanes_ = writer_.lanes_of(column_, !can_jam(column_, body_) ? 1
                                       : knobs_.lane_factor > 0 ? knobs_.lane_factor
                                       : crosses_rows           ? 1
                                                      : registers_a_vector(column_, body_, target_));
    // A gather is put together a lane at a time, and each lane costs more in a 64-byte register.
    if (knobs_.lane_factor == 0 && target_.vector_bytes > 32 && gathers_along(column_, body_))
      lanes_ = std::min(lanes_, lanes_for(column_, target_) * 32 / target_.vector_bytes);
    const double vectors = work_in(only(*band[0])) / std::max(work_in(body_), 1.0) / lanes_;
    const bool jams_rows = row_ && can_jam(*row_, body_) && writer_.role != Role::Producer;
    if (can_jam(column_, body_) && !crosses_rows) {
      tile_ = choose_tile(writer_.context.exprs, jams_rows ? row_ : nullptr, column_, body_, lanes_,
                          writer_.is_repeated_around ? INFINITY : vectors, target_);
      if (knobs_.rows > 0 && jams_rows) tile_.rows = knobs_.rows;
      if (knobs_.columns > 0) tile_.columns = knobs_.columns;
    }
    if (tile_.cost == 0) tile_.cost = vector_cost(column_, body_, lanes_) * lanes_;
    if (writer_.lanes_of(column_) * 4 >= 64) writer_.plan.fills_lines = true;
    writer_.account(tile_.cost * vectors,
                    fmt::format("tiles of {} x {} along {}, whose vectors are the cheapest", tile_.rows,
                                lanes_ * tile_.columns, column_.name()));
    threads = threads && writer_.is_worth_threads(*band[0]);
    if (tile_.rows == 1 && can_jam(column_, body_) && strides_down(column_, body_)) {
      plan_row_sums(threads);
    } else {
      plan_strips(threads);
      if (const std::optional<std::string> sum = sum_of_small_terms(body_); sum && crosses_rows)
        writer_.add(verb::Unroll{*sum, kNeighbours});
    }
    if (lanes_fetched_singly() <= kMostSingleLanes) writer_.unroll_all(body_);
  }

 private:
  // In the code of one vector, if its short loops are written out.
  double lanes_fetched_singly() const {
    double count = 0;
    for (const Access& access : accesses_in(body_)) {
      const bool has_quotients =
          divisions_in(access.place->operands) > 0 &&
          std::ranges::any_of(parts_of({position_of(writer_.context.exprs, access.place)}), [&](Expr part) {
            return (part->op == Op::Div || part->op == Op::Mod) && mentions(part, column_.variable);
          });
      double copies = has_quotients || access_cost(access.place, column_, lanes_) > 6 ? lanes_ : 0;
      for (const Node* loop : access.loops)
        copies *= is_short(*loop) ? static_cast<double>(loop->most_iterations()) : 1;
      count += copies;
    }
    return count;
  }

  std::string name(const std::string& purpose) const { return writer_.fresh(column_, purpose); }

  // Rows for a thread at a time: a multiple of the tile's, and if possible such that all threads get the
  // same.
  int64_t strip_height(int64_t extent, int rows) const {
    if (knobs_.strip > 0) return int64_t{(knobs_.strip + rows - 1) / rows} * rows;
    const int64_t finer = knobs_.other_sizes ? 2 : 1;  // at those, the strips do not come out even
    const int64_t each = std::clamp<int64_t>(finer * extent / 96 / target_.cores, 1, 8 * finer);
    const int64_t strips = each * target_.cores;
    return static_cast<int64_t>(ceil_div(ceil_div(extent, strips), rows)) * rows;
  }

  // A shifted start is not a multiple of anything, so a division of the counter would no longer simplify.
  Tail tail_for(const Node& loop) const {
    const auto divides = [&](Expr part) {
      return (part->op == Op::Div || part->op == Op::Mod) && !part->is_data && mentions(part, loop.variable);
    };
    const bool keeps_alignment =
        loop.most_iterations() < 256 && std::ranges::any_of(parts_in(loop.body), divides);
    return !keeps_alignment && can_repeat(writer_.context.conflicts, loop) ? Tail::Shift : Tail::Peel;
  }

  // Gives the label of the loop over groups of rows.
  std::string split_rows() {
    if (tile_.rows == 1) return row_->name();
    writer_.add(verb::Split{row_->name(), name("rows"), name("row"), tile_.rows});
    return name("rows");
  }

  // Splits `label`, the column loop or a part of it, into tiles of vectors, and orders the whole nest.
  void finish_tile(const std::string& label, Tail tail) {
    writer_.add(verb::Split{label, name("tile"), name("lane"), int64_t{lanes_} * tile_.columns,
                            tail == Tail::Peel ? verb::MaybeTail() : tail});
    // gcc compares a vector that is wider than a register a lane at a time, so such a one becomes columns.
    const int lanes = std::min(lanes_, writer_.lanes_of(column_));
    const bool has_columns = lanes_ * tile_.columns > lanes;
    if (has_columns) writer_.add(verb::Split{name("lane"), name("column"), name("lane"), lanes});
    order_.push_back(name("tile"));
    order_.push_back(name("lane"));
    std::vector<std::string> unrolled;
    if (tile_.rows > 1) unrolled.push_back(name("row"));
    if (has_columns) unrolled.push_back(name("column"));
    if (!unrolled.empty()) std::ranges::copy(long_loops_in(body_), std::back_inserter(order_));
    std::ranges::copy(unrolled, std::back_inserter(order_));
    writer_.add(verb::Reorder{order_});
    writer_.add(verb::Vectorize{name("lane")});
    for (const std::string& loop : unrolled) writer_.add(verb::Unroll{loop});
  }

  // The outermost loop that threads can share evenly, other than the rows.
  const Node* shared_loop() const {
    for (const Node* loop : outer_) {
      const int64_t count = loop->most_iterations();
      if (loop->loop.kind == LoopKind::Parallel) return loop;
      if (loop != row_ && (count % target_.cores == 0 || count >= int64_t{4} * target_.cores) &&
          writer_.is_free(*loop))
        return loop;
    }
    return nullptr;
  }

  // Columns for a thread at a time, if there are no rows to share: few enough to fit in the cache with their
  // producers.
  int64_t stretch_for(bool threads) const {
    const int64_t tile = int64_t{lanes_} * tile_.columns;
    const int64_t most = knobs_.strip > 0 ? int64_t{knobs_.strip} * 256 : 8192;
    const int64_t share = column_.most_iterations() / (threads ? target_.cores : 2) / tile * tile;
    return threads || (writer_.role == Role::Consumer && !row_ && share >= most) ? std::min(most, share) : 0;
  }

  // The usual plan: each thread takes strips of rows, and goes along them a tile at a time.
  void plan_strips(bool threads) {
    const Node* shared = threads ? shared_loop() : nullptr;
    const bool by_rows = row_ && row_->most_iterations() >= int64_t{2} * tile_.rows * target_.cores;
    const std::string strip = name("strip");
    std::string columns = column_.name();
    for (const Node* loop : outer_) order_.push_back(loop == row_ ? split_rows() : loop->name());
    if (shared) {
      writer_.plan.strip = shared == row_ ? order_.back() : shared->name();
    } else if (threads && by_rows) {
      const int64_t height = strip_height(row_->most_iterations(), tile_.rows);
      writer_.add(verb::Split{order_.back(), writer_.plan.strip = strip, name("rows"), height / tile_.rows,
                              Tail::Guard});
      order_.back() = strip;
      order_.push_back(name("rows"));
    } else if (const int64_t stretch = stretch_for(threads)) {
      writer_.add(verb::Split{columns, writer_.plan.strip = strip, name("run"), stretch});
      columns = name("run");
      order_.push_back(strip);
    }
    if (row_ && order_.back() != writer_.plan.strip) writer_.plan.rows = order_.back();
    finish_tile(columns, column_.is_static_loop() && column_.loop.kind != LoopKind::Parallel
                             ? tail_for(column_)
                             : Tail::Peel);
    if (threads && !writer_.plan.strip.empty()) writer_.add(verb::Parallel{writer_.plan.strip});
  }

  // The sum goes outside a run of outputs, so that memory is read in order. The run's totals then live in
  // memory, so each pass over them adds several terms.
  void plan_row_sums(bool threads) {
    const std::string run = name("run");
    const std::string tile = name("tile");
    const bool shared_out = threads && !outer_.empty() && writer_.share_out(outer_);
    const int64_t share =
        static_cast<int64_t>(
            ceil_div(column_.most_iterations(), int64_t{threads && !shared_out ? target_.cores : 1} * 16)) *
        16;
    writer_.add(verb::Split{column_.name(), tile, run, std::min(target_.l1_bytes / 16, share), Tail::Guard});
    for (const Node* loop : outer_) order_.push_back(loop->name());
    order_.push_back(tile);
    std::ranges::copy(long_loops_in(body_), std::back_inserter(order_));
    order_.push_back(run);
    const auto is_slow_step = [](Expr part) {  // several of which would wait for each other
      return (part->op == Op::Min || part->op == Op::Max) && is_float(part->dtype);
    };
    const std::optional<std::string> sum =
        std::ranges::any_of(parts_in(body_), is_slow_step) ? std::nullopt : sum_of_small_terms(body_);
    if (sum) {
      writer_.add(verb::Split{*sum, name("pass"), name("term"), kTermsAPass});
      std::ranges::replace(order_, *sum, name("pass"));
      order_.push_back(name("term"));
      if (writer_.role == Role::InBatch && outer_.empty()) writer_.plan.strip = name("pass");
    }
    writer_.add(verb::Reorder{order_});
    if (sum) writer_.add(verb::Unroll{name("term")});
    writer_.add(verb::Vectorize{run, writer_.lanes_of(column_)});
    if (threads && !shared_out) writer_.add(verb::Parallel{tile});
  }

  NestWriter& writer_;
  const Target& target_;
  const Knobs& knobs_;
  const Node& column_;
  Nodes body_;                 // of the loop that ends up innermost, short loops aside
  Loops outer_;                // the band's other long loops
  const Node* row_ = nullptr;  // the last of those, if it is independent
  int lanes_ = 1;
  Tile tile_;
  std::vector<std::string> order_;  // of the loops outside the tile, as far as they are settled
};

}  // namespace

void plan_tile(NestWriter& writer, Loops band, const Node& column, bool threads) {
  while (band.back() != &column && is_short(*band.back())) band.pop_back();
  TilePlanner(writer, column, band.back()->body).run(band, threads);
}

void plan_blocks(NestWriter& writer, const Loops& band, bool stores_along_inner, bool threads) {
  constexpr int kRows = 32;
  constexpr int kColumns = 16;
  const Node& rows = **(band.rbegin() + (stores_along_inner ? 1 : 0));
  const Node& columns = **(band.rbegin() + (stores_along_inner ? 0 : 1));
  const std::vector<std::string> names = {writer.fresh(rows, "rows"), writer.fresh(columns, "tile"),
                                          writer.fresh(rows, "row"), writer.fresh(columns, "column")};
  writer.add(
      verb::Tile{rows.name(), columns.name(), names[0], names[1], names[2], names[3], kRows, kColumns});
  if (work_in(band.back()->body) <= kSmallBody) {
    const std::string run = writer.fresh(rows, "neighbour");
    writer.add(verb::Split{names[2], names[2], run, kNeighbours});
    writer.add(verb::Reorder{{names[3], run}});
    writer.add(verb::Unroll{run});
  }
  writer.add(verb::Vectorize{names[3], std::min(writer.lanes_of(columns), kColumns)});
  if (threads && writer.is_worth_threads(*band[0]) &&
      (band.size() == 2 || !writer.share_out({band.begin(), band.end() - 2})))
    writer.add(verb::Parallel{names[0]});
  writer.unroll_all(band.back()->body);
  writer.account(work_in(only(*band[0])), "blocks, since it reads along one loop and writes along another");
}

}  // namespace uir
