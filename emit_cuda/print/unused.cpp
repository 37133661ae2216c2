#include "emit_cuda/print/unused.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "uir/text/strings.h"

namespace uir::cuda {
namespace {

std::string_view without_comment(std::string_view line) { return line.substr(0, line.find("//")); }

// A member, such as the x of threadIdx.x, stays part of its word.
std::vector<std::string_view> words_in(std::string_view code) {
  const auto in_word = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  std::vector<std::string_view> words;
  for (size_t start = 0, end = 0; start < code.size(); start = end + 1) {
    for (end = start; end < code.size() && in_word(code[end]);) end++;
    if (end > start && (start == 0 || code[start - 1] != '.'))
      words.push_back(code.substr(start, end - start));
  }
  return words;
}

// The name in "TYPE name = ...;" or "TYPE name[4] = ...;", and nothing for any other line.
std::string_view declared_by(std::string_view code) {
  const size_t equals = code.find(" = ");
  const std::string_view left = code.substr(0, std::min(equals, code.find('[')));
  if (equals == std::string_view::npos || left.find('(') != std::string_view::npos) return {};
  const std::vector<std::string_view> words = words_in(left);
  return words.size() >= 2 ? words.back() : std::string_view();
}

}  // namespace

std::string without_unused_variables(const std::string& text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  std::set<std::string_view> read;
  std::vector<std::string> kept;
  for (size_t k = lines.size(); k-- > 0;) {
    const std::string_view code = without_comment(lines[k]);
    const std::string_view declared = declared_by(code);
    if (lines[k].empty() || (!declared.empty() && !read.contains(declared))) continue;
    const std::vector<std::string_view> words = words_in(code);
    read.insert(words.begin(), words.end());
    read.erase(trim(code).starts_with("for (") ? words[2] : declared);
    kept.push_back(std::string(lines[k]) + "\n");
  }
  std::ranges::reverse(kept);
  return join(kept, "");
}

std::string parameter_name(const std::string& body, const std::string& name) {
  const bool used = std::ranges::any_of(split(body, '\n'), [&](std::string_view line) {
    return std::ranges::count(words_in(without_comment(line)), name) > 0;
  });
  return used ? name : "/* " + name + " */";
}

}  // namespace uir::cuda
