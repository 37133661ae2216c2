#include "parser/resolve.h"

#include <fmt/core.h>

#include <algorithm>

#include "parser/calls.h"
#include "text/strings.h"

namespace uir {
namespace {

using Kind = SyntaxTerm::Kind;

Literal literal_of(const SyntaxTerm& term) {
  const Literal::Kind kind = term.kind == Kind::Bool      ? Literal::Kind::Bool
                             : term.kind == Kind::Integer ? Literal::Kind::Integer
                                                          : Literal::Kind::Float;
  return {kind, std::string(term.text)};
}

std::string_view bare(std::string_view name) { return name.starts_with('%') ? name.substr(1) : name; }

void suggest(Diagnostic& diagnostic, std::string_view word, const std::vector<std::string_view>& choices,
             std::string_view prefix = "") {
  if (const std::optional<std::string> guess = did_you_mean(word, choices, prefix)) diagnostic.help(*guess);
}

}  // namespace

void Resolver::add(const SyntaxLine& line) {
  statement_ = {.name = std::string(bare(line.name.text)), .where = line.op.where};
  sound_ = !line.op.text.empty();
  if (sound_ && !line.name.items.empty())
    complain(Code::Syntax, line.name.items[0].where, "only a call can have several names");
  if (sound_) read_statement(line);
  if (!sound_) statement_ = {.name = statement_.name, .where = line.name.where};
  const Id id = program_.add(std::move(statement_));
  line.op.text.empty() ? void(names_.try_emplace(bare(line.name.text), id)) : define(line.name, id);
}

void Resolver::alias(const SyntaxTerm& name, const SyntaxTerm& meaning) {
  if (meaning.kind != Kind::Name) return add({name, {Kind::Word, name.where, "const"}, {{{}, meaning}}});
  define(name, look_up(meaning));
}

bool Resolver::knows_all(const SyntaxLine& line) {
  sound_ = true;
  for (const SyntaxArgument& argument : line.arguments) {
    if (argument.value.kind == Kind::Name) look_up(argument.value);
    for (const SyntaxTerm& item : argument.value.items) {
      if (item.kind == Kind::Name) look_up(item);
    }
  }
  return sound_;
}

void Resolver::report_twice(const SyntaxTerm& name, uint32_t first_line) {
  complain(Code::Name, name.where, fmt::format("{} is defined twice", excerpt(name.text)))
      .note(fmt::format("it was defined on line {}", first_line))
      .help("a name never changes its value, so give this one a new name");
}

Diagnostic& Resolver::complain(Code code, Span where, std::string message) {
  if (diagnostics_.error_count() > kMaxReported) throw GiveUp();
  sound_ = false;
  return diagnostics_.report(code, where, std::move(message));
}

Diagnostic& Resolver::misused(Span where, const std::string& message) {
  const OpInfo& op = info(statement_.op);
  return complain(Code::Syntax, where, message).note(fmt::format("the form is: {} {}", op.name, op.usage));
}

void Resolver::define(const SyntaxTerm& name, Id id) {
  const auto [entry, fresh] = names_.try_emplace(bare(name.text), id);
  if (!fresh && entry->second != Id::None && program_[entry->second].op != Op::Invalid)
    report_twice(name, program_.line(entry->second));
  entry->second = id;
}

void Resolver::read_statement(const SyntaxLine& line) {
  const std::optional<Op> op = op_named(line.op.text);
  if (!op) {
    std::vector<std::string_view> ops;
    for (const OpInfo& known : all_ops()) ops.push_back(known.name);
    const std::string message = fmt::format("there is no op '{}'", excerpt(line.op.text));
    Diagnostic& error = complain(Code::Syntax, line.op.where, message);
    if (const std::optional<std::string> call = standard_call(line.op.text)) {
      error.help("std has it: add the line use std, and write " + *call);
      return;
    }
    if (line.op.text != "cmpgt" && line.op.text != "cmpge") return suggest(error, line.op.text, ops);
    error.help("swap the operands: a > b is cmplt b a, and a >= b is cmple b a");
    return;
  }
  statement_.op = *op;
  size_t operands = 0;
  bool keyed = false;
  for (const SyntaxArgument& argument : line.arguments) {
    if (!argument.key.text.empty()) {
      keyed = true;
      read_attribute(argument);
    } else if (keyed) {
      misused(argument.value.where, "operands come before attributes");
      return;
    } else if (++operands; *op == Op::Const || *op == Op::Size) {
      if (operands == 1) read_constant(argument.value);
    } else if (*op == Op::Extent) {  // it depends on the shape alone, as an attribute does
      statement_.attributes.push_back({Attr::Like, {operand(argument.value)}, 0, argument.value.where});
    } else {
      statement_.operands.push_back(operand(argument.value));
    }
  }
  if (*op == Op::Size && !statement_.attributes.empty()) statement_.op = Op::Free;
  if (sound_) check_form(operands);
  if (sound_) spell_out();
}

// Some ops are short for others; uir/program.h says why.
void Resolver::spell_out() {
  const Span where = statement_.where;
  std::vector<Operand>& operands = statement_.operands;
  if (const auto mask = std::ranges::find(statement_.attributes, Attr::Mask, &Attribute::key);
      mask != statement_.attributes.end())
    operands.push_back(std::exchange(mask->items, {})[0]);
  statement_.deactivates = statement_.op == Op::Deactivate;
  if (statement_.deactivates)
    operands.push_back({program_.add_literal({Literal::Kind::Integer, "0"}, where), where});
  if (statement_.deactivates || statement_.op == Op::Accumulate) statement_.op = Op::Store;
  if (statement_.op == Op::Active) {
    operands[0].id = program_.add(
        {.op = Op::Leaves, .name = statement_.name + ".leaves", .operands = operands, .where = where});
    statement_.op = Op::Range;
  }
  if (statement_.op == Op::Origin && operands.size() == 1) {
    const Statement& loop = program_[operands[0].id];
    operands.push_back({loop.op == Op::Range ? loop.operand(0) : operands[0].id, operands[0].where});
    // A literal has one user.
    if (program_[operands[1].id].op == Op::Literal)
      operands[1].id = program_.add(Statement(program_[operands[1].id]));
  }
}

void Resolver::check_form(size_t operands) {
  const OpInfo& op = info(statement_.op);
  if (operands < op.min_operands || operands > op.max_operands) {
    const bool few = operands < op.min_operands;
    const char* bound = op.min_operands == op.max_operands ? "" : few ? "at least " : "at most ";
    const auto count = static_cast<int64_t>(few ? op.min_operands : op.max_operands);
    Diagnostic& error = misused(statement_.where, fmt::format("{} takes {}{}, but has {}", op.name, bound,
                                                              counted(count, "operand"), operands));
    if (op.op == Op::Load && !few)
      error.help("offsets go in a shrink: take the element with shrink %buffer %i shape=[], and load that");
  }
  if (const std::optional<Attr> key = statement_.missing_attribute())
    misused(statement_.where, fmt::format("{} needs {}=", op.name, info(*key).name));
}

Operand Resolver::operand(const SyntaxTerm& term) {
  if (term.is_literal()) return {program_.add_literal(literal_of(term), term.where), term.where};
  if (term.kind == Kind::Name) return {look_up(term), term.where};
  if (term.kind == Kind::List) {
    complain(Code::Syntax, term.where, "a list cannot stand here")
        .help("to use a list as a value, name it with const");
  } else {
    Diagnostic& error =
        misused(term.where, fmt::format("'{}' is neither a name nor a literal", excerpt(term.text)));
    if (names_.contains(term.text)) error.help(fmt::format("did you mean %{}?", excerpt(term.text)));
  }
  return {};
}

// An unknown name is reported at its first use alone.
Id Resolver::look_up(const SyntaxTerm& term) {
  const auto [entry, unknown] = names_.try_emplace(bare(term.text), Id::None);
  if (entry->second == Id::None) sound_ = false;
  if (unknown) explain_unknown(term);
  return entry->second;
}

void Resolver::explain_unknown(const SyntaxTerm& term) {
  Diagnostic& error = complain(Code::Name, term.where, fmt::format("{} is not defined", excerpt(term.text)));
  if (++searches_ > kMostSearches) return;
  std::vector<std::string_view> earlier;
  for (const SyntaxLine* each : lines_) {
    const SyntaxLine& line = *each;
    if (line.name.where.line < term.where.line) {
      earlier.push_back(bare(line.name.text));
    } else if (line.name.text == term.text) {
      error.message = fmt::format("{} is used before it is defined", excerpt(term.text));
      error.note(fmt::format("it is defined on line {}", line.name.where.line));
      error.help("a name is defined above its uses; to carry a value round a loop, store it and load it");
      return;
    }
  }
  suggest(error, bare(term.text), earlier, "%");
}

void Resolver::read_constant(const SyntaxTerm& term) {
  if (statement_.op == Op::Const) {
    for (const SyntaxTerm* level = &term; level->kind == Kind::List; level = level->items.data()) {
      if (level->items.empty()) {
        complain(Code::Shape, level->where, "this list is empty, and every extent is at least 1");
        return;
      }
      statement_.literal_shape.push_back(static_cast<int64_t>(level->items.size()));
    }
  }
  read_elements(term, 0);
}

void Resolver::read_elements(const SyntaxTerm& term, size_t axis) {
  const Shape& shape = statement_.literal_shape;
  if (!sound_) return;
  if (axis == shape.size() && term.is_literal()) {
    statement_.literals.push_back(literal_of(term));
  } else if ((term.kind != Kind::List && !term.is_literal()) || shape.empty()) {
    misused(term.where, fmt::format("{} takes a literal here", name_of(statement_.op)));
  } else if (axis == shape.size() || std::ssize(term.items) != shape[axis]) {
    complain(Code::Shape, term.where, "the rows of this list differ in shape")
        .note("the first items make it " + list_text(shape));
  } else {
    for (const SyntaxTerm& item : term.items) read_elements(item, axis + 1);
  }
}

void Resolver::read_attribute(const SyntaxArgument& argument) {
  const OpInfo& op = info(statement_.op);
  const SyntaxTerm& value = argument.value;
  const std::optional<Attr> key = attr_named(argument.key.text);
  if (!key || !op.allows(*key)) {
    std::vector<std::string_view> keys;
    for (size_t k = 0; k < all_attrs().size(); k++) {
      if (op.allows(static_cast<Attr>(k))) keys.push_back(all_attrs()[k].name);
    }
    const std::string message = fmt::format("{} has no attribute '{}'", op.name, excerpt(argument.key.text));
    return suggest(misused(argument.key.where, message), argument.key.text, keys);
  }
  const AttrInfo& about = info(*key);
  if (statement_.find(*key))
    complain(Code::Syntax, argument.key.where, fmt::format("{}= is given twice", about.name));
  Attribute attribute{.key = *key, .where = value.where};
  if (about.form == AttrForm::Word) {
    attribute.word = read_choice(about, value);
  } else if (about.form == AttrForm::Lists) {
    read_lists(attribute, value);
  } else if ((about.form == AttrForm::Integers) != (value.kind == Kind::List)) {
    misused(value.where,
            fmt::format("{}= takes {}", about.name,
                        value.kind == Kind::List ? "one number, not a list" : "a list, such as [2, 3]"));
  } else if (value.kind == Kind::List) {
    const bool may_skip = *key == Attr::Axes || *key == Attr::Before || *key == Attr::After;
    for (const SyntaxTerm& item : value.items) {
      if (item.text != "...") {
        attribute.items.push_back(operand(item));
      } else if (std::exchange(attribute.rest, attribute.items.size()) || !may_skip) {
        misused(item.where, "... may stand once in axes=, before= or after=");
      }
    }
  } else {
    attribute.items.push_back(operand(value));
  }
  statement_.attributes.push_back(std::move(attribute));
}

void Resolver::read_lists(Attribute& attribute, const SyntaxTerm& value) {
  const size_t length = value.items.empty() ? 0 : value.items[0].items.size();
  const auto differs = [&](const SyntaxTerm& list) { return list.items.size() != length; };
  if (length == 0 || length > kMaxRank || std::ranges::any_of(value.items, differs)) {
    misused(value.where,
            fmt::format(
                "{}= takes a list for each level, with an entry for each axis, such as [[64, 64], [8, 8]]",
                info(attribute.key).name));
    return;
  }
  attribute.word = static_cast<uint8_t>(length);
  for (const SyntaxTerm& list : value.items) {
    for (const SyntaxTerm& item : list.items) attribute.items.push_back(operand(item));
  }
}

uint8_t Resolver::read_choice(const AttrInfo& about, const SyntaxTerm& value) {
  const auto found = std::ranges::find(about.words, value.text);
  if (found != about.words.end()) return static_cast<uint8_t>(found - about.words.begin());
  Diagnostic& error =
      complain(Code::Syntax, value.where, fmt::format("{}= cannot be '{}'", about.name, excerpt(value.text)));
  error.note("the choices are " + join({about.words.begin(), about.words.end()}, ", "));
  suggest(error, value.text, {about.words.begin(), about.words.end()});
  return 0;
}

}  // namespace uir
