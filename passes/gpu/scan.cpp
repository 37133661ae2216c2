// A scan whose order is free is cut into chunks, which become independent once each knows where it starts.
//
//   for c: totals[c] = the fold of chunk c
//   for c: ends[c] = the fold of the totals up to c         a short scan
//   for c: scan chunk c, from ends[c - 1] on
#include <cmath>

#include "passes/gpu/gpu.h"
#include "passes/gpu/kernel_writer.h"
#include "passes/refusal.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

class ScanCutter : KernelWriter {
 public:
  // `around` are the independent loops, and `body` is theirs: the total's alloc, its start, and the scan.
  ScanCutter(Exprs& exprs, Conflicts& conflicts, std::vector<const Node*> around, Nodes body, int64_t length)
      : KernelWriter(exprs, body[2]),
        conflicts_(conflicts),
        around_(std::move(around)),
        body_(body),
        scan_(body[2]),
        length_(length),
        chunks_(steps_for(scan_.value, length)) {
    is_along_rows_ =
        around_.empty() || std::fabs(place_stride(scan_.body.back().place, scan_.variable).value_or(0)) == 1;
  }

  Block run(const Fold& fold) {
    Buffer* totals = for_each_chunk(fold.buffer->name + "_totals", fold.buffer->dtype);
    Buffer* ends = for_each_chunk(fold.buffer->name + "_ends", fold.buffer->dtype);
    const Expr total = body_[1].place;
    Block out = {make_alloc(totals), make_alloc(ends)};
    append(out, by_chunks([&](Expr chunk) {
             return Block{body_[0], store(total, identity(fold.op, total->dtype)),
                          part_of(chunk, Nodes(scan_.body).first(1)), store(at(totals, chunk), total)};
           }));
    Block between = {
        body_[0], body_[1], loop("chunk", chunks_, LoopKind::Serial, [&](Expr chunk) {
          return Block{fold_into(total, fold.op, at(totals, chunk)), store(at(ends, chunk), total)};
        })};
    if (is_along_rows_ && chunks_->interval.hi >= kShortestShared)
      between = in_rows(loop("all", 1, LoopKind::Serial, [&](Expr /*once*/) { return between; }), 1);
    append(out, wrapped(std::move(between)));
    append(out, by_chunks([&](Expr chunk) {
             const Expr previous = at(ends, exprs.apply(Op::Max, exprs.apply(Op::Sub, chunk, 1), 0));
             return Block{body_[0],
                          store(total, exprs.apply(Op::Where, {exprs.apply(Op::CmpEq, chunk, 0),
                                                               body_[1].value, previous})),
                          part_of(chunk, scan_.body)};
           }));
    return out;
  }

 private:
  Buffer* for_each_chunk(const std::string& name, DType dtype) const {
    Extents shape;
    for (const Node* loop : around_) shape.push_back(loop->room());
    shape.insert(is_along_rows_ ? shape.end() : shape.begin(), greater(chunks_->reach().hi(), 1));
    Buffer* buffer = scratch(name, dtype, shape);
    if (!buffer->fits()) throw refusal("a total for each chunk of {} is too many", scan_.name());
    return buffer;
  }

  Expr at(Buffer* buffer, Expr chunk) const {
    Index index;
    for (const Node* loop : around_) index.push_back(loop->variable);
    index.insert(is_along_rows_ ? index.end() : index.begin(), chunk);
    return exprs.element(buffer, index);
  }

  Node part_of(Expr chunk, Nodes statements) const {
    const Expr first = exprs.apply(Op::Mul, chunk, length_);
    const Expr last = exprs.apply(Op::Max, exprs.apply(Op::Sub, scan_.value, 1), 0);
    return loop("term", exprs.apply(Op::Min, exprs.sub(scan_.value, first), length_), LoopKind::Serial,
                [&](Expr k) {
                  return Rewriter(exprs).replace(
                      scan_.variable, exprs.apply(Op::Min, {exprs.add(first, k), last}))(statements);
                });
  }

