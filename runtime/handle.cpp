#include "runtime/handle.h"

#include <span>

#include "emit_c/embedded/sparse.h"
#include "uir/error.h"

namespace uir {
namespace {

uir_layout layout_of(const Tensor& tensor) {
  const std::vector<Shape>& blocks = tensor.leaves()->blocks();
  uir_layout layout = {bytes_of(tensor.dtype()),
                       static_cast<int32_t>(tensor.shape().size()),
                       static_cast<int32_t>(blocks.size()),
                       {}};
  for (size_t level = 0; level <= blocks.size(); level++)
    std::ranges::copy(level == 0 ? tensor.shape() : blocks[level - 1], std::begin(layout.extents[level]));
  return layout;
}

void require_room(bool had_it) {
  if (!had_it) throw limit_error("not enough memory for the leaves of a sparse buffer");
}

}  // namespace

Handle handle_for(const Tensor& tensor) {
  const uir_layout layout = layout_of(tensor);
  Handle handle(uir_sparse_make(&layout), uir_sparse_free);
  require_room(handle != nullptr);
  for (const auto& [key, leaf] : tensor.leaves()->all()) {
    std::array<int32_t, kMaxRank> origin{};
    uir_origin_of(&layout, key, origin.data());
    void* elements = uir_sparse_reach(static_cast<uir_sparse*>(handle.get()), origin.data());
    require_room(elements != nullptr);
    Tensor own(tensor.dtype(), tensor.leaves()->leaf_shape(), elements);
    for (int64_t k = 0; k < own.size(); k++) own.set(k, (*leaf)[k]);
  }
  return handle;
}

bool has_layout_of(const void* handle, const Tensor& tensor) {
  const uir_layout layout = layout_of(tensor);
  return uir_has_layout(static_cast<const uir_sparse*>(handle), &layout) != 0;
}

void copy_leaves(const void* handle, Tensor& tensor) {
  const auto* tree = static_cast<const uir_sparse*>(handle);
  const uir_list list = uir_list_leaves(&tree->layout, tree->root, 0);
  const std::unique_ptr<uir_leaf, void (*)(void*)> owner(list.leaves, std::free);
  require_room(list.count >= 0);
  tensor.clear();
  for (const uir_leaf& leaf : std::span(list.leaves, list.count)) {
    const Tensor own(tensor.dtype(), tensor.leaves()->leaf_shape(), leaf.elements);
    Leaves::Leaf& words = tensor.leaves()->activate(leaf.key);
    for (int64_t k = 0; k < own.size(); k++) words[k] = own.get(k);
  }
}

void copy_leaves(const Tensor& tensor, void* handle) {
  std::swap(static_cast<uir_sparse*>(handle_for(tensor).get())->root, static_cast<uir_sparse*>(handle)->root);
}

void fill_handle(void* handle, int64_t count, const int32_t* coordinates, const void* values) {
  const int status = uir_sparse_fill(static_cast<uir_sparse*>(handle), count, coordinates, values);
  if (status == 2) throw input_error("some coordinates are outside the sparse buffer");
  require_room(status == 0);
}

int64_t list_handle(const void* handle, int64_t room, int32_t* origins, void* elements) {
  const int64_t count = uir_sparse_list(static_cast<const uir_sparse*>(handle), room, origins, elements);
  require_room(count >= 0);
  return count;
}

}  // namespace uir
