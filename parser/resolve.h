// Turns lines of words into statements: looks up ops, attributes and names, and counts operands.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "parser/syntax.h"

namespace uir {

// Thrown after too many errors, or one that leaves nothing to go on with.
struct GiveUp {};

class Resolver {
 public:
  // `lines` are only for advice on a name that is not known.
  Resolver(std::span<const SyntaxLine* const> lines, Diagnostics& diagnostics)
      : lines_(lines), diagnostics_(diagnostics) {
    names_.reserve(lines.size());
  }

  // A line with no op defines its name, as something that draws no errors.
  void add(const SyntaxLine& line);
  void alias(const SyntaxTerm& name, const SyntaxTerm& meaning);

  // Id::None for a name that is not defined, which is reported.
  Id look_up(const SyntaxTerm& term);

  // Whether each name after the line's op is defined.
  bool knows_all(const SyntaxLine& line);
  void report_twice(const SyntaxTerm& name, uint32_t first_line);

  // For a name that is in no source.
  std::string_view kept(std::string name) { return made_names_.emplace_back(std::move(name)); }

  const Program& so_far() const { return program_; }
  Program finish() && { return std::move(program_); }

 private:
  Diagnostic& complain(Code code, Span where, std::string message);
  Diagnostic& misused(Span where, const std::string& message);
  void define(const SyntaxTerm& name, Id id);
  void read_statement(const SyntaxLine& line);
  void check_form(size_t operands);
  void spell_out();
  Operand operand(const SyntaxTerm& term);
  void explain_unknown(const SyntaxTerm& term);
  void read_constant(const SyntaxTerm& term);
  void read_elements(const SyntaxTerm& term, size_t axis);
  void read_attribute(const SyntaxArgument& argument);
  void read_lists(Attribute& attribute, const SyntaxTerm& value);
  uint8_t read_choice(const AttrInfo& about, const SyntaxTerm& value);

  // A search for a likely name reads the whole file, so only the first few errors get one.
  static constexpr int kMostSearches = 25;

  std::span<const SyntaxLine* const> lines_;
  Diagnostics& diagnostics_;
  Program program_;
  std::unordered_map<std::string_view, Id> names_;
  std::deque<std::string> made_names_;
  Statement statement_;  // the one being read
  bool sound_ = true;    // whether it has no fault so far
  int searches_ = 0;
};

}  // namespace uir
