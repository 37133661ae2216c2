// Arithmetic on vectors. Loads and stores are in vector_memory.cpp.
#include "emit_c/vector/vector_ops.h"

#include <algorithm>
#include <cmath>

#include "emit_c/halves.h"
#include "text/strings.h"
#include "uir/math/recipe.h"

namespace uir {

std::string VectorOps::type(DType dtype) {
  if (dtype == DType::Bool) dtype = DType::I32;
  const std::string name = fmt::format("uir_{}x{}", name_of(dtype), lanes_);
  return prelude_.define(name, [&] {
    return fmt::format("typedef {} {} __attribute__((vector_size({})));", c_type(dtype), name,
                       bytes_of(dtype) * lanes_);
  });
}

Lanes VectorOps::named(DType dtype, const std::string& name) const {
  return {name, dtype == DType::Bool ? fmt::format("({}[uir_l] & 1)", name) : name + "[uir_l]"};
}

Lanes VectorOps::spread(DType dtype, const std::string& scalar, std::optional<Word> constant) {
  const std::string macro = fmt::format("UIR_ALL{}", lanes_);
  prelude_.define(macro, [&] {
    return fmt::format("#define {}(T, x) ((T){{{}}})", macro,
                       join(std::vector<std::string>(lanes_, "x"), ", "));
  });
  return {fmt::format("{}({}, {}{})", macro, type(dtype), dtype == DType::Bool ? "-" : "", scalar), scalar,
          constant};
}

Lanes VectorOps::listed(DType dtype, const std::vector<Word>& words) {
  std::vector<std::string> elements(words.size());
  std::ranges::transform(words, elements.begin(), [&](Word word) {
    return dtype == DType::Bool && word != 0 ? "-1" : c_literal(prelude_, dtype, word);
  });
  return named(dtype, fmt::format("(({}){{{}}})", type(dtype), join(elements, ", ")));
}

Lanes VectorOps::offset_from(const std::string& start, const std::vector<int64_t>& offsets) {
  const Lanes steps = listed(DType::I32, {offsets.begin(), offsets.end()});
  return {fmt::format("({} + {})", start, steps.vector), fmt::format("({} + {})", start, steps.lane)};
}

Lanes VectorOps::declare(const std::string& name, DType dtype, const std::string& value) {
  code_.line("{} {} = {};", type(dtype), name, value);
  return named(dtype, name);
}

std::string VectorOps::number(DType dtype, Word word) {
  return spread(dtype, c_literal(prelude_, dtype, word)).vector;
}

std::string VectorOps::convert(const std::string& source, DType to) {
  return fmt::format("__builtin_convertvector({}, {})", source, type(to));
}

// `mask` has lanes as wide as `dtype`'s.
std::string VectorOps::select(DType dtype, const std::string& mask, const std::string& a,
                              const std::string& b) {
  prelude_.define("UIR_SELECT", [] {
    return "#define UIR_SELECT(T, I, mask, a, b) ((T)(((I)(mask) & (I)(a)) | (~(I)(mask) & (I)(b))))";
  });
  return fmt::format("UIR_SELECT({}, {}, {}, {}, {})", type(dtype),
                     bits_type(dtype == DType::Bool ? DType::I32 : dtype), mask, a, b);
}

// Unless the loop is unrolled, its vectors go through memory.
void VectorOps::define_each_lane() {
  prelude_.define("UIR_EACH_LANE", [] {
    return R"c(#define UIR_EACH_LANE(n) _Pragma("GCC unroll 64") for (int uir_l = 0; uir_l < n; uir_l++))c";
  });
}

void VectorOps::for_each_lane(const std::string& statement) {
  define_each_lane();
  code_.line("UIR_EACH_LANE({}) {};", lanes_, statement);
}

void VectorOps::define_by_lane(const std::string& name, DType dtype, const std::string& element) {
  declare(name, dtype, "{0}");
  for_each_lane(fmt::format("{}[uir_l] = {}{}", name, dtype == DType::Bool ? "-" : "", element));
}

void VectorOps::define_by_clamped_load(const std::string& name, DType dtype, const std::string& element,
                                       const std::string& index) {
  prelude_.include("string.h");
  declare(name, dtype, "{0}");
  code_.line("if ({0}[{1}] - {0}[0] == {1}) {{ const int uir_l = 0; memcpy(&{2}, &{3}, sizeof {2}); }} else",
             index, lanes_ - 1, name, element);
  for_each_lane(fmt::format("{}[uir_l] = {}", name, element));
}

void VectorOps::define(const std::string& name, const Operation& operation, const std::vector<Lanes>& in) {
  if (has_recipe(operation.op)) return follow_recipe(name, operation, in);
  if (operation.op == Op::Fma) {  // the macro repeats its arguments, so they get names
    const auto operand = [&](size_t k) {
      return in[k].vector.find('(') == std::string::npos
                 ? in[k].vector
                 : declare(fmt::format("uir_{}_in{}", name, k), operation.result, in[k].vector).vector;
    };
    const std::array operands = {operand(0), operand(1), operand(2)};
    return code_.line("{}({}, {}, {}, {});", fma_macro(operation.result), name, operands[0], operands[1],
                      operands[2]);
  }
  if (const std::optional<std::string> value = expression(name, operation, in)) {
    declare(name, operation.result, *value);
    return;
  }
  if (const std::optional<std::string> macro = rounding_macro(operation))
    return code_.line("{}({}, {});", *macro, name,
                      declare("uir_" + name + "_in", operation.result, in[0].vector).vector);
  std::vector<std::string> elements;
  elements.reserve(in.size());
  for (const Lanes& operand : in) elements.push_back(operand.lane);
  define_by_lane(name, operation.result, scalar_expression(prelude_, operation, elements));
}

// The products are printed for a CPU without the instruction. On any other, the C compiler drops them.
void VectorOps::define_by_pairs(const std::string& name, const Lanes& a, const Lanes& b,
                                const std::vector<Lanes>& products) {
  if (lanes_ < 4 || lanes_ > 16) return define(name, {Op::Add, DType::I32, DType::I32}, products);
  const std::string macro = fmt::format("UIR_PAIRS{}", lanes_);
  const std::string vector = type(DType::I32);
  const std::string halves = VectorOps(prelude_, code_, 2 * lanes_).type(DType::I16);
  const std::string unsigned_vector = type(DType::U32);
  prelude_.define(macro, [&] {
    const auto form = [&](std::string_view test, const std::string& suffix, const std::string& more) {
      return fmt::format(
          "{0}\n#define {1}(a, b, low, high) ((void)low, (void)high, __builtin_ia32_pmaddwd{2}(({3})(a), "
          "({3})(b){4}))\n",
          test, macro, suffix, halves, more);
    };
    const std::string forms = lanes_ == 4 ? form("#ifdef __SSE2__", "128", "")
                              : lanes_ == 8
                                  ? form("#ifdef __AVX2__", "256", "")
                                  : form("#if defined __AVX512BW__ && defined __clang__", "512", "") +
                                        form("#elif defined __AVX512BW__", "512_mask", ", a, 65535");
    return fmt::format("{0}#else\n#define {1}(a, b, low, high) (({2})(({3})(low) + ({3})(high)))\n#endif",
                       forms, macro, vector, unsigned_vector);
  });
  declare(
      name, DType::I32,
      fmt::format("{}({}, {}, {}, {})", macro, a.vector, b.vector, products[0].vector, products[1].vector));
}

// The extensions have no fma. This macro uses the target's instruction, or else does each half by itself, and
// in the end each lane.
std::string VectorOps::fma_macro(DType dtype) {
  const std::string macro = fmt::format("UIR_FMA_{}x{}", name_of(dtype), lanes_);
  const std::string vector = type(dtype);
  const int bits = bits_of(dtype) * lanes_;
  return prelude_.define(macro, [&] {
    std::string fallback = fmt::format(
        "{} v = {{0}}; for (int uir_l = 0; uir_l < {}; uir_l++) v[uir_l] = {}", vector, lanes_,
        scalar_expression(prelude_, {Op::Fma, dtype, dtype}, {"(a)[uir_l]", "(b)[uir_l]", "(c)[uir_l]"}));
    if (bits > 128) {
      const auto pick = [](const std::string& x, const std::string& y, int first, int count) {
        return shuffle(x, y, count, [&](int lane) { return first + lane; });
      };
      const int half = lanes_ / 2;
      fallback.clear();
      for (const int first : {0, half}) {
        fallback += fmt::format(
            "{}(v##_h{}, {}, {}, {}); \\\n  ", VectorOps(prelude_, code_, half).fma_macro(dtype), first,
            pick("a", "a", first, half), pick("b", "b", first, half), pick("c", "c", first, half));
      }
      fallback += fmt::format("{} v = {}", vector, pick("v##_h0", fmt::format("v##_h{}", half), 0, lanes_));
    }
    const std::string head = fmt::format("#define {}(v, a, b, c) ", macro);
    if (bits < 128 || bits > 512) return head + "\\\n  " + fallback;
    const std::string call = bits == 512   ? fmt::format("512_mask(a, b, c, {}, 4)", (1 << lanes_) - 1)
                             : bits == 256 ? "256(a, b, c)"
                                           : "(a, b, c)";
    return fmt::format("#ifdef {0}\n{1}{2} v = __builtin_ia32_vfmaddp{3}{4}\n#else\n{1}\\\n  {5}\n#endif",
                       bits == 512 ? "__AVX512F__" : "__FMA__", head, vector, info(dtype).x86_letter, call,
                       fallback);
  });
}

// Clang finds these instructions in a loop over the lanes. gcc, whose vectorizer is off, must be told.
std::optional<std::string> VectorOps::rounding_macro(const Operation& operation) {
  constexpr std::array kOps = {Op::Round, Op::Floor, Op::Ceil, Op::Trunc, Op::Sqrt};  // by rounding mode
  const DType dtype = operation.result;
  const int bits = bits_of(dtype) * lanes_;
  const auto mode = std::ranges::find(kOps, operation.op) - kOps.begin();
  if (mode == std::ssize(kOps) || !is_float(dtype) || is_half(dtype) || bits < 128 || bits > 512)
    return std::nullopt;
  const std::string macro = fmt::format("UIR_{}_{}x{}", name_of(operation.op), name_of(dtype), lanes_);
  const std::string vector = type(dtype);
  const std::string element = scalar_expression(prelude_, operation, {"(a)[uir_l]"});
  define_each_lane();
  return prelude_.define(macro, [&] {
    const bool is_root = operation.op == Op::Sqrt;
    const std::string call = fmt::format("{}p{}{}(a{}{})",
                                         is_root       ? "sqrt"
                                         : bits == 512 ? "rndscale"
                                                       : "round",
                                         info(dtype).x86_letter,
                                         bits == 256   ? "256"
                                         : bits == 128 ? ""
                                         : is_root     ? "512_mask"
                                                       : "_mask",
                                         is_root ? "" : fmt::format(", {}", 8 + mode),
                                         bits == 512 ? fmt::format(", a, {}, 4", (1 << lanes_) - 1) : "");
    return fmt::format(R"c(#if defined {0} && !defined __clang__
#define {1}(v, a) {2} v = __builtin_ia32_{3}
#else
#define {1}(v, a) {2} v = {{0}}; UIR_EACH_LANE({4}) v[uir_l] = {5}
#endif)c",
                       bits == 512 ? "__AVX512F__" : "__AVX__", macro, vector, call, lanes_, element);
  });
}

// The same goes for the least or greatest of two integers.
std::string VectorOps::integer_extreme(Op op, DType dtype, const std::string& a, const std::string& b) {
  const auto by_comparing = [&](const std::string& x, const std::string& y) {
    return select(dtype, fmt::format("{} {} {}", x, op == Op::Min ? "<" : ">", y), x, y);
  };
  if (dtype == DType::Bool || bytes_of(dtype) == 8 || bytes_of(dtype) * lanes_ != 32)
    return by_comparing(a, b);
  const std::string macro = fmt::format("UIR_{}_{}x{}", name_of(op), name_of(dtype), lanes_);
  const std::string usual = by_comparing("(a)", "(b)");
  prelude_.define(macro, [&] {
    const int width = bytes_of(dtype) / 2;
    return fmt::format(R"(#if defined __AVX2__ && !defined __clang__
#define {0}(a, b) (({1})__builtin_ia32_p{2}{3}{4}256( \
  ({5} __attribute__((vector_size(32))))(a), ({5} __attribute__((vector_size(32))))(b)))
#else
#define {0}(a, b) {6}
#endif)",
                       macro, type(dtype), name_of(op), is_signed(dtype) ? 's' : 'u',
                       std::string_view("bwd").at(width), std::array{"char", "short", "int"}.at(width),
                       usual);
  });
  return fmt::format("{}(({}), ({}))", macro, a, b);
}

