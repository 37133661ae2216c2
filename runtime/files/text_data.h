// Tensors as text: literals, and tables of numbers as spreadsheets and NumPy save them.
#pragma once

#include <string>
#include <string_view>

#include "uir/tensor.h"

namespace uir {

// Whether the text is meant as a literal, and not as a file's name.
bool looks_like_literal(std::string_view text);

// A literal as in `const`, which may run over several lines.
Tensor decode_literal(std::string_view text, DType dtype);

// Rows of cells, parted by commas, semicolons or blanks. Lines with no number above the first row are a
// heading. One row or one column gives rank 1, and anything else rank 2.
Tensor decode_table(std::string_view text, DType dtype);

// A line for each run along the last axis; a tensor of rank 1 has a line an element.
std::string encode_table(const Tensor& tensor, char separator);

}  // namespace uir
