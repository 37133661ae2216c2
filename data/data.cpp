#include "data/data.h"

#include "data/bundle.h"
#include "data/conversion.h"
#include "data/image.h"
#include "data/lists.h"
#include "data/npy.h"
#include "data/tables.h"
#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr size_t kLargestFile = size_t{1} << 34;
constexpr size_t kLargestStream = size_t{1} << 30;  // whose length is not known beforehand
constexpr std::string_view kIndicesPrefix = "indices:";

bool is_image_name(const std::string& extension) {
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg" || extension == ".pgm" ||
         extension == ".ppm";
}

enum class Format : uint8_t { Npy, Image, Text };

// By the start of a file, or failing that its name.
Format format_of(std::string_view start, const std::string& extension) {
  if (start.starts_with(kNpyMagic) || extension == ".npy") return Format::Npy;
  const bool headed_like_pgm = extension == ".csv" && start.starts_with('P');  // a column may be called P2
  if ((is_image(start) && !headed_like_pgm) || is_image_name(extension)) return Format::Image;
  if (start.starts_with("PK\x03\x04"))
    throw input_error(
        "it is a zip archive, as .xlsx, .ods and .pt files are; save it as CSV, .npy or .safetensors. A .npz "
        "is read only from a file");
  return Format::Text;
}

std::string text_in(std::string bytes) {
  std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos)
    throw input_error("it is neither text, nor .npy, PNG, JPEG, PGM or PPM");
  return text;
}

// Throws if the start of a long file already shows that reading the rest would be in vain.
void check_start(std::string_view start, size_t file_size, const std::string& extension,
                 const Wanted& wanted) {
  switch (format_of(start, extension)) {
    case Format::Npy: {
      const NpyHeader header = decode_npy_header(start, file_size);
      if (wanted.fixed && element_count(header.shape) != element_count(wanted.shape))
        throw input_error("it has shape {}, but the param has shape {}", list_text(header.shape),
                          list_text(wanted.shape));
      break;
    }
    case Format::Image: check_image_start(start); break;
    case Format::Text: text_in(std::string(start)); break;
  }
}

template <class Work>
auto naming(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.cause(), path + ": " + error.what());
  }
}

std::string contents_of(const std::string& path, const Wanted& wanted) {
  std::error_code not_a_file;
  const uintmax_t size = std::filesystem::file_size(path, not_a_file);  // the greatest there is, if unknown
  const size_t most = not_a_file ? kLargestStream : kLargestFile;
  const auto look = [&](std::string_view start) {
    naming(path, [&] { check_start(start, size, extension_of(path), wanted); });
    if (!not_a_file) require_memory(2.0 * static_cast<double>(size), "reading " + path);
  };
  std::string bytes = not_a_file || size <= most ? read_file(path, most, look) : "";
  if (not_a_file ? bytes.size() > most : size > most)
    throw input_error("{} is too large: the limit is {}", path, bytes_text(static_cast<double>(most)));
  return bytes;
}

Data with_own_shape(Tensor tensor) {
  const bool flat = tensor.shape().size() < 2;
  return {std::move(tensor), flat};
}

Data pixels_of(const Image& image, const Wanted& wanted) {
  return {tensor_from_image(image, wanted.dtype, PixelLayout::of(wanted.shape, wanted.adjustable)), false};
}

std::optional<Tensor> from_bundle(const std::string& source, const std::string& param) {
  std::error_code ignored;
  const size_t colon = std::filesystem::exists(source, ignored) ? std::string::npos : source.rfind(':');
  const std::string path = source.substr(0, colon);
  const std::optional<Bundle> bundle = naming(path, [&] { return open_bundle(path); });
  if (!bundle) return std::nullopt;
  const std::string name = colon != std::string::npos ? source.substr(colon + 1)
                           : bundle->size() == 1      ? bundle->begin()->first
                                                      : name_for(*bundle, param).value_or(param);
  if (!bundle->contains(name)) {
    throw input_error("{} has no tensor '{}'; {}. Name one as {}:NAME", path, excerpt(name),
                      names_text(*bundle), path);
  }
  return naming(path + ":" + excerpt(name, 80), bundle->at(name));
}

}  // namespace

std::map<std::string, std::string> sources_in_bundle(const std::string& path,
                                                     const std::vector<std::string>& params) {
  const std::optional<Bundle> bundle = open_bundle(path);
  if (!bundle) throw input_error("write it as NAME=SOURCE, or name a .npz or .safetensors file");
  std::map<std::string, std::string> sources;
  for (const std::string& param : params) {
    if (const std::optional<std::string> name = name_for(*bundle, param)) sources[param] = path + ":" + *name;
  }
  if (sources.empty())
    throw input_error("none of its tensors has the name of a param; {}", names_text(*bundle));
  return sources;
}

Data decode_data(std::string bytes, const std::string& extension, const Wanted& wanted) {
  const Format format = format_of(bytes, extension);
  if (format == Format::Npy) return with_own_shape(exactly_as(wanted.dtype, decode_npy(bytes)));
  if (format == Format::Image) return pixels_of(decode_image(bytes), wanted);
  const std::string text = text_in(std::move(bytes));
  if (holds_a_list(text)) return with_own_shape(decode_literal(text, wanted.dtype));
  Data table = with_own_shape(decode_table(text, wanted));
  // A table cannot show more than two axes, so its rows stand for all but the last.
  table.flat |= wanted.shape.size() > 2 && table.tensor.shape().back() == wanted.shape.back();
  return table;
}

Data read_data(const std::string& source, const Wanted& wanted, const std::string& param) {
  return open_data(source, wanted, param)(wanted);
}

OpenData open_data(const std::string& source, const Wanted& wanted, const std::string& param) {
  std::error_code ignored;
  const bool names_a_file = trim(source).starts_with('[') && !trim(source).ends_with(']') &&
                            std::filesystem::exists(source, ignored);
  if (looks_like_literal(source) && !names_a_file)
    return [source](const Wanted& as) { return with_own_shape(decode_literal(source, as.dtype)); };
  if (source != "-" && source.find_first_not_of("0123456789.,-() ") == std::string::npos &&
      !std::filesystem::exists(source, ignored)) {
    throw input_error("'{}' is neither a file nor a literal; a list is written [1, 2, 3]", excerpt(source));
  }
  if (std::optional<Tensor> tensor = from_bundle(source, param)) {
    return [source, own = std::move(*tensor)](const Wanted& as) mutable {
      return naming(source, [&] { return with_own_shape(exactly_as(as.dtype, std::move(own))); });
    };
  }
  const bool indices = source.starts_with(kIndicesPrefix);
  const std::string path = source.substr(indices ? kIndicesPrefix.size() : 0);
  return [path, indices, bytes = contents_of(path, wanted)](const Wanted& as) mutable {
    return naming(path, [&] {
      return indices ? pixels_of(decode_indices(bytes), as)
                     : decode_data(std::move(bytes), extension_of(path), as);
    });
  };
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
