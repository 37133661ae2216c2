// Sparse params as files. A table has a row for each element: its coordinates, and then its value.
#pragma once

#include "data/data.h"

namespace uir {

inline constexpr std::string_view kTablePrefix = "table:";

// A table if it says so, or has a table's columns and not the param's shape. Otherwise as read_data.
Data read_sparse(const std::string& source, const Wanted& wanted, const std::string& param);

// Dense data activates the leaves in which it has any bit set, and a table those that it names.
void fill_sparse(Tensor& sparse, const Data& data);

// The elements that are not zero, and the first of any active leaf that has none such.
Tensor table_of(const Tensor& sparse);
Tensor dense_copy(const Tensor& sparse);

}  // namespace uir
