// The arguments that follow a function's pointers: the free sizes in line order, and then the strides, by
// slot and axis.
#pragma once

#include "emit_c/code.h"
#include "verifier/dependence/address.h"

namespace uir {

struct NumberArgument {
  std::string type;
  std::string name;
  std::string meaning;  // for a comment
};

// How the emitted code spells them, and what is worked out from them.
class Arguments {
 public:
  Arguments(const Analysis& analysis, const IdMap<std::string>& names, Prelude& prelude)
      : analysis_(analysis), names_(names), prelude_(prelude) {}

  std::vector<NumberArgument> all() const;
  std::string stride(Id param, size_t axis) const { return fmt::format("{}_stride{}", names_[param], axis); }

  // In 64 bits, and fit to be a factor.
  std::string text(const Formula& formula) const;
  std::string text(Id buffer, const Pitch& pitch) const;

  // Declares uir_extents_NAME and uir_strides_NAME, for a strided param.
  void declare_layout(CodeText& code, Id param) const;

  // Prints the tests that return one of these before anything is touched.
  void print_checks(CodeText& code, std::string_view bad_size, std::string_view overlap) const;

  // Whether the inner strided axes are dense. Empty if there are none.
  std::string dense_inside() const;

 private:
  const Analysis& analysis_;
  const IdMap<std::string>& names_;
  Prelude& prelude_;
};

}  // namespace uir
