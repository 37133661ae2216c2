// After the magic string and the version comes the length of a header, which is a Python dict of three
// entries.
#include "data/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "data/conversion.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string type_code(DType dtype) {
  return fmt::format("{}{}", dtype == DType::Bool ? 'b' : name_of(dtype)[0], bytes_of(dtype));
}

// The header's text from the value of `key` on.
std::string_view entry(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw input_error("the .npy header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

Shape shape_in(std::string_view header) {
  const std::string_view tuple = entry(header, "shape");
  if (!tuple.starts_with('(') || tuple.find(')') == std::string_view::npos)
    throw input_error("the .npy header's shape is damaged");
  Shape shape;
  for (std::string_view item : split(tuple.substr(1, tuple.find(')') - 1), ',')) {
    if (item = trim(item); item.empty()) continue;
    if (std::from_chars(item.data(), item.data() + item.size(), shape.emplace_back()).ec != std::errc() ||
        shape.back() < 0 || shape.size() > kMaxRank) {
      throw input_error("the .npy header's shape is damaged, or has more than {} axes", kMaxRank);
    }
  }
  check_stored_shape(shape);
  return shape;
}

DType dtype_in(std::string_view description) {
  for (const DTypeInfo& row : kDTypes) {
    if (row.dtype != DType::BF16 && description.size() > 4 &&
        description.substr(2, 2) == type_code(row.dtype) && description[4] == description[0])
      return row.dtype;
  }
  throw input_error("the array's dtype, {}, is none of uir's",
                    excerpt(description.substr(0, description.find(','))));
}

Tensor from_fortran_order(const Tensor& stored) {
  const Shape& shape = stored.shape();
  const std::vector<int64_t> strides = strides_of(shape);
  Tensor tensor(stored.dtype(), shape);
  for (int64_t k = 0; k < tensor.size(); k++) {
    int64_t position = 0;
    int64_t rest = k;
    for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
      position += rest % shape[axis] * strides[axis];
    tensor.set(position, stored.get(k));
  }
  return tensor;
}

}  // namespace

void check_stored_shape(const Shape& shape) {
  if (shape.size() > kMaxRank || std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }))
    throw input_error("the shape is damaged, or has more than {} axes", kMaxRank);
  if (element_count(shape) == 0) throw input_error("the array is empty: its shape is {}", list_text(shape));
  if (element_count(shape) > kMaxExtent)
    throw input_error("shape {} is too large: the limit is 2^31 - 1 elements", list_text(shape));
}

NpyHeader decode_npy_header(std::string_view bytes, size_t file_size) {
  if (!bytes.starts_with(kNpyMagic)) throw input_error("this is not a .npy file");
  if (bytes.size() < 12) throw input_error("the .npy file is cut short in its header");
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) throw input_error(".npy format version {} is not known", version);
  const size_t start = version == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t k = start; k-- > 8;) length = length << 8 | static_cast<unsigned char>(bytes[k]);
  if (bytes.size() < start + length) throw input_error("the .npy file is cut short in its header");
  const std::string_view header = bytes.substr(start, length);
  const size_t stored = file_size - (start + length);

  const std::string_view description = entry(header, "descr");
  const DType dtype = dtype_in(description);
  const Shape shape = shape_in(header);
  if (const size_t wanted = element_count(shape) * bytes_of(dtype); stored < wanted) {
    throw input_error("the .npy file is cut short: {} takes {} bytes, and it has {}", type_text(dtype, shape),
                      wanted, stored);
  }
  return {dtype, shape, description[1] == '>', entry(header, "fortran_order").starts_with("True"),
          start + length};
}

Tensor decode_npy(std::string_view bytes) {
  const NpyHeader header = decode_npy_header(bytes, bytes.size());
  const auto size = static_cast<size_t>(bytes_of(header.dtype));
  Tensor tensor(header.dtype, header.shape);
  auto* elements = static_cast<char*>(tensor.data());
  std::memcpy(elements, bytes.data() + header.size, tensor.bytes());
  for (size_t at = 0; header.big_endian && at < tensor.bytes(); at += size)
    std::reverse(elements + at, elements + at + size);
  return header.fortran_order ? from_fortran_order(tensor) : std::move(tensor);
}

std::string encode_npy(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::BF16) return encode_npy(exactly_as(DType::F32, tensor));
  const std::string extents = list_text(tensor.shape());
  std::string header = fmt::format(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", bytes_of(dtype) == 1 ? '|' : '<',
      type_code(dtype), extents.substr(1, extents.size() - 2), tensor.shape().size() == 1 ? "," : "");
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  std::string bytes =
      std::string(kNpyMagic) +
      std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)} + header;
  const size_t start = bytes.size();
  bytes.append(static_cast<const char*>(tensor.data()), tensor.bytes());
  for (int64_t k = 0; !is_integer(dtype) && k < tensor.size(); k++) {
    const Word word = canonical(dtype, tensor.get(k));
    std::memcpy(&bytes[start + k * bytes_of(dtype)], &word, bytes_of(dtype));
  }
  return bytes;
}

}  // namespace uir
