#include "parser/parser.h"

#include "parser/calls.h"

namespace uir {

Program parse(const Source& source, Diagnostics& diagnostics, const ReadUsed& read) try {
  const size_t earlier = diagnostics.all().size();
  std::list<Module> modules = read_modules(source, diagnostics, read);
  for (Module& module : modules) {
    for (auto& [name, function] : module.functions) {
      Diagnostics found;
      try {
        if (function.is_sound) check_function(function, found);
      } catch (const GiveUp&) {
        function.is_sound = false;
      }
      const auto is_unread = [](const SyntaxLine& line) { return line.op.text.empty(); };
      function.is_sound &= found.error_count() == 0 && std::ranges::none_of(function.body, is_unread);
      pass_on(found, module, diagnostics);
    }
  }
  Resolver resolver(modules.front().statements, diagnostics);
  std::vector<Expansion> expansions;
  expand_calls(modules.front(), resolver, expansions, diagnostics);
  Program program = std::move(resolver).finish();
  program.expansions = std::make_shared<std::vector<Expansion>>(std::move(expansions));
  diagnostics.trace_calls(program, earlier);
  return program;
} catch (const GiveUp&) {
  return {};
}

}  // namespace uir
