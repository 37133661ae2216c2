#include "data/bundle.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include "data/npy.h"
#include "formats/json_reader.h"
#include "text/strings.h"
#include "uir/error.h"
#include "uir/limits.h"

namespace uir {
namespace {

constexpr uint64_t kLongestHeader = 100'000'000;  // the limit of the safetensors format
constexpr size_t kDeepestHeader = 100;

// Shows `visit` each entry of a zip, until it gives true.
void search_zip(const std::string& path,
                const std::function<bool(archive*, const std::string&, int64_t)>& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(zip.get());
  int status = archive_read_open_filename(zip.get(), path.c_str(), 1 << 16);
  for (archive_entry* entry = nullptr; status >= ARCHIVE_WARN && status != ARCHIVE_EOF;) {
    status = archive_read_next_header(zip.get(), &entry);
    const char* name = status == ARCHIVE_OK ? archive_entry_pathname(entry) : nullptr;
    if (name && visit(zip.get(), name, archive_entry_size(entry))) return;
  }
  if (status != ARCHIVE_EOF)
    throw input_error("it starts as a zip archive, as .npz and .xlsx files do, but is damaged or cut short");
}

Tensor read_from_npz(const std::string& path, const std::string& wanted) {
  std::string bytes;
  search_zip(path, [&](archive* zip, const std::string& name, int64_t size) {
    if (name != wanted) return false;
    require_memory(2.0 * static_cast<double>(size), "reading " + excerpt(name));
    // The size is only a claim, so memory is taken as the bytes come. The checksum is tested at their end.
    std::array<char, 1 << 16> chunk;
    la_ssize_t count = 0;
    while (std::ssize(bytes) <= size && (count = archive_read_data(zip, chunk.data(), chunk.size())) > 0)
      bytes.append(chunk.data(), count);
    if (count != 0 || std::ssize(bytes) != size) throw input_error("{} is damaged", excerpt(name));
    return true;
  });
  return decode_npy(bytes);
}

Bundle open_npz(const std::string& path) {
  Bundle bundle;
  search_zip(path, [&](archive* /*zip*/, const std::string& name, int64_t /*size*/) {
    if (name.ends_with(".npy"))
      bundle[name.substr(0, name.size() - 4)] = std::bind_front(read_from_npz, path, name);
    return false;
  });
  return bundle;
}

// Its dtypes are ours in capitals.
Tensor read_from_safetensors(const std::string& path, uint64_t start, const Json& entry) {
  Shape shape;
  std::array<uint64_t, 2> offsets{};
  std::string type;
  try {
    whole_numbers(entry.at("shape")).get_to(shape);
    whole_numbers(entry.at("data_offsets")).get_to(offsets);
    entry.at("dtype").get_to(type);
  } catch (const Json::exception&) {
    throw input_error("its entry in the header is damaged");
  }
  std::optional<DType> dtype;
  for (size_t k = 0; k < kDTypes.size(); k++) {
    if (strcasecmp(std::string(name_of(static_cast<DType>(k))).c_str(), type.c_str()) == 0)
      dtype = static_cast<DType>(k);
  }
  if (!dtype) throw input_error("its dtype is {}, which the language lacks", excerpt(type));
  check_stored_shape(shape);
  const auto bytes = static_cast<uint64_t>(element_count(shape) * bytes_of(*dtype));
  const uint64_t stored = std::filesystem::file_size(path) - start;
  if (offsets[1] > stored) throw input_error("the file is cut short: it ends before this tensor does");
  if (offsets[0] > offsets[1] || offsets[1] - offsets[0] != bytes)
    throw input_error("its offsets do not span the {} bytes of {}", bytes, type_text(*dtype, shape));
  require_memory(static_cast<double>(bytes), "reading it");
  Tensor tensor(*dtype, shape);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(start + offsets[0]))
           .read(static_cast<char*>(tensor.data()), static_cast<std::streamsize>(bytes)))
    throw input_error("the file cannot be read");
  return tensor;
}

// The length of a JSON header in eight bytes, that header, and then the elements.
Bundle open_safetensors(const std::string& path, uint64_t length) {
  if (length + 8 > std::filesystem::file_size(path))
    throw input_error("the .safetensors file is cut short in its header");
  std::string text(length, ' ');
  std::ifstream(path, std::ios::binary).seekg(8).read(text.data(), static_cast<std::streamsize>(length));
  const Json header = Json::accept(text) ? read_json(text, kDeepestHeader).value_or(Json()) : Json();
  if (!header.is_object()) throw input_error("the header of the .safetensors file is damaged");
  Bundle bundle;
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__")
      bundle[name] = std::bind_front(read_from_safetensors, path, length + 8, entry);
  }
  return bundle;
}

}  // namespace

std::optional<Bundle> open_bundle(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::array<char, 9> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  uint64_t length = 0;
  std::memcpy(&length, start.data(), sizeof length);
  if (start[8] == '{' && length <= kLongestHeader) return open_safetensors(path, length);
  if (!std::string_view(start.data(), 4).starts_with("PK\x03\x04")) return std::nullopt;
  Bundle bundle = open_npz(path);
  return bundle.empty() ? std::nullopt : std::optional(std::move(bundle));
}

}  // namespace uir
