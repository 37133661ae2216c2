#include "api/state/arrays.h"

#include "runtime/call.h"
#include "runtime/handle.h"
#include "text/strings.h"

namespace uir::v1::detail {
namespace {

constexpr int64_t kLongestStride = int64_t{1} << 48;

using Slot = CallPlan::Slot;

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

// The strides of `copied` slots are left dense.
CallNumbers numbers_for(const Analysis& program, std::span<const Array> arrays, const SizeChoice& sizes,
                        const std::vector<bool>& copied) {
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
      if (!strides.empty() && !copied[slot]) numbers[next] = strides[axis];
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

// `allowed` is the layout that the emitted function would take the array to have.
Slot slot_for(const Analysis& program, Id param, bool stored, const Array& array,
              const ArrayLayout& allowed) {
  const Shape& shape = allowed.shape;
  const ArrayLayout own{shape, array.strides.empty() ? allowed.strides : array.strides};
  Slot slot{program.program.spelling(param), program.dtype(param), stored, own, own.span(), {}, {}};
  const bool fits =
      array.shape == shape || (array.shape.size() == 1 && array.shape[0] == element_count(shape));
  if (inner(array.dtype) != slot.dtype || !fits)
    throw bad_launch("{} is {}, but its array is {}", slot.name, type_text(slot.dtype, shape),
                     type_text(inner(array.dtype), array.shape));
  if (stored && array.is_const)
    throw bad_launch("the program stores to {}, but its array is const", slot.name);
  if (stored && overlaps_itself(own))
    throw bad_launch("the program stores to {}, which overlaps itself under the strides {}", slot.name,
                     list_text(own.strides));
  if (array.is_sparse != program.is_sparse(param))
    throw bad_launch("{} needs {}", slot.name,
                     array.is_sparse ? "a dense array" : "a Sparse with its blocks");
  if (array.is_sparse) slot.sparse.emplace(slot.dtype, shape, program.blocks(param));
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (own.strides[axis] != allowed.strides[axis] && shape[axis] > 1) slot.misfit = axis;
  }
  return slot;
}

struct Placed {
  const Slot& slot;
  void* data;

  uintptr_t address(int64_t offset) const {
    return reinterpret_cast<uintptr_t>(data) + offset * bytes_of(slot.dtype);
  }
  uintptr_t start() const { return address(slot.span.first); }
  uintptr_t end() const { return address(slot.span.second + 1); }
};

// Two crops of one image may lie among each other, and yet share no element. `a` is stored to.
void check_apart(const Placed& a, const Placed& b) {
  const auto [first, second] = std::minmax({&a.slot, &b.slot});
  if (a.slot.sparse || b.slot.sparse) {
    if (a.data == b.data)
      throw bad_launch("{} and {} have the same handle, and the program stores to {}", first->name,
                       second->name, a.slot.name);
    return;
  }
  if (a.start() >= b.end() || b.start() >= a.end()) return;
  std::vector<uintptr_t> starts(element_count(a.slot.layout.shape));
  for (size_t k = 0; k < starts.size(); k++)
    starts[k] = a.address(a.slot.layout.offset_of(static_cast<int64_t>(k)));
  std::ranges::sort(starts);
  for (int64_t k = element_count(b.slot.layout.shape); k-- > 0;) {
    const uintptr_t start = b.address(b.slot.layout.offset_of(k));
    const auto next = std::ranges::upper_bound(starts, start - bytes_of(a.slot.dtype));
    if (next != starts.end() && *next < start + bytes_of(b.slot.dtype))
      throw bad_launch("the arrays for {} and {} overlap, and the program stores to {}", first->name,
                       second->name, a.slot.name);
  }
}

}  // namespace

CallPlan::CallPlan(const Analysis& program, const std::vector<bool>& stored, std::span<const Array> arrays,
                   const std::map<std::string, int32_t>& sizes, bool on_gpu) {
  if (arrays.size() != stored.size())
    throw bad_launch("the program has {}, but was given {}", counted(std::ssize(stored), "param"),
                     counted(std::ssize(arrays), "array"));
  const SizeChoice choice = sizes_for(program, arrays, sizes);
  std::vector<bool> copied(arrays.size());
  for (const ArrayLayout& allowed : layouts_for(program, numbers_for(program, arrays, choice, copied))) {
    const size_t k = slots_.size();
    copied[k] = slots_.emplace_back(slot_for(program, program.params[k], stored[k], arrays[k], allowed))
                    .misfit.has_value();
    if (arrays[k].on_gpu != on_gpu)
      throw bad_launch(
          "the array for {} is on the {}; all must be on the host, or for Backend::Cuda all on the GPU",
          slots_[k].name, on_gpu ? "host" : "GPU");
  }
  numbers_ = numbers_for(program, arrays, choice, copied);
}

void CallPlan::check_addresses(std::span<void* const> addresses) const {
  for (size_t k = 0; k < slots_.size(); k++) {
    const Slot& slot = slots_[k];
    if (!addresses[k]) throw bad_launch("the array for {} is null", slot.name);
    if (reinterpret_cast<uintptr_t>(addresses[k]) % bytes_of(slot.dtype) != 0)
      throw bad_launch("the array for {} is not aligned to {} bytes", slot.name, bytes_of(slot.dtype));
    if (slot.sparse && !has_layout_of(addresses[k], *slot.sparse))
      throw bad_launch("{} needs a Sparse with its blocks", slot.name);
    for (size_t other = 0; slot.stored && other < slots_.size(); other++) {
      if (other != k) check_apart({slot, addresses[k]}, {slots_[other], addresses[other]});
    }
  }
}

std::vector<void*> LastPlan::checked_arguments(const Analysis& program, const std::vector<bool>& stored,
                                               std::span<const Array> arrays,
                                               const std::map<std::string, int32_t>& sizes, bool on_gpu) {
  const auto form = [](const Array& array) {
    return std::tie(array.dtype, array.shape, array.strides, array.is_const, array.is_sparse, array.on_gpu);
  };
  const std::scoped_lock lock(mutex_);
  if (!plan_ || sizes != sizes_ || !std::ranges::equal(arrays, arrays_, {}, form, form)) {
    plan_.emplace(program, stored, arrays, sizes, on_gpu);
    arrays_.assign(arrays.begin(), arrays.end());
    sizes_ = sizes;
  }
  const CallPlan& plan = plan_.value();
  std::vector<void*> pointers;
  pointers.reserve(arrays.size() + plan.numbers().size());
  for (const Slot& slot : plan.slots()) {
    const Array& array = arrays[pointers.size()];
    if (slot.misfit)
      throw bad_launch(
          "the array for {} has stride {} along axis {}, which is not among the param's strided=", slot.name,
          array.strides[*slot.misfit], *slot.misfit);
    pointers.push_back(array.data);
  }
  plan.check_addresses(pointers);
  return with_numbers(std::move(pointers), plan.numbers());
}

}  // namespace uir::v1::detail
