// Gives each statement its category, dtype, shape and interval.
//
// It is one pass from the top, because a shape may name a static value, and only its interval says that a
// value is static. The rules for scalars and memory are in typer.cpp, those for whole tensors in
// tensor_rules.cpp, those for fields and leaves in layout_rules.cpp, and the checks that they share in
// operands.cpp.
#pragma once

#include <span>

#include "uir/diagnostic.h"
#include "verifier/analysis.h"

namespace uir {

void infer_types(Analysis& analysis, Diagnostics& diagnostics);

// Types one statement. A rule that meets an error, its own or an earlier one, throws Abandon.
class Typer {
 public:
  struct Abandon {};

  Typer(Analysis& analysis, Diagnostics& diagnostics, Id id)
      : analysis_(analysis),
        diagnostics_(diagnostics),
        id_(id),
        statement_(analysis[id]),
        fact_(analysis.facts[id]) {}

  void run();

 private:
  // typer.cpp
  void apply_rule();
  void buffer();
  void constant();
  void free_size();
  void range();
  void end();
  void load();
  void store();
  void after();
  void arithmetic();
  DType conversion(const Operand& source);

  // tensor_rules.cpp
  void tensor_rule();

  // layout_rules.cpp
  void check_blocks();
  void check_mask(const Fact& view);
  void check_leaf_use();
  void deactivate();
  const Fact& whole_sparse(const Operand& operand);
  void leaves();
  void leaf_origin();
  void leaf();

 protected:
  DType pack(const Fact& source);
  void check_fold_op(DType dtype);

  // operands.cpp
  [[noreturn]] void fail(Code code, Span where, std::string message, std::vector<std::string> notes = {});
  void type_literal(const Operand& operand, std::optional<DType> dtype);
  void set_elements(Id id, DType dtype, Span where);
  const Fact& expect(const Operand& operand, Category category);
  const Fact& value(const Operand& operand, std::optional<DType> literal_dtype = {});
  const Fact& condition(const Operand& operand, std::string_view role);
  const Fact& index(const Operand& operand, std::string_view role);
  void expect_scalar(const Operand& operand, std::string_view role);
  void expect_range(const Operand& operand);
  DType common_dtype(std::span<const Operand> operands);
  Extents common_shape(std::span<const Operand> operands);
  Extents sizes(Attr key);
  std::vector<int64_t> integers(Attr key);
  std::vector<size_t> axes(Attr key, size_t rank);
  const Fact& model();
  DType dtype_attribute(DType absent = {});
  Extents shape_attribute();
  void check_size(const Extents& shape, Span where, bool is_buffer);
  void give(Category category, DType dtype, const Extents& shape, const Reach& reach = {});
  std::string origin(const Operand& operand) const;
  std::string spelling(const Operand& operand) const;
  const Operand& operand(size_t position) const { return statement_.operands[position]; }
  Span where(Attr key) const {
    return (statement_.find(key) ? statement_.find(key) : statement_.find(Attr::Like))->where;
  }
  std::string_view op_name() const { return name_of(statement_.written_op()); }

  Analysis& analysis_;
  Diagnostics& diagnostics_;
  Id id_;
  const Statement& statement_;
  Fact& fact_;
};

}  // namespace uir
