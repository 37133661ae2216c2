// Data: whatever is read as a tensor or an image must come back the same from the file that uirc writes of
// it.
#include <algorithm>
#include <array>

#include "data/bundle.h"
#include "data/data.h"
#include "data/image.h"
#include "data/lists.h"
#include "data/npy.h"
#include "data/sparse.h"
#include "data/tables.h"
#include "tests/fuzz/support.h"

namespace uir::fuzz {
namespace {

constexpr std::array kTried = {DType::Bool, DType::I8, DType::U64, DType::F32, DType::F64};

}  // namespace

void literal(const std::string& bytes) {
  looks_like_literal(bytes);
  for (const DType dtype : kTried) {
    if (const auto tensor = unless_refused([&] { return decode_literal(bytes, dtype); }))
      require(are_same(decode_literal(tensor->text(), dtype), *tensor), "a printed tensor reads back");
  }
}

// As a file that is named .csv, so that the guess at its encoding and format is tried too.
void table(const std::string& bytes) {
  for (const DType dtype : kTried) {
    const auto data = unless_refused([&] {
      return decode_data(bytes, ".csv", {dtype, {2, 2}, {true, true}});
    });
    if (!data) continue;
    for (const char separator : {',', ' '}) {
      const Tensor again =
          decode_table(encode_table(data->tensor, separator), {dtype, {2, 2}, {false, false}});
      require(again.size() == data->tensor.size() && !first_difference(again, data->tensor),
              "a saved table reads back");
    }
  }
}

void npy(const std::string& bytes) {
  if (const auto tensor = unless_refused([&] { return decode_npy(bytes); }))
    require(are_same(decode_npy(encode_npy(*tensor)), *tensor), "a saved array reads back");
}

void pnm(const std::string& bytes) {
  if (!bytes.starts_with('P')) return;  // PNG and JPEG are read by their libraries
  const auto image = unless_refused([&] { return decode_image(bytes); });
  if (!image) return;
  require(std::ssize(image->samples) == image->height * image->width * image->channels,
          "no sample is missing");
  require(std::ranges::max(image->samples) <= image->highest, "no sample is brighter than white");
  const Image again = decode_image(encode_pnm(*image));
  require(again.width == image->width && again.samples == image->samples, "a saved image reads back");
  for (const DType dtype : kTried) {
    unless_refused([&] { return tensor_from_image(*image, dtype, {PixelLayout::Kind::Grey, 1}); });
    unless_refused([&] { return tensor_from_image(*image, dtype, {PixelLayout::Kind::Planar, 0}); });
  }
}

// A .npz or a .safetensors file. If it starts with a line of JSON, that is given its length, which a change
// to the line would otherwise spoil.
void bundle(const std::string& bytes) {
  std::string file = bytes;
  if (const uint64_t length = bytes.find('\n'); bytes.starts_with('{') && length != std::string::npos)
    file.erase(length, 1).insert(0, reinterpret_cast<const char*>(&length), sizeof length);
  const std::string path = scratch_file("bundle", file);
  const std::optional<Bundle> opened =
      unless_refused([&] { return open_bundle(path); }).value_or(std::nullopt);
  if (!opened) return;
  require(names_text(*opened) == printable(names_text(*opened)), "names are harmless in a terminal");
  unless_refused([&] { return name_for(*opened, "a_b"); });
  for (const auto& [name, read] : *opened) {
    const std::optional<Tensor> tensor = unless_refused(read);
    if (!tensor || tensor->dtype() == DType::BF16) continue;  // .npy has no such dtype
    require(are_same(decode_npy(encode_npy(*tensor)), *tensor), "a saved array reads back");
  }
}

// The data of a sparse param: dense, or a table of its elements.
void sparse(const std::string& bytes) {
  const std::string path = scratch_file("sparse.csv", bytes);
  for (const DType dtype : kTried) {
    const Wanted wanted{dtype, {4, 4}, {false, false}, true};
    const auto filled_from = [&](const std::string& source) {
      Tensor tensor(dtype, wanted.shape, {{2, 2}});
      const Data data = read_sparse(source, wanted, "x");
      if (!data.table && data.tensor.size() != tensor.size()) throw input_error("it does not fit");
      fill_sparse(tensor, data);
      return tensor;
    };
    const std::optional<Tensor> tensor = unless_refused([&] { return filled_from(path); });
    if (!tensor || tensor->leaves()->all().empty()) continue;
    const std::string saved = scratch_file("sparse.npy", encode_npy(table_of(*tensor)));
    require(are_same(filled_from(std::string(kTablePrefix) + saved), *tensor), "a saved table reads back");
  }
}

}  // namespace uir::fuzz
