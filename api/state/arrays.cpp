#include "api/state/arrays.h"

#include "runtime/call.h"
#include "runtime/handle.h"
#include "text/strings.h"

namespace uir::v1::detail {
namespace {

constexpr int64_t kLongestStride = int64_t{1} << 48;

// A param, and the array for it.
struct Slot {
  std::string name;
  uir::DType dtype;
  bool stored;
  const Array& array;
  ArrayLayout layout;

  uintptr_t address(int64_t offset) const {
    return reinterpret_cast<uintptr_t>(array.data) + offset * bytes_of(dtype);
  }
  uintptr_t start() const { return address(layout.span().first); }
  uintptr_t end() const { return address(layout.span().second + 1); }
};

SizeChoice sizes_for(const Analysis& program, std::span<const Array> arrays,
                     std::map<std::string, int32_t> given) {
  SizeChoice sizes;
  for (const FreeSize& size : program.free_sizes) {
    const auto named = given.extract(size.name);
    int64_t value = named ? named.mapped() : size.typical;
    for (size_t slot = 0; slot < arrays.size() && !named; slot++) {
      const Extents shape = program.extents(program.params[slot]);
      const auto axis = std::ranges::find(shape, Formula(size));
      if (axis != shape.end() && shape.size() == arrays[slot].shape.size())
        value = arrays[slot].shape[axis - shape.begin()];
    }
    if (!size.allows(sizes.emplace_back(value)))
      throw bad_launch("%{} cannot be {}: it is {}", size.name, sizes.back(), size.range_text());
  }
  if (!given.empty()) throw bad_launch("the program has no free size %{}", excerpt(given.begin()->first));
  return sizes;
}

CallNumbers numbers_for(const Analysis& program, std::span<const Array> arrays, const SizeChoice& sizes) {
  CallNumbers numbers = dense_numbers(program, sizes);
  size_t next = sizes.size();
  for (size_t slot = 0; slot < arrays.size(); slot++) {
    const Id param = program.params[slot];
    const std::vector<int64_t>& strides = arrays[slot].strides;
    if (!strides.empty() &&
        (strides.size() != arrays[slot].shape.size() || strides.size() != program.shape(param).size()))
      throw bad_launch("the array for {} has strides, so it needs an extent and a stride for each axis",
                       program.program.spelling(param));
    if (std::ranges::any_of(
            strides, [](int64_t stride) { return stride > kLongestStride || stride < -kLongestStride; }))
      throw bad_launch("the strides {} of {} are past the limit of 2^48", list_text(strides),
                       program.program.spelling(param));
    for (const size_t axis : program.strided_axes(param)) {
      if (!strides.empty()) numbers[next] = strides[axis];
      next++;
    }
  }
  return numbers;
}

// As the emitted function tests it.
bool overlaps_itself(const ArrayLayout& layout) {
  std::vector<std::pair<Wide, int64_t>> axes;
  axes.reserve(layout.shape.size());
  for (size_t axis = 0; axis < layout.shape.size(); axis++)
    axes.emplace_back(std::abs(layout.strides[axis]), layout.shape[axis]);
  std::ranges::sort(axes);
  Wide covered = 0;
  return std::ranges::any_of(axes, [&](const auto& axis) {
    return axis.first <= std::exchange(covered, covered + axis.first * (axis.second - 1)) && axis.second > 1;
  });
}

void check_array(const Slot& slot) {
  const Array& array = slot.array;
  const Shape& shape = slot.layout.shape;
  const bool fits =
      array.shape == shape || (array.shape.size() == 1 && array.shape[0] == element_count(shape));
  if (inner(array.dtype) != slot.dtype || !fits)
    throw bad_launch("{} is {}, but its array is {}", slot.name, type_text(slot.dtype, shape),
                     type_text(inner(array.dtype), array.shape));
  if (!array.data) throw bad_launch("the array for {} is null", slot.name);
  if (slot.address(0) % bytes_of(slot.dtype) != 0)
    throw bad_launch("the array for {} is not aligned to {} bytes", slot.name, bytes_of(slot.dtype));
  if (slot.stored && array.is_const)
    throw bad_launch("the program stores to {}, but its array is const", slot.name);
  for (size_t axis = 0; axis < array.strides.size(); axis++) {
    if (array.strides[axis] != slot.layout.strides[axis] && shape[axis] > 1)
      throw bad_launch(
          "the array for {} has stride {} along axis {}, which is not among the param's strided=", slot.name,
          array.strides[axis], axis);
  }
  if (slot.stored && overlaps_itself(slot.layout))
    throw bad_launch("the program stores to {}, which overlaps itself under the strides {}", slot.name,
                     list_text(slot.layout.strides));
}

// Two crops of one image may lie among each other, and yet share no element.
void check_apart(const Slot& a, const Slot& b) {
  if (a.array.is_sparse || b.array.is_sparse) {
    if ((a.stored || b.stored) && a.array.data == b.array.data)
      throw bad_launch("{} and {} have the same handle, and the program stores to {}", a.name, b.name,
                       a.stored ? a.name : b.name);
    return;
  }
  if ((!a.stored && !b.stored) || a.start() >= b.end() || b.start() >= a.end()) return;
  std::vector<uintptr_t> starts(element_count(a.layout.shape));
  for (size_t k = 0; k < starts.size(); k++)
    starts[k] = a.address(a.layout.offset_of(static_cast<int64_t>(k)));
  std::ranges::sort(starts);
  for (int64_t k = element_count(b.layout.shape); k-- > 0;) {
    const uintptr_t start = b.address(b.layout.offset_of(k));
    const auto next = std::ranges::upper_bound(starts, start - bytes_of(a.dtype));
    if (next != starts.end() && *next < start + bytes_of(b.dtype))
      throw bad_launch("the arrays for {} and {} overlap, and the program stores to {}", a.name, b.name,
                       a.stored ? a.name : b.name);
  }
}

}  // namespace

std::vector<void*> checked_arguments(const Analysis& program, const std::vector<bool>& stored,
                                     std::span<const Array> arrays,
                                     const std::map<std::string, int32_t>& sizes, bool on_gpu) {
  if (arrays.size() != stored.size())
    throw bad_launch("the program has {}, but was given {}", counted(std::ssize(stored), "param"),
                     counted(std::ssize(arrays), "array"));
  const CallNumbers numbers = numbers_for(program, arrays, sizes_for(program, arrays, sizes));
  std::vector<Slot> slots;
  std::vector<void*> pointers;
  slots.reserve(arrays.size());
  for (ArrayLayout& layout : layouts_for(program, numbers)) {
    const size_t k = slots.size();
    const Id param = program.params[k];
    slots.push_back(
        {program.program.spelling(param), program.dtype(param), stored[k], arrays[k], std::move(layout)});
    check_array(slots[k]);
    if (arrays[k].is_sparse != program.is_sparse(param) ||
        (arrays[k].is_sparse &&
         !has_layout_of(arrays[k].data,
                        Tensor(program.dtype(param), program.shape(param), program.blocks(param)))))
      throw bad_launch("{} needs {}", slots[k].name,
                       program.is_sparse(param) ? "a Sparse with its blocks" : "a dense array");
    if (arrays[k].on_gpu != on_gpu)
      throw bad_launch(
          "the array for {} is on the {}; all must be on the host, or for Backend::Cuda all on the GPU",
          slots[k].name, on_gpu ? "host" : "GPU");
    for (size_t other = 0; other < k; other++) check_apart(slots[other], slots[k]);
    pointers.push_back(arrays[k].data);
  }
  return with_numbers(std::move(pointers), numbers);
}

}  // namespace uir::v1::detail
