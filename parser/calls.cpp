#include "parser/calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "text/strings.h"

namespace uir {
namespace {

constexpr size_t kMostExpandedBytes = 4 * kMaxSourceBytes;

bool is_call(const SyntaxLine& line) { return line.op.text == "call"; }
bool is_operand(const SyntaxArgument& argument) { return argument.key.text.empty(); }

std::vector<SyntaxTerm> names_of(const SyntaxLine& line) {
  std::vector<SyntaxTerm> names = {{line.name.kind, line.name.where, line.name.text}};
  names.insert(names.end(), line.name.items.begin(), line.name.items.end());
  return names;
}

void report_unknown(const Module& module, const SyntaxTerm& name, Diagnostics& diagnostics) {
  if (!module.is_whole) return;
  Diagnostic& error =
      diagnostics.report(Code::Name, name.where, fmt::format("there is no function {}", excerpt(name.text)));
  std::vector<std::string_view> known;
  for (const auto& entry : module.functions) known.push_back(entry.first);
  for (const Module* other : module.used) {
    for (const auto& entry : other->functions) known.push_back(entry.first);
  }
  if (standard_call(name.text)) {
    error.help("std has it, so add the line: use std");
  } else if (op_named(name.text)) {
    error.help(fmt::format("{} is an op, so it needs no call", name.text));
  } else if (const std::optional<std::string> guess = did_you_mean(name.text, known)) {
    error.help(*guess);
  }
}

// The function, if the call has its form. Else null, and the fault has been reported.
const Function* callee_of(const Module& module, const SyntaxLine& call, Diagnostics& diagnostics) {
  if (call.arguments.empty() || !is_operand(call.arguments[0]) ||
      call.arguments[0].value.kind != SyntaxTerm::Kind::Word) {
    diagnostics.report(Code::Syntax, call.op.where, "call needs the name of a function")
        .note("the form is: %result... = call name operand... key=value...");
    return nullptr;
  }
  const SyntaxTerm& name = call.arguments[0].value;
  const Function* function = module.find(name.text);
  if (!function) report_unknown(module, name, diagnostics);
  if (!function || !function->is_sound) return nullptr;
  const auto misused = [&](Span where, const std::string& message) -> const Function* {
    diagnostics.report(Code::Syntax, where, message).note("the form is: call " + function->form());
    return nullptr;
  };
  const std::span given = std::span(call.arguments).subspan(1);
  const int64_t wanted = std::ranges::count_if(function->parameters(), is_operand);
  if (const int64_t count = std::ranges::count_if(given, is_operand); count != wanted)
    return misused(name.where, fmt::format("{} takes {}, but has {}", excerpt(name.text),
                                           counted(wanted, "operand"), count));
  const auto key_of = [](const SyntaxArgument& argument) { return argument.key.text; };
  for (const SyntaxArgument& argument : given.subspan(wanted)) {
    const std::string_view key = argument.key.text;
    if (key.empty()) return misused(argument.value.where, "operands come before attributes");
    if (std::ranges::count(function->parameters(), key, key_of) == 0)
      return misused(argument.key.where,
                     fmt::format("{} has no attribute '{}'", excerpt(name.text), excerpt(key)));
    if (std::ranges::count(given, key, key_of) > 1)
      return misused(argument.key.where, fmt::format("{}= is given twice", excerpt(key)));
  }
  if (const int64_t results = std::ssize(function->end->arguments); results != std::ssize(names_of(call)))
    return misused(call.name.where,
                   fmt::format("{} gives {}, but the call has {}", excerpt(name.text),
                               counted(results, "result"), counted(std::ssize(names_of(call)), "name")));
  return function;
}

// What each of a function's names stands for in one call. The keys have no %.
using Meanings = std::unordered_map<std::string_view, SyntaxTerm>;

// A list that stands for an item of a list adds its items, if they could all be axes.
SyntaxTerm substituted(const SyntaxTerm& term, const Meanings& meanings) {
  if (term.kind == SyntaxTerm::Kind::Name) {
    const auto found = meanings.find(term.text.substr(1));
    SyntaxTerm meant = found == meanings.end() ? SyntaxTerm{term.kind, {}, term.text} : found->second;
    meant.where = term.where;
    for (SyntaxTerm& item : meant.items) item.where = term.where;
    return meant;
  }
  SyntaxTerm result{term.kind, term.where, term.text};
  for (const SyntaxTerm& item : term.items) {
    SyntaxTerm meant = substituted(item, meanings);
    if (item.kind != SyntaxTerm::Kind::Name || meant.kind != SyntaxTerm::Kind::List ||
        result.items.size() + meant.items.size() > kMaxRank) {
      result.items.push_back(std::move(meant));
    } else {
      result.items.insert(result.items.end(), meant.items.begin(), meant.items.end());
    }
  }
  return result;
}

SyntaxLine substituted(const SyntaxLine& line, const Meanings& meanings) {
  SyntaxLine result{substituted(line.name, meanings), line.op};
  for (const SyntaxTerm& name : line.name.items) result.name.items.push_back(substituted(name, meanings));
  for (const auto& [key, value] : line.arguments)
    result.arguments.push_back({key, substituted(value, meanings)});
  return result;
}

Meanings defaults_of(const Function& function) {
  Meanings meanings;
  for (const SyntaxArgument& parameter : function.parameters()) {
    if (!is_operand(parameter)) meanings[parameter.key.text] = parameter.value;
  }
  return meanings;
}

class Expander {
 public:
  Expander(Resolver& resolver, std::vector<Expansion>& expansions, Diagnostics& diagnostics)
      : resolver_(resolver), expansions_(expansions), diagnostics_(diagnostics) {}

