#include "data/conversion.h"

#include "uir/error.h"
#include "uir/literal.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

// A long double holds any element.
long double exact_value(DType dtype, Word word) {
  return is_float(dtype) ? to_double(dtype, word) : static_cast<long double>(to_wide(dtype, word));
}

}  // namespace

Tensor exactly_as(DType dtype, Tensor tensor) {
  const DType stored = tensor.dtype();
  if (stored == dtype) return tensor;
  const Kernel cast = kernel_for(Op::Cast, stored, dtype);
  Tensor result(dtype, tensor.shape());
  for (int64_t k = 0; k < tensor.size(); k++) {
    const Word word = tensor.get(k);
    Word converted = 0;
    cast(&converted, &word, nullptr, nullptr, 1);
    if (exact_value(dtype, converted) != exact_value(stored, word) && !is_nan(dtype, converted)) {
      throw input_error(
          "it holds {}, and the param is {}, in which {} = {} would become {}; convert it first if that is "
          "meant",
          name_of(stored), name_of(dtype),
          element_text(tensor.shape().empty() ? "its value" : "element ", k, tensor.shape()),
          value_text(stored, word), value_text(dtype, converted));
    }
    result.set(k, converted);
  }
  return result;
}

}  // namespace uir
