// A pass that divides by a power of two with a shift, and takes the remainder with a mask.
//
//   shift_pass < program.uir
#include <uir/uir.h>

#include <bit>
#include <iostream>

using namespace uir;

void use_shifts(Program& program, const Config& /*config*/, Analyses& analyses) {
  for (const Node& node : program.statements()) {
    if (!node.is("div") && !node.is("mod")) continue;
    const int64_t divisor = node.operand(1).integer().value_or(0);
    if (divisor < 1 || !std::has_single_bit<uint64_t>(divisor)) continue;

    // -7 / 2 is -3, but -7 >> 1 is -4. So the dividend must never be negative.
    const std::optional<Interval> interval = analyses.interval(node.operand(0));
    if (!interval || interval->lo < 0) continue;

    const Builder builder(node);  // new statements go just below the old one
    const Value<> dividend(node.operand(0));
    program.replace(
        node, node.is("div") ? dividend >> std::countr_zero<uint64_t>(divisor) : dividend & (divisor - 1));
  }
}

int main() try {
  Program program = Program::parse({std::istreambuf_iterator<char>(std::cin), {}}, "<stdin>");
  Analyses analyses(program);
  use_shifts(program, {}, analyses);
  program.verify();
  std::cout << program.text();
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
