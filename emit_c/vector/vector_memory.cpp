// Loads and stores of whole vectors. Each asks for no alignment, and becomes one instruction.
#include <span>

#include "emit_c/vector/lane_analysis.h"
#include "emit_c/vector/vector_ops.h"
#include "text/strings.h"

namespace uir {
namespace {

// Not a memcpy, as a load is: on a CPU with AVX-512, gcc 12.2 copies {1, 1, 1, 1, 0, 0, 0, 0} as eight ones.
constexpr std::string_view kStore = R"(/* A store of a vector, at any alignment. */
#define UIR_STORE(p, v) \
  do { typedef __typeof__(v) uir_any __attribute__((aligned(1), may_alias)); *(uir_any *)(p) = v; } while (0))";

// <immintrin.h> would add 0.3 s to each compile, so these use the compilers' own builtins.
constexpr std::string_view kStreaming =
    R"(/* A store that bypasses the cache, where the address is aligned. A fence must follow. */
#if defined __clang__ && defined __SSE2__
#define UIR_STREAM(p, v) \
  if ((uintptr_t)(p) % sizeof v == 0) __builtin_nontemporal_store(v, (__typeof__(v) *)(p)); else UIR_STORE(p, v)
#define UIR_FENCE() __builtin_ia32_sfence()
#else
#define UIR_STREAM(p, v) UIR_STORE(p, v)
#define UIR_FENCE() (void)0
#endif)";

constexpr std::string_view kNear =
    R"(/* Sets v to p[first + at] in each lane, if those lie near each other. The `else` is for when they do not. */
#ifdef __AVX2__
#define UIR_WITHIN(at, n) (__builtin_ia32_movmskps256((uir_f32x8)((uir_u32x8)(at) < n)) == 255)
#define UIR_PICK(W, v, p, at) \
  (memcpy(&v, p, sizeof v), __builtin_ia32_permvarsi256((uir_i32x8)__builtin_convertvector(v, W), at))
#define UIR_NEAR(T, W, v, p, count, first, at) \
  if (UIR_WITHIN(at, 8) && (first) + 8 <= (count)) { \
    v = __builtin_convertvector((W)UIR_PICK(W, v, (p) + (first), at), T); \
  } else if (UIR_WITHIN(at, 16) && (first) + 16 <= (count)) { \
    const uir_i32x8 uir_low = UIR_PICK(W, v, (p) + (first), at), uir_high = UIR_PICK(W, v, (p) + (first) + 8, at); \
    v = __builtin_convertvector((W)((uir_low & (at < 8)) | (uir_high & (at >= 8))), T); \
  } else
#else
#define UIR_NEAR(T, W, v, p, count, first, at) (void)at;
#endif)";

// One vector of all the pieces' lanes. They number a power of two.
std::string joined(std::span<const std::string> pieces, int lanes) {
  if (pieces.size() == 1) return pieces[0];
  const size_t half = pieces.size() / 2;
  return shuffle(joined(pieces.first(half), lanes / 2), joined(pieces.last(half), lanes / 2), lanes,
                 std::identity());
}

}  // namespace

std::string shuffle(const std::string& a, const std::string& b, int lanes,
                    const std::function<int64_t(int)>& pick) {
  std::vector<std::string> picks(lanes);
  for (int lane = 0; lane < lanes; lane++) picks[lane] = std::to_string(pick(lane));
  return fmt::format("__builtin_shufflevector({}, {}, {})", a, b, join(picks, ", "));
}

// Loads the few vectors that span the lanes, and never an element beyond them, and shuffles the lanes out.
void VectorOps::define_by_load(const std::string& name, DType dtype, const std::string& address,
                               const std::vector<int64_t>& offsets) {
  prelude_.include("string.h");
  const auto [first, last] = std::ranges::minmax(offsets);
  const int64_t width = std::min<int64_t>(
      lanes_, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(last - first + 1))));
  const auto load = [&](const std::string& into, int64_t offset) {
    code_.line("{0} {1}; memcpy(&{1}, {2}{3}, sizeof {1});",
               VectorOps(prelude_, code_, static_cast<int>(width)).type(dtype), into, address,
               offset == 0 ? "" : fmt::format(" + {}", offset));
  };
  if (steps_by(offsets, 1)) return load(name, 0);
  std::string gathered;
  for (int64_t next = first; next <= last; next += width) {
    const int64_t start = std::min(next, last - width + 1);
    const auto holds = [&](int lane) { return offsets[lane] >= start && offsets[lane] < start + width; };
    const std::string part = fmt::format("uir_{}_{}", name, next - first);
    load(part, start);
    const std::string placed =
        shuffle(part, part, lanes_, [&](int lane) { return holds(lane) ? offsets[lane] - start : 0; });
    gathered = gathered.empty() ? placed : shuffle(gathered, placed, lanes_, [&](int lane) {
      return holds(lane) ? lanes_ + lane : lane;
    });
  }
  declare(name, dtype, gathered);
}

