// A loop that computes single bits from single bits does a whole word of them at once. Each small integer is
// held as planes: a word of all the iterations' lowest bits, a word of their next bits, and so on. A sum is
// then an adder of gates.
//
//   for i < 64: c.bit[i] = a.bit[i] + b.bit[i] == 2   =>   for w < 2: low = a[w] ^ b[w]
//                                                                     high = a[w] & b[w]
//                                                                     c[w] = ~low & high
#include <deque>

#include "passes/access/access.h"
#include "passes/finish/finish.h"
#include "passes/tree/linear.h"
#include "passes/tree/rewriter.h"

namespace uir {
namespace {

struct Unsliceable {};

class Slicer {
 public:
  // `start` is the counter's value at the word's lowest bit.
  Slicer(Exprs& exprs, Expr counter, Expr start, DType dtype)
      : exprs_(exprs),
        counter_(counter),
        start_(start),
        dtype_(dtype),
        width_(bits_of(dtype)),
        none_(exprs.integer(0, dtype)),
        all_(exprs.integer(highest(dtype), dtype)) {}

  // Bit k of each iteration's value, in two's complement.
  Expr plane(Expr value, size_t k) {
    if (!planes_.contains(value)) planes_[value] = planes_of(value);
    const std::vector<Expr>& planes = planes_[value];
    return k < planes.size() ? planes[k] : value->interval.lo < 0 ? planes.back() : none_;
  }

  // Where a one-bit field is in its row.
  Expr position_of(Expr field) {
    const Expr word = field->operands[0];
    if (field->bits != 1 || field->dtype != dtype_ || word->op != Op::Load || word->operands.empty() ||
        word->buffer->shape.back().most() * width_ > 1 << 30 ||
        std::any_of(word->operands.begin(), word->operands.end() - 1,
                    [&](Expr index) { return mentions(index, counter_); }))
      throw Unsliceable();
    return exprs_.add(exprs_.apply(Op::Mul, word->operands.back(), width_), field->operands[1]);
  }

 private:
  // Among the bits of `where`, an index is base + slope * bit.
  struct Piece {
    Expr where;
    Expr base;
    int slope;
  };

  Expr both(Expr a, Expr b) { return a == all_ ? b : b == all_ ? a : exprs_.apply(Op::And, {a, b}); }
  Expr either(Expr a, Expr b) { return exprs_.apply(Op::Or, {a, b}); }
  Expr differ(Expr a, Expr b) {
    return a == all_ ? inverse(b) : b == all_ ? inverse(a) : exprs_.apply(Op::Xor, {a, b});
  }
  Expr inverse(Expr a) { return exprs_.apply(Op::Not, {a}); }
  Expr choose(Expr test, Expr a, Expr b) {
    return a == b ? a : either(both(test, a), both(inverse(test), b));
  }
  Expr spread(Expr bit) { return exprs_.apply(Op::Neg, {exprs_.cast(dtype_, bit)}); }

  static size_t planes_in(Interval range) {
    const auto magnitude = static_cast<Word>(std::max(range.hi, -range.lo - 1));
    return std::bit_width(magnitude) + (range.lo < 0 ? 1 : 0);
  }

  using Column = std::deque<Expr>;  // planes of one weight, to be added up

  void add_terms(Expr value, bool negated, std::vector<Column>& columns) {
    if ((value->op == Op::Add || value->op == Op::Sub) && !value->may_wrap && value->is_data &&
        columns[0].size() < 64) {
      add_terms(value->operands[0], negated, columns);
      return add_terms(value->operands[1], negated != (value->op == Op::Sub), columns);
    }
    if (negated) columns[0].push_back(all_);
    for (size_t k = 0; k < columns.size(); k++) {
      if (const Expr bits = negated ? inverse(plane(value, k)) : plane(value, k); bits != none_)
        columns[k].push_back(bits);
    }
  }

  // Full adders take the terms three at a time, in order, so sums over neighbouring rows share their first
  // ones.
  std::vector<Expr> sum(Expr a, Expr b, bool subtracts, size_t count) {
    std::vector<Column> columns(count);
    add_terms(a, false, columns);
    add_terms(b, subtracts, columns);
    std::vector<Expr> planes;
    for (Column& column : columns) {
      const auto next = [&] {
        const Expr first = column.empty() ? none_ : column.front();
        if (!column.empty()) column.pop_front();
        return first;
      };
      while (column.size() > 1) {
        const std::array in = {next(), next(), next()};
        column.push_back(differ(differ(in[0], in[1]), in[2]));
        if (planes.size() + 1 < count)
          columns[planes.size() + 1].push_back(either(both(in[0], in[1]), both(differ(in[0], in[1]), in[2])));
      }
      planes.push_back(next());
    }
    return planes;
  }

  Expr is_less(Expr a, Expr b) {
    if (!a->is_data && !b->is_data) return where_not_positive(exprs_.apply(Op::Add, exprs_.sub(a, b), 1));
    return sum(a, b, true, planes_in(hull(a->interval - b->interval, Interval::point(-1)))).back();
  }

