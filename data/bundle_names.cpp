// Which of a bundle's tensors is meant.
#include <algorithm>

#include "data/bundle.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {

std::optional<std::string> name_for(const Bundle& bundle, const std::string& param) {
  if (bundle.contains(param)) return param;
  std::optional<std::string> found;
  for (const auto& [name, read] : bundle) {
    const auto spells = [](char own, char other) {
      return own == other || ((own == '.' || own == '/') && other == '_');
    };
    if (!std::ranges::equal(name, param, spells)) continue;
    if (found)
      throw input_error("both {} and {} could be %{}", excerpt(*found), excerpt(name), excerpt(param));
    found = name;
  }
  return found;
}

std::string names_text(const Bundle& bundle) {
  std::vector<std::string> names;
  for (const auto& [name, read] : bundle) {
    if (names.size() < 12) names.push_back(excerpt(name, 80));
  }
  if (names.size() < bundle.size()) names.push_back(fmt::format("{} more", bundle.size() - names.size()));
  return names.empty() ? "it has none" : "it has " + prose_list(names);
}

}  // namespace uir
