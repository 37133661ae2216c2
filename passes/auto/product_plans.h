// The directives for a product.
#pragma once

#include "passes/auto/product_model.h"

namespace uir {

//   the other outputs, tiles of columns, [pack], the rows that share it, lane, the terms, row, column
void plan_product(NestWriter& writer, const Loops& band, const ProductTile& product);

}  // namespace uir