  // In copies of the loops around the scan.
  Block wrapped(Block body) const {
    const LoopKind kind = is_block(body[0]) ? LoopKind::Block : LoopKind::Serial;
    for (auto outer = around_.rbegin(); outer != around_.rend(); ++outer)
      body = block_of(make_loop((*outer)->variable, (*outer)->value, std::move(body),
                                {.stage = scan_.loop.stage, .kind = kind}));
    return Rewriter(exprs)(body);
  }

  Block in_rows(Node rows, int64_t each) const {
    Block blocks = split(exprs, conflicts_, std::move(rows), {exprs.loop("rows"), {}, each, Tail::Mask});
    blocks[0].loop = {.stage = scan_.loop.stage, .kind = LoopKind::Block};
    blocks[0].body = spread_rows(exprs, conflicts_, blocks[0].body[0], false);
    return blocks;
  }

  // Down columns, offload gives each chunk of each a thread.
  Block by_chunks(const std::function<Block(Expr)>& body) const {
    if (is_along_rows_) return wrapped(in_rows(loop("chunk", chunks_, LoopKind::Serial, body), 8));
    return block_of(
        loop("chunk", chunks_, LoopKind::Serial, [&](Expr chunk) { return wrapped(body(chunk)); }));
  }

  Conflicts& conflicts_;
  std::vector<const Node*> around_;
  Nodes body_;
  const Node& scan_;
  int64_t length_;
  Expr chunks_;
  bool is_along_rows_;
};

}  // namespace

std::optional<Fold> scan_of(const Node& loop) {
  if (loop.body.size() < 2 || !std::ranges::all_of(loop.body, &Node::is_store)) return std::nullopt;
  Node folding = loop;
  folding.body.resize(1);
  const Node& update = folding.body[0];
  if (!update.place->operands.empty() || update.gate || update.update.term || !only_folds(folding, false))
    return std::nullopt;
  const BufferUse results = buffer_use(Nodes(loop.body).subspan(1));
  const BufferUse all = buffer_use(loop.body);
  if (std::ranges::any_of(results.stored, [&](Buffer* buffer) { return all.loaded.contains(buffer); }))
    return std::nullopt;
  return folds_of(folding, false)[0];
}

void spread_scans(Exprs& exprs, Conflicts& conflicts, Block& block,
                  const std::function<bool(const Node&)>& test, int64_t length) {
  Block result;
  for (Node& node : block) {
    std::vector<const Node*> around;
    const Node* inner = &node;
    for (; inner->is_sized_loop() && !inner->is_stage(); inner = inner->body.data()) {
      around.push_back(inner);
      if (inner->body.size() != 1 || inner->body[0].is_stage()) break;
    }
    const Nodes body = inner->body;
    if (test(node)) throw refusal("{} is not the loop of a scan", node.name());
    if (body.size() != 3 || !test(body[2])) {
      spread_scans(exprs, conflicts, node.body, test, length);
      result.push_back(std::move(node));
      continue;
    }
    const std::optional<Fold> fold = body[2].is_sized_loop() ? scan_of(body[2]) : std::nullopt;
    if (!fold || body[0].buffer != fold->buffer || !body[1].is_store() ||
        body[1].place->buffer != fold->buffer || body[1].gate || !body[1].value->is_constant())
      throw refusal("{} is not the loop of a scan of integers, or by min or max", body[2].name());
    const auto is_fit = [&](const Node* loop) {
      return loop->loop.kind == LoopKind::Serial && !conflicts.across(*loop);
    };
    Node results = body[2];
    results.body.erase(results.body.begin());
    if (!inner->is_sized_loop() || !std::ranges::all_of(around, is_fit) || conflicts.across(results) ||
        length < kShortestShared)
      throw refusal(
          "the chunks of {} need {} terms or more, and serial loops around them that are independent",
          body[2].name(), kShortestShared);
    Block cut = ScanCutter(exprs, conflicts, around, body, length).run(*fold);
    if (inner == &node && node.is_stage()) {
      node.body = std::move(cut);
      result.push_back(std::move(node));
    } else {
      append(result, std::move(cut));
    }
  }
  block = std::move(result);
}

}  // namespace uir
