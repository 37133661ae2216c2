#include "uir/math/evaluate.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "uir/error.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

// Makes a Kernel of a function of one, two or three elements of type T.
// The oracle spends most of its time in this loop, which g++ does not unroll unless it is told to.
template <class T, class Function>
Kernel lift(Function /*stateless*/) {
  return [](Word* out, const Word* a, [[maybe_unused]] const Word* b, [[maybe_unused]] const Word* c,
            size_t count) {
#pragma GCC unroll 8
    for (size_t k = 0; k < count; k++) {
      if constexpr (std::is_invocable_v<Function, T>) {
        out[k] = to_word(Function()(from_word<T>(a[k])));
      } else if constexpr (std::is_invocable_v<Function, T, T>) {
        out[k] = to_word(Function()(from_word<T>(a[k]), from_word<T>(b[k])));
      } else {
        out[k] = to_word(Function()(from_word<T>(a[k]), from_word<T>(b[k]), from_word<T>(c[k])));
      }
    }
  };
}

template <class T>
T minimum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || (a == b && std::signbit(a))) return a;
  }
  return a < b ? a : b;
}

template <class T>
T maximum(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || (a == b && !std::signbit(a))) return a;
  }
  return a > b ? a : b;
}

// Integer arithmetic is done in an unsigned Word, where C++ wraps too, and then cut to its own width.
template <class T>
Kernel integer_kernel(Op op) {
  constexpr Word kCountMask = 8 * sizeof(T) - 1;
  constexpr auto kMinusOne = [](T b) { return std::is_signed_v<T> && b == static_cast<T>(-1); };
  using IsMinusOne = decltype(kMinusOne);
  switch (op) {
    case Op::Add: return lift<T>([](T a, T b) { return T(to_word(a) + to_word(b)); });
    case Op::Sub: return lift<T>([](T a, T b) { return T(to_word(a) - to_word(b)); });
    case Op::Mul: return lift<T>([](T a, T b) { return T(to_word(a) * to_word(b)); });
    case Op::Neg: return lift<T>([](T a) { return T(0 - to_word(a)); });
    case Op::Abs: return lift<T>([](T a) { return a > 0 ? a : T(0 - to_word(a)); });
    case Op::Div:
      return lift<T>([](T a, T b) { return b == 0 ? T(0) : IsMinusOne()(b) ? T(0 - to_word(a)) : T(a / b); });
    case Op::Mod:
      return lift<T>([](T a, T b) {
        // Most remainders in an index change nothing, and a division is slow.
        if (b == 0 || to_word(a) < to_word(std::max(b, T(0)))) return a;
        return IsMinusOne()(b) ? T(0) : T(a % b);
      });
    case Op::Not: return lift<T>([](T a) { return T(~to_word(a)); });
    case Op::Shl: return lift<T>([](T a, T b) { return T(to_word(a) << (to_word(b) & kCountMask)); });
    case Op::Shr: return lift<T>([](T a, T b) { return T(a >> (to_word(b) & kCountMask)); });
    default: return nullptr;
  }
}

template <Op kOp, class T>
void follow_recipe(Word* out, const Word* a, const Word* b, const Word* /*c*/, size_t count) {
  math_function(kOp, std::is_same_v<T, float> ? DType::F32 : DType::F64).apply(out, a, b, count);
}

// Not every C library's fma rounds as it should: musl's, which the browser has, can round a subnormal float
// twice. The product of two floats or halves is exact in a double, and so is the error of adding the third.
template <class T>
T fused(T a, T b, T c) {
  const double product = static_cast<double>(a) * static_cast<double>(b);
  const double sum = product + static_cast<double>(c);
  const double from_c = sum - product;
  const double error = (product - (sum - from_c)) + (static_cast<double>(c) - from_c);
  return T(rounded_to_odd(sum, error));
}

// And with doubles it loses the sign of a product that underflows, if it is to add 0.
double fused(double a, double b, double c) { return c == 0 && a != 0 && b != 0 ? a * b : std::fma(a, b, c); }

template <class T>
Kernel float_kernel(Op op) {
  switch (op) {
    case Op::Add: return lift<T>([](T a, T b) { return a + b; });
    case Op::Sub: return lift<T>([](T a, T b) { return a - b; });
    case Op::Mul: return lift<T>([](T a, T b) { return a * b; });
    case Op::Div: return lift<T>([](T a, T b) { return a / b; });
    case Op::Neg: return lift<T>([](T a) { return -a; });
    case Op::Abs: return lift<T>([](T a) { return std::fabs(a); });
    case Op::Fma: return lift<T>([](T a, T b, T c) { return fused(a, b, c); });
    case Op::Sqrt: return lift<T>([](T a) { return std::sqrt(a); });
    case Op::Floor: return lift<T>([](T a) { return std::floor(a); });
    case Op::Ceil: return lift<T>([](T a) { return std::ceil(a); });
    case Op::Detach: return lift<T>([](T a) { return a; });
    case Op::Trunc: return lift<T>([](T a) { return std::trunc(a); });
    case Op::Round: return lift<T>([](T a) { return std::nearbyint(a); });
    case Op::Exp: return follow_recipe<Op::Exp, T>;
    case Op::Log: return follow_recipe<Op::Log, T>;
    case Op::Sin: return follow_recipe<Op::Sin, T>;
    case Op::Cos: return follow_recipe<Op::Cos, T>;
    case Op::Tanh: return follow_recipe<Op::Tanh, T>;
    case Op::Erf: return follow_recipe<Op::Erf, T>;
    case Op::Log1p: return follow_recipe<Op::Log1p, T>;
    case Op::Expm1: return follow_recipe<Op::Expm1, T>;
    case Op::Pow: return follow_recipe<Op::Pow, T>;
    case Op::Atan2: return follow_recipe<Op::Atan2, T>;
    default: return nullptr;
  }
}

