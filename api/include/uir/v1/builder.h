// Builds a program from C++. Statements run where and in the order that they are written:
//
//   Builder b;
//   View<float> x = b.param<float>("x", {6}), y = b.param<float>("y", {6});
//   {
//     Loop i(b, 6);
//     y[i].store(x[i].load() * 2 + 1);
//   }
//   Program program = b.finish();
#pragma once

#include <concepts>
#include <initializer_list>
#include <utility>
#include <variant>

#include "uir/v1/program.h"

namespace uir::v1 {

// In place of a C++ type, for a dtype that is known only at run time, and checked then.
struct Any {};

template <class T = Any>
class Value;

// A handle or a C++ number, with the line on which it was passed. A number takes its dtype as a literal does.
template <class T = Any>
struct Operand {
  using Item = std::variant<Node, bool, int64_t, uint64_t, double>;

  template <class Number>
  static constexpr bool kTakes = std::is_arithmetic_v<Number> &&
                                 (std::is_same_v<T, Any> ||
                                  (std::is_same_v<T, bool> == std::is_same_v<Number, bool> &&
                                   (std::is_floating_point_v<T> || std::is_integral_v<Number>)));

  Operand(const std::conditional_t<std::is_same_v<T, Any>, Node, Value<T>>& node, Site site = Site::here())
      : item(static_cast<const Node&>(node)), site(site) {}

  template <class Number, std::enable_if_t<kTakes<Number>, int> = 0>
  Operand(Number number, Site site = Site::here()) : site(site) {
    using Whole = std::conditional_t<std::is_same_v<Number, bool>, bool,
                                     std::conditional_t<std::is_signed_v<Number>, int64_t, uint64_t>>;
    item.emplace<std::conditional_t<std::is_floating_point_v<Number>, double, Whole>>(number);
  }

  template <class Typed, std::enable_if_t<std::is_same_v<T, Any> && !std::is_same_v<Typed, Any>, int> = 0>
  Operand(const Operand<Typed>& typed) : item(typed.item), site(typed.site) {}

  Item item;
  Site site;
};

// key=value, as in {"axes", {0, 1}}, {"axis", 0} or {"op", "add"}.
struct Attribute {
  Attribute(std::string key, const std::vector<int64_t>& list)
      : key(std::move(key)), items(list.begin(), list.end()) {}
  Attribute(std::string key, std::initializer_list<int64_t> list)
      : key(std::move(key)), items(list.begin(), list.end()) {}
  Attribute(std::string key, const Operand<>& number) : key(std::move(key)), items{number} {}
  Attribute(std::string key, DType dtype);
  template <std::convertible_to<std::string> Word>
  Attribute(std::string key, const Word& word) : key(std::move(key)), word(word) {}

  std::string key;
  std::vector<Operand<>> items = {};
  std::string word = {};
};

// Adds any arithmetic or tensor statement, by its name in .uir, with the Builder that is open on its
// operands' program. The operators and members below are all written with it.
Node apply_op(std::string_view op, const std::vector<Operand<>>& operands,
              const std::vector<Attribute>& attributes = {}, Site site = Site::here());

namespace detail {

class Cursor;

void expect(const Node& node, bool is_view, std::optional<DType> dtype, Site site);
void rename(const Node& node, const std::string& name, Site site);
Node element(const Node& tensor, const Operand<>& index);
Node load(const Node& view, Site site);
void store(const Node& view, const std::vector<Operand<>>& value_and_gate);

// What values and views have in common.
template <class Self, class T, bool kIsView>
class Handle : public Node {
 public:
  Handle() = default;

  // Throws if the statement is of another category or dtype.
  explicit Handle(const Node& node, Site site = Site::here()) : Node(node) {
    if constexpr (std::is_same_v<T, Any>) {
      expect(node, kIsView, std::nullopt, site);
    } else {
      expect(node, kIsView, dtype_of<T>(), site);
    }
  }

  // Gives it this name in the program's text and in schedules, with a number added if the name is taken.
  Self named(const std::string& name, Site site = Site::here()) const {
    rename(*this, name, site);
    return Self(*this);
  }

  // Indexes the first axis, and drops it. It is const so that y[i] = x[i], which would store nothing, does
  // not compile.
  const Self operator[](const Operand<>& index) const { return Self(element(*this, index)); }

