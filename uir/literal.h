// Literals keep their spelling until a dtype is known, so that each is rounded once, straight to it.
#pragma once

#include <optional>
#include <string>

#include "uir/dtype.h"

namespace uir {

struct Literal {
  enum class Kind : uint8_t { Bool, Integer, Float };

  Kind kind = Kind::Integer;
  std::string text;

  // The shortest spelling that reads back as the same bits.
  static Literal of(DType dtype, Word word);

  // The dtype that it takes when nothing around it says another.
  DType default_dtype() const;

  // The value in `dtype`, unless the kind forbids that or an integer does not fit.
  std::optional<Word> as(DType dtype) const;

  // Why as(dtype) gave nothing, as a clause such as "256 does not fit in u8, which holds 0 to 255".
  std::string why_not(DType dtype) const;
};

// Whether all of it is a number, as C reads one.
bool is_float_text(const std::string& text);

std::string number_text(Wide number);
inline std::string value_text(DType dtype, Word word) { return Literal::of(dtype, word).text; }

}  // namespace uir
