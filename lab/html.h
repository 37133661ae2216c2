// The course's Markdown as HTML for the lab's pages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace uir::serve {

// Raw HTML in the Markdown stays text, and only links to the web remain links.
std::string html_of(std::string_view markdown);

// The same, without the paragraph around a single one.
std::string inline_html_of(std::string_view markdown);

// The addresses of its pictures.
std::vector<std::string> pictures_in(std::string_view markdown);

}  // namespace uir::serve