  Expr is_unequal(Expr a, Expr b) {
    if (!a->is_data && !b->is_data) return either(is_less(a, b), is_less(b, a));
    Expr any = none_;
    for (size_t k = 0; k < planes_in(hull(a->interval, b->interval)); k++)
      any = either(any, differ(plane(a, k), plane(b, k)));
    return any;
  }

  std::vector<Expr> planes_of(Expr value) {
    const std::vector<Expr>& in = value->operands;
    const size_t count = planes_in(value->interval);
    if (is_float(value->dtype) || count > 32 || planes_.size() > 400) throw Unsliceable();
    const auto each = [&](const std::function<Expr(size_t)>& make) {
      std::vector<Expr> planes;
      while (planes.size() < count) planes.push_back(make(planes.size()));
      return planes;
    };
    if (!mentions(value, counter_)) {
      const Expr number = exprs_.cast(DType::I32, value);
      return each([&](size_t k) {
        return spread(exprs_.apply(Op::And, exprs_.apply(Op::Shr, number, static_cast<Wide>(k)), 1));
      });
    }
    if (!in.empty() && is_float(in.back()->dtype)) throw Unsliceable();
    switch (value->op) {
      case Op::Field: return {loaded(value)};
      case Op::Add:
      case Op::Sub: return sum(in[0], in[1], value->op == Op::Sub, count);
      case Op::CmpLt: return {is_less(in[0], in[1])};
      case Op::CmpLe: return {inverse(is_less(in[1], in[0]))};
      case Op::CmpNe: return {is_unequal(in[0], in[1])};
      case Op::CmpEq: return {inverse(is_unequal(in[0], in[1]))};
      case Op::And: return each([&](size_t k) { return both(plane(in[0], k), plane(in[1], k)); });
      case Op::Or: return each([&](size_t k) { return either(plane(in[0], k), plane(in[1], k)); });
      case Op::Xor: return each([&](size_t k) { return differ(plane(in[0], k), plane(in[1], k)); });
      case Op::Not: return each([&](size_t k) { return inverse(plane(in[0], k)); });
      case Op::Where:
        return each([&](size_t k) { return choose(plane(in[0], 0), plane(in[1], k), plane(in[2], k)); });
      case Op::Min:
      case Op::Max: {
        const Expr first = value->op == Op::Min ? is_less(in[0], in[1]) : is_less(in[1], in[0]);
        return each([&](size_t k) { return choose(first, plane(in[0], k), plane(in[1], k)); });
      }
      case Op::Cast:
        if (value->dtype == DType::Bool) return {is_unequal(in[0], exprs_.integer(0, in[0]->dtype))};
        return each([&](size_t k) { return plane(in[0], k); });
      default: throw Unsliceable();
    }
  }

  Expr lowest_bits(Expr count) {
    const Expr one = exprs_.integer(1, dtype_);
    const Expr some = exprs_.sub(
        exprs_.apply(Op::Shl, {one, exprs_.cast(dtype_, exprs_.clamp(count, 0, width_ - 1))}), one);
    return exprs_.apply(Op::Where, {exprs_.apply(Op::CmpLt, count, width_), some, all_});
  }

  Expr where_not_positive(Expr base, int slope) {
    if (slope == 0) return spread(exprs_.apply(Op::CmpLe, base, 0));
    if (std::abs(slope) > 1) throw Unsliceable();
    return slope > 0 ? lowest_bits(exprs_.sub(exprs_.integer(1), base)) : inverse(lowest_bits(base));
  }

  Expr where_not_positive(Expr index) {
    Expr mask = none_;
    for (const Piece& piece : pieces_of(index))
      mask = either(mask, both(piece.where, where_not_positive(piece.base, piece.slope)));
    return mask;
  }

  std::vector<Piece> pieces_of(Expr index) {
    const Op op = index->op;
    if (index->dtype != DType::I32 || index->interval.magnitude() > 1 << 30) throw Unsliceable();
    if (!mentions(index, counter_)) return {{all_, index, 0}};
    if (index == counter_) return {{all_, start_, 1}};
    if (op != Op::Add && op != Op::Sub && op != Op::Min && op != Op::Max) throw Unsliceable();
    std::vector<Piece> pieces;
    for (const Piece& a : pieces_of(index->operands[0])) {
      for (const Piece& b : pieces_of(index->operands[1])) {
        const Expr where = both(a.where, b.where);
        if (op == Op::Add || op == Op::Sub) {
          pieces.push_back({where, exprs_.apply(op, {a.base, b.base}),
                            op == Op::Add ? a.slope + b.slope : a.slope - b.slope});
          continue;
        }
        const Expr at_most = where_not_positive(exprs_.sub(a.base, b.base), a.slope - b.slope);
        pieces.push_back({both(where, op == Op::Min ? at_most : inverse(at_most)), a.base, a.slope});
        pieces.push_back({both(where, op == Op::Min ? inverse(at_most) : at_most), b.base, b.slope});
      }
    }
    std::erase_if(pieces, [&](const Piece& piece) { return piece.where == none_; });
    if (pieces.size() > 8) throw Unsliceable();
    return pieces;
  }

