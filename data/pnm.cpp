// PGM and PPM: "P" and a digit, then the width, the height and the highest sample as text, then the samples,
// as text (P2, P3) or as bytes (P5, P6).
#include <algorithm>
#include <charconv>

#include "data/image.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr std::string_view kPnmBlanks = " \t\n\v\f\r";

void skip_comment(std::string_view& text) {
  if (text.starts_with('#')) text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
}

void skip_blanks_and_comments(std::string_view& text) {
  for (skip_comment(text); !text.empty() && kPnmBlanks.find(text[0]) != std::string_view::npos;
       skip_comment(text))
    text.remove_prefix(1);
}

int64_t take_number(std::string_view& text) {
  skip_blanks_and_comments(text);
  if (text.empty()) throw input_error("the image is truncated");
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || number < 0) throw input_error("the image is damaged: a number is missing");
  text.remove_prefix(end - text.data());
  return number;
}

uint16_t checked_sample(int64_t sample, const Image& image) {
  if (sample > image.highest)
    throw input_error("the image has a sample of {}, but says that its highest is {}", sample, image.highest);
  return static_cast<uint16_t>(sample);
}

Error surplus_in(const Image& image) {
  return input_error(
      "the file holds more than the {} by {} pixels that its header gives: it is damaged, or has several "
      "images",
      image.width, image.height);
}

bool is_all_blank(std::string_view text) {
  return text.find_first_not_of(kPnmBlanks) == std::string_view::npos;
}

// One blank should end the header, but programs also put CRLF, comments or more blanks there. Pixels can look
// like any of those, so only the file's length tells where they start.
std::string_view raster_in(std::string_view rest, const Image& image, size_t size) {
  skip_comment(rest);
  if (rest.starts_with("\r\n") && rest.size() > size + 1) rest.remove_prefix(1);
  if (rest.size() <= size) {
    throw input_error("the image is truncated: its pixels take {} bytes, and it has {}", size,
                      rest.size() - (rest.empty() ? 0 : 1));
  }
  if (!is_all_blank(rest.substr(0, 1))) throw input_error("the image is damaged: no blank ends its header");
  const std::string_view gap = rest.substr(0, rest.size() - size);  // if the pixels end the file
  std::string_view stray = gap;
  skip_blanks_and_comments(stray);
  const bool gap_is_header = stray.empty() && is_all_blank(gap.substr(gap.size() - 1));
  const bool blanks_end_the_file = is_all_blank(rest.substr(1 + size));
  if (gap_is_header && (!blanks_end_the_file || !is_all_blank(gap))) return rest.substr(gap.size());
  if (!blanks_end_the_file) throw surplus_in(image);
  return rest.substr(1, size);
}

}  // namespace

Image take_pnm_header(std::string_view& bytes) {
  Image image{.channels = bytes[1] == '2' || bytes[1] == '5' ? 1 : 3};
  bytes.remove_prefix(2);
  image.width = take_number(bytes);
  image.height = take_number(bytes);
  const int64_t highest = take_number(bytes);
  if (highest < 1 || highest > 65535)
    throw input_error("the image's highest sample is {}, and must be 1 to 65535", highest);
  image.highest = static_cast<int>(highest);
  image.check_size();
  return image;
}

Image decode_pnm(std::string_view bytes) {
  const bool is_text = bytes[1] < '5';
  Image image = take_pnm_header(bytes);
  const int64_t count = image.width * image.height * image.channels;
  if (is_text) {
    while (std::ssize(image.samples) < count)
      image.samples.push_back(checked_sample(take_number(bytes), image));
    skip_blanks_and_comments(bytes);
    if (!bytes.empty()) throw surplus_in(image);
    return image;
  }
  const std::string_view raster = raster_in(bytes, image, count * (image.highest > 255 ? 2 : 1));
  image.unpack({reinterpret_cast<const uint8_t*>(raster.data()), raster.size()});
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