  // `stem` goes in front of the names inside a call.
  void add(const Module& module, const SyntaxLine& line, std::string_view stem) {
    if (!is_call(line)) return resolver_.add(line);
    const Function* function = callee_of(module, line, diagnostics_);
    if (open_.empty()) outermost_ = line.op.where;
    const bool has_operands = resolver_.knows_all(line);
    if (function && has_operands && may_enter(*function, line)) return expand(*function, line, stem);
    for (const SyntaxTerm& name : names_of(line)) resolver_.add({name});
  }

 private:
  bool may_enter(const Function& function, const SyntaxLine& call) {
    if (std::ranges::count(open_, &function) == 0 && open_.size() < kMaxCallDepth) return true;
    if (open_.size() == kMaxCallDepth)
      give_up(fmt::format("calls are nested too deeply: the limit is {}", kMaxCallDepth));
    diagnostics_
        .report(Code::Name, call.arguments[0].value.where,
                fmt::format("{} calls itself", excerpt(function.name().text)))
        .help("each call is expanded in its place, so that would never end; use a range");
    return false;
  }

  [[noreturn]] void give_up(std::string message) {
    diagnostics_.report(Code::Limit, outermost_, std::move(message));
    throw GiveUp();
  }

  void charge(size_t bytes) {
    if ((bytes_ += bytes) > kMostExpandedBytes || expansions_.size() > kMaxExpandedLines)
      give_up(fmt::format("this call makes the program too long: calls may add {} statements, and {} MiB",
                          kMaxExpandedLines, kMostExpandedBytes >> 20));
  }

  void expand(const Function& function, const SyntaxLine& call, std::string_view stem) {
    Meanings meanings = defaults_of(function);
    for (size_t k = 1; k < call.arguments.size(); k++) {
      const auto& [key, value] = call.arguments[k];
      meanings[key.text.empty() ? function.header->arguments[k].value.text.substr(1) : key.text] = value;
    }
    const std::vector<SyntaxTerm> results = names_of(call);
    const std::vector<SyntaxArgument>& returned = function.end->arguments;
    std::vector<bool> renamed(results.size());
    for (size_t k = 0; k < results.size(); k++)
      renamed[k] = returned[k].value.kind == SyntaxTerm::Kind::Name &&
                   meanings.try_emplace(returned[k].value.text.substr(1), results[k]).second;

    open_.push_back(&function);
    for (const SyntaxLine& line : function.body) {
      for (const SyntaxTerm& name : names_of(line)) {
        const auto [entry, fresh] = meanings.try_emplace(name.text.substr(1), name);
        if (fresh) entry->second.text = resolver_.kept(fmt::format("{}.{}", stem, entry->first));
      }
      const std::string inner = is_call(line) ? fmt::format("{}.{}", stem, line.name.text.substr(1)) : "";
      charge(inner.size());
      add(*function.home, in_call(function, call, line, meanings), inner);
    }
    open_.pop_back();
    for (size_t k = 0; k < results.size(); k++) {
      if (!renamed[k]) resolver_.alias(results[k], substituted(returned[k].value, meanings));
    }
  }

