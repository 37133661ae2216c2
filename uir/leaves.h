// The active leaves of a sparse tensor, in an ordered map: the plainest thing that means the same as the tree
// of pointers in compiled code. A copy shares them until either side is stored to.
#pragma once

#include <map>
#include <memory>

#include "uir/shape.h"

namespace uir {

class Leaves {
 public:
  using Leaf = std::vector<Word>;  // row-major

  // A leaf's key is its row-major position among all those that there is room for.
  using Map = std::map<int64_t, std::shared_ptr<Leaf>>;

  Leaves(Shape shape, std::vector<Shape> blocks);

  const std::vector<Shape>& blocks() const { return blocks_; }
  const Shape& leaf_shape() const { return blocks_.back(); }
  const Map& all() const { return *map_; }

  Word get(int64_t position) const;
  void set(int64_t position, Word word);
  Leaf& activate(int64_t key);

  // Zeros a box that starts at a position, and drops the leaves that it covers whole. The box's extents are
  // those of the last axes.
  void deactivate(int64_t position, Shape extents);
  void clear() { map_ = std::make_shared<Map>(); }

  Shape origin_of(int64_t key) const;

  // Where an element of a leaf is in the whole tensor, and the other way.
  int64_t position_of(int64_t key, int64_t within) const;
  std::pair<int64_t, int64_t> key_and_place(int64_t position) const;

 private:
  Map& own_map();

  Shape shape_;
  std::vector<Shape> blocks_;
  Shape counts_;
  std::shared_ptr<Map> map_ = std::make_shared<Map>();
};

}  // namespace uir
