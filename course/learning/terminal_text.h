// Markdown, laid out for a terminal.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace uir {

// The columns to fill on standard output, or 0 if it is no terminal.
size_t terminal_width();

// Plain text, broken at spaces to fit `width` columns unless that is 0, and ended with a newline. The lines
// after the first are indented by `indent`.
std::string wrapped_line(std::string_view text, size_t width, size_t indent = 0);

// Prose is wrapped to `width` columns, and a table that is wider becomes a list. Code is indented and left as
// it is. A picture becomes its description and the path of its file, which the Markdown gives from `folder`.
std::string terminal_text(std::string_view markdown, size_t width, bool colour,
                          const std::filesystem::path& folder);

}  // namespace uir
