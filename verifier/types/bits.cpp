#include "verifier/types/bits.h"

#include "uir/math/evaluate.h"

namespace uir {

Word FieldType::decode(Word bits) const {
  const bool is_negative = packing.is_signed && (bits >> (packing.bits - 1) & 1) != 0;
  const Word number = is_negative ? bits | ~ones() : bits & ones();
  if (!is_float(dtype)) return number;
  return evaluate(Op::Mul, dtype, dtype,
                  evaluate(Op::Cast, integer_dtype(8, packing.is_signed), dtype, number), packing.scale);
}

Word FieldType::encode(Word value) const {
  if (!is_float(dtype)) return value & ones();
  const DType whole = integer_dtype(8, packing.is_signed);
  const Word steps = evaluate(Op::Round, dtype, dtype, evaluate(Op::Div, dtype, dtype, value, packing.scale));
  const Wide number = to_wide(whole, evaluate(Op::Cast, dtype, whole, steps));
  return static_cast<Word>(std::clamp(number, packing.range().lo, packing.range().hi)) & ones();
}

WordUpdate::WordUpdate(const Analysis& analysis, Id store)
    : store_(analysis[store]),
      word_dtype_(analysis.dtype(analysis.facts[store].buffer)),
      field_{analysis.facts[store_.operand(0)].packing, analysis.dtype(store_.operand(0))} {}

Word WordUpdate::folded(DType dtype, Word old, Word value) const {
  return store_.accumulates() ? evaluate(store_.fold_op(), dtype, dtype, old, value) : value;
}

Word WordUpdate::operator()(Word word, int first_bit, Word value, Word mask) const {
  if (store_.mask() != Id::None) {
    mask &= low_ones(bits_of(word_dtype_));
    if (mask == 0) return word;
    const int low = std::countr_zero(mask);
    const bool with_sign = store_.choice<bool>(Attr::Signed);
    const FieldType span{{static_cast<int>(std::bit_width(mask)) - low, with_sign},
                         integer_dtype(8, with_sign)};
    value = folded(span.dtype, span.decode((word & mask) >> low), span.decode((value & mask) >> low)) << low;
  } else if (field_.packing.bits > 0) {
    mask = field_.ones() << first_bit;
    value = field_.encode(folded(field_.dtype, field_.decode(word >> first_bit), value)) << first_bit;
  } else {
    return folded(word_dtype_, word, value);
  }
  return evaluate(Op::Cast, DType::U64, word_dtype_, (word & ~mask) | (value & mask));
}

}  // namespace uir