void VectorOps::follow_recipe(const std::string& name, const Operation& operation,
                              const std::vector<Lanes>& arguments) {
  const Lanes& x = arguments[0];
  const MathFunction& function = math_function(operation.op, operation.result);
  std::vector<Lanes> results;
  for (const RecipeStep& step : function.usual) {
    if (step.operands.empty()) {
      results.push_back(step.op == Op::Param
                            ? arguments[step.bits]
                            : spread(step.dtype, c_literal(prelude_, step.dtype, step.bits), step.bits));
      continue;
    }
    std::vector<Lanes> in;
    in.reserve(step.operands.size());
    for (size_t operand : step.operands) in.push_back(results[operand]);
    const std::string part =
        &step == &function.usual.back() ? name : fmt::format("uir_{}_{}", name, results.size());
    // No result of a recipe depends on the bits of a NaN.
    define(part,
           {.op = step.op,
            .operand = function.usual[step.operands.back()].dtype,
            .result = step.dtype,
            .any_nan = true},
           in);
    results.push_back(named(step.dtype, part));
  }
  if (function.rare.empty()) return;
  const std::string magnitude =
      scalar_expression(prelude_, {Op::Abs, operation.result, operation.result}, {x.lane});
  const std::string limit =
      c_literal(prelude_, operation.result, from_double(operation.result, function.rare_from));
  for_each_lane(fmt::format("if ({} >= {}) {}[uir_l] = {}", magnitude, limit, name,
                            scalar_expression(prelude_, operation, {x.lane})));
}

