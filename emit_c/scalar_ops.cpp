#include "emit_c/scalar_ops.h"

#include <cmath>

#include "emit_c/halves.h"
#include "text/strings.h"
#include "uir/literal.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

// C promotes narrow types to a signed int, where a product can overflow.
std::string unsigned_type(DType dtype) { return bytes_of(dtype) == 8 ? "uint64_t" : "uint32_t"; }

std::string libm(Prelude& prelude, std::string_view name, DType dtype) {
  prelude.include("math.h");
  return std::string(name).append(info(dtype).c_suffix);
}

std::string recipe_body(Prelude& prelude, const Recipe& recipe, std::string_view indent) {
  std::vector<std::string> names;
  std::string text;
  for (const RecipeStep& step : recipe) {
    if (step.operands.empty()) {
      names.push_back(step.op == Op::Param ? std::string(step.bits == 0 ? "a" : "b")
                                           : c_literal(prelude, step.dtype, step.bits));
      continue;
    }
    std::vector<std::string> arguments;
    arguments.reserve(step.operands.size());
    for (size_t operand : step.operands) arguments.push_back(names[operand]);
    names.push_back(fmt::format("t{}", names.size()));
    const Operation operation = {step.op, recipe[step.operands.back()].dtype, step.dtype};
    text += fmt::format("{}{} {} = {};\n", indent, c_type(step.dtype), names.back(),
                        scalar_expression(prelude, operation, arguments));
  }
  return fmt::format("{}{}return {};\n", text, indent, names.back());
}

std::string math_body(Prelude& prelude, Op op, DType dtype) {
  const MathFunction& function = math_function(op, dtype);
  if (function.rare.empty()) return recipe_body(prelude, function.usual, "  ");
  const std::string limit = c_literal(prelude, dtype, from_double(dtype, function.rare_from));
  const std::string rare = recipe_body(prelude, function.rare, "    ");
  return fmt::format("  if ({}(a) >= {}) {{\n{}  }}\n{}", libm(prelude, "fabs", dtype), limit, rare,
                     recipe_body(prelude, function.usual, "  "));
}

std::string bitcast_body(Prelude& prelude, DType from, DType to) {
  prelude.include("string.h");
  std::string text = fmt::format("  {} result;\n  memcpy(&result, &a, sizeof result);\n", c_type(to));
  if (!is_float(from)) return text + "  return result;\n";
  const std::string is_nan =
      is_half(from) ? fmt::format("(a & 0x7fff) > {:#x}", infinity_bits(from)) : "a != a";
  return text + fmt::format("  return {} ? {} : result;\n", is_nan,
                            c_literal(prelude, is_half(to) ? DType::U16 : to,
                                      canonical(from, from_double(from, NAN))));
}

// What a helper function returns, in terms of its parameters a and b.
std::string helper_result(Prelude& prelude, const Operation& operation) {
  const Op op = operation.op;
  const DType dtype = operation.operand;
  const DType result = operation.result;
  const std::string negated = fmt::format("({})(0 - ({})a)", c_type(dtype), unsigned_type(dtype));
  switch (op) {
    case Op::Abs: return is_signed(dtype) ? "a < 0 ? " + negated + " : a" : "a";
    case Op::Div:
      return fmt::format("b == 0 ? 0 : {}({})(a / b)", is_signed(dtype) ? "b == -1 ? " + negated + " : " : "",
                         c_type(dtype));
    case Op::Mod:
      return fmt::format("b == 0 ? a : {}({})(a % b)", is_signed(dtype) ? "b == -1 ? 0 : " : "",
                         c_type(dtype));
    case Op::Min:
    case Op::Max: {
      const char* wins = op == Op::Min ? "a < b" : "a > b";
      if (!is_float(dtype)) return fmt::format("{} ? a : b", wins);
      prelude.include("math.h");
      return fmt::format("{} || a != a || (a == b && {}signbit(a)) ? a : b", wins, op == Op::Min ? "" : "!");
    }
    case Op::Cast: {
      const auto end = [&](Wide limit) {
        return c_literal(prelude, dtype, from_double(dtype, static_cast<double>(limit)));
      };
      const auto whole = [&](Wide limit) { return c_literal(prelude, result, static_cast<Word>(limit)); };
      return fmt::format("a != a ? 0 : a <= {} ? {} : a >= {} ? {} : ({})a", end(lowest(result)),
                         whole(lowest(result)), end(highest(result) + 1), whole(highest(result)),
                         c_type(result));
    }
    default: return fmt::format("a {} b", c_operator(op));
  }
}

