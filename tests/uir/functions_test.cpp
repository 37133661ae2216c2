// The functions that have recipes, against the C library's long double versions.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <ostream>
#include <vector>

#include "uir/math/evaluate.h"
#include "uir/random.h"

namespace uir {
namespace {

constexpr std::array kFunctions = {Op::Exp, Op::Log, Op::Sin, Op::Cos};
constexpr std::array kLaterFunctions = {Op::Tanh, Op::Erf, Op::Log1p, Op::Expm1, Op::Pow, Op::Atan2};

template <class T>
constexpr DType kDType = sizeof(T) == 4 ? DType::F32 : DType::F64;

template <class T>
std::vector<T> results(Op op, const std::vector<T>& arguments, const std::vector<T>& seconds = {}) {
  std::vector<Word> in(arguments.size());
  std::vector<Word> second(arguments.size());
  std::vector<Word> out(arguments.size());
  std::ranges::transform(arguments, in.begin(), to_word<T>);
  std::ranges::transform(seconds, second.begin(), to_word<T>);
  kernel_for(op, kDType<T>, kDType<T>)(out.data(), in.data(), second.data(), nullptr, in.size());
  std::vector<T> values(out.size());
  std::ranges::transform(out, values.begin(), from_word<T>);
  return values;
}

long double reference(Op op, long double x, long double y) {
  switch (op) {
    case Op::Tanh: return std::tanh(x);
    case Op::Erf: return std::erf(x);
    case Op::Log1p: return std::log1p(x);
    case Op::Expm1: return std::expm1(x);
    case Op::Pow: return std::pow(x, y);
    case Op::Atan2: return std::atan2(x, y);
    case Op::Exp: return std::exp(x);
    case Op::Log: return std::log(x);
    case Op::Sin: return std::sin(x);
    default: return std::cos(x);
  }
}

template <class T>
long double ulps_off(T got, long double exact) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(got) || std::isnan(rounded)) return std::isnan(got) && std::isnan(rounded) ? 0 : HUGE_VALL;
  if (got == rounded) return std::signbit(got) == std::signbit(rounded) ? 0 : HUGE_VALL;
  const int exponent = std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent);
  return std::abs(got - exact) / std::ldexp(1.0L, exponent - Limits::digits + 1);
}

// Any bits at all, and then the ranges where the functions are used and where exp overflows.
template <class T>
std::vector<T> seeded_arguments() {
  Random random(7);
  std::vector<T> arguments;
  for (int k = 0; k < 40'000; k++) {
    arguments.push_back(from_word<T>(random.bits()));
    const double unit = static_cast<double>(random.bits() >> 11) * 0x1p-52 - 1;
    for (double reach : {2.0, 110.0, 750.0, 1e6}) arguments.push_back(static_cast<T>(unit * reach));
  }
  return arguments;
}

template <class T>
std::vector<T> edge_arguments() {
  using Limits = std::numeric_limits<T>;
  std::vector<long double> centres = {
      0,
      Limits::max(),
      std::log(Limits::max()),
      std::log(Limits::min()),
      std::log(Limits::denorm_min()),
      std::sqrt(0.5L),
      0x1.f37c8ap+95,
      0x1.6ac5b262ca1ffp+849};  // the float and the double that lie closest to a multiple of pi/2
  for (int power = Limits::min_exponent - Limits::digits; power < Limits::max_exponent; power++) {
    centres.push_back(std::ldexp(1.0L, power));
    centres.push_back(std::ldexp(std::numbers::pi_v<long double> / 2, power));
  }
  for (int k = 1; k < 4000; k++) centres.push_back(k * std::numbers::pi_v<long double> / 4);
  std::vector<T> arguments;
  for (long double centre : centres) {
    const auto x = static_cast<T>(centre);
    for (T near : {std::nextafter(x, -Limits::infinity()), x, std::nextafter(x, Limits::infinity())}) {
      arguments.insert(arguments.end(), {near, -near});
    }
  }
  return arguments;
}

template <class T>
void check_accuracy(Op op, const std::vector<T>& arguments, const std::vector<T>& seconds) {
  const std::vector<T> got = results(op, arguments, seconds);
  std::pair<long double, size_t> worst = {0, 0};
  for (size_t k = 0; k < got.size(); k++) {
    const long double off = ulps_off(got[k], reference(op, arguments[k], seconds[k]));
    if (!(off <= worst.first)) worst = {off, k};
  }
  CHECK_MESSAGE(worst.first <= 2, name_of(op), " of the bits ", to_word(arguments[worst.second]), " and ",
                to_word(seconds[worst.second]));
}

