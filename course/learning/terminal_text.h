// Markdown, laid out for a terminal.
#pragma once

#include <string>
#include <string_view>

namespace uir {

// Prose is wrapped to `width` columns; code is indented and left as it is.
std::string terminal_text(std::string_view markdown, size_t width, bool colour);

}  // namespace uir