std::string helper_body(Prelude& prelude, const Operation& operation) {
  if (has_recipe(operation.op)) return math_body(prelude, operation.op, operation.operand);
  if (operation.op == Op::Bitcast) return bitcast_body(prelude, operation.operand, operation.result);
  if (is_half(operation.operand) || is_half(operation.result))
    return half_cast_body(prelude, operation.operand, operation.result);
  return fmt::format("  return {};\n", helper_result(prelude, operation));
}

std::string call_helper(Prelude& prelude, const Operation& operation,
                        const std::vector<std::string>& arguments) {
  const std::string name =
      fmt::format("uir_{}_{}{}", name_of(operation.op), name_of(operation.operand),
                  is_conversion(operation.op) ? fmt::format("_{}", name_of(operation.result)) : "");
  prelude.define(name, [&] {
    const std::string type = c_type(operation.operand);
    const std::string body = helper_body(prelude, operation);
    const bool has_floats = is_float(operation.operand) || is_float(operation.result);
    const char* qualifiers =
        prelude.dialect == Dialect::C
            ? (is_half(operation.operand) || is_half(operation.result) ? "__attribute__((unused)) static"
                                                                       : "static")
        : has_floats ? "__device__"
                     : "__host__ __device__";
    return fmt::format("{} inline {} {}({} a{}) {{\n{}}}\n", qualifiers, c_type(operation.result), name, type,
                       arguments.size() > 1 ? ", " + type + " b" : "", body);
  });
  return fmt::format("{}({})", name, join(arguments, ", "));
}

// nvcc fuses `a * b + c` by default, but leaves these alone. Empty for an op that never rounds.
std::string cuda_intrinsic(Op op, DType dtype) {
  if (op == Op::Fma) return fmt::format("__fma{}_rn", info(dtype).c_suffix);
  if (op != Op::Add && op != Op::Sub && op != Op::Mul && op != Op::Div && op != Op::Sqrt) return "";
  return fmt::format("__{}{}_rn", info(dtype).cuda_letter, name_of(op));
}

std::string float_expression(Prelude& prelude, const Operation& operation,
                             const std::vector<std::string>& in) {
  const auto call = [&](std::string_view name) {
    return fmt::format("{}({})", libm(prelude, name, operation.operand), join(in, ", "));
  };
  if (prelude.dialect == Dialect::Cuda) {
    const std::string intrinsic = cuda_intrinsic(operation.op, operation.operand);
    if (!intrinsic.empty()) return fmt::format("{}({})", intrinsic, join(in, ", "));
  }
  switch (operation.op) {
    case Op::Neg: return fmt::format("(-{})", in[0]);
    case Op::Detach: return in[0];
    case Op::Abs: return call("fabs");
    case Op::Round: return call("rint");
    case Op::Min:
    case Op::Max: return call_helper(prelude, operation, in);
    default: break;
  }
  if (has_recipe(operation.op)) return call_helper(prelude, operation, in);
  if (c_operator(operation.op).empty()) return call(name_of(operation.op));  // C rounds these correctly
  return fmt::format("({} {} {})", in[0], c_operator(operation.op), in[1]);
}

std::string integer_expression(Prelude& prelude, const Operation& operation,
                               const std::vector<std::string>& in) {
  const std::string type = c_type(operation.result);
  const std::string wide = unsigned_type(operation.result);
  const std::string_view symbol = c_operator(operation.op);
  const std::string count = fmt::format("({} & {})", in.back(), bits_of(operation.result) - 1);
  switch (operation.op) {
    case Op::Neg: return fmt::format("({})(0 - ({}){})", type, wide, in[0]);
    case Op::Not:
      return operation.result == DType::Bool ? fmt::format("(!{})", in[0])
                                             : fmt::format("({})~({}){}", type, wide, in[0]);
    case Op::Shl: return fmt::format("({})(({}){} << {})", type, wide, in[0], count);
    case Op::Shr: return fmt::format("({})({} >> {})", type, in[0], count);
    case Op::Div:
    case Op::Mod:
      return operation.safe_divisor ? fmt::format("({})({} {} {})", type, in[0], symbol, in[1])
                                    : call_helper(prelude, operation, in);
    default: break;
  }
  if (symbol.empty()) return call_helper(prelude, operation, in);
  const bool sums = operation.op == Op::Add || operation.op == Op::Sub || operation.op == Op::Mul;
  if (operation.result == DType::Bool || (sums && operation.never_wraps && operation.result == DType::I32)) {
    return fmt::format("({} {} {})", in[0], symbol, in[1]);
  }
  return fmt::format("({})(({}){} {} ({}){})", type, wide, in[0], symbol, wide, in[1]);
}