template <class T>
std::vector<T> reversed(const std::vector<T>& arguments) {
  return {arguments.rbegin(), arguments.rend()};
}

template <class T>
uint64_t checksum(std::span<const Op> ops) {
  uint64_t hash = 0xcbf29ce484222325;
  const std::vector<T> arguments = seeded_arguments<T>();
  for (Op op : ops) {
    for (T value : results(op, arguments, reversed(arguments))) {
      hash = std::rotl(hash ^ canonical(kDType<T>, to_word(value)), 23) * 0x100000001b3;
    }
  }
  return hash;
}

TEST_CASE_TEMPLATE("the functions are within 2 ulp", T, float, double) {
  for (const std::vector<T>& arguments : {seeded_arguments<T>(), edge_arguments<T>()}) {
    for (Op op : kFunctions) check_accuracy(op, arguments, arguments);
    for (Op op : kLaterFunctions) check_accuracy(op, arguments, reversed(arguments));
  }
}

// Its error grows with the exponent of the result, however that comes about.
TEST_CASE_TEMPLATE("pow is within 2 ulp up to the ends of the range", T, float, double) {
  Random random(11);
  const auto unit = [&] { return to_double(DType::F64, random.typical(DType::F64)); };
  std::vector<T> bases;
  std::vector<T> exponents;
  for (int k = 0; k < 50'000; k++) {
    bases.push_back(
        static_cast<T>(std::exp2(std::ldexp(2 * unit() - 1, static_cast<int>(random.between(-6, 3))))));
    exponents.push_back(static_cast<T>((2.1 * unit() - 1.1) * std::numeric_limits<T>::max_exponent /
                                       std::log2(bases.back())));
  }
  check_accuracy(Op::Pow, bases, exponents);
  CHECK(results<T>(Op::Pow, {2, 3, -3, 10, 49, 2}, {10, 2, 3, 5, 0.5, -3}) ==
        std::vector<T>{1024, 9, -27, 1e5, 7, 0.125});
}

TEST_CASE_TEMPLATE("the later functions agree with C on each pair of special values", T, float, double) {
  std::vector<Word> specials = edges_of(kDType<T>, false);
  for (const double number : {-3.0, -2.0, -0.5, 2.0, 3.0, 0x1p23 + 1, 0x1p52 + 1, 0x1p53 + 2})
    specials.push_back(from_double(kDType<T>, number));
  std::vector<T> firsts;
  std::vector<T> seconds;
  for (const Word first : specials) {
    for (const Word second : specials) {
      firsts.push_back(from_word<T>(first));
      seconds.push_back(from_word<T>(second));
    }
  }
  for (Op op : kLaterFunctions) check_accuracy(op, firsts, seconds);
}

TEST_CASE_TEMPLATE("the functions have C's special values", T, float, double) {
  const T inf = std::numeric_limits<T>::infinity();
  const T nan = std::numeric_limits<T>::quiet_NaN();
  const auto check = [](Op op, const std::vector<T>& arguments, const std::vector<T>& wanted) {
    const std::vector<T> got = results(op, arguments);
    for (size_t k = 0; k < got.size(); k++) {
      CHECK_MESSAGE(canonical(kDType<T>, to_word(got[k])) == to_word(wanted[k]), name_of(op), " of ",
                    arguments[k]);
    }
  };
  check(Op::Exp, {0, -0.0, inf, -inf, nan, 1000, -1000}, {1, 1, inf, 0, nan, inf, 0});
  check(Op::Log, {1, 0, -0.0, -1, inf, -inf, nan}, {0, -inf, -inf, nan, inf, nan, nan});
  check(Op::Sin, {0, -0.0, inf, -inf, nan}, {0, -0.0, nan, nan, nan});
  check(Op::Cos, {0, -0.0, inf, -inf, nan}, {1, 1, nan, nan, nan});
}

// The project defines these functions, so their bits are part of what a program means. The checksums say
// nothing of accuracy: they only show that no result has changed.
TEST_CASE("the functions keep their bits") {
  CHECK(checksum<float>(kFunctions) == 586554856030031935U);
  CHECK(checksum<double>(kFunctions) == 16337661163233883994U);
  CHECK(checksum<float>(kLaterFunctions) == 2505468274289413609U);
  CHECK(checksum<double>(kLaterFunctions) == 13913643467393447504U);
}

}  // namespace
}  // namespace uir