// May declare vectors of its own first. Gives nothing for an op that must go lane by lane.
std::optional<std::string> VectorOps::expression(const std::string& name, const Operation& operation,
                                                 const std::vector<Lanes>& in) {
  const DType dtype = operation.operand;
  const std::string& a = in[0].vector;
  if (is_comparison(operation.op)) {
    if (operation.foregone || dtype == DType::Bool) return std::nullopt;
    return convert(fmt::format("{} {} {}", a, c_operator(operation.op), in[1].vector), DType::Bool);
  }
  switch (operation.op) {
    case Op::Where:
      return select(dtype, dtype == DType::Bool ? a : convert(a, integer_dtype(bytes_of(dtype), true)),
                    in[1].vector, in[2].vector);
    case Op::Min:
    case Op::Max: return extreme(operation.op, dtype, in[0], in[1]);
    case Op::Clamp:
      return extreme(Op::Min, dtype,
                     declare("uir_" + name + "_low", dtype, extreme(Op::Max, dtype, in[0], in[1])), in[2]);
    case Op::Cast: return cast(name, dtype, operation.result, a);
    case Op::Detach: return a;
    case Op::Bitcast: {
      if (is_half(dtype)) return std::nullopt;
      const std::string bits = fmt::format("({}){}", type(operation.result), a);
      return is_float(dtype) && !operation.any_nan
                 ? select(operation.result, a + " != " + a,
                          number(operation.result, canonical(dtype, from_double(dtype, NAN))), bits)
                 : bits;
    }
    default: break;
  }
  if (!is_float(dtype)) return integer_expression(operation, in);
  if (operation.op == Op::Neg) return "-" + a;
  if (operation.op == Op::Abs)
    return fmt::format("({})(({}){} & INT{}_MAX)", type(dtype), bits_type(dtype), a, bits_of(dtype));
  if (c_operator(operation.op).empty()) return std::nullopt;
  return fmt::format("{} {} {}", a, c_operator(operation.op), in[1].vector);
}

