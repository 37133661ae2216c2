// Two ways to give a scatter's terms to many threads. If their order cannot matter, each folds its term in
// atomically. If it does, a stable sort puts the terms of each element together, for one thread to take.
#include <bit>

#include "passes/gpu/gpu.h"
#include "passes/gpu/kernel_writer.h"
#include "passes/lower/index_maps.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"
#include "passes/tree/update.h"

namespace uir {
namespace {

// A radix sort, from the lowest digit up. Each thread counts the digits in a run of terms. A scan of the
// counts, digit by digit, then says where each run's terms go.
class Sorter : KernelWriter {
 public:
  Sorter(Exprs& exprs, Conflicts& conflicts, const Node& terms)
      : KernelWriter(exprs, terms),
        conflicts_(conflicts),
        terms_(terms),
        update_(terms.body.back()),
        result_(update_.place->buffer),
        count_(terms.most_iterations()),
        bins_(result_->elements()) {}

  Block run() {
    Buffer* keys = add_buffer("keys", {count_}, false);
    Expr key = position_of(exprs, update_.place);
    if (update_.gate) key = exprs.apply(Op::Where, {update_.gate, key, exprs.integer(bins_)});
    out_.push_back(loop("term", count_, LoopKind::Serial,
                        [&](Expr term) { return as_term(term, store(exprs.element(keys, {term}), key)); }));
    const auto key_of = [&](Expr term) { return exprs.clamp(exprs.element(keys, {term}), 0, bins_); };
    for (int shift = 0; bins_ >> shift > 0; shift += kDigitBits) {
      sort_by([&](Expr term) {
        return exprs.apply(Op::And, exprs.apply(Op::Shr, key_of(term), shift), kDigits - 1);
      });
    }
    Buffer* counts = add_buffer("counts", {bins_ + 1}, true);
    out_.push_back(loop("term", count_, LoopKind::Serial, [&](Expr term) {
      return block_of(make_update(exprs, exprs.element(counts, {key_of(term)}), {exprs.integer(1), Op::Add}));
    }));
    Buffer* starts = starts_from(counts);
    out_.push_back(loop("bin", bins_, LoopKind::Serial, [&](Expr bin) {
      const Expr place = exprs.element(result_, reshape_source(exprs, {bin}, {bins_}, result_->shape));
      Node update = store(place, Rewriter(exprs).replace(update_.place, place)(update_.value));
      return block_of(
          loop("member", exprs.clamp(exprs.element(counts, {bin}), 0, count_), LoopKind::Serial, [&](Expr k) {
            const Expr first = exprs.clamp(exprs.element(starts, {bin}), 0, count_);
            return as_term(term_at(exprs.clamp(exprs.add(first, k), 0, count_ - 1)), update);
          }));
    }));
    return std::move(out_);
  }

 private:
  static constexpr int kDigitBits = 5;
  static constexpr int64_t kDigits = 1 << kDigitBits;
  static constexpr int64_t kRun = 32;

  Buffer* add_buffer(const std::string& role, const Extents& shape, bool zeroed) {
    Buffer* buffer = scratch(result_->name + "_" + role, DType::I32, shape);
    buffer->written_before_read = !zeroed;
    out_.push_back(make_alloc(buffer));
    return buffer;
  }

  // An iteration of the scatter, with another last statement.
  Block as_term(Expr term, const Node& last) const {
    Node copy = terms_;
    copy.body.back() = last;
    return body_at(exprs, copy, term);
  }

  Expr term_at(Expr rank) const {
    return order_ ? exprs.clamp(exprs.element(order_, {rank}), 0, count_ - 1) : rank;
  }

  // The sum of all the counts before each, in row-major order.
  Buffer* starts_from(Buffer* counts) {
    Buffer* starts = add_buffer("starts", counts->shape, false);
    const Expr total = exprs.element(scratch("total", DType::I32, {}), {});
    const Node scan = loop("count", counts->elements(), LoopKind::Serial, [&](Expr k) {
      const Index at = reshape_source(exprs, {k}, {counts->elements()}, counts->shape);
      return Block{fold_into(total, Op::Add, exprs.element(counts, at)),
                   store(exprs.element(starts, at), exprs.sub(total, exprs.element(counts, at)))};
    });
    Block nest = block_of(make_stage(exprs, exprs.stage("%" + starts->name),
                                     {make_alloc(total->buffer), store(total, exprs.integer(0)), scan}));
    spread_scans(
        exprs, conflicts_, nest, [&](const Node& node) { return node.variable == scan.variable; },
        scan_chunk_for(counts->elements()));
    append(out_, std::move(nest[0].body));
    return starts;
  }

