// The file around the statements: its guards, its function, and the scratch memory.
#include "emit_c/emit_c.h"

#include "emit_c/leaves.h"
#include "emit_c/names.h"
#include "emit_c/outline.h"
#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

// gcc's vectorizer fuses some multiplies with adds, and drops the rounding between some casts, even with
// contraction off.
constexpr std::string_view kFloatGuard =
    R"(/* Every float operation is rounded by itself, whatever the compiler's flags. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#elif defined __GNUC__
#pragma GCC optimize("fp-contract=off", "no-tree-vectorize")
#endif
)";

constexpr std::string_view kThreads = R"(#ifdef _OPENMP
#include <omp.h>
#define UIR_THREADS omp_get_max_threads()
#define UIR_THREAD omp_get_thread_num()
#else
#define UIR_THREADS 1
#define UIR_THREAD 0
#endif
)";

void check_name(const std::string& name) {
  if (!is_free_c_name(name))
    throw input_error(
        "'{}' cannot name the function: it must be a C identifier that C and its library do not use",
        excerpt(name));
}

std::string signature(const Analysis& analysis, const std::string& function, const IdMap<std::string>& names,
                      std::string_view qualifier) {
  const std::vector<bool> stored = analysis.stored_slots();
  std::vector<std::string> parameters;
  for (size_t slot = 0; slot < stored.size(); slot++) {
    const Id param = analysis.params[slot];
    parameters.push_back(fmt::format("{}{} *{}{}", stored[slot] ? "" : "const ",
                                     analysis.is_sparse(param) ? "uir_sparse" : c_type(analysis.dtype(param)),
                                     qualifier, names[param]));
  }
  Prelude unused;
  for (const NumberArgument& number : Arguments(analysis, names, unused).all())
    parameters.push_back(number.type + " " + number.name);
  return fmt::format("int {}({})", function, parameters.empty() ? "void" : join(parameters, ", "));
}

void get_scratch(Printer& printer) {
  const ScratchPlan& scratch = printer.scratch;
  printer.prelude.include("stdlib.h");
  std::string bytes = printer.arguments().text(scratch.shared_bytes);
  if (scratch.thread_bytes != 0) {
    printer.prelude.define("UIR_THREADS", [] { return std::string(kThreads); });
    printer.code.line("const int uir_threads = UIR_THREADS;");
    bytes += fmt::format(" + (size_t)uir_threads * {}", printer.arguments().text(scratch.thread_bytes));
  }
  printer.code.line("unsigned char *uir_block = malloc(63 + (size_t){});", bytes);
  printer.code.line("if (!uir_block) return 1;");
  printer.code.line("unsigned char *uir_scratch = uir_block + -(uintptr_t)uir_block % 64;");
}

void start_clock(Printer& printer) {
  printer.prelude.include("time.h");
  printer.prelude.define("uir_lap", [&] {
    return fmt::format(R"(double uir_line_ms[{}];
static double uir_lap(struct timespec *last) {{
  const struct timespec before = *last;
  timespec_get(last, TIME_UTC);
  return (double)(last->tv_sec - before.tv_sec) * 1e3 + (double)(last->tv_nsec - before.tv_nsec) / 1e6;
}})",
                       last_line_of(printer.analysis) + 1);
  });
  printer.code.line("struct timespec uir_clock = {{0, 0}};");
  printer.code.line("uir_lap(&uir_clock);");
}

void print_statements(Printer& printer, Outliner& outliner) {
  const Analysis& analysis = printer.analysis;
  const Placement& placement = analysis.placement;
  if (!outliner.is_wanted() && !printer.options.profile) return printer.print(placement.order);
  for (std::span<const Id> rest = placement.order; !rest.empty();) {
    const Id id = rest[0];
    const bool is_loop = analysis[id].op == Op::Range;
    const std::span<const Id> whole = rest.first(is_loop ? placement.inside(id).size() + 2 : 1);
    rest = rest.subspan(whole.size());
    if (is_loop && outliner.is_wanted()) {
      outliner.print_call(whole);
    } else {
      printer.print(whole);
    }
    if (printer.options.profile && (is_loop || analysis[id].op == Op::Alloc))
      printer.code.line("uir_line_ms[{}] += uir_lap(&uir_clock);", analysis.program.line(id));
  }
}

