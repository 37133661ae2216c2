// A program, handles to its statements, and the one exception that the library throws.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace uir::v1 {

namespace detail {
class Graph;
class State;
struct Access;
}  // namespace detail

enum class DType : uint8_t { Bool, I8, U8, I16, U16, I32, U32, I64, U64, F32, F64, F16, BF16 };
enum class LoopKind : uint8_t { Serial, Unroll, Vector, Parallel, Block, Thread };

using Shape = std::vector<int64_t>;
inline constexpr int64_t kFree = -1;  // stands for an extent that depends on a free size

// The dtype that stands for a C++ number type.
template <class T>
constexpr DType dtype_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "no dtype stands for this type");
  if (std::is_same_v<T, bool>) return DType::Bool;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::F32 : DType::F64;
  const int signed_one = sizeof(T) == 1 ? 1 : sizeof(T) == 2 ? 3 : sizeof(T) == 4 ? 5 : 7;
  return static_cast<DType>(std::is_signed_v<T> ? signed_one : signed_one + 1);
}

// A line of the caller's source. As a default argument, here() is the line of the call.
struct Site {
  const char* file;
  int line;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

struct Diagnostic {
  std::string
      code;  // as in `uirc check`, or "usage", "limit" or "fault" for a failure that is no statement's
  std::string message;
  std::string file = {};  // the C++ or .uir source to blame, if there is one
  int line = 0;
  std::vector<std::string> notes = {};
};

class Error : public std::runtime_error {
 public:
  explicit Error(std::vector<Diagnostic> diagnostics);
  explicit Error(const Diagnostic& only) : Error(std::vector{only}) {}

  // There is at least one, and what() shows them all.
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

// A statement, or a literal operand. It stays good while its program is edited, until a pass rewrites the
// program as a whole.
class Node {
 public:
  Node() = default;  // of nothing, until it is assigned

  std::string op() const;              // as in .uir text; "const" for a literal
  bool is(std::string_view op) const;  // throws if there is no such op
  std::string name() const;            // without its %, and empty for a literal
  std::string text() const;            // its line of .uir
  size_t id() const;                   // no other statement of the program has it

  std::vector<Node> operands() const;
  Node operand(size_t position) const;
  std::vector<Node> users() const;

  // An attribute: integers as in shape=[2, 3], or a word as in op=add. Empty if it is not given.
  std::vector<int64_t> integers(std::string_view key) const;
  std::string word(std::string_view key) const;

  // Of a value or a view.
  DType dtype() const;
  Shape shape() const;

  // Its value, if it is a scalar literal, const or size of such a dtype.
  std::optional<int64_t> integer() const;
  std::optional<double> real() const;

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::Graph> graph_;
  uint32_t id_ = 0;
};

// A program and its handles are for one thread at a time. A copy shares nothing with the original.
class Program {
 public:
  Program();
  Program(const Program& other);
  Program(Program&& other) noexcept;
  Program& operator=(Program other) noexcept;
  ~Program();

  // Reads .uir text, and gives some of its sizes other values. It does not verify. `file` is for messages. If
  // there is such a file, the text may `use` others, from its folder.
  static Program parse(const std::string& text, const std::string& file = "<text>",
                       const std::map<std::string, int32_t>& sizes = {});

  std::string text() const;

  // Throws unless `uirc check` would accept it. Gives the warnings.
  std::vector<Diagnostic> verify() const;

  std::vector<Node> statements() const;  // in the order of their lines
  std::vector<Node> params() const;      // by slot
  Node find(std::string_view name) const;

  // Makes the users of `old` that stand below `replacement` use that. Erases `old` if it then has no user.
  void replace(const Node& old, const Node& replacement);
  void erase(const Node& unused);
  void set_kind(const Node& range, LoopKind kind);

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::State> state_;
};

}  // namespace uir::v1