  Self shrink(std::vector<Operand<>> offsets, const Shape& shape, Site site = Site::here()) const {
    offsets.insert(offsets.begin(), *this);
    return Self(apply_op("shrink", offsets, {{"shape", shape}}, site));
  }
  Self reshape(const Shape& shape, Site site = Site::here()) const {
    return with("reshape", {{"shape", shape}}, site);
  }
  Self permute(const Shape& axes, Site site = Site::here()) const {
    return with("permute", {{"axes", axes}}, site);
  }
  Self flip(const Shape& axes, Site site = Site::here()) const {
    return with("flip", {{"axes", axes}}, site);
  }

 protected:
  Self with(std::string_view op, const std::vector<Attribute>& attributes, Site site) const {
    return Self(apply_op(op, {*this}, attributes, site));
  }
};

}  // namespace detail

// An immutable tensor or scalar. The operators mean what the ops of .uir do, and broadcast.
template <class T>
class Value : public detail::Handle<Value<T>, T, false> {
  using In = const Operand<T>&;
  using Test = const Operand<std::conditional_t<std::is_same_v<T, Any>, Any, bool>>&;

 public:
  using detail::Handle<Value, T, false>::Handle;

  // clang-format off
  friend Value operator+(In a, In b) { return of("add", {a, b}); }
  friend Value operator-(In a, In b) { return of("sub", {a, b}); }
  friend Value operator*(In a, In b) { return of("mul", {a, b}); }
  friend Value operator/(In a, In b) { return of("div", {a, b}); }
  friend Value operator%(In a, In b) { return of("mod", {a, b}); }
  friend Value operator&(In a, In b) { return of("and", {a, b}); }
  friend Value operator|(In a, In b) { return of("or", {a, b}); }
  friend Value operator^(In a, In b) { return of("xor", {a, b}); }
  friend Value operator<<(In a, In b) { return of("shl", {a, b}); }
  friend Value operator>>(In a, In b) { return of("shr", {a, b}); }
  friend Value operator-(In a) { return of("neg", {a}); }
  friend Value operator~(In a) { return of("not", {a}); }
  friend Value<bool> operator<(In a, In b) { return of<bool>("cmplt", {a, b}); }
  friend Value<bool> operator<=(In a, In b) { return of<bool>("cmple", {a, b}); }
  friend Value<bool> operator>(In a, In b) { return of<bool>("cmplt", {b, a}); }
  friend Value<bool> operator>=(In a, In b) { return of<bool>("cmple", {b, a}); }
  friend Value<bool> operator==(In a, In b) { return of<bool>("cmpeq", {a, b}); }
  friend Value<bool> operator!=(In a, In b) { return of<bool>("cmpne", {a, b}); }
  friend Value min(In a, In b) { return of("min", {a, b}); }
  friend Value max(In a, In b) { return of("max", {a, b}); }
  friend Value clamp(In v, In lo, In hi) { return of("clamp", {v, lo, hi}); }
  friend Value where(Test condition, In a, In b) { return of("where", {condition, a, b}); }
  friend Value fma(In a, In b, In c) { return of("fma", {a, b, c}); }
  friend Value abs(In a) { return of("abs", {a}); }
  friend Value sqrt(In a) { return of("sqrt", {a}); }
  friend Value floor(In a) { return of("floor", {a}); }
  friend Value trunc(In a) { return of("trunc", {a}); }
  friend Value round(In a) { return of("round", {a}); }
  friend Value exp(In a) { return of("exp", {a}); }
  friend Value log(In a) { return of("log", {a}); }
  friend Value sin(In a) { return of("sin", {a}); }
  friend Value cos(In a) { return of("cos", {a}); }
  // clang-format on

  template <class To>
  Value<To> cast(Site site = Site::here()) const {
    return Value<To>(apply_op("cast", {*this}, {{"dtype", dtype_of<To>()}}, site));
  }

