// Fields of words, one at a time.
#pragma once

#include "verifier/analysis.h"

namespace uir {

// An element of a view of fields is known by its word's position and its first bit, in one number.
inline constexpr int kBitPlaces = 64;

// A word with its lowest 1 to 64 bits set.
constexpr Word low_ones(int count) { return ~Word{0} >> (64 - count); }

// A field of some dtype.
struct FieldType {
  Packing packing;
  DType dtype;

  Word ones() const { return low_ones(packing.bits); }

  // From the lowest bits of a word, and back.
  Word decode(Word bits) const;
  Word encode(Word value) const;
};

// What a store does to the word at one of its places.
class WordUpdate {
 public:
  WordUpdate(const Analysis& analysis, Id store);

  Word operator()(Word word, int first_bit, Word value, Word mask) const;

 private:
  Word folded(DType dtype, Word old, Word value) const;

  const Statement& store_;
  DType word_dtype_;
  FieldType field_;
};

}  // namespace uir
