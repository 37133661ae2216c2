#include "python/binding/arrays.h"

#include <cstring>

namespace uir::python {
namespace {

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

std::optional<DType> dtype_for(nb::dlpack::dtype given) {
  using Code = nb::dlpack::dtype_code;
  for (size_t k = 0; k < kDTypes.size(); k++) {
    const auto dtype = static_cast<DType>(k);
    const Code code = dtype == DType::Bool   ? Code::Bool
                      : dtype == DType::BF16 ? Code::Bfloat
                      : is_float(dtype)      ? Code::Float
                      : is_signed(dtype)     ? Code::Int
                                             : Code::UInt;
    if (given == nb::dlpack::dtype{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * bytes_of(dtype)), 1})
      return dtype;
  }
  return std::nullopt;
}

bool is_torch_tensor(nb::handle object) {
  static const nb::handle mark = interned("is_neg");
  // A missing attribute is slow to find, and what has a buffer, as NumPy's arrays do, is no tensor.
  return PyObject_CheckBuffer(object.ptr()) == 0 && nb::hasattr(object.type(), mark);
}

// A tensor's own __dlpack__ is written in Python, and takes longer than a small kernel. None if it is
// refused.
nb::object torch_capsule(nb::handle tensor) try {
  static const nb::handle to_dlpack =
      nb::object(nb::module_::import_("torch.utils.dlpack").attr("to_dlpack")).release();
  static const nb::handle requires_grad = interned("requires_grad");
  static const nb::handle is_neg = interned("is_neg");
  if (tensor.attr(requires_grad).is(Py_True) || tensor.attr(is_neg)().is(Py_True)) return nb::none();
  return to_dlpack(tensor);
} catch (const nb::python_error&) {
  return nb::none();
}

// NumPy has bfloat16 from ml_dtypes, and cannot export it. This gives its bits, or else None.
nb::object bits_of_bfloat16(nb::handle object) {
  const nb::object numpy = nb::module_::import_("numpy");
  const bool is_one = nb::isinstance(object, numpy.attr("ndarray")) &&
                      object.attr("dtype").equal(nb::module_::import_("ml_dtypes").attr("bfloat16"));
  return is_one ? object.attr("view")("u2") : nb::none();
}

void copy_axis(const char* from, const ArrayLayout& source, char* to, const ArrayLayout& target,
               int64_t bytes, size_t axis) {
  const int64_t count = source.shape[axis];
  const bool is_last = axis + 1 == source.shape.size();
  if (is_last && source.strides[axis] == 1 && target.strides[axis] == 1)
    return void(std::memcpy(to, from, count * bytes));
  for (int64_t k = 0; k < count; k++) {
    const char* here = from + k * source.strides[axis] * bytes;
    char* there = to + k * target.strides[axis] * bytes;
    is_last ? void(std::memcpy(there, here, bytes)) : copy_axis(here, source, there, target, bytes, axis + 1);
  }
}

}  // namespace

std::optional<Borrowed> Borrowed::from(nb::handle object) {
  Borrowed it;
  it.object_ = nb::borrow(object);
  if (PyBytes_Check(object.ptr())) return std::nullopt;
  std::optional<DType> dtype;
  if (nb::try_cast(is_torch_tensor(object) ? torch_capsule(object) : it.object_, it.array_, false) &&
      it.array_.is_valid()) {
    dtype = dtype_for(it.array_.dtype());
  } else if (nb::isinstance<v1::Sparse>(object)) {
    it.sparse_ = nb::inst_ptr<v1::Sparse>(object);
    return it;
  } else if (nb::try_cast(bits_of_bfloat16(object), it.array_, false) && it.array_.is_valid()) {
    dtype = DType::BF16;
  }
  if (!dtype || it.array_.device_type() != nb::device::cpu::value ||
      reinterpret_cast<uintptr_t>(it.array_.data()) % bytes_of(*dtype) != 0)
    return std::nullopt;
  it.dtype_ = *dtype;
  return it;
}

void* Borrowed::address() const {
  return sparse_ ? v1::Array(*sparse_).data : const_cast<void*>(array_.data());
}

v1::Array Borrowed::described() const {
  if (sparse_) return *sparse_;
  v1::Array array(address(), static_cast<v1::DType>(dtype_),
                  {array_.shape_ptr(), array_.shape_ptr() + array_.ndim()});
  array.strides.assign(array_.stride_ptr(), array_.stride_ptr() + array_.ndim());
  return array;
}

bool Borrowed::is_writable() const {
  if (sparse_ || is_torch_tensor(object_)) return true;
  nb::ndarray<> writable;
  return nb::try_cast(dtype_ == DType::BF16 ? bits_of_bfloat16(object_) : object_, writable, false) &&
         writable.is_valid();
}

void Borrowed::sign(std::vector<int64_t>& signature) const {
  signature.push_back(reinterpret_cast<intptr_t>(object_.type().ptr()));
  if (sparse_) {
    const v1::Array array = described();
    signature.insert(signature.end(), {static_cast<int64_t>(array.dtype), std::ssize(array.shape)});
    signature.insert(signature.end(), array.shape.begin(), array.shape.end());
    return;
  }
  signature.insert(signature.end(), {static_cast<int64_t>(dtype_), static_cast<int64_t>(array_.ndim())});
  signature.insert(signature.end(), array_.shape_ptr(), array_.shape_ptr() + array_.ndim());
  signature.insert(signature.end(), array_.stride_ptr(), array_.stride_ptr() + array_.ndim());
}

void copy_elements(const void* from, const ArrayLayout& source, void* to, const ArrayLayout& target,
                   int64_t bytes) {
  copy_axis(static_cast<const char*>(from), source, static_cast<char*>(to), target, bytes, 0);
}

}  // namespace uir::python
