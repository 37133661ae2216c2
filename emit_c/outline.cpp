#include "emit_c/outline.h"

#include "text/strings.h"

namespace uir {

Outliner::Outliner(Printer& printer) : printer_(printer), analysis_(printer.analysis) {
  const auto is_outermost = [&](Id id) {
    return analysis_[id].op == Op::Range && analysis_.placement.loop_of[id] == Id::None;
  };
  is_wanted_ = printer.tuned && !printer.options.annotate && !printer.options.mark_origins &&
               !analysis_.has_sparse() && std::ranges::count_if(analysis_.placement.order, is_outermost) > 3;
}

// The arrays and the values that have variables. A view or a displacement has none, and stands for its
// operands.
std::vector<Id> Outliner::taken_from_outside(Id range) const {
  std::vector<Id> taken;
  std::set<Id> seen;
  const std::function<void(Id)> take_operands = [&](Id user) {
    const std::vector<Operand>& operands = analysis_[user].operands;
    for (const Operand& operand :
         std::span(operands).first(analysis_[user].op == Op::After ? 1 : operands.size())) {
      const Id id = operand.id;
      const Op op = analysis_[id].op;
      const bool is_outside = id != range && !analysis_.placement.runs_in(range, id);
      if (!is_outside || is_effect(op) || op == Op::Free || (is_constant(op) && analysis_.is_scalar(id)) ||
          !seen.insert(id).second)
        continue;
      const bool is_view = analysis_.facts[id].category == Category::View && !is_buffer(op);
      if (is_view || printer_.is_displacement(id)) take_operands(id);
      if (!is_view && !printer_.is_folded_away(id)) taken.push_back(id);
    }
  };
  take_operands(range);
  for (const Id id : analysis_.placement.inside(range)) take_operands(id);
  return taken;
}

void Outliner::print_call(std::span<const Id> loop) {
  std::vector<std::pair<Id, std::string>> old_names;
  const auto rename = [&](Id id, char prefix) {
    old_names.emplace_back(id, printer_.name(id));
    printer_.spell(id, fmt::format("{}{}", prefix, analysis_.params.size() + old_names.size()));
  };
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  const auto pass = [&](const std::string& type, const std::string& argument, const std::string& parameter) {
    arguments.push_back(argument);
    parameters.push_back(fmt::format("{}{} UIR_MAYBE_UNUSED", type, parameter));
  };
  std::set<Id> stored;
  for (const Id id : loop) {
    if (analysis_[id].op == Op::Store) stored.insert(analysis_.facts[id].buffer);
  }
  for (const Id id : taken_from_outside(loop[0])) {
    const std::string argument = printer_.name(id);
    const bool is_array = is_buffer(analysis_[id].op) || analysis_[id].op == Op::Const;
    if (!analysis_[id].find(Attr::Strided)) rename(id, 'v');  // its strides are named after it
    pass(fmt::format("{}{} {}", is_array && !stored.contains(id) ? "const " : "", c_type(analysis_.dtype(id)),
                     is_array ? "*restrict " : ""),
         argument, printer_.name(id));
  }
  for (const NumberArgument& number : printer_.arguments().all())
    pass(number.type + " ", number.name, number.name);
  if (!printer_.scratch.spots.empty()) pass("unsigned char *", "uir_scratch", "uir_scratch");
  if (printer_.scratch.thread_bytes != 0) pass("int ", "uir_threads", "uir_threads");
  for (const Id id : loop) {
    if (!printer_.name(id).empty() && analysis_[id].op != Op::Free)
      rename(id, analysis_[id].op == Op::Range ? 'r' : 'v');
  }

  CodeText caller = std::exchange(printer_.code, {});
  printer_.code.open("({})", parameters.empty() ? "void" : join(parameters, ", "));
  printer_.print(loop);
  printer_.code.close();
  const auto [function, is_new] = names_.try_emplace(
      printer_.code.text(), fmt::format("uir_{}_nest{}", printer_.options.function, names_.size()));
  if (is_new)
    functions_ +=
        fmt::format("static __attribute__((noinline)) void {}{}\n", function->second, function->first);
  printer_.code = std::move(caller);
  for (auto& [id, name] : old_names) printer_.spell(id, std::move(name));
  printer_.prelude.define("UIR_MAYBE_UNUSED",
                          [] { return "#define UIR_MAYBE_UNUSED __attribute__((unused))"; });
  printer_.code.line("{}({});", function->second, join(arguments, ", "));
}

}  // namespace uir
