// One version of an open file, with what the parser and the verifier say of it.
//
// uirc counts lines and code points from 1, in text with no byte-order mark. The protocol counts from 0, in
// the client's own text and units. Only this class converts between the two.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "inspect/intervals.h"
#include "lsp/protocol.h"
#include "parser/line_tokens.h"
#include "parser/parser.h"

namespace uir::lsp {

enum class Language : uint8_t { Program, Schedule };

class Document {
 public:
  Document(std::string uri, Language language, std::string_view text, Client client);

  const std::string& uri() const { return uri_; }
  Language language() const { return language_; }
  const Client& client() const { return client_; }

  // There is one more line than there are line ends. A line that does not exist is empty.
  uint32_t line_count() const { return static_cast<uint32_t>(lines_.size()); }
  std::string_view line(uint32_t number) const;
  std::string_view line_end() const { return line_end_; }
  std::string text_above(uint32_t number) const;
  std::string_view text_before(Span place) const;  // on its line
  Span end_of_line(uint32_t number) const;

  std::vector<LineToken> tokens(uint32_t number) const { return line_tokens(line(number), number); }

  // The name, word or literal that the cursor is in, or else just after.
  std::optional<LineToken> token_at(Span place) const;

  // The lines whose names a line sees: those of its function, or all that are in none.
  std::vector<uint32_t> scope_of(uint32_t number) const;

  // Of the text above a line. Files that it uses are read as they are saved.
  Program parsed_above(uint32_t number, Diagnostics& diagnostics) const;
  std::vector<FunctionSummary> functions() const;
  std::optional<FunctionSummary> function_named(const std::string& name) const;

  Span place_of(const Json& position) const;
  uint32_t character_of(Span place) const;
  Json position_of(Span place) const;
  Json range_of(Span span) const;

  // Throws if the text may not be the very one that the client has, since an edit could then damage it.
  void check_editable() const;

  struct Findings {
    std::vector<Diagnostic> diagnostics = {};
    Analysis analysis = {};             // empty for a schedule
    std::vector<LineFacts> facts = {};  // in line order
  };

  // Worked out on first use, so a version that is replaced at once costs nothing.
  const Findings& findings() const;

 private:
  uint32_t units_of(char32_t c) const;
  uint32_t units_before(uint32_t line) const;

  std::string uri_;
  Language language_;
  Client client_;
  bool has_mark_;
  std::vector<std::string> lines_;
  std::string line_end_ = "\n";
  mutable std::optional<Findings> findings_;
};

}  // namespace uir::lsp
