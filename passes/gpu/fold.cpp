// Each thread folds into a copy of its own, and the copies are folded afterwards. That is a program like any
// other, which the verifier proves free of races.
//
//   block b:  thread t: for step: own[t] += x[(step*blocks + b)*threads + t]     neighbours read neighbours
//             for apart = 1 .. 16: thread t: next[t] = own[t] + own[t xor apart]     which become shuffles
//             part[b] = the sum of one element from each warp
//   the same again, in one block, from part into the result
#include <numeric>

#include "passes/gpu/gpu.h"
#include "passes/gpu/kernel_writer.h"
#include "passes/loops/blocked_sums.h"
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"
#include "uir/gpu.h"

namespace uir {
namespace {

constexpr int64_t kMostCopied = int64_t{1} << 26;  // elements in the copies of all threads

Index joined(Index front, const Index& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

class Spreader : KernelWriter {
 public:
  Spreader(Exprs& exprs, const Node& loop, const std::vector<Fold>& folds, int64_t blocks)
      : KernelWriter(exprs, loop), loop_(loop), blocks_(blocks), threads_(threads_for(folds)) {
    for (const Fold& fold : folds) {
      // The thread comes last, so that each keeps to a bank of its own.
      Extents own = fold.buffer->shape;
      if (own.empty()) own.emplace_back(warps());
      own.emplace_back(fold.buffer->shape.empty() ? GpuArch::kWarp : threads_);
      Extents parts = fold.buffer->shape;
      parts.insert(parts.begin(), blocks);
      if (own.size() > kMaxRank || element_count(fold.buffer->shape.most()) * threads_ > kMostCopied / blocks)
        throw refusal("a copy of %{} for each of {} threads is too many", fold.buffer->name,
                      blocks * threads_);
      copies_.push_back(
          {fold, copy_of(fold, "_own", own), blocks > 1 ? copy_of(fold, "_part", parts) : nullptr});
      copies_.back().own->of_threads = fold.buffer->shape.empty();
    }
  }

  Block run(bool in_block) {
    if (in_block) return in_one_block(exprs.integer(0));
    Block result;
    for (const Copies& copies : copies_) {
      if (copies.parts) result.push_back(make_alloc(copies.parts));
    }
    result.push_back(
        loop("block", blocks_, LoopKind::Block, [&](Expr block) { return in_one_block(block); }));
    result.back().loop.threads = threads_;
    for (const Copies& copies : copies_) {
      if (copies.parts) append(result, gather_parts(copies));
    }
    return result;
  }

 private:
  struct Copies {
    Fold fold;
    Buffer* own;    // one a thread
    Buffer* parts;  // one a block, if there are several
  };

  int64_t warps() const { return threads_ / GpuArch::kWarp; }

  Buffer* copy_of(const Fold& fold, const char* suffix, const Extents& shape) {
    Buffer* copy = scratch(fold.buffer->name + suffix, fold.buffer->dtype, shape);
    copy->regrouped = fold.buffer->regrouped;
    return copy;
  }

  Block reset(const Fold& fold, Expr place) {
    return block_of(store(place, identity(fold.op, place->dtype)));
  }

  Block in_one_block(Expr block) {
    Block body;
    for (const Copies& copies : copies_) body.push_back(make_alloc(copies.own));
    append(body, over({warps(), GpuArch::kWarp}, LoopKind::Thread,
                      [&](const Index& lane) { return share_of(block, lane); }));
    for (const Copies& copies : copies_) {
      append(body, copies.fold.buffer->shape.empty() ? fold_by_warps(copies, block)
                                                     : fold_by_element(copies, block));
    }
    return body;
  }

  // How many terms that follow each other a thread takes at a time: one wide load's worth.
  int64_t run_length() const {
    int narrowest = GpuArch::kWidestAccess;
    for (Expr part : parts_in(loop_.body)) {
      if (part->op == Op::Load && mentions(part, loop_.variable))
        narrowest = std::min(narrowest, bytes_of(part->dtype));
    }
    const bool fills_threads =
        loop_.most_iterations() >= blocks_ * threads_ * GpuArch::kWidestAccess / narrowest;
    return fills_threads && loop_.is_static_loop() && size_of(loop_.body) < 64
               ? std::gcd(loop_.most_iterations(), GpuArch::kWidestAccess / narrowest)
               : 1;
  }

  // A single result is kept in a register until the thread is done.
  Block share_of(Expr block, const Index& lane) {
    const Expr thread = exprs.add(exprs.apply(Op::Mul, lane[0], GpuArch::kWarp), lane[1]);
    Block before;
    Block after;
    Rewriter to_own(exprs);
    for (const Copies& copies : copies_) {
      const auto own = [this, buffer = copies.own, thread](const Index& at) {
        return exprs.element(buffer, joined(at, {thread}));
      };
      const Extents& shape = copies.fold.buffer->shape;
      if (!shape.empty()) {
        append(before,
               over(shape, LoopKind::Serial, [&](const Index& at) { return reset(copies.fold, own(at)); }));
        to_own.redirect(copies.fold.buffer, own);
        continue;
      }
      Buffer* running = copy_of(copies.fold, "_running", {});
      before.push_back(make_alloc(running));
      append(before, reset(copies.fold, exprs.element(running, {})));
      to_own.redirect(copies.fold.buffer, running);
      after.push_back(make_store(exprs.element(copies.own, lane), exprs.element(running, {})));
    }
    Node terms = loop_;
    terms.body = to_own(loop_.body);
    before.push_back(steps_through(terms, exprs.add(exprs.apply(Op::Mul, block, threads_), thread)));
    append(before, std::move(after));
    return before;
  }

  Node steps_through(const Node& terms, Expr first) {
    const int64_t length = run_length();
    const Formula runs = greater(terms.value->reach().hi(), 0) / length;
    const int64_t stride = blocks_ * threads_;
    return loop("step", rounded_up_quotient(runs, stride), LoopKind::Serial, [&](Expr step) {
      const Expr run = exprs.add(exprs.apply(Op::Mul, step, stride), first);
      const Expr start = exprs.apply(Op::Mul, exprs.clamp(run, 0, greater(runs, 1) - 1), length);
      Node each = loop("term", length, LoopKind::Unroll,
                       [&](Expr k) { return body_at(exprs, terms, exprs.add(start, k)); });
      return block_of(make_guard(exprs, exprs.apply(Op::CmpLt, run, runs), block_of(std::move(each))));
    });
  }

  Block hand_over(const Copies& copies, Expr block, const Index& at, Expr total) {
    if (!copies.parts)
      return block_of(fold_into(exprs.element(copies.fold.buffer, at), copies.fold.op, total));
    return block_of(make_store(exprs.element(copies.parts, joined({block}, at)), total));
  }

  Block fold_by_warps(const Copies& copies, Expr block) {
    Block body;
    Buffer* totals = fold_lanes(body, copies.own, copies.fold.op);
    const auto of_warp = [&](int64_t warp) {
      return exprs.element(totals, {exprs.integer(warp), exprs.integer(0)});
    };
    Expr total = of_warp(0);
    for (int64_t warp = 1; warp < warps(); warp++)
      total = exprs.apply(copies.fold.op, {total, of_warp(warp)});
    append(body, hand_over(copies, block, {}, total));
    return body;
  }

  // Each element starts at another thread's copy, so that the threads of a warp read different banks.
  Block fold_by_element(const Copies& copies, Expr block) {
    return over(copies.fold.buffer->shape, LoopKind::Thread, [&](const Index& at) {
      Buffer* running = copy_of(copies.fold, "_running", {});
      const Expr total = exprs.element(running, {});
      Block body = block_of(make_alloc(running));
      append(body, reset(copies.fold, total));
      body.push_back(loop("copy", threads_, LoopKind::Serial, [&](Expr k) {
        const Expr turned = exprs.apply(Op::Mod, exprs.add(k, at.back()), threads_);
        return block_of(fold_into(total, copies.fold.op, exprs.element(copies.own, joined(at, {turned}))));
      }));
      append(body, hand_over(copies, block, at, total));
      return body;
    });
  }

  Block gather_parts(const Copies& copies) {
    const Fold& fold = copies.fold;
    const auto each_part = [&](const Index& at) {
      return block_of(loop("part", blocks_, LoopKind::Serial, [&](Expr part) {
        return block_of(fold_into(exprs.element(fold.buffer, at), fold.op,
                                  exprs.element(copies.parts, joined({part}, at))));
      }));
    };
    Block nest = over(fold.buffer->shape, LoopKind::Serial, each_part);
    if (fold.buffer->shape.empty()) return Spreader(exprs, nest[0], {fold}, 1).run(false);
    keep_accumulators(exprs, nest);
    return nest;  // which offload makes a kernel of
  }

  const Node& loop_;
  int64_t blocks_;
  int64_t threads_;
  std::vector<Copies> copies_;
};

}  // namespace

int64_t threads_for(const std::vector<Fold>& folds) {
  int64_t bytes = 0;
  for (const Fold& fold : folds) bytes += fold.buffer->bytes();
  int64_t threads = kUsualBlockSize;
  while (threads > GpuArch::kWarp && threads * bytes > GpuArch::kPlainSharedBytes) threads /= 2;
  return threads;
}

Block spread_fold(Exprs& exprs, const Node& loop, std::optional<int64_t> blocks, bool relaxed) {
  if (!loop.is_sized_loop() || loop.most_iterations() > kMaxExtent / 2)
    throw refusal("the bound of {} must be static, and at most 2^30", loop.name());
  if (is_on_gpu(loop)) throw refusal("{} has block or thread loops already", loop.name());
  const std::vector<Fold> folds = folds_of(loop, relaxed);
  if (folds.empty()) throw refusal("{} folds into nothing", loop.name());
  for (const Fold& fold : folds) {
    fold.buffer->regrouped |= adds_in_blocks(only(loop), fold.buffer);
    fold.buffer->over_read = true;  // the merge reads every element, set or not
  }
  return Spreader(exprs, loop, folds, blocks.value_or(1)).run(!blocks);
}

}  // namespace uir
