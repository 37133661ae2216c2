#include "tests/random/draft.h"

namespace uir::testing {

Name Draft::param(DType dtype, const Shape& shape) {
  return {line("param slot={} dtype={} shape={}", slots_++, name_of(dtype), list_text(shape)), dtype, shape};
}

DType Draft::any_dtype() {
  return random.one_in(2) ? random.pick(std::array{DType::F32, DType::F32, DType::I32})
                          : static_cast<DType>(random.between(0, kDTypes.size() - 1));
}

std::string Draft::literal(DType dtype) {
  return value_text(dtype, random.one_in(4) ? random.edge(dtype) : random.small(dtype));
}

Name Draft::converted(const Name& value, DType dtype) {
  if (value.dtype == dtype) return value;
  const bool by_bits = bytes_of(dtype) == bytes_of(value.dtype) && dtype != DType::Bool &&
                       value.dtype != DType::Bool && random.one_in(4);
  return {line("{} {} dtype={}", by_bits ? "bitcast" : "cast", value.text, name_of(dtype)), dtype,
          value.shape};
}

Name Draft::arithmetic(const Name& a, const std::vector<Name>& others) {
  std::vector<Op> ops;
  for (const OpInfo& op : all_ops()) {
    const bool common = op.op == Op::Add || op.op == Op::Mul;
    if (is_arithmetic(op.op) && op.op != Op::Bitcast && holds(op.domain, a.dtype))
      ops.insert(ops.end(), common ? 4 : 1, op.op);
  }
  const Op op = random.pick(ops);
  if (op == Op::Cast) return converted(a, any_dtype());
  Shape shape = a.shape;
  const auto other = [&](DType dtype) {
    const Name chosen = random.pick(others);
    const std::optional<Shape> both = broadcast(shape, chosen.shape);
    if (!both || random.one_in(4)) return literal(dtype);
    shape = *both;
    return converted(chosen, dtype).text;
  };
  std::vector<std::string> operands = {a.text};
  if (op == Op::Where) operands.insert(operands.begin(), other(DType::Bool));
  while (operands.size() < info(op).min_operands) operands.push_back(other(a.dtype));
  if (operands.size() == 2 && random.one_in(3)) std::swap(operands[0], operands[1]);
  std::string words;
  for (const std::string& operand : operands) words += " " + operand;
  return {line("{}{}", name_of(op), words), is_comparison(op) ? DType::Bool : a.dtype, shape};
}

}  // namespace uir::testing
