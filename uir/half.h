// The two floats of 16 bits, as C++ types. They only convert; uir/math/evaluate.cpp computes with them.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace uir {

// kDigits counts the bits of the significand, with the hidden one.
template <int kDigits>
struct Half {
  static constexpr int kFraction = kDigits - 1;
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr int kInfinity = 0x7fff >> kFraction << kFraction;

  uint16_t bits = 0;

  constexpr Half() = default;

  // Rounds to nearest, with ties to even. A long double holds any 64-bit integer, so that too is rounded
  // once.
  explicit Half(long double exact) : bits(std::signbit(exact) ? 0x8000 : 0) {
    if (!std::isfinite(exact)) {
      bits |= std::isnan(exact) ? 0x7fff : kInfinity;
      return;
    }
    const int exponent = exact == 0 ? 1 - kBias : std::clamp(std::ilogb(exact), 1 - kBias, kBias);
    const long double units = std::nearbyint(std::ldexp(std::fabs(exact), kFraction - exponent));
    bits |= static_cast<int>(std::min<long double>(((exponent + kBias - 1) << kFraction) + units, kInfinity));
  }

  explicit operator double() const {
    const int magnitude = bits & 0x7fff;
    const int exponent = std::max(magnitude >> kFraction, 1);
    const double value = magnitude > kInfinity    ? NAN
                         : magnitude == kInfinity ? INFINITY
                                                  : std::ldexp(magnitude - ((exponent - 1) << kFraction),
                                                               exponent - kBias - kFraction);
    return bits == magnitude ? value : -value;
  }
};

using Float16 = Half<11>;
using BFloat16 = Half<8>;

template <class T>
inline constexpr bool kIsHalf = false;
template <int kDigits>
inline constexpr bool kIsHalf<Half<kDigits>> = true;

// Of the two doubles on either side of the number `nearest + error`, the one whose last bit is 1. Only the
// error's sign counts. Rounding that to a narrower float gives what rounding the number would, since it is
// never mistaken for a tie.
inline double rounded_to_odd(double nearest, double error) {
  const auto bits = std::bit_cast<uint64_t>(nearest);
  if (error == 0 || (bits & 1) != 0 || !std::isfinite(nearest)) return nearest;
  return std::bit_cast<double>(std::signbit(error) == std::signbit(nearest) ? bits + 1 : bits - 1);
}

}  // namespace uir
