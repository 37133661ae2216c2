// A shaped value in the oracle: a function from coordinates to elements. It may read a stored tensor or work
// each element out when asked, so a value costs no memory just for having a shape.
//
// A shaped view is a Field too, whose elements are positions in its buffer.
#pragma once

#include <functional>
#include <memory>

#include "uir/tensor.h"

namespace uir {

inline constexpr size_t kMostPoints = 1024;

using Column = std::vector<Word>;

// Up to kMostPoints elements of a shape: point k is at (axes[0][k], axes[1][k], ...).
struct Points {
  size_t count = 0;
  std::vector<const Word*> axes = {};
  uint64_t serial = 0;  // if not 0, the same for the same points

  // The matching points of an operand that broadcasts to these points' shape.
  Points broadcast_back(const Shape& own, const Shape& operand) const;

  // Each point's row-major position in `shape`.
  Column positions(const Shape& shape) const;
};

struct Field {
  Shape shape;
  std::function<void(const Points&, Word* out)> read;
  std::shared_ptr<const Tensor> stored = {};  // if the elements lie in memory, in row-major order

  // What decides whether it is worth storing.
  double work = 1;        // steps for one element
  int64_t footprint = 1;  // elements in the largest stored tensor that it reads
  int depth = 0;          // Fields between it and memory

  Column at(const Points& points) const {
    Column out(points.count);
    read(points, out.data());
    return out;
  }
};

using FieldPtr = std::shared_ptr<const Field>;

FieldPtr constant_field(Word word);
FieldPtr stored_field(std::shared_ptr<const Tensor> tensor, const Shape& shape);
FieldPtr positions_field(const Shape& shape);

// Visits the first `most` points of a shape in row-major order, a batch at a time, with the position of each
// batch's first point.
void for_each_batch(const Shape& shape, const std::function<void(const Points&, int64_t)>& visit,
                    int64_t most = INT64_MAX);

}  // namespace uir
