#include "inspect/layouts.h"

#include <fmt/core.h>

#include <algorithm>

namespace uir {
namespace {

std::vector<int> starts_of(const Analysis& analysis, Id view) {
  const int bits = analysis.facts[view].packing.bits;
  if (bits == 0) return {0};
  const Op op = analysis[view].op;
  const int count = op == Op::Unpack ? static_cast<int>(analysis.fields_in_a_word(view)) : 1;
  const int at = op == Op::Field ? static_cast<int>(analysis.integers(view, Attr::At, 1)[0]) : 0;
  std::vector<int> starts;
  for (const int outer : starts_of(analysis, analysis[view].operand(0))) {
    for (int k = 0; k < count; k++) starts.push_back(outer + at + k * bits);
  }
  return starts;
}

}  // namespace

std::vector<WordField> word_fields(const Analysis& analysis, Id buffer) {
  std::vector<WordField> fields;
  for (const Id id : analysis.placement.order) {
    const Fact& fact = analysis.facts[id];
    if ((analysis[id].op != Op::Field && analysis[id].op != Op::Unpack) || fact.category != Category::View ||
        fact.buffer != buffer)
      continue;
    const WordField field{id, fact.packing.bits, starts_of(analysis, id)};
    if (std::ranges::none_of(fields, [&](const WordField& known) {
          return known.bits == field.bits && known.starts == field.starts;
        }))
      fields.push_back(field);
  }
  return fields;
}

std::string bits_text(int first, int count) {
  return count == 1 ? fmt::format("bit {}", first) : fmt::format("bits {} to {}", first, first + count - 1);
}

}  // namespace uir
