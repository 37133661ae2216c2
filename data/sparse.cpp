#include "data/sparse.h"

#include <cmath>
#include <map>

#include "data/conversion.h"
#include "uir/error.h"
#include "uir/literal.h"
#include "uir/math/evaluate.h"

namespace uir {
namespace {

// It holds any coordinate, and any value of the param.
DType table_dtype(DType dtype) {
  return is_float(dtype) ? DType::F64 : dtype == DType::U64 ? dtype : DType::I64;
}

Tensor last_column(const Tensor& table, int64_t columns) {
  Tensor column(table.dtype(), {table.size() / columns});
  for (int64_t row = 0; row < column.size(); row++) column.set(row, table.get((row + 1) * columns - 1));
  return column;
}

std::optional<Data> data_if_readable(const OpenData& data, const Wanted& wanted) {
  try {
    return OpenData(data)(wanted);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Data read_sparse(const std::string& source, const Wanted& wanted, const std::string& param) {
  const bool is_named = source.starts_with(kTablePrefix);
  const std::string path = source.substr(is_named ? kTablePrefix.size() : 0);
  const bool must_be_table = is_named || (wanted.fixed && element_count(wanted.shape) > kMaxExtent);
  const int64_t columns = std::ssize(wanted.shape) + 1;
  Wanted rows{table_dtype(wanted.dtype), {1, columns}, {true, false}};
  const OpenData data = open_data(path, rows, param);
  std::optional<Data> table = must_be_table ? OpenData(data)(rows) : data_if_readable(data, rows);
  const Shape shape = table ? table->tensor.shape() : Shape();
  const bool has_columns = !shape.empty() && shape.size() <= 2 && shape.back() == columns;
  const bool is_dense =
      shape.size() == 1 ? element_count(shape) == element_count(wanted.shape) : shape == wanted.shape;
  if (!table || (!must_be_table && (!has_columns || is_dense))) return data(wanted);
  if (!has_columns)
    throw input_error(
        "it has shape {}, but a table for this param has {} columns: the coordinates, and then the value",
        list_text(shape), columns);

  // Text is rounded once, straight to the param's dtype. Binary values must survive as they are.
  rows.dtype = wanted.dtype;
  const std::optional<Data> own = is_float(wanted.dtype) ? data_if_readable(data, rows) : std::nullopt;
  Tensor values =
      own ? last_column(own->tensor, columns) : exactly_as(wanted.dtype, last_column(table->tensor, columns));
  return {std::move(values), false, std::move(table->tensor)};
}

void fill_sparse(Tensor& sparse, const Data& data) {
  const Shape& shape = sparse.shape();
  std::map<int64_t, int64_t> row_of;
  for (int64_t row = 0; row < data.tensor.size(); row++) {
    if (!data.table) {
      if (const Word word = data.tensor.get(row); word != 0) sparse.set(row, word);
      continue;
    }
    int64_t position = 0;
    for (int64_t axis = 0; axis < std::ssize(shape); axis++) {
      const Word word = data.table->get(row * (std::ssize(shape) + 1) + axis);
      const double at = to_double(data.table->dtype(), word);
      if (!(at >= 0 && at < static_cast<double>(shape[axis])) || at != std::floor(at))
        throw input_error("row {} has the coordinate {}, but axis {} takes whole numbers from 0 to {}",
                          row + 1, value_text(data.table->dtype(), word), axis, shape[axis] - 1);
      position = position * shape[axis] + static_cast<int64_t>(at);
    }
    if (const auto [earlier, is_new] = row_of.try_emplace(position, row); !is_new)
      throw input_error("rows {} and {} both give {}", earlier->second + 1, row + 1,
                        element_text("element ", position, shape));
    sparse.set(position, data.tensor.get(row));
  }
}

Tensor table_of(const Tensor& sparse) {
  const DType dtype = table_dtype(sparse.dtype());
  std::map<int64_t, Word> elements;
  for (const auto& [key, leaf] : sparse.leaves()->all()) {
    const size_t before = elements.size();
    for (int64_t k = std::ssize(*leaf); k-- > 0;) {
      if ((*leaf)[k] != 0 || (k == 0 && elements.size() == before))
        elements[sparse.leaves()->position_of(key, k)] = (*leaf)[k];
    }
  }
  Tensor table(dtype, {std::ssize(elements), std::ssize(sparse.shape()) + 1});
  int64_t next = 0;
  for (const auto& [position, word] : elements) {
    for (const int64_t at : coordinates_of(position, sparse.shape()))
      table.set(next++, from_double(dtype, static_cast<double>(at)));
    table.set(next++, evaluate(Op::Cast, sparse.dtype(), dtype, word));
  }
  return table;
}

Tensor dense_copy(const Tensor& sparse) {
  Tensor dense(sparse.dtype(), sparse.shape());
  for (const auto& [key, leaf] : sparse.leaves()->all()) {
    for (int64_t k = 0; k < std::ssize(*leaf); k++)
      dense.set(sparse.leaves()->position_of(key, k), (*leaf)[k]);
  }
  return dense;
}

}  // namespace uir