// Vectors need neighbours side by side, so where the caller may spread them out, the usual case has a copy.
void print_body(Printer& printer, Outliner& outliner) {
  const std::string is_dense = printer.tuned ? printer.arguments().dense_inside() : "";
  if (is_dense.empty()) return print_statements(printer, outliner);
  for (const bool dense : {true, false}) {
    printer.dense_inside = dense;
    printer.code.open("{}", dense ? fmt::format("if ({})", is_dense) : "else");
    print_statements(printer, outliner);
    printer.code.close();
  }
}

}  // namespace

uint32_t last_line_of(const Analysis& analysis) {
  uint32_t last = 0;
  for (const Id id : analysis.placement.order) last = std::max(last, analysis.program.line(id));
  return last;
}

std::string emit_c(const Analysis& analysis, const EmitOptions& options) {
  check_name(options.function);
  Printer printer(analysis, options);
  CodeText& code = printer.code;
  code.open("{}", signature(analysis, options.function, printer.names(), "restrict "));
  for (Id param : analysis.params) {
    if (!analysis.placement.needed[param]) code.line("(void){};", printer.name(param));
    for (const size_t axis : analysis.strided_axes(param))
      code.line("(void){};", printer.arguments().stride(param, axis));
  }
  printer.arguments().print_checks(code, "2", "3");
  for (Id param : analysis.params) {
    if (analysis.is_sparse(param))
      code.line("if (!uir_has_layout({}, &{})) return 4;", printer.name(param),
                layout_name(printer.prelude, analysis, param));
  }
  if (analysis.has_sparse()) code.line("int uir_status = 0;");
  if (!printer.scratch.spots.empty()) get_scratch(printer);
  if (options.profile) start_clock(printer);
  Outliner outliner(printer);
  print_body(printer, outliner);
  if (printer.streams) code.line("UIR_FENCE();");
  if (!printer.scratch.spots.empty()) code.line("free(uir_block);");
  code.line("return {};", analysis.has_sparse() ? "uir_status" : "0");
  code.close();
  const std::string handles = handle_functions(printer.prelude, analysis, options.function, true);

  std::string text = "/* Generated by uirc. */\n";
  for (const std::string& header : printer.prelude.headers()) text += "#include <" + header + ">\n";
  return fmt::format("{}\n{}\n{}{}{}{}{}", text, kFloatGuard, printer.prelude.preceding(),
                     printer.prelude.definitions(), outliner.functions(), code.text(), handles);
}

std::string emit_c_header(const Analysis& analysis, const EmitOptions& options) {
  check_name(options.function);
  const IdMap<std::string> names = c_names(analysis, true);
  const std::vector<bool> stored = analysis.stored_slots();
  std::vector<std::vector<std::string>> rows;
  for (size_t slot = 0; slot < stored.size(); slot++) {
    const Id param = analysis.params[slot];
    rows.push_back({names[param], type_text(analysis.dtype(param), analysis.extents(param)),
                    std::string(stored[slot] ? "written" : "only read") +
                        (analysis.is_sparse(param) ? ", as a sparse handle" : "")});
  }
  Prelude unused;
  std::vector<std::vector<std::string>> numbers;
  for (const NumberArgument& number : Arguments(analysis, names, unused).all())
    numbers.push_back({number.name, number.meaning});
  const bool has_strides = numbers.size() > analysis.free_sizes.size();
  std::string table = table_text(rows, "", " *   ") + table_text(numbers, "", " *   ");
  if (!numbers.empty())
    table +=
        " * Returns 2 for a size outside its range, and 3 if an array that is written overlaps itself. "
        "Otherwise:\n";
  const std::string handles = handle_functions(unused, analysis, options.function, false);
  if (!handles.empty())
    table +=
        " * Returns 4 for a handle of another layout, and 1 if there was no memory for a leaf. Otherwise:\n";
  return fmt::format(R"(/* Generated by uirc. */
#ifndef UIR_KERNEL_{0}_H
#define UIR_KERNEL_{0}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{4}/* Each pointer is to a {3}, and no two may overlap.
{1} * Returns 0, or non-zero if there was no scratch memory. Calls share no state, so they may run at once. */
{2};
{5}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     options.function, table, signature(analysis, options.function, names, ""),
                     has_strides ? "row-major array's first element" : "dense row-major array",
                     handles.empty() ? "" : "typedef struct uir_sparse uir_sparse;\n\n", handles);
}

}  // namespace uir
