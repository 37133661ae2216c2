#include "api/state/origins.h"

#include <fmt/core.h>

#include <filesystem>
#include <regex>

namespace uir::v1::detail {

uint32_t Origins::add(uint32_t parent, std::optional<Site> site) {
  Origin origin = site ? Origin{site->file, site->line, 0} : at(parent);
  origin.parent = parent;
  built_.push_back(std::move(origin));
  return lines_ + built_.size();
}

Origins::Origin Origins::at(uint32_t origin) const {
  if (origin > lines_ && origin - lines_ <= built_.size()) return built_[origin - lines_ - 1];
  return {origin == 0 ? "" : file_, static_cast<int>(origin), 0};
}

void Origins::keep(uint32_t origin, std::any finding) {
  const std::type_index type = finding.type();
  findings_[{origin, type}] = std::move(finding);
}

std::any Origins::look_up(uint32_t origin, std::type_index type) const {
  for (; origin != 0; origin = at(origin).parent) {
    if (const auto found = findings_.find({origin, type}); found != findings_.end()) return found->second;
  }
  return {};
}

// "line 12" becomes "conv.cpp:31", if that statement was built.
std::string Origins::with_places(const std::string& text) const {
  static const std::regex mention(R"(\bline (\d{1,9})\b)");
  std::string result;
  auto rest = text.cbegin();
  for (std::smatch match; std::regex_search(rest, text.cend(), match, mention); rest = match[0].second) {
    const auto number = static_cast<uint32_t>(std::stoul(match[1]));
    const Origin origin = at(number);
    result += match.prefix();
    result += number <= lines_
                  ? match.str()
                  : fmt::format("{}:{}", std::filesystem::path(origin.file).filename().string(), origin.line);
  }
  return result.append(rest, text.cend());
}

std::vector<Diagnostic> Origins::explain(const std::vector<uir::Diagnostic>& diagnostics) const {
  std::vector<Diagnostic> explained;
  for (const uir::Diagnostic& found : diagnostics) {
    const Origin origin = at(found.where.line);
    Diagnostic& diagnostic = explained.emplace_back(
        Diagnostic{std::string(name_of(found.code)), with_places(found.message), origin.file, origin.line});
    // uirc shows a label under the operand that it speaks of. Here there is no such line to look at.
    const std::string subject =
        found.code == Code::Bounds && found.label.starts_with("in [") ? "the offset is " : "";
    if (!found.label.empty()) diagnostic.notes.push_back(subject + with_places(found.label));
    for (const std::string& note : found.notes) diagnostic.notes.push_back(with_places(note));
  }
  return explained;
}

}  // namespace uir::v1::detail
