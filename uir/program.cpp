#include "uir/program.h"

#include <algorithm>

namespace uir {

const Attribute* Statement::find(Attr key) const {
  const auto found = std::ranges::find(attributes, key, &Attribute::key);
  return found == attributes.end() ? nullptr : &*found;
}

std::optional<Attr> Statement::missing_attribute() const {
  for (size_t k = 0; k < all_attrs().size(); k++) {
    const auto key = static_cast<Attr>(k);
    const bool is_implied =
        (key == Attr::DType || key == Attr::Shape) && (find(Attr::Like) || find(Attr::Wide));
    if (info(op).needs(key) && !find(key) && !is_implied) return key;
  }
  return std::nullopt;
}

std::vector<Id> Program::ids() const {
  std::vector<Id> all(size());
  for (size_t k = 0; k < all.size(); k++) all[k] = static_cast<Id>(k);
  return all;
}

std::vector<Id> Program::ids_backwards() const {
  std::vector<Id> all = ids();
  std::ranges::reverse(all);
  return all;
}

Id Program::add_literal(Literal literal, Span where) {
  return add({.op = Op::Literal, .literals = {std::move(literal)}, .where = where});
}

std::string Program::spelling(Id id) const {
  const Statement& statement = (*this)[id];
  return statement.op == Op::Literal ? statement.literals[0].text : "%" + statement.name;
}

}  // namespace uir
