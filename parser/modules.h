// A file's functions, and the files that it uses.
#pragma once

#include <list>
#include <map>
#include <span>

#include "parser/parser.h"
#include "parser/syntax.h"

namespace uir {

struct Module;

struct Function {
  const Module* home;
  const SyntaxLine* header;
  std::span<const SyntaxLine> body = {};
  const SyntaxLine* end = nullptr;  // its return
  bool is_sound = true;             // if not, that has been reported, and a call of it gives nothing

  const SyntaxTerm& name() const { return header->arguments[0].value; }
  std::span<const SyntaxArgument> parameters() const { return std::span(header->arguments).subspan(1); }
  std::string form() const;  // "softmax %x axis=-1"
};

struct Module {
  std::shared_ptr<const Source> file;  // null for the program itself
  Syntax syntax = {};
  std::vector<const SyntaxLine*> statements = {};  // outside its functions
  std::map<std::string_view, Function> functions = {};
  std::vector<const Module*> used = {};
  bool is_standard = false;
  bool is_whole = true;  // each of its uses could be followed
  Span use = {};         // the program's line that leads here

  // Its own, or else one of a file that it uses, or else one of std if it uses that. Null if there is none.
  const Function* find(std::string_view name) const;
};

// The files of std, which are built in.
const std::vector<std::pair<std::string, std::string>>& standard_files();
const std::list<Module>& standard_modules();

// The program's own module, and then those of all the files that it leads to. They point into the source.
std::list<Module> read_modules(const Source& source, Diagnostics& diagnostics, const ReadUsed& read);

// Reports what was found in a module. The faults of another file are shown at the `use` that leads to it.
void pass_on(const Diagnostics& found, const Module& module, Diagnostics& diagnostics);

}  // namespace uir
