// What the definitions of the functions share. Their bits are part of the language: no change in this folder
// may alter a result. Most bring their argument into a small range, sum a Taylor series there, and undo the
// reduction.
#pragma once

#include "uir/math/recipe_writer.h"

namespace uir::math {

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

inline constexpr Format kF32 = {DType::F32, DType::I32, 23, 127, 0x1.62e43p-1, -0x1.05c61p-29, 110,
                                7,          4,          9,  10};
inline constexpr Format kF64 = {
    DType::F64, DType::I64, 52, 1023, 0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, 750, 13, 10, 17, 16};

inline double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// The integer nearest to x * factor. Adding 1.5 * 2^fraction_bits pushes the fraction out of a float, and
// leaves the integer in its lowest bits.
struct Nearest {
  Term real;
  Term low_bits;  // those of the integer plus `excess`; the high ones mean nothing
};

// `excess` must be even, or ties would round the other way.
inline Nearest nearest(Term x, double factor, const Format& format, int excess = 0) {
  const double shifter = std::ldexp(1.5, format.fraction_bits) + excess;
  const Term shifted = fma(x, factor, x.constant(shifter));
  return {shifted - shifter, shifted.bitcast(format.integer)};
}

// True for -0.0 too.
inline Term has_minus(Term x) { return x.bitcast(integer_dtype(bytes_of(x.dtype()), true)) < 0; }
inline Term with_sign_of(Term x, Term magnitude) { return where(has_minus(x), -magnitude, magnitude); }

// exponentials.cpp
Term exponential(Term argument, const Format& format);
Term exponential_less_one(Term argument, const Format& format);
Term logarithm(Term x, const Format& format);
Term logarithm_of_one_plus(Term x, const Format& format);
Term power(Term base, Term exponent, const Format& format);
Term hyperbolic_tangent(Term x, const Format& format);
Term error_function(Term x, const Format& format);

// angles.cpp
Term sine_or_cosine(Op op, Term argument, const Format& format, bool huge);
Term angle_of(Term y, Term x, const Format& format);

}  // namespace uir::math