std::optional<std::string> VectorOps::integer_expression(const Operation& operation,
                                                         const std::vector<Lanes>& in) {
  const DType dtype = operation.result;
  const std::string& a = in[0].vector;
  const std::string& b = in.back().vector;
  const std::string own = type(dtype);
  const std::string wrapping = dtype == DType::Bool ? own : type(integer_dtype(bytes_of(dtype), false));
  const std::string count = fmt::format("({} & {})", b, bits_of(dtype) - 1);
  const std::string negated = fmt::format("({})-({}){}", own, wrapping, a);
  switch (operation.op) {
    case Op::Neg: return negated;
    case Op::Abs: return is_signed(dtype) ? select(dtype, a + " < 0", negated, a) : a;
    case Op::Not: return "~" + a;
    case Op::Shl: return fmt::format("({0})(({1}){2} << ({1}){3})", own, wrapping, a, count);
    case Op::Shr: return fmt::format("{} >> {}", a, count);
    case Op::Div:
    case Op::Mod:
      if (!operation.safe_divisor) return std::nullopt;
      return fmt::format("{} {} {}", a, c_operator(operation.op), b);
    default:
      return fmt::format("({0})(({1}){2} {3} ({1}){4})", own, wrapping, a, c_operator(operation.op), b);
  }
}