  Value expand(const Shape& shape, Site site = Site::here()) const {
    return this->with("expand", {{"shape", shape}}, site);
  }
  Value window(const Shape& shape, Site site = Site::here()) const {
    return this->with("window", {{"shape", shape}}, site);
  }
  Value pad(const Shape& before, const Shape& after, const std::string& mode = "constant",
            Site site = Site::here()) const {
    return this->with("pad", {{"before", before}, {"after", after}, {"mode", mode}}, site);
  }
  Value reduce(const std::string& op, const Shape& axes, Site site = Site::here()) const {
    return this->with("reduce", {{"op", op}, {"axes", axes}}, site);
  }
  Value scan(const std::string& op, int64_t axis, Site site = Site::here()) const {
    return this->with("scan", {{"op", op}, {"axis", axis}}, site);
  }

 private:
  template <class Result = T>
  static Value<Result> of(std::string_view op, const std::vector<Operand<>>& operands) {
    return Value<Result>(apply_op(op, operands, {}, operands[0].site));
  }
};

// On bools alone. Both sides are evaluated, which is harmless, since values have no effects.
Value<bool> operator&&(const Operand<bool>& a, const Operand<bool>& b);
Value<bool> operator||(const Operand<bool>& a, const Operand<bool>& b);
Value<bool> operator!(const Operand<bool>& a);

// A region of a buffer.
template <class T = Any>
class View : public detail::Handle<View<T>, T, true> {
 public:
  using detail::Handle<View, T, true>::Handle;

  Value<T> load(Site site = Site::here()) const { return Value<T>(detail::load(*this, site)); }
  void store(const Operand<T>& value) const { detail::store(*this, {value}); }
  void store(const Operand<T>& value, const Operand<bool>& gate) const {
    detail::store(*this, {value, gate});
  }
  void operator+=(const Operand<T>& value) const {
    detail::store(*this, {{apply_op("add", {load(value.site), value}, {}, value.site), value.site}});
  }
};

class Builder {
 public:
  // Starts an empty program.
  Builder();

  // For a pass: adds to an existing program, just below the statement.
  explicit Builder(const Node& below);

  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  // Params get their slots in the order in which they are declared.
  View<> param(const std::string& name, DType dtype, const Shape& shape = {}, Site site = Site::here());
  template <class T>
  View<T> param(const std::string& name, const Shape& shape = {}, Site site = Site::here()) {
    return View<T>(param(name, dtype_of<T>(), shape, site));
  }

  // Zeros. Within a Loop, each iteration has its own.
  View<> alloc(const std::string& name, DType dtype, const Shape& shape = {}, Site site = Site::here());
  template <class T>
  View<T> alloc(const std::string& name, const Shape& shape = {}, Site site = Site::here()) {
    return View<T>(alloc(name, dtype_of<T>(), shape, site));
  }

  // The elements are numbers, in row-major order.
  Value<> constant(DType dtype, const std::vector<Operand<>>& elements, const Shape& shape = {},
                   Site site = Site::here());
  template <class T>
  Value<T> constant(const std::vector<T>& elements, const Shape& shape, Site site = Site::here()) {
    return Value<T>(constant(dtype_of<T>(), {elements.begin(), elements.end()}, shape, site));
  }
  template <class T>
  Value<T> constant(T number, Site site = Site::here()) {
    return Value<T>(constant(dtype_of<T>(), {number}, {}, site));
  }

  Value<int32_t> iota(const Shape& shape, int64_t axis, Site site = Site::here());

  // One effect for all the stores so far, with which a pass can replace a store or an end.
  Node effect(Site site = Site::here());

  // Verifies the program, and closes the builder.
  Program finish(Site site = Site::here());

 private:
  friend struct detail::Access;

  std::shared_ptr<detail::Cursor> cursor_;
};

// While it lives, statements go into a loop, of which it is the counter. What depends on the loop, or was
// loaded in it, cannot be used afterwards.
class Loop : public Value<int32_t> {
 public:
  [[nodiscard]] Loop(Builder& builder, const Operand<int32_t>& bound, LoopKind kind = LoopKind::Serial);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop();

 private:
  std::shared_ptr<detail::Cursor> cursor_;
  size_t range_;
};

// While it lives, statements run only if the condition holds. As in .uir, that narrows no interval.
class If {
 public:
  [[nodiscard]] If(Builder& builder, const Operand<bool>& condition);

  // From here on they run only if it does not.
  void otherwise(Site site = Site::here());

 private:
  Builder& builder_;
  std::optional<Value<int32_t>> taken_;
  std::optional<Loop> branch_;
};

}  // namespace uir::v1
