#include "parser/modules.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr size_t kMostFiles = 256;
constexpr std::string_view kHeaderForm = "the form is: func name %operand... key=default...";

void check_header(Function& function, Diagnostics& diagnostics) {
  std::set<std::string_view> names;
  bool keyed = false;
  for (const auto& [key, value] : function.parameters()) {
    const bool is_operand = key.text.empty();
    std::string fault;
    if (is_operand && (keyed || value.kind != SyntaxTerm::Kind::Name)) {
      fault = keyed ? "operands come before attributes" : "an operand of a function is a name, such as %x";
    } else if (!names.insert(is_operand ? value.text.substr(1) : key.text).second) {
      fault = "the function has this name twice";
    } else if (!is_operand &&
               (value.kind == SyntaxTerm::Kind::Name ||
                std::ranges::count(value.items, SyntaxTerm::Kind::Name, &SyntaxTerm::kind) > 0)) {
      fault = "a default is a literal, a word or a list, and not a name";
    }
    keyed |= !is_operand;
    if (fault.empty()) continue;
    diagnostics.report(Code::Syntax, value.where, fault).note(std::string(kHeaderForm));
    function.is_sound = false;
  }
}

// The lines from a `func` up to its `return`, or to where that should have been. Gives how many they are.
size_t add_function(Module& module, std::span<const SyntaxLine> lines, Diagnostics& diagnostics) {
  const auto end = std::find_if(lines.begin() + 1, lines.end(), [](const SyntaxLine& line) {
    return line.starts_with("return") || line.starts_with("func") || line.starts_with("use");
  });
  const bool returns = end != lines.end() && end->starts_with("return");
  const size_t count = end - lines.begin() + (returns ? 1 : 0);
  const SyntaxLine& header = lines[0];
  if (header.op.text.empty()) {  // it could not be read
    module.is_whole = false;
    return count;
  }
  if (header.arguments.empty() || !header.arguments[0].key.text.empty() ||
      header.arguments[0].value.kind != SyntaxTerm::Kind::Word) {
    diagnostics.report(Code::Syntax, header.op.where, "a function needs a name, with no %")
        .note(std::string(kHeaderForm));
    module.is_whole = false;
    return count;
  }
  Function function{&module,
                    &header,
                    {lines.begin() + 1, end},
                    returns ? &*end : nullptr,
                    returns && !end->op.text.empty()};
  const SyntaxTerm& name = function.name();
  check_header(function, diagnostics);
  if (!returns) {
    diagnostics
        .report(Code::Syntax, name.where, fmt::format("the function {} has no return", excerpt(name.text)))
        .help("a function ends with a line such as return %result");
  }
  if (const auto [first, fresh] = module.functions.try_emplace(name.text, function); !fresh) {
    diagnostics
        .report(Code::Name, name.where, fmt::format("the function {} is defined twice", excerpt(name.text)))
        .note(fmt::format("it was defined on line {}", first->second.name().where.line));
  }
  return count;
}

// Gives its uses.
std::vector<const SyntaxLine*> sort_lines(Module& module, Diagnostics& diagnostics) {
  std::vector<const SyntaxLine*> uses;
  for (std::span<const SyntaxLine> rest = module.syntax.lines; !rest.empty();) {
    const SyntaxLine& line = rest[0];
    rest = rest.subspan(line.starts_with("func") ? add_function(module, rest, diagnostics) : 1);
    if (line.starts_with("use")) {
      uses.push_back(&line);
    } else if (line.starts_with("return")) {
      diagnostics.report(Code::Syntax, line.op.text.empty() ? line.name.where : line.op.where,
                         "return ends a function, and none is open");
    } else if (!line.starts_with("func")) {
      module.statements.push_back(&line);
    }
  }
  return uses;
}

class ModuleReader {
 public:
  ModuleReader(Diagnostics& diagnostics, const ReadUsed& read) : diagnostics_(diagnostics), read_(read) {}

  std::list<Module> run(const Source& source) && {
    fill(modules_.emplace_back(), source);
    return std::move(modules_);
  }

 private:
  void fill(Module& module, const Source& source) {
    Diagnostics own;
    Diagnostics& found = module.file ? own : diagnostics_;
    module.syntax = read_syntax(source.text, found);
    for (const SyntaxLine* use : sort_lines(module, found)) {
      try {
        if (use->op.text.empty()) module.is_whole = false;
        if (!use->op.text.empty()) follow(module, source, *use);
      } catch (const Error& error) {
        found.report(Code::Name, use->arguments.empty() ? use->op.where : use->arguments[0].value.where,
                     error.what());
        module.is_whole = false;
      }
    }
    if (module.file && !module.statements.empty() && own.error_count() == 0)
      own.report(Code::Syntax, module.statements[0]->name.where,
                 "a file that is used may hold only functions");
    pass_on(own, module, diagnostics_);
  }

