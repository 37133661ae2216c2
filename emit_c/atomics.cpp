// Each update is a function from the old bits to the new. Where the machine has no instruction for it, a loop
// offers the result until no other thread has come between. No order is needed, since each loop ends in a
// barrier.
#include "emit_c/atomics.h"

#include "emit_c/scalar_ops.h"

namespace uir {
namespace {

struct Change {
  Op fold;  // Op::Store if it only sets the bits
  DType dtype;
  bool is_masked;
  bool is_signed;

  DType bits() const { return integer_dtype(bytes_of(dtype), false); }
  std::string name() const {
    return fmt::format("{}_{}{}", name_of(fold), name_of(dtype),
                       !is_masked  ? ""
                       : is_signed ? "_signed_bits"
                                   : "_bits");
  }
};

// Of `old`, `term` and `mask`, which are 64 bits wide. The first two are zero outside the mask.
std::string new_bits(const Change& change) {
  const char wins = change.fold == Op::Min ? '<' : '>';
  if (is_float(change.dtype)) {
    const auto key = [&](const char* bits) {
      return fmt::format("({0} > {1:#x}u ? ~{0} & mask : {0} | (mask ^ mask >> 1))", bits,
                         magnitude_bits(change.dtype));
    };
    const auto is_nan = [&](const char* bits) {
      return fmt::format("({} & mask >> 1) > {:#x}u", bits, infinity_bits(change.dtype));
    };
    return fmt::format("{} ? old : {} || {} {} {} ? term : old", is_nan("old"), is_nan("term"), key("term"),
                       wins, key("old"));
  }
  const bool is_logic = change.dtype == DType::Bool;
  switch (change.fold) {
    case Op::Store: return "term";
    case Op::Mul: return change.is_masked ? "mask ? old * (term / (mask & (0 - mask))) : 0" : "old * term";
    case Op::Min:
    case Op::Max:
      // The top bit of the mask is the sign, so it counts against all the bits below it.
      if (!change.is_signed) return fmt::format("term {} old ? term : old", wins);
      return fmt::format("((term ^ old) > (mask ^ term ^ old) ? old {0} term : term {0} old) ? term : old",
                         wins);
    default:
      return fmt::format("old {} term", !is_logic                ? c_operator(change.fold)
                                        : change.fold == Op::And ? "&&"
                                                                 : "||");
  }
}

// One instruction, if there is one.
std::string instruction_for(const Change& change, Dialect dialect) {
  const bool is_extreme = change.fold == Op::Min || change.fold == Op::Max;
  if (change.is_masked || !is_integer(change.dtype) || change.fold == Op::Mul) return "";
  if (dialect == Dialect::C)
    return is_extreme ? ""
                      : fmt::format("__atomic_fetch_{}(at, value, __ATOMIC_RELAXED);", name_of(change.fold));
  if (bytes_of(change.dtype) < 4) return "";
  std::string name(name_of(change.fold));
  name[0] = static_cast<char>(std::toupper(name[0]));
  return fmt::format("atomic{0}(({1}{2} *)at, ({1}{2})value);", name,
                     is_extreme && change.is_signed ? "" : "unsigned ",
                     bytes_of(change.dtype) == 8 ? "long long" : "int");
}

std::string loop_for(const Change& change, bool is_atomic, Dialect dialect, const std::string& next) {
  const int bytes = bytes_of(change.dtype);
  if (!is_atomic)
    return fmt::format("  memcpy(&word, at, sizeof word);\n  word = {};\n  memcpy(at, &word, sizeof word);\n",
                       next);
  if (dialect == Dialect::C) {
    return fmt::format(R"(  typedef {0} __attribute__((may_alias)) bits;
  word = __atomic_load_n((bits *)at, __ATOMIC_RELAXED);
  while ({1} != word && !__atomic_compare_exchange_n((bits *)at, &word, {1}, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {{}}
)",
                       c_type(change.bits()), next);
  }
  return fmt::format(R"(  using Cell = unsigned {0};  // a GPU exchanges no less
  Cell *const cell = (Cell *)((uintptr_t)at / sizeof(Cell) * sizeof(Cell));
  const int shift = (int)((uintptr_t)at % sizeof(Cell)) * 8;
  for (Cell guess = 1, found = 0; found != guess;) {{
    guess = found;
    word = ({1})(guess >> shift);
    found = atomicCAS(cell, guess, guess ^ (Cell)(word ^ {2}) << shift);
  }}
)",
                     bytes == 8 ? "long long" : "int", c_type(change.bits()), next);
}

}  // namespace

std::string update_text(Prelude& prelude, const Analysis& analysis, Id store, bool is_atomic,
                        const std::string& element, const std::string& value, const std::string& mask) {
  const Statement& statement = analysis[store];
  const DType dtype = analysis.dtype(statement.operand(0));
  const Change change{statement.accumulates() ? statement.fold_op() : Op::Store, dtype, !mask.empty(),
                      mask.empty() ? is_signed(dtype) : statement.choice<bool>(Attr::Signed)};
  const char* head = prelude.dialect == Dialect::C ? "static inline" : "static __device__ __forceinline__";
  const std::string name = fmt::format("uir_{}_{}", is_atomic ? "atomic" : "update", change.name());
  prelude.define(name, [&] {
    const std::string opening =
        fmt::format("{0} void {1}({2} *at, {2} value{3}) {{\n", head, name, c_type(dtype),
                    mask.empty() ? "" : ", " + c_type(dtype) + " mask");
    if (const std::string one = is_atomic ? instruction_for(change, prelude.dialect) : ""; !one.empty())
      return fmt::format("{}  {}\n}}\n", opening, one);
    const std::string bits = c_type(change.bits());
    const std::string next = prelude.define("uir_next_" + change.name(), [&] {
      return fmt::format(R"({0} {1} uir_next_{2}(uint64_t word, uint64_t term, uint64_t mask) {{
  const uint64_t old = word & mask;
  term &= mask;
  const uint64_t fresh = {3};
  return ({1})((word ^ old) | (fresh & mask));
}}
)",
                         head, bits, change.name(), new_bits(change));
    });
    prelude.include("string.h");
    return fmt::format(
        "{}  {} word, term;\n  memcpy(&term, &value, sizeof term);\n{}}}\n", opening, bits,
        loop_for(change, is_atomic, prelude.dialect,
                 fmt::format("{}(word, term, ({}){})", next, bits, mask.empty() ? "~0ull" : "mask")));
  });
  return fmt::format("{}(&{}, {}{});", name, element, value, mask.empty() ? "" : ", " + mask);
}

std::string atomic_load_text(Prelude& prelude, DType dtype, const std::string& element) {
  if (prelude.dialect == Dialect::C) return fmt::format("__atomic_load_n(&{}, __ATOMIC_RELAXED)", element);
  // An exchange that changes nothing, since __ldcv cannot read shared memory.
  const std::string name = fmt::format("uir_atomic_load_{}", name_of(dtype));
  prelude.define(name, [&] {
    return fmt::format(R"(static __device__ __forceinline__ {0} {1}(const {0} *at) {{
  using Cell = unsigned {2};
  const uintptr_t offset = (uintptr_t)at % sizeof(Cell);
  return ({0})(atomicCAS((Cell *)((uintptr_t)at - offset), (Cell)0, (Cell)0) >> offset * 8);
}}
)",
                       c_type(dtype), name, bytes_of(dtype) == 8 ? "long long" : "int");
  });
  return fmt::format("{}(&{})", name, element);
}

}  // namespace uir
