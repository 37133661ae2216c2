#include "uir/leaves.h"

#include "uir/tensor.h"

namespace uir {

Leaves::Leaves(Shape shape, std::vector<Shape> blocks)
    : shape_(std::move(shape)), blocks_(std::move(blocks)) {
  for (size_t axis = 0; axis < shape_.size(); axis++) counts_.push_back(shape_[axis] / leaf_shape()[axis]);
}

std::pair<int64_t, int64_t> Leaves::key_and_place(int64_t position) const {
  std::pair<int64_t, int64_t> found;
  std::pair<int64_t, int64_t> steps = {1, 1};
  for (size_t axis = shape_.size(); axis-- > 0; position /= shape_[axis]) {
    const int64_t at = position % shape_[axis];
    found.first += at / leaf_shape()[axis] * steps.first;
    found.second += at % leaf_shape()[axis] * steps.second;
    steps = {steps.first * counts_[axis], steps.second * leaf_shape()[axis]};
  }
  return found;
}

Shape Leaves::origin_of(int64_t key) const {
  Shape origin = coordinates_of(key, counts_);
  std::ranges::transform(origin, leaf_shape(), origin.begin(), std::multiplies());
  return origin;
}

int64_t Leaves::position_of(int64_t key, int64_t within) const {
  const Shape origin = origin_of(key);
  const Shape offset = coordinates_of(within, leaf_shape());
  int64_t position = 0;
  for (size_t axis = 0; axis < shape_.size(); axis++)
    position = position * shape_[axis] + origin[axis] + offset[axis];
  return position;
}

Word Leaves::get(int64_t position) const {
  const auto [key, place] = key_and_place(position);
  const auto leaf = map_->find(key);
  return leaf == map_->end() ? 0 : (*leaf->second)[place];
}

void Leaves::set(int64_t position, Word word) {
  const auto [key, place] = key_and_place(position);
  activate(key)[place] = word;
}

Leaves::Map& Leaves::own_map() {
  if (map_.use_count() > 1) map_ = std::make_shared<Map>(*map_);
  return *map_;
}

Leaves::Leaf& Leaves::activate(int64_t key) {
  constexpr size_t kBytesBetweenChecks = size_t{256} << 20;
  std::shared_ptr<Leaf>& leaf = own_map()[key];
  if (leaf.use_count() > 1) leaf = std::make_shared<Leaf>(*leaf);
  if (leaf) return *leaf;
  const auto count = static_cast<size_t>(element_count(leaf_shape()));
  leaf = std::make_shared<Leaf>(count);
  if (map_->size() % (kBytesBetweenChecks / (count * sizeof(Word) + 128)) == 0)
    require_memory(2.0 * kBytesBetweenChecks, "more leaves of a sparse buffer");
  return *leaf;
}

void Leaves::deactivate(int64_t position, Shape extents) {
  const Shape first = coordinates_of(position, shape_);
  if (shape_.size() == 1) extents = {element_count(extents)};
  extents.insert(extents.begin(), shape_.size() - extents.size(), 1);
  for (auto leaf = own_map().begin(); leaf != map_->end();) {
    Shape start = origin_of(leaf->first);  // and then of the part that is covered, within the leaf
    Shape covered = leaf_shape();
    for (size_t axis = 0; axis < shape_.size(); axis++) {
      const int64_t end = std::min(first[axis] + extents[axis] - start[axis], covered[axis]);
      start[axis] = std::max<int64_t>(first[axis] - start[axis], 0);
      covered[axis] = std::max<int64_t>(end - start[axis], 0);
    }
    if (covered == leaf_shape()) {
      leaf = map_->erase(leaf);
      continue;
    }
    for (int64_t k = 0; std::ranges::min(covered) > 0 && k < element_count(covered); k++) {
      const Shape at = coordinates_of(k, covered);
      int64_t place = 0;
      for (size_t axis = 0; axis < at.size(); axis++)
        place = place * leaf_shape()[axis] + start[axis] + at[axis];
      activate(leaf->first)[place] = 0;
    }
    ++leaf;
  }
}

}  // namespace uir
