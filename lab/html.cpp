#include "lab/html.h"

#include <md4c-html.h>

#include <regex>

#include "uir/error.h"

namespace uir::serve {

std::string html_of(std::string_view markdown) {
  std::string html;
  const auto append = [](const MD_CHAR* text, MD_SIZE size, void* to) {
    static_cast<std::string*>(to)->append(text, size);
  };
  if (md_html(markdown.data(), markdown.size(), append, &html, MD_FLAG_NOHTML | MD_FLAG_TABLES, 0) != 0)
    throw fault("cannot turn Markdown into HTML");

  // Every '<' of the text has been escaped, so these find only md4c's own tags. A link to a file of the
  // project leads nowhere here, and becomes a note of that file's name.
  static const std::regex local_link(R"re(<a href="(?!https?://)(?:\.\./)*([^"]*)"[^>]*>)re");
  static const std::regex web_link(R"(<a href=)");
  static const std::regex picture(R"(<img src=")");
  html = std::regex_replace(html, local_link, R"(<a title="$1">)");
  html = std::regex_replace(html, web_link, R"(<a target="_blank" rel="noreferrer" href=)");
  return std::regex_replace(html, picture, R"(<img src="lessons/)");
}

std::vector<std::string> pictures_in(std::string_view markdown) {
  static const std::regex picture(R"re(<img src="lessons/([^"]*)")re");
  const std::string html = html_of(markdown);
  return {std::sregex_token_iterator(html.begin(), html.end(), picture, 1), {}};
}

std::string inline_html_of(std::string_view markdown) {
  constexpr std::string_view kOpen = "<p>";
  constexpr std::string_view kClose = "</p>\n";
  std::string html = html_of(markdown);
  if (!html.starts_with(kOpen) || html.find(kClose) != html.size() - kClose.size()) return html;
  return html.substr(kOpen.size(), html.size() - kOpen.size() - kClose.size());
}

}  // namespace uir::serve
