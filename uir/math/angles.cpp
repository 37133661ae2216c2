// sin, cos and atan2. An f32 is worked out in f64 with a shorter series, and rounded once at the end.
#include <numbers>

#include "uir/math/formats.h"

namespace uir::math {
namespace {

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

// x = quadrant * pi/2 + high + low, where |high| is at most about pi/4. All in f64.
struct Angle {
  Term quadrant;  // modulo 4
  Term high;
  Term low;
};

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
      const Pair rest = exact_sum(sum - whole, low + error);
      high = rest.high;
      low = rest.low;
    }
  }
  const Term radians = high * kHalfPi[0];
  const Term lost = fma(low, kHalfPi[0], fma(high, kHalfPi[1], fma(high, kHalfPi[0], -radians)));
  return {quadrant.cast(DType::I64), radians, lost};
}

// The arctangent of near / far, which is in [0, 1]. With c the nearest of 0, 1/2 and 1, it is atan c + atan
// t, where t = (near - c far) / (far + c near) is small. Gives atan c, and all the rest.
Pair first_octant(Term near, Term far, int terms) {
  const Term is_low = near < far * 0.375;
  const Term is_middle = near < far * 0.75;
  const auto pick = [&](double middle, double high) {
    return where(is_low, 0, where(is_middle, middle, near.constant(high)));
  };
  const Term c = pick(0.5, 1);
  const Term t = fma(-c, far, near) / fma(c, near, far);
  const Term z = t * t;
  const Term series = polynomial(z, terms - 1, [](int n) { return (n % 2 == 0 ? -1.0 : 1.0) / (2 * n + 3); });
  return {pick(0x1.dac670561bb4fp-2, kHalfPi[0] / 2),
          t + fma(t * z, series, pick(0x1.a2b7f222f65e2p-56, kHalfPi[1] / 2))};
}

}  // namespace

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

Term angle_of(Term y, Term x, const Format& format) {
  const bool is_wide = format.real == DType::F64;
  const Term up = abs(is_wide ? y : y.cast(DType::F64));
  const Term along = abs(is_wide ? x : x.cast(DType::F64));
  const Term is_steep = along < up;
  Term near = where(is_steep, along, up);
  Term far = where(is_steep, up, along);
  const Term is_endless = equals(far, INFINITY);
  near = where(is_endless, where(equals(near, INFINITY), 1, near * 0), near);
  far = where(is_endless | equals(far, 0), 1, far);
  if (is_wide) {  // away from overflow and from the subnormals
    const Term scale = where(far < 0x1p-900, 0x1p100, where(far < 0x1p900, 1, far.constant(0.25)));
    near = near * scale;
    far = far * scale;
  }
  const Pair octant = first_octant(near, far, is_wide ? 18 : 9);
  const Term quarters = where(is_steep, 1, where(has_minus(x), 2, up.constant(0)));
  const Term sign = where(equals(is_steep, has_minus(x)), 1, up.constant(-1));
  const auto [high, low] = exact_sum(quarters * kHalfPi[0], sign * octant.high);
  const Term magnitude = high + fma(sign, octant.low, fma(quarters, kHalfPi[1], low));
  return with_sign_of(y, is_wide ? magnitude : magnitude.cast(format.real));
}

}  // namespace uir::math
