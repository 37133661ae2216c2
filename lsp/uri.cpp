#include "lsp/uri.h"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

namespace uir::lsp {

constexpr std::string_view kFileScheme = "file://";

std::string uri_of(const std::string& path) {
  std::string uri(kFileScheme);
  for (const unsigned char c : path)
    uri += std::isalnum(c) != 0 || std::string_view("/._-").find(static_cast<char>(c)) != std::string::npos
               ? std::string(1, static_cast<char>(c))
               : fmt::format("%{:02X}", c);
  return uri;
}

std::string path_of(const std::string& uri) {
  std::string path;
  for (size_t k = kFileScheme.size(); uri.starts_with(kFileScheme) && k < uri.size(); k++) {
    auto c = static_cast<unsigned char>(uri[k]);
    if (c == '%' && k + 2 < uri.size())
      k = std::from_chars(&uri[k + 1], &uri[k + 3], c, 16).ptr - uri.data() - 1;
    path += static_cast<char>(c);
  }
  return path;
}

}  // namespace uir::lsp
