// How a program cuts the words of a buffer into fields.
#pragma once

#include <string>
#include <vector>

#include "verifier/analysis.h"

namespace uir {

// A `field` or an `unpack` of a buffer.
struct WordField {
  Id view;
  int bits;
  std::vector<int> starts;  // its lowest bit; an unpack has one for each of its elements in a word
};

// Those that the program needs, in its order. Of several that name the same bits, only the first.
std::vector<WordField> word_fields(const Analysis& analysis, Id buffer);

// "bit 3" or "bits 5 to 10".
std::string bits_text(int first, int count);

}  // namespace uir
