// A program as it was written: a list of statements that refer to earlier ones by number.
//
// Nothing here is known to be right. What the verifier learns lies in side tables, indexed by Id.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "uir/literal.h"
#include "uir/op.h"
#include "uir/shape.h"

namespace uir {

enum class Id : uint32_t { None = UINT32_MAX };

constexpr size_t index_of(Id id) { return static_cast<size_t>(id); }

// A table with one entry a statement.
template <class T>
class IdMap {
 public:
  IdMap() = default;
  explicit IdMap(size_t size, const T& initial = T()) : entries_(size, initial) {}

  decltype(auto) operator[](Id id) { return entries_[index_of(id)]; }
  decltype(auto) operator[](Id id) const { return entries_[index_of(id)]; }
  size_t size() const { return entries_.size(); }

  Id add(T entry) {
    entries_.push_back(std::move(entry));
    return static_cast<Id>(entries_.size() - 1);
  }

 private:
  std::vector<T> entries_;
};

// A stretch of one line of source. Lines and columns count from 1, columns in code points.
struct Span {
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t length = 0;
  uint32_t expansion = 0;  // if the line is a function's: one more than its place in Program::expansions

  bool operator==(const Span&) const = default;
};

// A program's text, and the name to show for it.
struct Source {
  std::string name;
  std::string text;
};

// One line of a function, in one call. Spans are always of the program's own text, so all that comes from
// another file has the span of the call that leads there.
struct Expansion {
  std::string function;
  std::shared_ptr<const Source> file;  // null for the program's own
  uint32_t line;
  Span call;
};

struct Operand {
  Id id = Id::None;
  Span where = {};
};

struct Attribute {
  Attr key = Attr::Slot;
  std::vector<Operand> items = {};  // of an integer, a list or a constant
  uint8_t word = 0;                 // the position of a word among its choices, or the length of each list
  Span where = {};
  std::optional<size_t> rest = {};  // how many items stand before a list's `...`

  template <class Enum>
  static Attribute choice(Attr key, Enum value) {
    return {key, {}, static_cast<uint8_t>(value)};
  }
};

// A literal operand is a statement too, with no name and one user. A line that could not be read is an
// Invalid statement, so that its users draw no errors of their own.
//
// An accumulate is a Store with `op=`, and a deactivate a Store of 0, since they are placed and ordered as
// stores. What `mask=` names is the last operand, since the access depends on it.
struct Statement {
  Op op = Op::Invalid;
  std::string name = {};  // without the %
  std::vector<Operand> operands = {};
  std::vector<Attribute> attributes = {};
  std::vector<Literal> literals = {};  // of a Literal, a size or a const
  Shape literal_shape = {};            // of a const
  Span where = {};                     // the op's word, or the literal
  bool deactivates = false;

  Id operand(size_t position) const { return operands[position].id; }
  const Attribute* find(Attr key) const;
  void drop(Attr key) {
    std::erase_if(attributes, [&](const Attribute& attribute) { return attribute.key == key; });
  }

  template <class Enum>
  Enum choice(Attr key, Enum absent = {}) const {
    const Attribute* attribute = find(key);
    return attribute ? static_cast<Enum>(attribute->word) : absent;
  }

  // The tensor that gives what `dtype=` or `shape=` does not, or whose extent this is. Id::None if there is
  // none.
  Id model() const { return find(Attr::Like) ? find(Attr::Like)->items[0].id : Id::None; }

  // The first attribute that the op needs, and that nothing stands in for.
  std::optional<Attr> missing_attribute() const;

  // How many calls deep its name is. A call's result counts as the caller's.
  size_t depth_of_name() const { return std::ranges::count(name, '.'); }

  LoopKind kind() const { return choice<LoopKind>(Attr::Kind); }
  bool is_zeroed() const { return choice(Attr::Zeroed, true); }
  bool is_streamed() const { return choice<bool>(Attr::Stream); }
  bool is_sparse() const { return find(Attr::Blocks) != nullptr; }
  bool accumulates() const { return op == Op::Store && find(Attr::Op); }
  Op written_op() const { return deactivates ? Op::Deactivate : accumulates() ? Op::Accumulate : op; }

  // Of a load or a store. Id::None if it has none.
  Id mask() const { return find(Attr::Mask) ? operands.back().id : Id::None; }
  Id gate() const { return operands.size() > (find(Attr::Mask) ? 3 : 2) ? operand(2) : Id::None; }

  Op fold_op() const { return kFoldOps[choice<size_t>(Attr::Op)]; }
};

// Calls `visit` with the Id of each operand, and of each item of an attribute.
template <class AnyStatement, class Visit>
void for_each_use(AnyStatement& statement, Visit visit) {
  for (auto& operand : statement.operands) visit(operand.id);
  for (auto& attribute : statement.attributes) {
    for (auto& item : attribute.items) visit(item.id);
  }
}

class Program : public IdMap<Statement> {
 public:
  // Every Id, for a range-based for: rising, or falling.
  std::vector<Id> ids() const;
  std::vector<Id> ids_backwards() const;

  Id add_literal(Literal literal, Span where = {});

  // How an operand is written: "%name", or the literal.
  std::string spelling(Id id) const;
  uint32_t line(Id id) const { return (*this)[id].where.line; }

  // Null unless the span is in a call.
  const Expansion* expansion_at(Span where) const {
    return expansions && where.expansion > 0 ? &expansions->at(where.expansion - 1) : nullptr;
  }

  std::shared_ptr<const std::vector<Expansion>> expansions = {};
};

}  // namespace uir
