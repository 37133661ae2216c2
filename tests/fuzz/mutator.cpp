// Changing bytes nearly always breaks a line's syntax, and so seldom reaches the verifier or a pass. Half of
// the changes to text therefore swap whole words, numbers and lines, and the rest are libFuzzer's own.
#include <algorithm>
#include <array>
#include <cstdint>
#include <random>

#include "text/strings.h"

namespace {

constexpr std::array kEdgeNumbers = {"0",
                                     "1",
                                     "2",
                                     "3",
                                     "4",
                                     "5",
                                     "8",
                                     "-1",
                                     "7",
                                     "32",
                                     "64",
                                     "257",
                                     "65536",
                                     "1073741824",
                                     "2147483647",
                                     "4294967296",
                                     "0.5",
                                     "1e300",
                                     "9223372036854775807"};

std::string with_other_number(std::string text, size_t from, const char* number) {
  const size_t start = text.find_first_of("0123456789", from);
  if (start == std::string::npos) return text;
  return text.replace(start, text.find_first_not_of("0123456789", start) - start, number);
}

std::string reworded(const std::string& text, std::minstd_rand& random) {
  if (random() % 3 == 0)
    return with_other_number(text, random() % text.size(), kEdgeNumbers[random() % kEdgeNumbers.size()]);
  const std::vector<std::string_view> old_lines = uir::split(text, '\n');
  std::vector<std::string> lines(old_lines.begin(), old_lines.end());
  const size_t changed = random() % lines.size();
  const std::string_view other = old_lines[random() % lines.size()];
  if (random() % 4 == 0) {
    lines.emplace(lines.begin() + static_cast<ptrdiff_t>(changed), other);
  } else if (random() % 4 == 0) {
    lines[changed].clear();
  } else {  // a name gives way to any name of the other line, and another word to that in its place
    const std::vector<std::string_view> old_words = uir::split(old_lines[changed], ' ');
    const std::vector<std::string_view> others = uir::split(other, ' ');
    std::vector<std::string> words(old_words.begin(), old_words.end());
    const size_t at = random() % words.size();
    const std::string_view any = others[random() % others.size()];
    words[at] =
        at >= others.size() || (any.starts_with('%') && words[at].starts_with('%')) ? any : others[at];
    lines[changed] = uir::join(words, " ");
  }
  return uir::join(lines, "\n");
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer fixes these

extern "C" size_t LLVMFuzzerMutate(uint8_t* bytes, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* bytes, size_t size, size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(bytes, size, most);
  const std::string text = reworded({bytes, bytes + size}, random).substr(0, most);
  std::ranges::copy(text, bytes);
  return text.size();
}

// NOLINTEND(readability-identifier-naming)
