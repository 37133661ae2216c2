#include "runtime/files/data.h"

#include "runtime/files/image.h"
#include "runtime/files/io.h"
#include "runtime/files/lists.h"
#include "runtime/files/npy.h"
#include "runtime/files/tables.h"
#include "uir/error.h"
#include "uir/text/strings.h"
#include "uir/text/unicode.h"

namespace uir {
namespace {

constexpr size_t kLargestFile = size_t{1} << 34;
constexpr size_t kLargestStream = size_t{1} << 30;  // whose length is not known beforehand

bool is_image_name(const std::string& extension) {
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg" || extension == ".pgm" ||
         extension == ".ppm";
}

std::string contents_of(const std::string& path) {
  std::error_code not_a_file;
  const uintmax_t size = std::filesystem::file_size(path, not_a_file);
  const size_t most = not_a_file ? kLargestStream : kLargestFile;
  std::string bytes;
  if (not_a_file || size <= most) {
    if (!not_a_file) require_memory(2.0 * static_cast<double>(size), "reading " + path);
    bytes = read_file(path, most);
  }
  if (not_a_file ? bytes.size() > most : size > most)
    throw input_error("{} is too large: the limit is {}", path, bytes_text(static_cast<double>(most)));
  return bytes;
}

Data with_own_shape(Tensor tensor) {
  const bool flat = tensor.shape().size() < 2;
  return {std::move(tensor), flat};
}

}  // namespace

Data decode_data(std::string bytes, const std::string& extension, const Wanted& wanted) {
  if (bytes.starts_with(kNpyMagic) || extension == ".npy") {
    Tensor tensor = decode_npy(bytes);
    if (tensor.dtype() == wanted.dtype) return with_own_shape(std::move(tensor));
    throw input_error("it holds {}, but the param is {}; convert it with astype(np.{})",
                      name_of(tensor.dtype()), name_of(wanted.dtype), numpy_name(wanted.dtype));
  }
  const bool headed_like_pgm = extension == ".csv" && bytes.starts_with('P');  // a column may be called P2
  if ((is_image(bytes) && !headed_like_pgm) || is_image_name(extension)) {
    return {tensor_from_image(decode_image(bytes), wanted.dtype,
                              PixelLayout::of(wanted.shape, wanted.adjustable)),
            false};
  }
  if (bytes.starts_with("PK\x03\x04"))
    throw input_error("it is a zip archive, as .xlsx, .ods and .npz files are; save it as CSV or .npy");
  const std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos)
    throw input_error("it is neither text, nor .npy, PNG, JPEG, PGM or PPM");
  if (holds_a_list(text)) return with_own_shape(decode_literal(text, wanted.dtype));
  Data table = with_own_shape(decode_table(text, wanted.dtype, wanted.shape.size() == 1));
  // A table cannot show more than two axes, so its rows stand for all but the last.
  table.flat |= wanted.shape.size() > 2 && table.tensor.shape().back() == wanted.shape.back();
  return table;
}

Data read_data(const std::string& source, const Wanted& wanted) {
  std::error_code ignored;
  const bool names_a_file = trim(source).starts_with('[') && !trim(source).ends_with(']') &&
                            std::filesystem::exists(source, ignored);
  if (looks_like_literal(source) && !names_a_file)
    return with_own_shape(decode_literal(source, wanted.dtype));
  if (source.find_first_not_of("0123456789.,-() ") == std::string::npos &&
      !std::filesystem::exists(source, ignored)) {
    throw input_error("'{}' is neither a file nor a literal; a list is written [1, 2, 3]", excerpt(source));
  }
  std::string bytes = contents_of(source);
  try {
    return decode_data(std::move(bytes), extension_of(source), wanted);
  } catch (const Error& error) {
    throw Error(error.cause(), source + ": " + error.what());
  }
}

void check_output_format(const std::string& path, const Shape& shape) {
  const std::string extension = extension_of(path);
  if (extension == ".png" || extension == ".pgm" || extension == ".ppm") {
    PixelLayout::of(shape, std::vector<bool>(shape.size(), false));
  } else if (extension != ".npy" && extension != ".csv" && extension != ".txt") {
    throw input_error("{} has no known format; an output ends in .npy, .csv, .txt, .png, .pgm or .ppm", path);
  }
}

std::string encode_data(const std::string& path, const Tensor& tensor) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return encode_npy(tensor);
  if (!is_image_name(extension)) return encode_table(tensor, extension == ".csv" ? ',' : ' ');
  return extension == ".png" ? encode_png(image_from_tensor(tensor)) : encode_pnm(image_from_tensor(tensor));
}

}  // namespace uir
