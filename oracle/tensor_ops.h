// Runs the statements that have a shape, or an operand with one.
#pragma once

#include "oracle/field.h"
#include "oracle/meter.h"

namespace uir {

class TensorOps {
 public:
  TensorOps(const Analysis& analysis, Meter& meter) : analysis_(analysis), meter_(meter) {}

  // Arithmetic, movement, iota and the folds. `operands` has a Field for each operand of the statement.
  FieldPtr compute(Id id, std::vector<FieldPtr> operands);

  FieldPtr load(Id id, const std::vector<FieldPtr>& operands, const Tensor& buffer);

  // Gives the number of elements written.
  uint64_t store(Id id, const std::vector<FieldPtr>& operands, Tensor& buffer);

 private:
  Field arithmetic(Id id, const std::vector<FieldPtr>& operands);
  Field reduce(Id id, const FieldPtr& source);
  FieldPtr scan(Id id, const Field& source);
  FieldPtr scatter(Id id, const std::vector<FieldPtr>& operands);
  bool worth_storing(Id id, const Field& field) const;
  std::shared_ptr<Tensor> filled(Id id, const Field& field, DType dtype);
  void sweep(Id id, const Shape& shape, const std::function<void(const Points&, int64_t)>& visit);

  const Analysis& analysis_;
  Meter& meter_;
};

}  // namespace uir
