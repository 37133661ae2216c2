#include "oracle/field.h"

#include <algorithm>
#include <array>
#include <span>

namespace uir {

Points Points::broadcast_back(const Shape& own, const Shape& operand) const {
  static constexpr std::array<Word, kMostPoints> kZeros{};
  if (own == operand) return *this;
  Points result{count};
  for (size_t axis = 0; axis < operand.size(); axis++) {
    result.axes.push_back(operand[axis] == 1 ? kZeros.data() : axes[own.size() - operand.size() + axis]);
  }
  return result;
}

Column Points::positions(const Shape& shape) const {
  Column result(count);
  for (size_t axis = 0; axis < shape.size(); axis++) {
    const auto extent = static_cast<Word>(shape[axis]);
    if (extent == 1) continue;
    const Word* coordinates = axes[axis];
    for (Word& position : result) position = position * extent + *coordinates++;
  }
  return result;
}

FieldPtr constant_field(Word word) {
  return std::make_shared<Field>(
      Field{{}, [word](const Points& points, Word* out) { std::fill_n(out, points.count, word); }});
}

FieldPtr stored_field(std::shared_ptr<const Tensor> tensor, const Shape& shape) {
  const auto read = [tensor, shape](const Points& points, Word* out) {
    tensor->gather(points.positions(shape).data(), out, points.count);
  };
  return std::make_shared<Field>(
      Field{.shape = shape, .read = read, .stored = std::move(tensor), .footprint = element_count(shape)});
}

FieldPtr positions_field(const Shape& shape) {
  return std::make_shared<Field>(Field{
      shape, [shape](const Points& points, Word* out) { std::ranges::copy(points.positions(shape), out); }});
}

void for_each_batch(const Shape& shape, const std::function<void(const Points&, int64_t)>& visit,
                    int64_t most) {
  thread_local uint64_t serial = 0;
  const int64_t total = std::min(element_count(shape), most);
  const std::vector<int64_t> strides = strides_of(shape);
  const size_t batch = std::min<int64_t>(total, kMostPoints);
  Column columns(shape.size() * batch);  // all in one, since on small tensors the time goes to allocating
  Points points{.axes = std::vector<const Word*>(shape.size())};
  for (int64_t first = 0; first < total; first += kMostPoints) {
    points.count = std::min<int64_t>(total - first, kMostPoints);
    points.serial = ++serial;
    for (size_t axis = 0; axis < shape.size(); axis++) {
      const std::span<Word> column = std::span(columns).subspan(axis * batch, batch);
      points.axes[axis] = column.data();
      int64_t coordinate = first / strides[axis] % shape[axis];
      int64_t until_next = strides[axis] - first % strides[axis];
      for (Word& entry : column) {
        entry = coordinate;
        if (--until_next > 0) continue;
        until_next = strides[axis];
        coordinate = coordinate + 1 == shape[axis] ? 0 : coordinate + 1;
      }
    }
    visit(points, first);
  }
}

}  // namespace uir
