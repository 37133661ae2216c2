#include "uir/random.h"

#include <cmath>

namespace uir {

Word Random::typical(DType dtype) {
  if (dtype == DType::Bool) return bits() & 1;
  if (const int digits = info(dtype).digits; is_float(dtype))
    return from_double(dtype, std::ldexp(static_cast<double>(bits() >> (64 - digits)), -digits));
  return with_type(dtype, [&]<class T>(T) { return to_word(from_word<T>(bits())); });
}

Word Random::small(DType dtype) {
  if (dtype == DType::Bool) return typical(dtype);
  return from_double(dtype, static_cast<double>(between(is_float(dtype) || is_signed(dtype) ? -9 : 0, 9)));
}

Word Random::varied(DType dtype) {
  if (!is_float(dtype)) return typical(dtype);
  const double fraction = 2 * to_double(DType::F64, typical(DType::F64)) - 1;
  return from_double(dtype, std::ldexp(fraction, static_cast<int>(between(-4, 8))));
}

std::vector<Word> edges_of(DType dtype, bool finite) {
  if (!is_float(dtype)) {
    const Word all_ones = is_signed(dtype) ? ~Word{0} : static_cast<Word>(highest(dtype));
    return {0, 1, all_ones, static_cast<Word>(lowest(dtype)), static_cast<Word>(highest(dtype))};
  }
  const Word minus = magnitude_bits(dtype) + 1;
  const Word infinity = infinity_bits(dtype);
  const Word least_normal = Word{1} << (info(dtype).digits - 1);
  std::vector<Word> edges = {
      0, from_double(dtype, 1), from_double(dtype, -1), minus + infinity - 1, infinity - 1, minus,
      1, least_normal,          from_double(dtype, 0.5)};
  if (!finite) edges.insert(edges.end(), {infinity, minus + infinity, canonical(dtype, infinity + 1)});
  return edges;
}

void Random::fill(Tensor& tensor, const std::function<Word(DType)>& element) {
  if (Leaves* leaves = tensor.leaves()) {  // some runs of neighbours
    constexpr int64_t kElements = 1 << 16;
    const int64_t each = element_count(leaves->leaf_shape());
    const int64_t room = tensor.size() / each;
    for (int64_t key = 0, left = std::clamp<int64_t>(kElements / each, 1, (room + 1) / 2); left > 0; left--) {
      key = one_in(4) ? between(0, room - 1) : (key + 1) % room;
      for (Word& word : leaves->activate(key)) word = element(tensor.dtype());
    }
    return;
  }
  for (int64_t k = 0; k < tensor.size(); k++) tensor.set(k, element(tensor.dtype()));
}

}  // namespace uir
