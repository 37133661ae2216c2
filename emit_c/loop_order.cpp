// Clang's vectorizer takes all stores through one pointer for a single access, and so finds no dependence
// between them. It then makes the first store for several iterations, and only afterwards the second. That is
// wrong if two of those iterations have the same address, as they can when it is loaded, clamped or divided.
// One store in an inner loop is enough, since that loop may be unrolled.
#include "emit_c/loop_order.h"

#include "verifier/dependence/values.h"

namespace uir {
namespace {

// Interleaving is vectorizing with one lane, and changes the order in the same way.
constexpr std::string_view kInOrder =
    R"c(/* Clang may reorder the stores of iterations that scatter to the same element. */
#ifdef __clang__
#define UIR_IN_ORDER _Pragma("clang loop vectorize(disable) interleave(disable)")
#else
#define UIR_IN_ORDER
#endif
)c";

// Whether it is a store that moves, while the loop runs, by anything but multiples of counters.
bool scatters(const Analysis& analysis, Id loop, Id statement) {
  if (analysis[statement].op != Op::Store) return false;
  const auto jumps = [&](const auto& term) {
    return analysis[term.first].op != Op::Range && analysis.placement.runs_in(loop, term.first);
  };
  return std::ranges::any_of(
      place_of(analysis, analysis[statement].operand(0)).axes, [&](const IndexSum& axis) {
        return std::ranges::any_of(expanded(ProgramValues{analysis}, axis.values).terms, jumps);
      });
}

}  // namespace

void keep_in_order(Printer& printer, Id loop) {
  // A threaded loop is proved right in any order.
  if (printer.prelude.dialect != Dialect::C || printer.scratch.threaded_loops.contains(loop)) return;
  if (std::ranges::any_of(printer.analysis.placement.inside(loop),
                          [&](Id id) { return scatters(printer.analysis, loop, id); }))
    printer.code.line("{}", printer.prelude.define("UIR_IN_ORDER", [] { return std::string(kInOrder); }));
}

}  // namespace uir
