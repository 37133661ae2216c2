// The definitions of exp, log, sin and cos. Their bits are part of the language: no change here may alter
// a result.
//
// Each brings its argument into a small range, sums a Taylor series there, and undoes the reduction.
#include <numbers>
#include <tuple>

#include "uir/math/recipe_writer.h"

namespace uir {
namespace {

// What differs between f32 and f64.
struct Format {
  DType real;
  DType integer;  // of the same width
  int fraction_bits;
  int bias;
  double ln2_high;   // ln 2, rounded to the dtype
  double ln2_low;    // what that rounding lost
  double exp_limit;  // exp is 0 or infinite beyond it
  int exp_degree;
  int log_terms;
  int sine_degree;
  int cosine_degree;
};

constexpr Format kF32 = {DType::F32, DType::I32, 23, 127, 0x1.62e43p-1, -0x1.05c61p-29, 110, 7, 4, 9, 10};
constexpr Format kF64 = {DType::F64, DType::I64, 52, 1023, 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 750,
                         13,         10,         17, 16};

// pi/2 as a sum of three doubles.
constexpr std::array<double, 3> kHalfPi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                           -0x1.f1976b7ed8fbcp-110};

// The fraction 2/pi, 48 bits at a time.
constexpr std::array<int64_t, 25> kTwoOverPi = {
    0xa2f9836e4e44, 0x1529fc2757d1, 0xf534ddc0db62, 0x95993c439041, 0xfe5163abdebb,
    0xc561b7246e3a, 0x424dd2e00649, 0x2eea09d1921c, 0xfe1deb1cb129, 0xa73ee88235f5,
    0x2ebb4484e99c, 0x7026b45f7e41, 0x3991d6398353, 0x39f49c845f8b, 0xbdf9283b1ff8,
    0x97ffde05980f, 0xef2f118b5a0a, 0x6d1f6d367ecf, 0x27cb09b74f46, 0x3f669e5fea2d,
    0x7527bac7ebe5, 0xf17b3d0739f7, 0x8a5292ea6bfb, 0x5fb11f8d5d08, 0x56033046fc7b};

double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// coefficient(0) + coefficient(1) x + ... up to x^degree, by Horner's rule.
template <class Coefficient>
Term polynomial(Term x, int degree, Coefficient coefficient) {
  Term sum = x.constant(coefficient(degree));
  for (int n = degree - 1; n >= 0; n--) sum = fma(sum, x, x.constant(coefficient(n)));
  return sum;
}

// The integer nearest to x * factor. Adding 1.5 * 2^fraction_bits pushes the fraction out of a float, and
// leaves the integer in its lowest bits.
struct Nearest {
  Term real;
  Term low_bits;  // those of the integer plus `excess`; the high ones mean nothing
};

// `excess` must be even, or ties would round the other way.
Nearest nearest(Term x, double factor, const Format& format, int excess = 0) {
  const double shifter = std::ldexp(1.5, format.fraction_bits) + excess;
  const Term shifted = fma(x, factor, x.constant(shifter));
  return {shifted - shifter, shifted.bitcast(format.integer)};
}

// x = k ln 2 + r, so exp x = 2^k exp r. The power comes in two halves, each of them a normal number.
// Each half needs the exponent's bias, so k comes with twice that.
Term exponential(Term argument, const Format& format) {
  const Term x = clamp(argument, -format.exp_limit, format.exp_limit);
  const Nearest k = nearest(x, std::numbers::log2e, format, 2 * format.bias);
  const Term r = fma(k.real, -format.ln2_low, fma(k.real, -format.ln2_high, x));
  const Term series = polynomial(r, format.exp_degree, [](int n) { return 1 / factorial(n); });
  const auto power = [&](Term n) { return (n << format.fraction_bits).bitcast(format.real); };
  const Term half = k.low_bits >> 1;
  return series * power(half) * power(k.low_bits - half);
}

// x = 2^k (1 + f) with 1 + f near 1. With s = f / (2 + f), log(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ...,
// and 2s = f - s f, which keeps the largest term exact.
Term logarithm(Term x, const Format& format) {
  const Term subnormal = x < std::ldexp(1, 1 - format.bias);
  const Term bits = where(subnormal, x * 0x1p54, x).bitcast(format.integer);
  const Term exponent =
      (bits - bits.exactly(from_double(format.real, std::numbers::sqrt2 / 2))) >> format.fraction_bits;
  const Term f = (bits - (exponent << format.fraction_bits)).bitcast(format.real) - 1;
  const Term k =
      exponent.cast(DType::I32).cast(format.real) - where(subnormal, x.constant(54), x.constant(0));
  const Term s = f / (f + 2);
  const Term z = s * s;
  const Term tail = z * polynomial(z, format.log_terms - 1, [](int n) { return 2.0 / (2 * n + 3); });
  const Term finite = fma(k, format.ln2_high, f + fma(s, tail - f, k * format.ln2_low));
  const Term special = where(equals(x, 0), x.constant(-INFINITY), where(x < 0, x.constant(NAN), x));
  return where((x.constant(0) < x) & (x < INFINITY), finite, special);
}

// x = quadrant * pi/2 + high + low, where |high| is at most about pi/4. All in f64.
struct Angle {
  Term quadrant;  // modulo 4
  Term high;
  Term low;
};

// a + b as its rounded value and the error of that rounding.
std::pair<Term, Term> exact_sum(Term a, Term b) {
  const Term sum = a + b;
  const Term from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

Angle reduce_modest(Term x) {
  const Nearest k = nearest(x, 2 / std::numbers::pi, kF64);
  const Term rest = fma(k.real, -kHalfPi[0], x);  // exact
  const Term product = k.real * -kHalfPi[1];
  const auto [high, error] = exact_sum(rest, product);
  return {k.low_bits, high, fma(k.real, -kHalfPi[2], error + fma(k.real, -kHalfPi[1], -product))};
}

// Multiplies by as many bits of 2/pi as a huge x needs. The leading ones only add whole turns, so x's
// exponent picks the five pieces that matter.
Angle reduce_huge(Term x, const Format& format) {
  constexpr size_t kPieces = 5;
  const int most_skipped = (format.bias - 54) / 48;
  const Term bits = x.bitcast(DType::I64);
  const Term skipped = clamp((((bits >> 52) & 0x7ff) - (1023 + 54)) / 48, 0, most_skipped);
  const Term y = (bits - ((skipped * 48) << 52)).bitcast(DType::F64);

  std::vector<Term> pieces;
  for (size_t k = 0; k < kPieces + most_skipped; k++)
    pieces.push_back(x.constant(static_cast<double>(kTwoOverPi[k])));
  for (size_t step = std::bit_floor(static_cast<size_t>(most_skipped)); step > 0; step /= 2) {
    const Term stay = equals(skipped & static_cast<double>(step), 0);
    for (size_t k = 0; k < kPieces + step - 1 && k + step < pieces.size(); k++) {
      pieces[k] = where(stay, pieces[k], pieces[k + step]);
    }
  }

  Term quadrant = x.constant(0);
  Term high = quadrant;
  Term low = quadrant;
  for (size_t k = 0; k < kPieces; k++) {
    const Term piece = pieces[k] * std::ldexp(1, -48 * static_cast<int>(k + 1));
    const Term product = y * piece;
    for (const Term part : {product, fma(y, piece, -product)}) {
      const auto [sum, error] = exact_sum(high, part - round(part * 0.25) * 4);
      const Term whole = round(sum);
      quadrant = quadrant + whole;
      std::tie(high, low) = exact_sum(sum - whole, low + error);
    }
  }
  const Term radians = high * kHalfPi[0];
  const Term lost = fma(low, kHalfPi[0], fma(high, kHalfPi[1], fma(high, kHalfPi[0], -radians)));
  return {quadrant.cast(DType::I64), radians, lost};
}

// An f32 is worked out in f64 with a shorter series, and rounded once at the end.
Term sine_or_cosine(Op op, Term argument, const Format& format, bool huge) {
  const Term x = format.real == DType::F64 ? argument : argument.cast(DType::F64);
  const Angle angle = huge ? reduce_huge(x, format) : reduce_modest(x);
  const Term z = angle.high * angle.high;
  const auto series = [&](int first, int last) {
    return polynomial(z, (last - first) / 2,
                      [&](int n) { return (n % 2 == 0 ? -1 : 1) / factorial(first + 2 * n); });
  };
  const Term sine = angle.high + fma(angle.high * z, series(3, format.sine_degree), angle.low);
  const Term cosine = fma(z, series(2, format.cosine_degree), -(angle.high * angle.low)) + 1;
  const Term quadrant = op == Op::Cos ? angle.quadrant + 1 : angle.quadrant;
  const Term magnitude = where(equals(quadrant & 1, 0), sine, cosine);
  Term result = where(equals(quadrant & 2, 0), magnitude, -magnitude);
  if (huge) result = where(abs(x) < INFINITY, result, x.constant(NAN));
  if (op == Op::Sin) result = where(equals(x, 0), x, result);  // keeps the sign of a zero
  return format.real == DType::F64 ? result : result.cast(format.real);
}

MathFunction define(Op op, const Format& format) {
  MathFunction function;
  const Term x = Term::argument(function.usual, format.real);
  if (op == Op::Exp) {
    exponential(x, format);
  } else if (op == Op::Log) {
    logarithm(x, format);
  } else {
    sine_or_cosine(op, x, format, false);
    sine_or_cosine(op, Term::argument(function.rare, format.real), format, true);
    function.rare_from = 0x1p20;
  }
  return function;
}

}  // namespace

const MathFunction& math_function(Op op, DType dtype) {
  static const std::array<MathFunction, 8> functions = {
      define(Op::Exp, kF32), define(Op::Exp, kF64), define(Op::Log, kF32), define(Op::Log, kF64),
      define(Op::Sin, kF32), define(Op::Sin, kF64), define(Op::Cos, kF32), define(Op::Cos, kF64)};
  return functions[2 * (static_cast<size_t>(op) - static_cast<size_t>(Op::Exp)) +
                   (dtype == DType::F64 ? 1 : 0)];
}

}  // namespace uir
