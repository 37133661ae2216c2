// exp and log, and the functions that are made from their parts.
#include <numbers>
#include <optional>
#include <span>

#include "uir/math/formats.h"

namespace uir::math {
namespace {

// erf is x + x P(x^2) below 1, and 1 - exp Q(x - 1) from there on. These are P and Q, fitted by least squares
// at Chebyshev nodes, with Q's error weighted by 1 - erf. Each coefficient was rounded before the next was
// fitted.
constexpr std::array kErfNear32 = {0.128379166,  -0.376126289,    0.112836182,   -0.0268551242,
                                   0.0051907259, -0.000803065428, 7.91990169e-05};
constexpr std::array kErfFar32 = {-1.84960556,  -2.63896513,    -0.84313488,   -0.0414377972,
                                  0.0097843837, -0.00174594333, 0.000163854973};
constexpr std::array kErfNear64 = {0.12837916709551256,     -0.37612638903183471,    0.11283791670943219,
                                   -0.026866170643026575,   0.0052239776057290289,   -0.000854832591965114,
                                   0.0001205529346521502,   -1.4924712509522804e-05, 1.6447154868122808e-06,
                                   -1.6206608356867929e-07, 1.3712628814674872e-08,  -7.7830720472567541e-10};
constexpr std::array kErfFar64 = {-1.8496055099332485,     -2.638967514234718,      -0.84310725636254802,
                                  -0.041561097959812839,   0.010033824484099516,    -0.0019778968447570111,
                                  0.00023729876767327796,  2.6344758748443592e-05,  -2.7292266064302842e-05,
                                  9.800568998307563e-06,   -2.2622601646058952e-06, 3.0102729670957769e-07,
                                  6.2196905097671512e-09,  -1.3351308593999523e-08, 3.1044015320029824e-09,
                                  -3.5176797835806237e-10, 1.6848188722010795e-11};

// Enough for a result that is then rounded to f32.
constexpr Format kShortF64 = [] {
  Format format = kF64;
  format.exp_degree = 9;
  format.log_terms = 7;
  return format;
}();

// The multiple of ln 2 that is nearest to x. Its bits come with twice the exponent's bias, since 2^k is made
// in two halves, each of them a normal number.
Nearest doublings_in(Term x, const Format& format) {
  return nearest(x, std::numbers::log2e, format, 2 * format.bias);
}

Term power_of_two(Term biased, const Format& format) {
  return (biased << format.fraction_bits).bitcast(format.real);
}

Term doubled(Term value, const Nearest& k, const Format& format) {
  const Term half = k.low_bits >> 1;
  return value * power_of_two(half, format) * power_of_two(k.low_bits - half, format);
}

// exp(x + more) / 2^k, less 1.
Pair growth(Term x, std::optional<Term> more, const Nearest& k, const Format& format) {
  const Term high = fma(k.real, -format.ln2_high, x);  // exact
  const Term low = more ? fma(k.real, -format.ln2_low, *more) : k.real * -format.ln2_low;
  const Term r = high + low;
  return {high,
          fma(r * r, polynomial(r, format.exp_degree - 1, [](int n) { return 1 / factorial(n + 2); }), low)};
}

Pair plus(Pair a, Term b) {
  const auto [high, low] = exact_sum(a.high, b);
  return {high, low + a.low};
}

// x = 2^k (1 + f), with 1 + f near 1.
struct Octaves {
  Term k;
  Term f;
};

Octaves octaves_in(Term x, const Format& format) {
  const Term subnormal = x < std::ldexp(1, 1 - format.bias);
  const Term bits = where(subnormal, x * 0x1p54, x).bitcast(format.integer);
  const Term exponent =
      (bits - bits.exactly(from_double(format.real, std::numbers::sqrt2 / 2))) >> format.fraction_bits;
  const Term f = (bits - (exponent << format.fraction_bits)).bitcast(format.real) - 1;
  return {exponent.cast(DType::I32).cast(format.real) - where(subnormal, x.constant(54), x.constant(0)), f};
}

// `finite` if x has a finite logarithm.
Term with_special_logarithms(Term x, Term finite) {
  const Term special = where(equals(x, 0), x.constant(-INFINITY), where(x < 0, x.constant(NAN), x));
  return where((x.constant(0) < x) & (x < INFINITY), finite, special);
}

// With s = f / (2 + f), log(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ..., and 2s = f - s f, which keeps the largest
// term exact.
Term logarithm_plus(Term x, std::optional<Term> more, const Format& format) {
  const auto [k, f] = octaves_in(x, format);
  const Term s = f / (f + 2);
  const Term z = s * s;
  const Term tail = z * polynomial(z, format.log_terms - 1, [](int n) { return 2.0 / (2 * n + 3); });
  const Term small = more ? fma(k, format.ln2_low, *more) : k * format.ln2_low;
  return with_special_logarithms(x, fma(k, format.ln2_high, f + fma(s, tail - f, small)));
}

// The same series for an f64, with its first two terms as pairs. A power magnifies the error 700 times.
Pair precise_logarithm(Term x) {
  const auto [k, f] = octaves_in(x, kF64);
  const Pair divisor = exact_sum(f, f.constant(2));
  const Term s = f / divisor.high;
  const Term s_low = (fma(-s, divisor.high, f) - s * divisor.low) / divisor.high;
  const Pair z = exact_product(s, s);
  const Pair cube = exact_product(z.high, s);
  const Term cube_low = fma(z.high * 3, s_low, fma(z.low, s, cube.low));
  const Pair second = exact_product(cube.high, s.constant(2.0 / 3));
  const Term rest = fma(z.high, polynomial(z.high, 10, [](int n) { return 2.0 / (2 * n + 5); }),
                        s.constant(0x1.5555555555555p-55));  // with what 2/3 lost in rounding
  const Term low = fma(cube.high, rest, fma(cube_low, 2.0 / 3, fma(s_low, 2, second.low)));
  const Pair whole = exact_product(k, k.constant(kF64.ln2_high));
  const Pair sum = plus(plus({whole.high, fma(k, kF64.ln2_low, whole.low) + low}, s * 2), second.high);
  const Pair result = exact_sum(sum.high, sum.low);
  return {with_special_logarithms(x, result.high), result.low};
}

Term precise_power(Term base, Term exponent) {
  const Pair log = precise_logarithm(base);
  const Pair product = exact_product(exponent, log.high);
  const Term x = clamp(product.high, -kF64.exp_limit, kF64.exp_limit);
  const Term more = where(equals(x, product.high), fma(exponent, log.low, product.low), x.constant(0));
  const Nearest k = doublings_in(x, kF64);
  const Pair scaled = plus(growth(x, more, k, kF64), x.constant(1));
  return doubled(scaled.high + scaled.low, k, kF64);
}

// For a number that is not negative. Infinity counts as whole.
Term is_whole(Term x, const Format& format) {
  const double all_whole = std::ldexp(1, format.fraction_bits);
  return (x.constant(all_whole) < x) | equals(x + all_whole - all_whole, x);
}

}  // namespace

// x = k ln 2 + r, so exp x = 2^k exp r.
Term exponential(Term argument, const Format& format) {
  const Term x = clamp(argument, -format.exp_limit, format.exp_limit);
  const Nearest k = doublings_in(x, format);
  const Term r = fma(k.real, -format.ln2_low, fma(k.real, -format.ln2_high, x));
  return doubled(polynomial(r, format.exp_degree, [](int n) { return 1 / factorial(n); }), k, format);
}

// 2^k (exp r - 2^-k), in which nothing cancels unless it is exact.
Term exponential_less_one(Term argument, const Format& format) {
  const Term x = clamp(argument, -40, format.exp_limit);
  const Nearest k = doublings_in(x, format);
  const Term modest = clamp(k.real, -60, 60).cast(DType::I32).cast(format.integer);
  const Term unit = power_of_two(modest.constant(format.bias) - modest, format);
  const Pair rest = exact_sum(x.constant(1), -unit);
  const Pair sum = plus(growth(x, {}, k, format), rest.high);
  return where(equals(x, 0), x, doubled(sum.high + (sum.low + rest.low), k, format));
}

Term logarithm(Term x, const Format& format) { return logarithm_plus(x, {}, format); }

Term logarithm_of_one_plus(Term x, const Format& format) {
  const auto [sum, lost] = exact_sum(x, x.constant(1));
  return where(equals(x, 0), x, logarithm_plus(sum, lost / sum, format));
}

// exp(b log |a|), and then the cases that C lists.
Term power(Term base, Term exponent, const Format& format) {
  const Term size = abs(base);
  const Term magnitude =
      format.real == DType::F64
          ? precise_power(size, exponent)
          : exponential(exponent.cast(DType::F64) * logarithm(size.cast(DType::F64), kShortF64), kShortF64)
                .cast(format.real);
  const Term whole = is_whole(abs(exponent), format);
  const Term odd = whole & !is_whole(abs(exponent) * 0.5, format);
  const Term unsigned_result =
      where(equals(exponent, 0) | equals(base, 1) | (equals(size, 1) & whole), 1, magnitude);
  return where((base < 0) & (size < INFINITY) & !whole, NAN,
               where(has_minus(base) & odd, -unsigned_result, unsigned_result));
}

// (e - 1) / (e + 1) for e = exp 2|x|. Both are pairs, and the quotient is corrected for their low parts.
Term hyperbolic_tangent(Term x, const Format& format) {
  const Term twice = clamp(abs(x), 0, 20) * 2;
  const Nearest k = nearest(twice, std::numbers::log2e, format);
  const Term unit = power_of_two(k.low_bits.constant(format.bias) - k.low_bits, format);
  const Pair grown = growth(twice, {}, k, format);
  const Pair above = plus(grown, -unit + 1);
  const Pair below = plus(grown, unit + 1);
  const Term inverse = x.constant(1) / (below.high + below.low);
  const Term guess = (above.high + above.low) * inverse;
  const Term missing = fma(-guess, below.low, fma(-guess, below.high, above.high) + above.low);
  return with_sign_of(x, fma(missing, inverse, guess));
}

Term error_function(Term x, const Format& format) {
  const bool is_wide = format.real == DType::F64;
  const auto fitted = [](Term at, std::span<const double> coefficients) {
    return polynomial(at, static_cast<int>(coefficients.size()) - 1, [&](int n) { return coefficients[n]; });
  };
  const Term size = clamp(abs(x), 0, is_wide ? 6 : 4);  // from where it is 1
  const Term near =
      fma(size, is_wide ? fitted(size * size, kErfNear64) : fitted(size * size, kErfNear32), size);
  const Term rest = exponential(is_wide ? fitted(size - 1, kErfFar64) : fitted(size - 1, kErfFar32), format);
  return with_sign_of(x, where(size < 1, near, -rest + 1));
}

}  // namespace uir::math
