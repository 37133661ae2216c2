#include "emit_c/printer.h"

#include "emit_c/atomics.h"
#include "emit_c/leaves.h"
#include "emit_c/loop_order.h"
#include "emit_c/names.h"
#include "emit_c/origins.h"
#include "emit_c/vector/vector_loop.h"
#include "text/strings.h"

namespace uir {

constexpr int64_t kFewStrips = 32;

Printer::Printer(const Analysis& analysis, const EmitOptions& options)
    : analysis(analysis),
      options(options),
      tuned(analysis.is_tuned()),
      scratch(plan_scratch(analysis)),
      names_(c_names(analysis, options.annotate)),
      used_(analysis.program.size(), false) {
  for (Id id : analysis.placement.order) {
    if (analysis[id].op == Op::Load) used_[analysis.facts[id].buffer] = true;
  }
  for (Id id : analysis.program.ids_backwards()) {
    if (!analysis.placement.needed[id]) continue;
    const bool only_in_addresses = analysis[id].op == Op::Shrink || (is_displacement(id) && !used_[id]);
    for (const Operand& operand : analysis[id].operands) {
      if (!only_in_addresses && is_displacement(operand.id)) used_[operand.id] = true;
    }
  }
}

// In the tuned form, a constant that is added to an offset goes into the address. Neighbouring accesses then
// differ by a constant, and need no register each.
bool Printer::is_displacement(Id id) const {
  const Statement& statement = analysis[id];
  return tuned && statement.op == Op::Add && analysis.dtype(id) == DType::I32 &&
         !analysis.facts[id].may_wrap && is_constant(analysis[statement.operand(1)].op);
}

std::string Printer::value(Id id) {
  if (is_constant(analysis[id].op)) return c_literal(prelude, analysis.dtype(id), analysis.elements(id)[0]);
  mentioned_.insert(id);
  return name(id);
}

Operation Printer::operation(Id id) const {
  const Statement& statement = analysis[id];
  const Id last = statement.operands.back().id;
  const Interval divisor = analysis.interval(last);
  return {.op = statement.op,
          .operand = analysis.dtype(last),
          .result = analysis.dtype(id),
          .never_wraps = tuned && !analysis.facts[id].may_wrap,
          .safe_divisor = !divisor.holds(0) && !divisor.holds(-1),
          .foregone = analysis.interval(id).is_point() ||
                      (statement.operand(0) == last && !is_float(analysis.dtype(last)))};
}

std::string Printer::array_of(Id view) {
  const Id buffer = analysis.facts[view].buffer;
  return buffer == Id::None ? name(analysis[view].operand(0))
                            : value(analysis.is_sparse(view) ? analysis.leaf_of(view) : buffer);
}

bool Printer::is_shared(Id access) const {
  return std::ranges::any_of(analysis.placement.loops_around(access), [&](Id loop) {
    return scratch.threaded_loops.contains(loop) &&
           !analysis.placement.runs_in(loop, analysis.facts[access].buffer);
  });
}

std::string Printer::position_of(Id view, const std::function<std::string(Id)>& offset) {
  return position_text(address(view), offset);
}

std::string Printer::position_text(const Address& address, const std::function<std::string(Id)>& offset) {
  std::vector<std::string> parts;
  for (const auto& [pitch, index] : address.pitched) {
    const std::string steps = sum_text(index, offset);
    if (steps == "0") continue;
    parts.push_back(fmt::format("{} * {}", steps.find(' ') == std::string::npos ? steps : "(" + steps + ")",
                                arguments().text(address.buffer, pitch)));
  }
  if (const std::string dense = sum_text(address.dense, offset); dense != "0" || parts.empty())
    parts.push_back(dense);
  return join(parts, " + ");
}

// Whether a position can be summed as an int, even with its displacements taken out.
bool Printer::fits_32_bits(const Affine<Id>& sum) const {
  Wide most = Interval::point(sum.constant).magnitude();
  for (std::pair<Id, Wide> term : sum.terms) {
    auto& [id, scale] = term;
    if (analysis.dtype(id) == DType::U32 || scale < 0) return false;
    for (; is_displacement(id); id = analysis[id].operand(0))
      most += analysis.interval(analysis[id].operand(1)).magnitude() * scale;
    most += analysis.interval(id).magnitude() * scale;
  }
  return most <= highest(DType::I32);
}

Affine<Id> Printer::folded(const Affine<Id>& sum) const {
  Affine<Id> result;
  auto constant = static_cast<Word>(sum.constant);
  for (std::pair<Id, Wide> term : sum.terms) {
    auto& [id, scale] = term;
    for (; is_displacement(id); id = analysis[id].operand(0))
      constant += analysis.elements(analysis[id].operand(1))[0] * static_cast<Word>(scale);
    if (is_constant(analysis[id].op)) {
      constant += analysis.elements(id)[0] * static_cast<Word>(scale);
    } else {
      result.add_term(id, scale);
    }
  }
  result.constant = static_cast<int64_t>(constant);
  return result;
}

// The bounds proof keeps every partial sum here within the buffer, so none can overflow. A CPU likes them
// in 64 bits, and a GPU in 32.
std::string Printer::sum_text(const Affine<Id>& sum, const std::function<std::string(Id)>& offset) {
  const bool wide = tuned && !(prelude.dialect == Dialect::Cuda && fits_32_bits(sum));
  const Affine<Id> position = folded(sum);
  std::vector<std::pair<Id, int64_t>> by_axis(position.terms.begin(), position.terms.end());
  std::ranges::stable_sort(by_axis, std::greater(), [](const auto& term) { return std::abs(term.second); });
  std::vector<std::string> terms;
  for (const auto& [id, scale] : by_axis) {
    const char* widen = (wide && (scale != 1 || terms.empty())) || scale < 0 ? "(int64_t)" : "";
    terms.push_back(widen + offset(id) + (scale == 1 ? "" : fmt::format(" * {}", scale)));
  }
  if (prelude.dialect == Dialect::Cuda && position.constant < 0 && !terms.empty())
    return fmt::format("{} - {}", join(terms, " + "), Word{0} - static_cast<Word>(position.constant));
  if (position.constant != 0 || terms.empty()) terms.push_back(number_text(position.constant));
  return join(terms, " + ");
}

std::string Printer::element(Id view) {
  return fmt::format("{}[{}]", array_of(view), position_of(view, [&](Id id) { return value(id); }));
}

void Printer::annotate(Id id) {
  if (!options.annotate) return;
  std::vector<std::string> parts;
  if (analysis.program.line(id) > 0) parts.push_back(fmt::format("line {}", analysis.program.line(id)));
  if (analysis.has_interval(id)) parts.push_back("in " + analysis.interval(id).text());
  if (!parts.empty()) code.remark(join(parts, ", "));
}

CodeText::Marking Printer::printing(Id id) { return {code, options.mark_origins ? origin_mark(id) : ""}; }

void Printer::print(std::span<const Id> statements) {
  std::vector<std::string> releases;
  for (size_t k = 0; k < statements.size(); k++) {
    const Statement& statement = analysis[statements[k]];
    if (statement.op == Op::Range) {
      print_loop(statements[k]);
      k += analysis.placement.inside(statements[k]).size() + 1;
    } else if (statement.op == Op::Leaves || (statement.op == Op::Alloc && statement.is_sparse())) {
      releases.push_back(print_resource(statements[k]));
    } else {
      print_statement(statements[k]);
    }
  }
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    code.close();
    code.line("{}", *release);
  }
}

