#include "oracle/movement.h"

#include "verifier/types/bits.h"

namespace uir {
namespace {

using Reader = decltype(Field::read);

// Points whose coordinates are worked out here, or borrowed from other points.
class NewPoints : public Points {
 public:
  explicit NewPoints(Points start) : Points(std::move(start)) { serial = 0; }

  // Sets an axis to coordinate(k) for each point k.
  template <class Coordinate>
  void set(size_t axis, Coordinate coordinate) {
    Column& column = columns_.emplace_back(count);
    for (size_t k = 0; k < column.size(); k++) column[k] = coordinate(k);
    axes.resize(std::max(axes.size(), axis + 1));
    axes[axis] = column.data();
  }

 private:
  std::vector<Column> columns_;
};

Word scalar_of(const FieldPtr& field) { return field->at({1})[0]; }

// A leaf is a shrink whose offsets count leaves.
Reader shrink(const Shape& shape, const std::vector<FieldPtr>& operands, bool by_leaves) {
  std::vector<Word> offsets;
  for (size_t k = 1; k < operands.size(); k++)
    offsets.push_back(scalar_of(operands[k]) * (by_leaves ? shape[k - 1] : 1));
  return [shape, offsets, source = operands[0]](const Points& points, Word* out) {
    NewPoints from({points.count});
    const Column flat = offsets.size() == 1 ? points.positions(shape) : Column();
    for (size_t axis = 0; axis < offsets.size(); axis++) {
      const size_t from_end = offsets.size() - axis;
      const Word* own = offsets.size() == 1        ? flat.data()
                        : from_end <= shape.size() ? points.axes[shape.size() - from_end]
                                                   : nullptr;
      from.set(axis, [own, offset = offsets[axis]](size_t k) { return own ? offset + own[k] : offset; });
    }
    source->read(from, out);
  };
}

Reader reshape(const Shape& shape, const FieldPtr& source) {
  return [shape, source](const Points& points, Word* out) {
    NewPoints from({points.count});
    Column rest = points.positions(shape);
    for (size_t axis = source->shape.size(); axis-- > 0;) {
      const auto extent = static_cast<Word>(source->shape[axis]);
      from.set(axis, [&](size_t k) {
        return extent == 1 ? 0 : axis == 0 ? rest[k] : std::exchange(rest[k], rest[k] / extent) % extent;
      });
    }
    source->read(from, out);
  };
}

Reader permute(const std::vector<size_t>& axes, const FieldPtr& source) {
  return [axes, source](const Points& points, Word* out) {
    NewPoints from(points);
    for (size_t k = 0; k < axes.size(); k++) from.axes[axes[k]] = points.axes[k];
    source->read(from, out);
  };
}

Reader flip(const std::vector<size_t>& axes, const FieldPtr& source) {
  return [axes, source](const Points& points, Word* out) {
    NewPoints from(points);
    for (size_t axis : axes)
      from.set(axis, [&](size_t k) { return source->shape[axis] - 1 - points.axes[axis][k]; });
    source->read(from, out);
  };
}

// Where padding of each mode reads, for a coordinate `at` counted from the source's start.
int64_t padded_coordinate(PadMode mode, int64_t at, int64_t extent) {
  if (at >= 0 && at < extent) return at;
  if (mode == PadMode::Wrap) return (at % extent + extent) % extent;
  if (mode != PadMode::Reflect || extent == 1) return at < 0 ? 0 : extent - 1;
  const int64_t period = 2 * (extent - 1);
  const int64_t phase = std::abs(at) % period;
  return phase < extent ? phase : period - phase;
}

Reader pad(const Analysis& analysis, Id id, const FieldPtr& source) {
  return [before = analysis.integers(id, Attr::Before), mode = analysis[id].choice<PadMode>(Attr::Mode),
          fill = analysis.pad_value(id), source](const Points& points, Word* out) {
    NewPoints from(points);
    const auto shifted = [&](size_t axis, size_t k) {
      return static_cast<int64_t>(points.axes[axis][k]) - before[axis];
    };
    for (size_t axis = 0; axis < before.size(); axis++) {
      from.set(axis,
               [&](size_t k) { return padded_coordinate(mode, shifted(axis, k), source->shape[axis]); });
    }
    source->read(from, out);
    for (size_t axis = 0; axis < before.size() && mode == PadMode::Constant; axis++) {
      for (size_t k = 0; k < points.count; k++) {
        if (static_cast<int64_t>(from.axes[axis][k]) != shifted(axis, k)) out[k] = fill;
      }
    }
  };
}

Reader window(const Analysis& analysis, Id id, const FieldPtr& source) {
  const size_t count = analysis.shape(id).size() - source->shape.size();
  return [stride = analysis.integers(id, Attr::Stride, count, 1),
          dilation = analysis.integers(id, Attr::Dilation, count, 1), count,
          source](const Points& points, Word* out) {
    const size_t rank = source->shape.size();
    NewPoints from(points);
    from.axes.resize(rank);
    for (size_t w = 0; w < count; w++) {
      const Word* origin = points.axes[rank - count + w];
      const Word* tap = points.axes[rank + w];
      from.set(rank - count + w, [=, by = stride[w], apart = dilation[w]](size_t k) {
        return origin[k] * by + tap[k] * apart;
      });
    }
    source->read(from, out);
  };
}

Reader concat(size_t axis, const std::vector<FieldPtr>& sources) {
  return [axis, sources](const Points& points, Word* out) {
    Word start = 0;
    for (const FieldPtr& source : sources) {
      const auto extent = static_cast<Word>(source->shape[axis]);
      std::vector<size_t> mine;
      for (size_t k = 0; k < points.count; k++) {
        if (points.axes[axis][k] >= start && points.axes[axis][k] < start + extent) mine.push_back(k);
      }
      NewPoints from({mine.size()});
      for (size_t a = 0; a < points.axes.size(); a++)
        from.set(a, [&](size_t k) { return points.axes[a][mine[k]] - (a == axis ? start : 0); });
      const Column found = mine.empty() ? Column() : source->at(from);
      for (size_t k = 0; k < mine.size(); k++) out[mine[k]] = found[k];
      start += extent;
    }
  };
}

Reader gather(const Shape& shape, const std::vector<FieldPtr>& operands) {
  return [shape, operands](const Points& points, Word* out) {
    std::vector<Column> indices;
    Points from{points.count};
    for (size_t k = 1; k < operands.size(); k++) {
      from.axes.push_back(
          indices.emplace_back(operands[k]->at(points.broadcast_back(shape, operands[k]->shape))).data());
    }
    operands[0]->read(from, out);
  };
}

Reader take(size_t axis, const FieldPtr& source, const FieldPtr& index) {
  return [axis, source, index](const Points& points, Word* out) {
    const auto first = points.axes.begin() + static_cast<int64_t>(axis);
    const auto last = first + std::ssize(index->shape);
    const Column chosen = index->at({points.count, {first, last}});
    Points from{points.count, {points.axes.begin(), first}};
    from.axes.push_back(chosen.data());
    from.axes.insert(from.axes.end(), last, points.axes.end());
    source->read(from, out);
  };
}

Reader fields(const Analysis& analysis, Id id, const FieldPtr& source) {
  const Fact& fact = analysis.facts[id];
  const Id from = analysis[id].operand(0);
  const Word bits = fact.packing.bits;
  const Word count = analysis[id].op == Op::Unpack ? analysis.fields_in_a_word(id) : 1;
  const Word places = analysis.facts[from].packing.bits > 0 ? 1 : kBitPlaces;
  return [=, type = FieldType{fact.packing, fact.dtype}, is_view = fact.category == Category::View,
          at = analysis.integers(id, Attr::At, 1)[0]](const Points& points, Word* out) {
    NewPoints words(points);
    if (count > 1) words.set(points.axes.size() - 1, [&](size_t k) { return points.axes.back()[k] / count; });
    words.axes.resize(source->shape.size());
    source->read(words, out);
    for (size_t k = 0; k < points.count; k++) {
      const Word first = at + (count > 1 ? points.axes.back()[k] % count * bits : 0);
      out[k] = is_view ? out[k] * places + first : type.decode(out[k] >> first);
    }
  };
}

Reader reader_for(const Analysis& analysis, Id id, const std::vector<FieldPtr>& operands) {
  const Shape& shape = analysis.shape(id);
  const FieldPtr& source = operands[0];
  switch (analysis[id].op) {
    case Op::Shrink:
    case Op::Lookup:
    case Op::Activate: return shrink(shape, operands, is_leaf(analysis[id].op));
    case Op::Field:
    case Op::Unpack: return fields(analysis, id, source);
    case Op::Reshape: return reshape(shape, source);
    case Op::Permute: return permute(analysis.axes(id), source);
    case Op::Flip: return flip(analysis.axes(id), source);
    case Op::Pad: return pad(analysis, id, source);
    case Op::Window: return window(analysis, id, source);
    case Op::Concat: return concat(analysis.axis(id), operands);
    case Op::Gather:
      return analysis[id].find(Attr::Axis) ? take(analysis.axis(id), source, operands[1])
                                           : gather(shape, operands);
    default:
      return [shape, source](const Points& points, Word* out) {
        source->read(points.broadcast_back(shape, source->shape), out);
      };
  }
}

}  // namespace

Field moved_field(const Analysis& analysis, Id id, const std::vector<FieldPtr>& operands) {
  if (analysis[id].op == Op::Reshape && operands[0]->stored)
    return *stored_field(operands[0]->stored, analysis.shape(id));
  return {analysis.shape(id), reader_for(analysis, id, operands)};
}

}  // namespace uir