  void sort_by(const std::function<Expr(Expr)>& digit_of) {
    const auto runs = static_cast<int64_t>(ceil_div(count_, kRun));
    const auto each_term = [&](const std::function<Block(Expr term, Index slot)>& work) {
      out_.push_back(loop("run", runs, LoopKind::Serial, [&](Expr run) {
        const Expr first = exprs.apply(Op::Mul, run, kRun);
        return block_of(loop("member", exprs.apply(Op::Min, exprs.sub(exprs.integer(count_), first), kRun),
                             LoopKind::Serial, [&](Expr k) {
                               const Expr term =
                                   term_at(exprs.apply(Op::Min, exprs.add(first, k), count_ - 1));
                               return work(term, {digit_of(term), run});
                             }));
      }));
    };
    Buffer* counts = add_buffer("digits", {kDigits, runs}, true);
    each_term([&](Expr /*term*/, const Index& slot) {
      return block_of(fold_into(exprs.element(counts, slot), Op::Add, exprs.integer(1)));
    });
    Buffer* starts = starts_from(counts);
    // No two terms get one place, but only an accumulate is free of races without a proof of that.
    Buffer* sorted = add_buffer("order", {count_}, true);
    each_term([&](Expr term, const Index& slot) {
      const Expr next = exprs.element(starts, slot);
      return Block{
          make_update(exprs, exprs.element(sorted, {exprs.clamp(next, 0, count_ - 1)}), {term, Op::Add}),
          fold_into(next, Op::Add, exprs.integer(1))};
    });
    order_ = sorted;
  }

  Conflicts& conflicts_;
  const Node& terms_;
  const Node& update_;
  Buffer* result_;
  int64_t count_;
  int64_t bins_;
  Buffer* order_ = nullptr;  // the terms' numbers, as far as they are sorted
  Block out_;
};

}  // namespace

Node fold_atomically(Exprs& exprs, Node loop) {
  const std::vector<Fold> folds = folds_of(loop, false);
  if (folds.empty()) throw refusal("{} folds into nothing", loop.name());
  for_each_block(loop.body, [&](Block& block) {
    for (Node& node : block) {
      const auto fold =
          std::ranges::find(folds, node.is_store() ? node.place->buffer : nullptr, &Fold::buffer);
      if (fold == folds.end()) continue;
      const Expr term = node.value->operands[node.value->operands[0] == node.place ? 1 : 0];
      const uint32_t line = node.line;
      node = make_update(exprs, node.place, {term, fold->op}, node.gate);
      node.line = line;
    }
  });
  return loop;
}

Block sort_terms(Exprs& exprs, Conflicts& conflicts, const Node& loop) {
  const std::vector<Fold> folds = folds_of(loop, true);
  if (folds.empty()) throw refusal("{} folds into nothing", loop.name());
  const Node& last = loop.body.back();
  const auto stores_to_it = [&](const Node& node) {
    return &node != &last && node.is_store() && node.place->buffer == folds[0].buffer;
  };
  if (folds.size() != 1 || !last.is_store() || last.place->buffer != folds[0].buffer || !last.marks.empty() ||
      any_node(loop.body, stores_to_it) || is_on_gpu(loop) || goes_by_leaves(loop))
    throw refusal("{} must end in its one store, as the innermost loop of a scatter does", loop.name());
  if (!loop.is_static_loop() || loop.most_iterations() == 0 || !folds[0].buffer->shape.is_static() ||
      std::max(loop.most_iterations(), folds[0].buffer->elements()) > kMaxExtent / 4)
    throw refusal("the bound of {} and the shape of its result must be static, and from 1 to 2^29",
                  loop.name());
  return Sorter(exprs, conflicts, loop).run();
}

}  // namespace uir