void VectorOps::define_by_near_gather(const std::string& name, DType dtype, const std::string& element,
                                      const Window& window) {
  prelude_.include("string.h");
  type(DType::F32);
  type(DType::U32);
  declare(name, dtype, "{0}");
  const Lanes distances = declare("uir_" + name + "_at", DType::I32, window.distances);
  prelude_.define("UIR_NEAR", [] { return std::string(kNear); });
  code_.line("UIR_NEAR({}, {}, {}, {}, (int64_t)({}), (int64_t)({}), {})", type(dtype),
             type(bytes_of(dtype) == 4 ? dtype : DType::I32), name, window.array, window.count, window.first,
             distances.vector);
  for_each_lane(fmt::format("{}[uir_l] = {}", name, element));
}

// A transpose. Each lane's run is loaded into the block that the lane is in, so no shuffle leaves its block.
std::vector<std::string> VectorOps::load_runs(const std::string& name, DType dtype,
                                              const std::string& address, int count) {
  prelude_.include("string.h");
  code_.line("{} {}[{}];", VectorOps(prelude_, code_, count).type(dtype), name, lanes_);
  for_each_lane(fmt::format("memcpy(&{0}[uir_l], {1}, sizeof {0}[0])", name, address));
  const int block = block_lanes(dtype, lanes_);
  std::vector<std::vector<std::string>> pieces(count);
  for (int lane = 0; lane < lanes_; lane++)
    pieces[lane % block * count / block].push_back(fmt::format("{}[{}]", name, lane));
  std::vector<std::string> vectors(count);
  std::ranges::transform(pieces, vectors.begin(), [&](const auto& own) { return joined(own, lanes_); });
  return is_half(dtype) ? riffle(name, dtype, vectors) : deinterleave(name, dtype, vectors);
}

// Block by block, interleaves the first half of the vectors with the second, until each element has come
// round. For 16 bits that takes one instruction a vector, where parting even from odd takes three.
std::vector<std::string> VectorOps::riffle(const std::string& name, DType dtype,
                                           std::vector<std::string> vectors) {
  const int block = block_lanes(dtype, lanes_);
  const size_t count = vectors.size();
  for (int round = 1; round < block; round *= 2) {
    std::vector<std::string> names;
    names.reserve(count);
    for (const std::string& vector : vectors)
      names.push_back(declare(fmt::format("{}Round{}n{}", name, round, names.size()), dtype, vector).vector);
    for (size_t k = 0; k < count; k++) {
      const int start = k % 2 == 0 ? 0 : block / 2;
      vectors[k] = shuffle(names[k / 2], names[(k + count) / 2], lanes_, [&](int lane) {
        return lane % 2 * lanes_ + lane / block * block + start + lane % block / 2;
      });
    }
  }
  return vectors;
}

// Block by block, parts the even elements from the odd ones, and then does the same to each half. The
// names get no further underscore, or they could be those that another value makes from its own.
std::vector<std::string> VectorOps::deinterleave(const std::string& name, DType dtype,
                                                 const std::vector<std::string>& vectors) {
  if (vectors.size() == 1) return vectors;
  std::vector<std::string> names;
  names.reserve(vectors.size());
  for (const std::string& vector : vectors)
    names.push_back(declare(name + std::to_string(names.size()), dtype, vector).vector);
  const int block = block_lanes(dtype, lanes_);
  std::vector<std::string> result(vectors.size());
  for (const int parity : {0, 1}) {
    const auto pick = [&](int lane) {
      const int at = 2 * (lane % block) + parity;  // in two blocks, one from each vector
      return at / block * lanes_ + lane / block * block + at % block;
    };
    std::vector<std::string> half;
    for (size_t k = 0; k < names.size(); k += 2)
      half.push_back(shuffle(names[k], names[k + 1], lanes_, pick));
    half = deinterleave(name + (parity == 0 ? "Even" : "Odd"), dtype, half);
    for (size_t k = 0; k < half.size(); k++) result[2 * k + parity] = half[k];
  }
  return result;
}

void VectorOps::store(const std::string& address, DType dtype, const Lanes& value, bool streamed) {
  prelude_.define("UIR_STORE", [] { return std::string(kStore); });
  if (streamed) prelude_.define("UIR_STREAM", [] { return std::string(kStreaming); });
  const bool mask = dtype == DType::Bool;
  const std::string contents = mask ? convert(value.vector + " & 1", DType::U8) : value.vector;
  code_.line("{{ {} uir_v = {}; {}({}, uir_v); }}", type(mask ? DType::U8 : dtype), contents,
             streamed ? "UIR_STREAM" : "UIR_STORE", address);
}

}  // namespace uir
