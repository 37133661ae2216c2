// The language has no atomics, so each thread folds into a copy of its own, and the copies are folded
// afterwards. That is a program like any other, which the verifier proves free of races.
//
//   block b:  thread t: for step: own[t] += x[(step*blocks + b)*threads + t]     neighbours read neighbours
//             for half = threads/2 .. 1: thread t < half: own[t] += own[t + half]
//             part[b] = own[0]
//   the same again, in one block, from part into the result
#include <numeric>

#include "passes/gpu/gpu.h"
#include "passes/loops/blocked_sums.h"
#include "passes/loops/loops.h"
#include "passes/refusal.h"
#include "passes/tree/rewriter.h"
#include "uir/gpu.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

constexpr int64_t kMostCopied = int64_t{1} << 26;  // elements in the copies of all threads

using Index = std::vector<Expr>;

Index joined(Index front, const Index& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

class Spreader {
 public:
  Spreader(Exprs& exprs, const Node& loop, const std::vector<Fold>& folds, int64_t blocks)
      : exprs_(exprs), loop_(loop), blocks_(blocks), threads_(threads_for(folds)) {
    for (const Fold& fold : folds) {
      Extents own = fold.buffer->shape;
      own.emplace_back(threads_);  // last, so that each thread keeps to a bank of its own
      Extents parts = fold.buffer->shape;
      parts.insert(parts.begin(), blocks);
      if (own.size() > kMaxRank || element_count(fold.buffer->shape.most()) * threads_ > kMostCopied / blocks)
        throw refusal("a copy of %{} for each of {} threads is too many", fold.buffer->name,
                      blocks * threads_);
      copies_.push_back(
          {fold, scratch(fold, "_own", own), blocks > 1 ? scratch(fold, "_part", parts) : nullptr});
    }
  }

  Block run(bool in_block) {
    if (in_block) return in_one_block(exprs_.integer(0));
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

  Buffer* scratch(const Fold& fold, const char* suffix, const Extents& shape) {
    return exprs_.buffer({.op = Op::Alloc,
                          .name = fold.buffer->name + suffix,
                          .dtype = fold.buffer->dtype,
                          .shape = shape,
                          .written_before_read = true,
                          .regrouped = fold.buffer->regrouped});
  }

  Node loop(const std::string& name, const Formula& count, LoopKind kind,
            const std::function<Block(Expr)>& body) {
    const Expr counter = exprs_.counter(name, exprs_.integer(count));
    Node made =
        make_loop(counter, exprs_.integer(count), body(counter), {.stage = loop_.loop.stage, .kind = kind});
    made.line = loop_.line;
    return made;
  }

  Block over(const Extents& shape, LoopKind kind, const std::function<Block(const Index&)>& body) {
    const auto describe = [&](size_t /*axis*/) { return LoopInfo{.stage = loop_.loop.stage, .kind = kind}; };
    return make_nest(exprs_, shape, describe, body);
  }

  Block fold_into(const Fold& fold, Expr place, Expr term) {
    return block_of(make_store(place, exprs_.apply(fold.op, {place, term})));
  }

  Block reset(const Fold& fold, Expr place) {
    return block_of(make_store(place, exprs_.constant(place->dtype, identity_of(fold.op, place->dtype))));
  }

  Block in_one_block(Expr block) {
    Block body;
    for (const Copies& copies : copies_) body.push_back(make_alloc(copies.own));
    body.push_back(
        loop("thread", threads_, LoopKind::Thread, [&](Expr thread) { return share_of(block, thread); }));
    for (const Copies& copies : copies_) {
      append(body, copies.fold.buffer->shape.empty() ? fold_as_tree(copies, block)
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
  Block share_of(Expr block, Expr thread) {
    Block before;
    Block after;
    Rewriter to_own(exprs_);
    for (const Copies& copies : copies_) {
      const auto own = [this, buffer = copies.own, thread](const Index& at) {
        return exprs_.element(buffer, joined(at, {thread}));
      };
      const Extents& shape = copies.fold.buffer->shape;
      if (!shape.empty()) {
        append(before,
               over(shape, LoopKind::Serial, [&](const Index& at) { return reset(copies.fold, own(at)); }));
        to_own.redirect(copies.fold.buffer, own);
        continue;
      }
      Buffer* running = scratch(copies.fold, "_running", {});
      before.push_back(make_alloc(running));
      append(before, reset(copies.fold, exprs_.element(running, {})));
      to_own.redirect(copies.fold.buffer, running);
      after.push_back(make_store(own({}), exprs_.element(running, {})));
    }
    Node terms = loop_;
    terms.body = to_own(loop_.body);
    before.push_back(steps_through(terms, exprs_.add(exprs_.apply(Op::Mul, block, threads_), thread)));
    append(before, std::move(after));
    return before;
  }

  Node steps_through(const Node& terms, Expr first) {
    const int64_t length = run_length();
    const Formula runs = greater(terms.value->reach().hi(), 0) / length;
    const int64_t stride = blocks_ * threads_;
    return loop("step", rounded_up_quotient(runs, stride), LoopKind::Serial, [&](Expr step) {
      const Expr run = exprs_.add(exprs_.apply(Op::Mul, step, stride), first);
      const Expr start = exprs_.apply(Op::Mul, exprs_.clamp(run, 0, greater(runs, 1) - 1), length);
      Node each = loop("term", length, LoopKind::Unroll,
                       [&](Expr k) { return body_at(exprs_, terms, exprs_.add(start, k)); });
      return block_of(make_guard(exprs_, exprs_.apply(Op::CmpLt, run, runs), block_of(std::move(each))));
    });
  }

  Block hand_over(const Copies& copies, Expr block, const Index& at, Expr total) {
    if (!copies.parts) return fold_into(copies.fold, exprs_.element(copies.fold.buffer, at), total);
    return block_of(make_store(exprs_.element(copies.parts, joined({block}, at)), total));
  }

  Block fold_as_tree(const Copies& copies, Expr block) {
    const auto own = [&](Expr thread) { return exprs_.element(copies.own, {thread}); };
    Block body;
    for (int64_t half = threads_ / 2; half > 0; half /= 2) {
      body.push_back(loop("thread", half, LoopKind::Thread, [&](Expr thread) {
        return fold_into(copies.fold, own(thread), own(exprs_.apply(Op::Add, thread, half)));
      }));
    }
    append(body, hand_over(copies, block, {}, own(exprs_.integer(0))));
    return body;
  }

  // Each element starts at another thread's copy, so that the threads of a warp read different banks.
  Block fold_by_element(const Copies& copies, Expr block) {
    return over(copies.fold.buffer->shape, LoopKind::Thread, [&](const Index& at) {
      Buffer* running = scratch(copies.fold, "_running", {});
      const Expr total = exprs_.element(running, {});
      Block body = block_of(make_alloc(running));
      append(body, reset(copies.fold, total));
      body.push_back(loop("copy", threads_, LoopKind::Serial, [&](Expr k) {
        const Expr turned = exprs_.apply(Op::Mod, exprs_.add(k, at.back()), threads_);
        return fold_into(copies.fold, total, exprs_.element(copies.own, joined(at, {turned})));
      }));
      append(body, hand_over(copies, block, at, total));
      return body;
    });
  }

  Block gather_parts(const Copies& copies) {
    const Fold& fold = copies.fold;
    const auto each_part = [&](const Index& at) {
      return block_of(loop("part", blocks_, LoopKind::Serial, [&](Expr part) {
        return fold_into(fold, exprs_.element(fold.buffer, at),
                         exprs_.element(copies.parts, joined({part}, at)));
      }));
    };
    Block nest = over(fold.buffer->shape, LoopKind::Serial, each_part);
    if (fold.buffer->shape.empty()) return Spreader(exprs_, nest[0], {fold}, 1).run(false);
    keep_accumulators(exprs_, nest);
    return nest;  // which offload makes a kernel of
  }

  Exprs& exprs_;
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