  // A piece may reach past the row, but only in bits that are not its own.
  Expr loaded(Expr field) {
    Expr position = position_of(field);
    const Expr place = field->operands[0];
    const Formula words = place->buffer->shape.back();
    const bool wraps = position->op == Op::Mod && position->operands[1]->equals(words * width_) &&
                       position->operands[0]->interval.lo >= 0;
    const auto word_at = [&](Expr index) {
      std::vector<Expr> indices = place->operands;
      indices.back() = wraps ? exprs_.apply(Op::Mod, exprs_.apply(Op::Max, index, 0), words)
                             : exprs_.clamp(index, 0, words - 1);
      return exprs_.cast(dtype_, exprs_.element(place->buffer, std::move(indices)));
    };
    Expr bits = none_;
    for (const auto& [where, base, slope] : pieces_of(wraps ? position->operands[0] : position)) {
      Linear word = linear(base);
      const Wide shift = word.constant - floor_div(word.constant, width_) * width_;
      word.constant = floor_div(word.constant, width_);
      for (auto& [term, scale] : word.terms)
        scale = scale % width_ == 0 ? scale / width_ : throw Unsliceable();
      if (slope != 0 && slope != 1) throw Unsliceable();
      const Expr first = sum_of(exprs_, word, DType::I32);
      Expr own = exprs_.apply(Op::Shr, word_at(first), shift);
      if (slope == 0) own = spread(exprs_.apply(Op::And, own, 1));
      if (slope == 1 && shift > 0)
        own = either(own, exprs_.apply(Op::Shl, word_at(exprs_.apply(Op::Add, first, 1)), width_ - shift));
      bits = either(bits, both(where, own));
    }
    return bits;
  }

  Exprs& exprs_;
  Expr counter_;
  Expr start_;
  DType dtype_;
  int width_;
  Expr none_;
  Expr all_;
  std::map<Expr, std::vector<Expr>> planes_;
};

bool stores_a_bit(const Node& node) { return node.update.field && node.update.field->bits == 1; }

// The body as one store, with its short sums written out.
Node only_store_in(Exprs& exprs, Block body) {
  if (any_node(body, &Node::is_stage)) throw Unsliceable();
  for_each_block(body, [](Block& nodes) {
    for (Node& node : nodes)
      node.loop.kind = node.is_loop() && node.most_iterations() <= 16 ? LoopKind::Unroll : node.loop.kind;
  });
  unroll_loops(exprs, body);
  forward_stores(exprs, body);
  Rewriter values(exprs);
  for (Node& node : body) {
    values.edit(node);
    if (node.kind == Node::Kind::Let && !node.lists_leaves()) {
      values.replace(node.variable, node.value);
    } else if (&node == &body.back() && stores_a_bit(node) && !node.gate && node.update.fold == Op::Invalid) {
      return node;
    } else {
      break;
    }
  }
  throw Unsliceable();
}

// `changing` is what other threads may be storing to.
Node sliced(Exprs& exprs, const Node& loop, std::set<Buffer*> changing) {
  const Node store = only_store_in(exprs, loop.body);
  const DType dtype = store.update.field->dtype;
  const Formula count = loop.value->reach().lo();
  const Formula words = count / bits_of(dtype);
  changing.insert(store.place->buffer);
  std::vector<Expr> read = store.place->operands;
  read.push_back(store.update.term);
  if (!loop.is_sized_loop() || count.range().lo <= 0 || words * bits_of(dtype) != count ||
      std::ranges::any_of(parts_of(read), [&](Expr part) { return changing.contains(part->buffer); }))
    throw Unsliceable();

  const Expr bound = exprs.integer(words);
  const Expr word = exprs.counter(loop.variable->name, bound);
  const Expr start = exprs.apply(Op::Mul, word, bits_of(dtype));
  Slicer slicer(exprs, loop.variable, start, dtype);
  Rewriter at_start(exprs);
  at_start.replace(loop.variable, start);
  if (mentions(exprs.sub(slicer.position_of(store.update.field), loop.variable), loop.variable) ||
      !at_start(store.update.field->operands[1])->is(0))
    throw Unsliceable();
  Node whole =
      make_store(at_start(store.place), exprs.cast(store.place->dtype, slicer.plane(store.update.term, 0)));
  whole.line = store.line;
  Node result = make_loop(word, bound, block_of(std::move(whole)), loop.loop);
  result.line = loop.line;
  return result;
}

void slice_in(Exprs& exprs, Block& block, const std::set<Buffer*>& changing) {
  for (Node& node : block) {
    if (!node.is_loop() || !any_node(node.body, stores_a_bit)) continue;
    std::set<Buffer*> inside = changing;
    if (is_concurrent(node.loop.kind)) inside.merge(buffer_use(node.body).stored);
    try {
      if (is_concurrent(node.loop.kind) || node.is_stage() || !stores_a_bit(node.body.back()))
        throw Unsliceable();
      node = sliced(exprs, node, changing);
    } catch (const Unsliceable&) {
      slice_in(exprs, node.body, inside);
    }
  }
}

}  // namespace

void slice_bits(Exprs& exprs, Block& block) { slice_in(exprs, block, {}); }

}  // namespace uir