  SyntaxLine in_call(const Function& function, const SyntaxLine& call, const SyntaxLine& original,
                     const Meanings& meanings) {
    const Span site = call.arguments[0].value.where;
    expansions_.push_back({excerpt(function.name().text), function.home->file, original.op.where.line, site});
    const auto place = [&](const auto& self, SyntaxTerm& term) -> void {
      charge(term.text.size() + 1);
      if (function.home->file) term.where = site;
      term.where.expansion = static_cast<uint32_t>(expansions_.size());
      for (SyntaxTerm& item : term.items) self(self, item);
    };
    SyntaxLine line = substituted(original, meanings);
    place(place, line.name);
    place(place, line.op);
    for (auto& [key, value] : line.arguments) {
      place(place, key);
      place(place, value);
    }
    return line;
  }

  Resolver& resolver_;
  std::vector<Expansion>& expansions_;
  Diagnostics& diagnostics_;
  std::vector<const Function*> open_;
  Span outermost_;
  size_t bytes_ = 0;
};

}  // namespace

void expand_calls(const Module& module, Resolver& resolver, std::vector<Expansion>& expansions,
                  Diagnostics& diagnostics) {
  Expander expander(resolver, expansions, diagnostics);
  for (const SyntaxLine* line : module.statements) expander.add(module, *line, line->name.text);
}

// Its operands and the results of its calls stand for anything, as lines that could not be read do.
void check_function(const Function& function, Diagnostics& diagnostics) {
  std::vector<const SyntaxLine*> lines;
  for (const SyntaxLine& line : function.body) lines.push_back(&line);
  Resolver resolver(lines, diagnostics);
  const Meanings defaults = defaults_of(function);
  std::unordered_map<std::string_view, uint32_t> defined;
  for (const SyntaxArgument& parameter : function.parameters()) {
    defined[is_operand(parameter) ? parameter.value.text.substr(1) : parameter.key.text] =
        parameter.value.where.line;
    if (is_operand(parameter)) resolver.add({parameter.value});
  }
  for (const SyntaxLine& written : function.body) {
    SyntaxLine line = substituted(written, defaults);
    line.name = written.name;
    if (const std::string_view op = line.op.text; op == "param" || op == "size" || op == "tuned") {
      diagnostics.report(Code::Syntax, line.op.where, fmt::format("{} cannot stand in a function", op))
          .help("write it outside, and pass it as an operand; or is the function's return missing?");
      line.op = {};
    }
    if (is_call(line)) {
      callee_of(*function.home, line, diagnostics);
      resolver.knows_all(line);
    }
    for (const SyntaxTerm& name : names_of(line)) {
      const auto [first, fresh] = defined.try_emplace(name.text.substr(1), name.where.line);
      if (!fresh) resolver.report_twice(name, first->second);
      if (fresh) resolver.add(is_call(line) ? SyntaxLine{name} : line);
    }
  }
  const SyntaxLine end = substituted(*function.end, defaults);
  resolver.knows_all(end);
  const auto is_result = [](const SyntaxArgument& argument) {
    return is_operand(argument) &&
           (argument.value.kind == SyntaxTerm::Kind::Name || argument.value.is_literal());
  };
  if (end.arguments.empty() || !std::ranges::all_of(end.arguments, is_result))
    diagnostics.report(Code::Syntax, end.op.where, "return takes one or more names");
}

std::optional<std::string> standard_call(std::string_view name) {
  for (const Module& module : standard_modules()) {
    if (module.functions.contains(name)) return "call " + module.functions.at(name).form();
  }
  return std::nullopt;
}

}  // namespace uir
