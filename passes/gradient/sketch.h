// A program in the making, whose statements run in the order in which they are written. It knows each shape
// as a formula in the program's sizes, so what is built from it holds for any -D.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "passes/tree/program_writer.h"
#include "uir/affine.h"

namespace uir::autodiff {

class Sketch;

// An affine form of static values. Two are equal only if they are so for all sizes.
struct Size : Affine<Id> {
  Size(int64_t number = 0) : Affine{number}, now(number) {}  // NOLINT(google-explicit-constructor)

  int64_t now;  // with the sizes as they are set
  Sketch* sketch = nullptr;

  bool operator==(const Size& other) const { return Affine::operator==(other); }
};

using Sizes = std::vector<Size>;
using Axes = std::vector<size_t>;

Size operator+(Size a, const Size& b);
Size operator-(const Size& a, const Size& b);
Size operator*(const Size& a, const Size& b);
Size operator/(const Size& a, const Size& b);
Size lesser(const Size& a, const Size& b);
Size greater(const Size& a, const Size& b);
Size product(const Sizes& sizes);
inline Size rounded_up_quotient(const Size& a, const Size& b) { return (a + b - 1) / b; }

// The shape that both broadcast to.
Sizes joint_shape(Sizes a, Sizes b);

inline bool takes_views(Op op) {
  return op == Op::Shrink || op == Op::Reshape || op == Op::Permute || op == Op::Flip;
}

// A statement of a sketch, or none.
struct Term {
  Sketch* sketch = nullptr;
  Id id = Id::None;

  explicit operator bool() const { return sketch != nullptr; }
  const Statement* operator->() const;
  DType dtype() const;
  const Sizes& shape() const;
  size_t rank() const { return shape().size(); }
  Term operand(size_t position) const { return {sketch, (*this)->operand(position)}; }
  std::vector<Term> operands() const;

  // An attribute's entries; `absent` many times `count` if it is not given.
  Sizes sizes(Attr key, size_t count = 0, int64_t absent = 0) const;
  Axes axes() const;  // of axes= or axis=
  int64_t fields_in_a_word() const { return bits_of(operand(0).dtype()) / sizes(Attr::Bits)[0].now; }
};

class Sketch {
 public:
  struct Line {
    const Statement& statement;
    DType dtype = DType::I32;
    Sizes shape = {};
    std::optional<Size> size = {};  // of a static value
    size_t depth = 0;
    Id loop = Id::None;
    Id buffer = Id::None;  // behind a view, a load or a store
  };

  Sketch() = default;
  Sketch(const Sketch&) = delete;
  Sketch& operator=(const Sketch&) = delete;

  const Line& operator[](Id id) const { return lines_[index_of(id)]; }

  // The name and the place in the source of the statements that follow.
  void label(std::string name, Span where);

  // A load, a store or a range goes into the open loop. Anything else goes as far out as its operands allow,
  // and all but a buffer or a size is written only once.
  Term add(Statement statement);
  Term add(Op op, const std::vector<Term>& operands, std::vector<Attribute> attributes = {});
  Term literal(DType dtype, Word bits);
  Term number(DType dtype, double value) { return literal(dtype, from_double(dtype, value)); }
  Term param(size_t slot, DType dtype, const Sizes& shape, const Axes& strided = {});
  Term alloc(Term loop, DType dtype, const Sizes& shape);

  Term value_of(const Size& size);
  Attribute attribute(Attr key, const Sizes& sizes);
  Attribute attribute(Attr key, const Axes& axes) { return attribute(key, Sizes(axes.begin(), axes.end())); }

  // Records that a value is static, and what it is now.
  Size note_static(Term value, int64_t now);

  Term open_loop(Term bound);
  void close_loop();
  Term loop() { return writer_.depth() > 0 ? Term{this, writer_.range_at(writer_.depth())} : Term{}; }

  // The lines in running order. A range opens a loop, and an `end` of that range alone closes it.
  const std::vector<Id>& order() const { return writer_.order(); }
  size_t count() const { return lines_.size(); }

 private:
  Term typed(Id id);
  void name_literals(Statement& statement);

  ProgramWriter writer_;
  std::deque<Line> lines_;  // by Id
  std::map<Affine<Id>, Id> size_values_;
  std::string name_;
  Span where_;
};

// Drops the work on which no param depends, and says the order of the rest with `after`.
Program finished(const Sketch& sketch);

}  // namespace uir::autodiff