  void follow(Module& user, const Source& source, const SyntaxLine& use) {
    const SyntaxTerm what = use.arguments.size() == 1 && use.arguments[0].key.text.empty()
                                ? use.arguments[0].value
                                : SyntaxTerm();
    if (what.text == "std") {
      for (const Module& part : standard_modules()) user.used.push_back(&part);
      return;
    }
    if (what.kind != SyntaxTerm::Kind::Path) throw input_error("use takes std, or a path in quotes");
    if (!read_) throw input_error("a program here can read no file, so it may use only std");
    const std::string path =
        (std::filesystem::path(source.name).parent_path() / what.text.substr(1, what.text.size() - 2))
            .lexically_normal();
    auto known = std::ranges::find_if(
        modules_, [&](const Module& module) { return module.file && module.file->name == path; });
    if (known == modules_.end()) {
      if (modules_.size() > kMostFiles)
        throw limit_error("too many files are used: the limit is {}", kMostFiles);
      known = modules_.insert(modules_.end(), {std::make_shared<Source>(Source{path, read_(path).text})});
      known->use = user.file ? user.use : what.where;
      fill(*known, *known->file);
    }
    for (const auto& [name, function] : known->functions) {
      const Function* other = user.find(name);
      if (other && other->home != &user && other->home != &*known && !other->home->is_standard)
        throw input_error("{} and {} both have a function {}", other->home->file->name, path, excerpt(name));
    }
    user.is_whole &= known->is_whole;
    user.used.insert(user.used.begin(), &*known);
  }

  Diagnostics& diagnostics_;
  const ReadUsed& read_;
  std::list<Module> modules_;
};

std::string comment_above(const Function& function) {
  const std::vector<SyntaxComment>& comments = function.home->syntax.comments;
  uint32_t line = function.header->op.where.line;
  std::string text;
  for (auto comment = comments.rbegin(); comment != comments.rend(); ++comment) {
    if (comment->where.line + 1 != line || comment->where.column != 1) continue;
    text = fmt::format("{} {}", trim(comment->text.substr(1)), text);
    line--;
  }
  return std::string(trim(text));
}

}  // namespace

std::string Function::form() const { return line_text(*header).substr(std::string_view("func ").size()); }

const Function* Module::find(std::string_view name) const {
  if (functions.contains(name)) return &functions.at(name);
  for (const Module* other : used) {
    if (other->functions.contains(name)) return &other->functions.at(name);
  }
  return nullptr;
}

const std::list<Module>& standard_modules() {
  static const std::list<Module> modules = [] {
    std::list<Module> all;
    Diagnostics none;  // the tests check each file
    for (const auto& [name, text] : standard_files()) {
      Module& module = all.emplace_back(
          Module{.file = std::make_shared<Source>(Source{"std/" + name, text}), .is_standard = true});
      module.syntax = read_syntax(module.file->text, none);
      sort_lines(module, none);
    }
    for (Module& module : all) {
      for (const Module& other : all) module.used.push_back(&other);
    }
    return all;
  }();
  return modules;
}

std::list<Module> read_modules(const Source& source, Diagnostics& diagnostics, const ReadUsed& read) {
  return ModuleReader(diagnostics, read).run(source);
}

void pass_on(const Diagnostics& found, const Module& module, Diagnostics& diagnostics) {
  const std::vector<std::string_view> lines =
      module.file && !found.all().empty() ? split(module.file->text, '\n') : std::vector<std::string_view>();
  for (const Diagnostic& error : found.all()) {
    Diagnostic& copy = diagnostics.report(error.code, module.file ? module.use : error.where, error.message);
    if (module.file)
      copy.note(fmt::format("at {}:{}: {}", module.file->name, error.where.line,
                            trim(lines.at(error.where.line - 1))));
    copy.notes.insert(copy.notes.end(), error.notes.begin(), error.notes.end());
  }
}

std::vector<FunctionSummary> functions_for(const Source& source, const ReadUsed& read) {
  Diagnostics ignored;
  const std::list<Module> modules = read_modules(source, ignored, read);
  std::vector<const Module*> visible = modules.front().used;
  visible.insert(visible.begin(), &modules.front());
  std::vector<FunctionSummary> summaries;
  for (const Module* module : visible) {
    for (const auto& [name, function] : module->functions) {
      if (modules.front().find(name) != &function) continue;
      summaries.push_back({std::string(name), function.form(), comment_above(function),
                           module->file ? module->file->name : "", function.name().where,
                           module->is_standard});
    }
  }
  return summaries;
}

}  // namespace uir
