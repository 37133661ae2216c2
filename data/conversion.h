// Data of one dtype for a param of another.
#pragma once

#include "uir/tensor.h"

namespace uir {

// The same values. Throws an input error that names the first which the dtype cannot hold.
Tensor exactly_as(DType dtype, Tensor tensor);

}  // namespace uir