// A sparse alloc or a list of leaves. The rest of the body runs only if there is memory for it, and is
// followed by the line that this gives.
std::string Printer::print_resource(Id id) {
  const auto origin = printing(id);
  const Id buffer = analysis.facts[id].buffer;
  const std::string layout = layout_name(prelude, analysis, buffer);
  if (id == buffer) {
    code.line("uir_sparse *{} = uir_sparse_make(&{});", name(id), layout);
  } else {
    code.line("const uir_list uir_list_{} = uir_list_leaves(&{}, {}->root, 0);", name(id), layout,
              value(buffer));
    code.line("uir_leaf *const uir_leaves_{0} = uir_list_{0}.leaves;", name(id));
    code.line("const int32_t {0} = (int32_t)uir_list_{0}.count;", name(id));
  }
  annotate(id);
  code.line("if ({}) UIR_SET(&uir_status, 1);", id == buffer ? "!" + name(id) : name(id) + " < 0");
  code.open("else");
  return fmt::format("{}{});", id == buffer ? "uir_sparse_free(" : "free(uir_leaves_", name(id));
}

void Printer::open_loop(Id range) {
  const auto origin = printing(range);
  keep_in_order(*this, range);
  code.open("for (int32_t {0} = 0; {0} < {1}; {0}++)", name(range), value(analysis[range].operand(0)));
  annotate(range);
}

void Printer::close_loop(Id range) {
  const auto origin = printing(analysis.placement.end_of[range]);
  code.close();
}

void Printer::print_loop(Id range) {
  const auto origin = printing(range);
  if (tuned && print_vector_loop(*this, range)) return;
  const bool threaded = scratch.threaded_loops.contains(range);
  const size_t start = code.text().size();
  if (threaded) mentioned_.clear();
  open_loop(range);
  const bool streamed_before = std::exchange(streams, false);
  print(analysis.placement.inside(range));
  if (threaded && std::exchange(streams, false)) code.line("UIR_FENCE();");
  streams |= streamed_before;
  close_loop(range);
  if (threaded) code.insert_if_openmp(start, threading_pragma(range));
}

