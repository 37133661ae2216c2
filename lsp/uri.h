// Paths as the protocol writes them.
#pragma once

#include <string>

namespace uir::lsp {

std::string uri_of(const std::string& path);

// Empty unless it is a file: URI.
std::string path_of(const std::string& uri);

}  // namespace uir::lsp