std::string float_literal(Prelude& prelude, DType dtype, double value) {
  if (!std::isfinite(value)) {
    prelude.include("math.h");
    return fmt::format("{}{}", dtype == DType::F64 ? "(double)" : "", std::isnan(value) ? "NAN" : "INFINITY");
  }
  std::string text = value == 0 ? "0x0p+0" : fmt::format("{:a}", value);  // fmt 10 writes 0 as 0x0p-1022
  if (text.find('.') == std::string::npos) text.insert(text.find('p'), ".0");
  return text.append(info(dtype).c_suffix);
}

}  // namespace

std::string c_type(DType dtype) { return std::string(info(dtype).c_type); }

std::string c_literal(Prelude& prelude, DType dtype, Word word) {
  if (is_half(dtype)) return fmt::format("{:#06x}", canonical(dtype, word));
  if (is_float(dtype)) {
    const double value = to_double(dtype, canonical(dtype, word));
    const std::string magnitude = float_literal(prelude, dtype, std::fabs(value));
    return std::signbit(value) ? "(-" + magnitude + ")" : magnitude;
  }
  const Wide value = to_wide(dtype, word);
  if (value < 0 && value == lowest(dtype)) return fmt::format("INT{}_MIN", bits_of(dtype));
  if (bytes_of(dtype) == 8)
    return fmt::format("{}INT64_C({})", is_signed(dtype) ? "" : "U", number_text(value));
  return number_text(value) + (dtype == DType::U32 ? "u" : "");
}

std::string_view c_operator(Op op) {
  switch (op) {
    case Op::Add: return "+";
    case Op::Sub: return "-";
    case Op::Mul: return "*";
    case Op::Div: return "/";
    case Op::Mod: return "%";
    case Op::And: return "&";
    case Op::Or: return "|";
    case Op::Xor: return "^";
    case Op::CmpLt: return "<";
    case Op::CmpLe: return "<=";
    case Op::CmpEq: return "==";
    case Op::CmpNe: return "!=";
    default: return "";
  }
}

std::string scalar_expression(Prelude& prelude, const Operation& operation,
                              const std::vector<std::string>& arguments) {
  const std::vector<std::string>& in = arguments;
  if (is_comparison(operation.op)) {
    return operation.foregone ? call_helper(prelude, operation, in)
                              : fmt::format("({} {} {})", in[0], c_operator(operation.op), in[1]);
  }
  switch (operation.op) {
    case Op::Where: return fmt::format("({} ? {} : {})", in[0], in[1], in[2]);
    case Op::Clamp: {
      if (prelude.dialect == Dialect::C && operation.result != DType::Bool &&
          bytes_of(operation.result) == 1) {
        // x86 has no conditional move of bytes, so a clamp of them would branch on the data.
        return fmt::format("({}){}", c_type(operation.result),
                           scalar_expression(prelude, {Op::Clamp, DType::I32, DType::I32}, in));
      }
      const std::string raised =
          call_helper(prelude, {Op::Max, operation.operand, operation.result}, {in[0], in[1]});
      return call_helper(prelude, {Op::Min, operation.operand, operation.result}, {raised, in[2]});
    }
    case Op::Cast:
      if (operation.result == DType::Bool) return fmt::format("({} != 0)", in[0]);
      if (is_half(operation.operand) || is_half(operation.result) ||
          (is_float(operation.operand) && !is_float(operation.result)))
        return call_helper(prelude, operation, in);
      return fmt::format("({}){}", c_type(operation.result), in[0]);
    case Op::Bitcast: return call_helper(prelude, operation, in);
    default:
      return is_float(operation.result) ? float_expression(prelude, operation, in)
                                        : integer_expression(prelude, operation, in);
  }
}

}  // namespace uir