// OpenMP shares a variable by its address, and would load it again after every store. So the tuned form gives
// each thread its own copy of what the loop takes from outside.
std::string Printer::threading_pragma(Id range) {
  std::vector<std::string> copied;
  for (const NumberArgument& argument : tuned ? arguments().all() : std::vector<NumberArgument>())
    copied.push_back(argument.name);
  for (Id id : mentioned_) {
    const bool is_array =
        (analysis[id].op == Op::Alloc && !scratch.spots.contains(id) && !analysis[id].is_sparse()) ||
        analysis[id].op == Op::Const;
    if ((tuned || is_leaf(analysis[id].op)) && id != range && !is_array && analysis[id].op != Op::Free &&
        !analysis.placement.runs_in(range, id))
      copied.push_back(name(id));
  }
  // A few strips whose number follows a size seldom share out evenly in advance.
  const Reach count = analysis.reach(analysis[range].operand(0));
  const bool takes_turns =
      tuned && count.is_exact() && !count.lo().is_constant() && count.lo().typical() <= kFewStrips;
  return fmt::format("#pragma omp parallel for{}{}{}", takes_turns ? " schedule(dynamic)" : "",
                     scratch.thread_bytes != 0 ? " num_threads(uir_threads)" : "",
                     copied.empty() ? "" : " firstprivate(" + join(copied, ", ") + ")");
}

void Printer::print_statement(Id id) {
  const auto origin = printing(id);
  const Statement& statement = analysis[id];
  const std::string type = c_type(analysis.dtype(id));
  if (is_folded_away(id)) return;
  if (is_arithmetic(statement.op)) {
    std::vector<std::string> arguments;
    arguments.reserve(statement.operands.size());
    for (const Operand& operand : statement.operands) arguments.push_back(value(operand.id));
    code.line("{} {} = {};", type, name(id), scalar_expression(prelude, operation(id), arguments));
  } else if (statement.op == Op::Load) {
    refresh_leaf(*this, id);
    std::string word = element(statement.operand(0));
    if (statement.mask() != Id::None)
      word = fmt::format("({})({} & {})", type,
                         is_shared(id) ? atomic_load_text(prelude, analysis.dtype(id), word) : word,
                         value(statement.mask()));
    code.line("{} {} = {}{};", type, name(id), word, analysis.dtype(id) == DType::Bool ? " != 0" : "");
  } else if (statement.op == Op::Store) {
    statement.deactivates ? print_deactivate(*this, id) : print_store(id);
  } else if (is_leaf(statement.op)) {
    print_leaf(*this, id);
  } else if (statement.op == Op::Origin) {
    print_origin(*this, id);
  } else if (statement.op == Op::Shrink && analysis.facts[id].category == Category::Value) {
    code.line("{} {} = {};", type, name(id), element(id));
  } else if (statement.op == Op::Alloc) {
    return print_alloc(id);
  } else if (statement.op == Op::Const && !analysis.is_scalar(id)) {
    return print_table(id);
  } else {
    return;
  }
  annotate(id);
}

void Printer::print_store(Id id) {
  const Statement& store = analysis[id];
  refresh_leaf(*this, id);
  std::vector<std::string> tests;
  if (store.gate() != Id::None) tests.push_back(value(store.gate()));
  if (analysis.is_sparse(id)) tests.push_back(activation_test(*this, id));
  const std::string target = element(store.operand(0));
  const std::string term = value(store.operand(1));
  code.line("{}{}", tests.empty() ? "" : fmt::format("if ({}) ", join(tests, " && ")),
            analysis.overwrites(id) ? fmt::format("{} = {};", target, term)
                                    : update_text(prelude, analysis, id, is_shared(id), target, term,
                                                  store.mask() == Id::None ? "" : value(store.mask())));
}

void Printer::print_alloc(Id id) {
  const std::string type = c_type(analysis.dtype(id));
  const int64_t count = element_count(analysis.shape(id));
  const bool zeroed = analysis[id].is_zeroed();
  const auto spot = scratch.spots.find(id);
  if (spot == scratch.spots.end()) {
    // A few zeros cost nothing, and spare the reader a compiler's doubts about uninitialized use.
    code.line("{}{} {}[{}]{};", tuned && count >= 8 ? "_Alignas(64) " : "", type, name(id), count,
              zeroed || count <= 64 ? " = {0}" : "");
    annotate(id);
    if (!used_[id]) code.line("(void){};", name(id));
    return;
  }
  const std::string own = spot->second.per_thread ? fmt::format("{} + (size_t)UIR_THREAD * {} + ",
                                                                arguments().text(scratch.shared_bytes),
                                                                arguments().text(scratch.thread_bytes))
                                                  : "";
  code.line("{0} *{1} = ({0} *)(uir_scratch + {2}{3});", type, name(id), own,
            arguments().text(spot->second.offset));
  annotate(id);
  if (!zeroed) return;
  prelude.include("string.h");
  code.line("memset({0}, 0, {1} * sizeof *{0});", name(id), arguments().text(analysis.extents(id).product()));
}

void Printer::print_table(Id id) {
  std::vector<std::string> elements;
  for (Word word : analysis.elements(id)) elements.push_back(c_literal(prelude, analysis.dtype(id), word));
  code.line("static const {} {}[{}] = {{{}}};", c_type(analysis.dtype(id)), name(id), elements.size(),
            join(elements, ", "));
  annotate(id);
}

}  // namespace uir
