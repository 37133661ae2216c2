// PGM and PPM: "P" and a digit, then the width, the height and the highest sample as text, then the samples,
// as text (P2, P3) or as bytes (P5, P6).
#include <algorithm>
#include <cctype>
#include <charconv>

#include "runtime/files/image.h"
#include "uir/error.h"

namespace uir {
namespace {

int64_t take_number(std::string_view& text) {
  while (!text.empty() && (std::isspace(static_cast<unsigned char>(text[0])) != 0 || text[0] == '#'))
    text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  if (text.empty()) throw input_error("the image is truncated");
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || number < 0) throw input_error("the image is damaged: a number is missing");
  text.remove_prefix(end - text.begin());
  return number;
}

uint16_t checked_sample(int64_t sample, const Image& image) {
  if (sample > image.highest)
    throw input_error("the image has a sample of {}, but says that its highest is {}", sample, image.highest);
  return static_cast<uint16_t>(sample);
}

}  // namespace

Image decode_pnm(std::string_view bytes) {
  const char kind = bytes[1];
  bytes.remove_prefix(2);
  Image image{.channels = kind == '2' || kind == '5' ? 1 : 3};
  image.width = take_number(bytes);
  image.height = take_number(bytes);
  const int64_t highest = take_number(bytes);
  if (highest < 1 || highest > 65535)
    throw input_error("the image's highest sample is {}, and must be 1 to 65535", highest);
  image.highest = static_cast<int>(highest);
  image.check_size();
  const int64_t count = image.width * image.height * image.channels;
  if (kind < '5') {
    while (std::ssize(image.samples) < count)
      image.samples.push_back(checked_sample(take_number(bytes), image));
    return image;
  }
  const size_t wanted = count * (highest > 255 ? 2 : 1);
  // One blank ends the header, but a program on Windows may have written two.
  if (bytes.starts_with("\r\n") && bytes.size() == wanted + 2) bytes.remove_prefix(1);
  if (bytes.size() <= wanted)
    throw input_error("the image is truncated: its pixels take {} bytes, and it has {}", wanted,
                      bytes.size() - (bytes.empty() ? 0 : 1));
  image.unpack({reinterpret_cast<const uint8_t*>(bytes.data()) + 1, wanted});
  checked_sample(std::ranges::max(image.samples), image);
  return image;
}

std::string encode_pnm(const Image& image) {
  if (image.channels % 2 == 0) throw input_error("PGM and PPM have no alpha channel; write a PNG");
  const std::vector<uint8_t> bytes = image.packed();
  return fmt::format("P{}\n{} {}\n{}\n", image.channels == 1 ? 5 : 6, image.width, image.height,
                     image.highest)
      .append(bytes.begin(), bytes.end());
}

}  // namespace uir
