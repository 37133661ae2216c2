// One op on all lanes at once, in the vector extensions that gcc and Clang share.
//
// No vector is passed to a function or returned from one: where the target has no register of its width,
// both compilers warn that this changes the ABI.
#pragma once

#include <functional>
#include <optional>

#include "emit_c/scalar_ops.h"

namespace uir {

// An operand, as a whole vector and as the element in lane `uir_l`.
struct Lanes {
  std::string vector;
  std::string lane;
  std::optional<Word> constant = {};
};

// The lanes in a block of 16 bytes. Shuffles are cheapest where they keep within such blocks.
inline int block_lanes(DType dtype, int lanes) { return std::min(lanes, 16 / bytes_of(dtype)); }

// A vector of `lanes` lanes, each picked from the lanes of `a` and then `b`.
std::string shuffle(const std::string& a, const std::string& b, int lanes,
                    const std::function<int64_t(int)>& pick);

// A vector of bools is a mask: an i32 vector with all bits of a lane set, or none.
class VectorOps {
 public:
  VectorOps(Prelude& prelude, CodeText& code, int lanes) : prelude_(prelude), code_(code), lanes_(lanes) {}

  std::string type(DType dtype);
  Lanes named(DType dtype, const std::string& name) const;
  Lanes spread(DType dtype, const std::string& scalar, std::optional<Word> constant = {});
  Lanes listed(DType dtype, const std::vector<Word>& words);
  Lanes offset_from(const std::string& start, const std::vector<int64_t>& offsets);

  // Each of these declares a vector.
  void define(const std::string& name, const Operation& operation, const std::vector<Lanes>& in);
  void define_by_lane(const std::string& name, DType dtype, const std::string& element);

  // The same, but with one load if the vector `index` shows that the elements are neighbours.
  void define_by_clamped_load(const std::string& name, DType dtype, const std::string& element,
                              const std::string& index);

  // The same, but with a load or two and a permute if the elements lie within 16 from lane 0's on.
  struct Window {
    std::string array, count;
    std::string first;      // the position of lane 0's element
    std::string distances;  // of all lanes from it
  };
  void define_by_near_gather(const std::string& name, DType dtype, const std::string& element,
                             const Window& window);

  // The sum of two `products`, which are those of the halves of two words.
  void define_by_pairs(const std::string& name, const Lanes& a, const Lanes& b,
                       const std::vector<Lanes>& products);
  void define_by_load(const std::string& name, DType dtype, const std::string& address,
                      const std::vector<int64_t>& offsets);
  Lanes declare(const std::string& name, DType dtype, const std::string& value);

  // Loads `count` elements in a row from each lane's `address`. Gives the vector of all the first ones, that
  // of all the second ones, and so on. `name` is a stem for what it declares.
  std::vector<std::string> load_runs(const std::string& name, DType dtype, const std::string& address,
                                     int count);

  void store(const std::string& address, DType dtype, const Lanes& value, bool streamed);
  void for_each_lane(const std::string& statement);

 private:
  std::optional<std::string> expression(const std::string& name, const Operation& operation,
                                        const std::vector<Lanes>& in);
  std::optional<std::string> integer_expression(const Operation& operation, const std::vector<Lanes>& in);
  std::string extreme(Op op, DType dtype, const Lanes& a, const Lanes& b);
  std::string cast(const std::string& name, DType from, DType to, const std::string& source);
  std::string saturating_cast(const std::string& name, DType from, DType to, const std::string& source);
  std::string bf16_cast(const std::string& name, DType to, const std::string& source);
  std::string f16_cast(const std::string& name, DType from, DType to, const std::string& source);
  void follow_recipe(const std::string& name, const Operation& operation,
                     const std::vector<Lanes>& arguments);
  void define_each_lane();
  std::string fma_macro(DType dtype);
  std::optional<std::string> rounding_macro(const Operation& operation);
  std::string integer_extreme(Op op, DType dtype, const std::string& a, const std::string& b);
  std::vector<std::string> riffle(const std::string& name, DType dtype, std::vector<std::string> vectors);
  std::vector<std::string> deinterleave(const std::string& name, DType dtype,
                                        const std::vector<std::string>& vectors);

  std::string number(DType dtype, Word word);
  std::string bits_type(DType dtype) { return type(integer_dtype(bytes_of(dtype), true)); }
  std::string convert(const std::string& source, DType to);
  std::string select(DType dtype, const std::string& mask, const std::string& a, const std::string& b);

  Prelude& prelude_;
  CodeText& code_;
  int lanes_;
};

}  // namespace uir