std::string VectorOps::extreme(Op op, DType dtype, const Lanes& a, const Lanes& b) {
  if (a.constant && !b.constant) return extreme(op, dtype, b, a);
  const char* beats = op == Op::Min ? "<" : ">";
  if (a.vector == b.vector) return a.vector;
  if (!is_float(dtype)) return integer_extreme(op, dtype, a.vector, b.vector);
  if (b.constant && !is_nan(dtype, *b.constant)) {
    // One comparison is enough: a NaN fails it and stays, and it is known which zero should win a tie.
    const double limit = to_double(dtype, *b.constant);
    const bool wins_ties = limit == 0 && std::signbit(limit) == (op == Op::Min);
    return select(dtype, fmt::format("{} {}{} {}", b.vector, beats, wins_ties ? "=" : "", a.vector), b.vector,
                  a.vector);
  }
  // Picked both ways round, the two differ only for zeros of opposite sign or a NaN. Their bits then settle
  // it.
  const auto pick = [&](const Lanes& x, const Lanes& y) {
    return fmt::format("({}){}", bits_type(dtype),
                       select(dtype, fmt::format("{} {} {}", x.vector, beats, y.vector), x.vector, y.vector));
  };
  if (op == Op::Min) return fmt::format("({})({} | {})", type(dtype), pick(a, b), pick(b, a));
  return fmt::format("({0})(({1} & {2}) | ({3})({4} != {4}) | ({3})({5} != {5}))", type(dtype), pick(a, b),
                     pick(b, a), bits_type(dtype), a.vector, b.vector);
}

std::string VectorOps::cast(const std::string& name, DType from, DType to, const std::string& source) {
  if (from == to) return source;
  if (from == DType::BF16 || to == DType::BF16) return bf16_cast(name, to, source);
  if (from == DType::F16 || to == DType::F16) return f16_cast(name, from, to, source);
  if (to == DType::Bool) return convert(source + " != 0", to);
  if (from == DType::Bool) return convert(source + " & 1", to);
  if (is_float(from) && !is_float(to)) return saturating_cast(name, from, to, source);
  // gcc converts lane by lane unless the width at most doubles, so narrow integers go in steps.
  if (is_integer(from) && bytes_of(from) < 4 && bytes_of(to) > 2 * bytes_of(from)) {
    const DType wider = integer_dtype(2 * bytes_of(from), true);
    return cast(name, wider, to, convert(source, wider));
  }
  return convert(source, to);
}

std::string VectorOps::bf16_cast(const std::string& name, DType to, const std::string& source) {
  if (to == DType::F32) return fmt::format("({})({} << 16)", type(to), convert(source, DType::U32));
  const std::string bits =
      declare("uir_" + name + "_bits", DType::U32, fmt::format("({}){}", type(DType::U32), source)).vector;
  return convert(select(DType::U32, source + " != " + source, number(DType::U32, 0x7fc0),
                        fmt::format("({0} + 0x7fff + ({0} >> 16 & 1)) >> 16", bits)),
                 to);
}

// Machines convert eight lanes at a time.
std::string VectorOps::f16_cast(const std::string& name, DType from, DType to, const std::string& source) {
  if (lanes_ != 8) {
    const std::string whole = declare("uir_" + name + "_all", from, source).vector;
    const int part = std::max(lanes_ / 2, 8);
    const auto converted = [&](int first) {
      return VectorOps(prelude_, code_, part)
          .f16_cast(fmt::format("{}At{}", name, first), from, to,
                    shuffle(whole, whole, part, [&](int lane) { return (first + lane) % lanes_; }));
    };
    const std::string low = converted(0);
    return shuffle(low, lanes_ > 8 ? converted(part) : low, lanes_, std::identity());
  }
  scalar_expression(prelude_, {Op::Cast, from, to}, {"a"});  // for a machine that cannot
  prelude_.define("UIR_WIDEN_F16", eight_halves_macros);
  type(to);
  const std::string operand = declare("uir_" + name + "_from", from, source).vector;
  code_.line("UIR_{}_F16(uir_{}_to, {});", is_half(from) ? "WIDEN" : "NARROW", name, operand);
  return "uir_" + name + "_to";
}

std::string VectorOps::saturating_cast(const std::string& name, DType from, DType to,
                                       const std::string& source) {
  const auto real = [&](Wide value) { return number(from, from_double(from, static_cast<double>(value))); };
  const std::string low = real(lowest(to));
  const std::string known = is_signed(to) ? declare("uir_" + name + "_real", from,
                                                    select(from, source + " == " + source, source, real(0)))
                                                .vector
                                          : source;
  const std::string raised =
      declare("uir_" + name + "_low", from, select(from, known + " > " + low, known, low)).vector;
  if (bytes_of(to) < 4) {
    const std::string high = real(highest(to));
    return convert(convert(select(from, raised + " < " + high, raised, high), DType::I32), to);
  }
  // The highest integer of a wide type is no float, so it is put in after the conversion.
  const std::string fits = raised + " < " + real(highest(to) + 1);
  return select(to, convert(fits, integer_dtype(bytes_of(to), true)),
                convert(select(from, fits, raised, real(0)), to), number(to, static_cast<Word>(highest(to))));
}

}  // namespace uir