template <class T>
constexpr DType kHalfDType = std::is_same_v<T, Float16> ? DType::F16 : DType::BF16;

// Widens the operands, applies the op to f32, and rounds the result.
void apply_in_f32(Op op, DType half, Word* out, const std::array<const Word*, 3>& operands, size_t count) {
  std::array<std::vector<Word>, 3> wide;
  for (size_t k = 0; k < info(op).min_operands; k++) {
    wide[k].resize(count);
    kernel_for(Op::Cast, half, DType::F32)(wide[k].data(), operands[k], nullptr, nullptr, count);
  }
  kernel_for(op, DType::F32, DType::F32)(out, wide[0].data(), wide[1].data(), wide[2].data(), count);
  if (!is_comparison(op)) kernel_for(Op::Cast, DType::F32, half)(out, out, nullptr, nullptr, count);
}

template <Op kOp, class T>
void in_f32(Word* out, const Word* a, const Word* b, const Word* c, size_t count) {
  apply_in_f32(kOp, kHalfDType<T>, out, {a, b, c}, count);
}

template <class T>
Kernel half_kernel(Op op) {
#define UIR_KERNEL(op, ...) in_f32<Op::op, T>,
  constexpr std::array kKernels = {UIR_OPS(UIR_KERNEL)};
#undef UIR_KERNEL
  return op == Op::Fma ? lift<T>([](T a, T b, T c) { return fused(a, b, c); })
                       : kKernels[static_cast<size_t>(op)];
}

template <class To, class From>
To convert(From value) {
  if constexpr (kIsHalf<From>) {
    return convert<To>(static_cast<double>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    return value >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
To reinterpret(From value) {
  if constexpr (std::is_floating_point_v<From>) {
    if (std::isnan(value)) value = std::numeric_limits<From>::quiet_NaN();
  } else if constexpr (kIsHalf<From>) {
    value.bits = canonical(kHalfDType<From>, value.bits);
  }
  return from_word<To>(to_word(value));
}

template <class T>
Kernel converting_kernel(Op op, DType result) {
  return with_type(result, [op]<class To>(To) -> Kernel {
    if (op == Op::Cast) return lift<T>([](T a) { return convert<To>(a); });
    if constexpr (sizeof(To) == sizeof(T)) return lift<T>([](T a) { return reinterpret<To>(a); });
    return nullptr;
  });
}

template <class T>
Kernel typed_kernel(Op op) {
  switch (op) {
    case Op::Min: return lift<T>([](T a, T b) { return minimum(a, b); });
    case Op::Max: return lift<T>([](T a, T b) { return maximum(a, b); });
    case Op::Clamp: return lift<T>([](T v, T lo, T hi) { return minimum(maximum(v, lo), hi); });
    case Op::CmpLt: return lift<T>([](T a, T b) { return a < b; });
    case Op::CmpLe: return lift<T>([](T a, T b) { return a <= b; });
    case Op::CmpEq: return lift<T>([](T a, T b) { return a == b; });
    case Op::CmpNe: return lift<T>([](T a, T b) { return a != b; });
    default: break;
  }
  if constexpr (std::is_same_v<T, bool>) {
    return op == Op::Not ? lift<T>([](T a) { return !a; }) : nullptr;
  } else if constexpr (std::is_floating_point_v<T>) {
    return float_kernel<T>(op);
  } else {
    return integer_kernel<T>(op);
  }
}

}  // namespace

Kernel kernel_for(Op op, DType operand, DType result) {
  switch (op) {  // these are the same on whole words, whatever the dtype
    case Op::And: return lift<Word>([](Word a, Word b) { return a & b; });
    case Op::Or: return lift<Word>([](Word a, Word b) { return a | b; });
    case Op::Xor: return lift<Word>([](Word a, Word b) { return a ^ b; });
    case Op::Where: return lift<Word>([](Word condition, Word a, Word b) { return condition != 0 ? a : b; });
    default: break;
  }
  const Kernel kernel = with_type(operand, [&]<class T>(T) {
    if (is_conversion(op)) return converting_kernel<T>(op, result);
    if constexpr (kIsHalf<T>) {
      return half_kernel<T>(op);
    } else {
      return typed_kernel<T>(op);
    }
  });
  if (!kernel) throw fault("{} has no meaning for {}", name_of(op), name_of(operand));
  return kernel;
}

Word identity_of(Op fold, DType dtype) {
  switch (fold) {
    case Op::Mul: return from_double(dtype, 1);
    case Op::And: return is_signed(dtype) ? ~Word{0} : static_cast<Word>(highest(dtype));
    case Op::Min: return is_float(dtype) ? from_double(dtype, INFINITY) : static_cast<Word>(highest(dtype));
    case Op::Max: return is_float(dtype) ? from_double(dtype, -INFINITY) : static_cast<Word>(lowest(dtype));
    default: return 0;
  }
}

}  // namespace uir
