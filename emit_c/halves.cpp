#include "emit_c/halves.h"

namespace uir {
namespace {

struct Conversion {
  std::string_view portable;
  std::string_view cuda;
  std::string_view x86;
  std::string_view arm;
};

constexpr Conversion kFromF16 = {R"(  uint32_t bits = (uint32_t)(a & 0x7fff) << 13;
  if (bits >= 0x0f800000) bits |= 0x7f800000;
  float result;
  memcpy(&result, &bits, sizeof result);
  return result * (a & 0x8000 ? -0x1p112f : 0x1p112f);
)",
                                 R"(  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a));
  return result;
)",
                                 R"(  const short halves __attribute__((vector_size(16))) = {(short)a};
  return __builtin_ia32_vcvtph2ps(halves)[0];
)",
                                 R"(  __fp16 half;
  memcpy(&half, &a, sizeof half);
  return half;
)"};

// Adding 0.5 rounds a small number to a multiple of 2^-24, as a subnormal f16 is.
constexpr Conversion kToF16 = {
    R"(  const float size = fabsf(a), shifted = size < 0x1p-14f ? size + 0.5f : size;
  uint32_t bits;
  memcpy(&bits, &shifted, sizeof bits);
  bits = size < 0x1p-14f ? bits - 0x3f000000 : (bits - 0x38000000 + 0xfff + (bits >> 13 & 1)) >> 13;
  return (uint16_t)((a != a ? 0x7e00 : size >= 65520 ? 0x7c00 : bits) | (signbit(a) ? 0x8000 : 0));
)",
    R"(  uint16_t result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(a));
  return result;
)",
    R"(  const float floats __attribute__((vector_size(16))) = {a};
  return (uint16_t)__builtin_ia32_vcvtps2ph(floats, 0)[0];
)",
    R"(  const __fp16 half = (__fp16)a;
  uint16_t result;
  memcpy(&result, &half, sizeof result);
  return result;
)"};

constexpr std::string_view kFromBF16 = R"(  const uint32_t bits = (uint32_t)a << 16;
  float result;
  memcpy(&result, &bits, sizeof result);
  return result;
)";

constexpr std::string_view kToBF16 = R"(  uint32_t bits;
  memcpy(&bits, &a, sizeof bits);
  return (uint16_t)(a != a ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
)";

}  // namespace

std::string half_cast_body(Prelude& prelude, DType from, DType to) {
  prelude.include("string.h");
  if (from == DType::BF16 || to == DType::BF16) return std::string(is_half(from) ? kFromBF16 : kToBF16);
  prelude.include("math.h");
  const Conversion& ways = is_half(from) ? kFromF16 : kToF16;
  if (prelude.dialect == Dialect::Cuda)
    return fmt::format("#ifdef __CUDA_ARCH__\n{}#else\n{}#endif\n", ways.cuda, ways.portable);
  return fmt::format("#ifdef __F16C__\n{}#elif defined __aarch64__\n{}#else\n{}#endif\n", ways.x86, ways.arm,
                     ways.portable);
}

std::string eight_halves_macros() {
  return R"(#ifdef __F16C__
typedef short uir_halves __attribute__((vector_size(16)));
#define UIR_WIDEN_F16(v, a) uir_f32x8 v = __builtin_ia32_vcvtph2ps256((uir_halves)a)
#define UIR_NARROW_F16(v, a) uir_f16x8 v = (uir_f16x8)__builtin_ia32_vcvtps2ph256(a, 0)
#elif defined __aarch64__
typedef __fp16 uir_halves __attribute__((vector_size(16)));
#define UIR_WIDEN_F16(v, a) uir_f32x8 v = __builtin_convertvector((uir_halves)a, uir_f32x8)
#define UIR_NARROW_F16(v, a) uir_f16x8 v = (uir_f16x8)__builtin_convertvector(a, uir_halves)
#else
#define UIR_WIDEN_F16(v, a) uir_f32x8 v = {0}; for (int uir_l = 0; uir_l < 8; uir_l++) v[uir_l] = uir_cast_f16_f32(a[uir_l])
#define UIR_NARROW_F16(v, a) uir_f16x8 v = {0}; for (int uir_l = 0; uir_l < 8; uir_l++) v[uir_l] = uir_cast_f32_f16(a[uir_l])
#endif)";
}

}  // namespace uir
