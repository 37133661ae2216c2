// An integer as a function of the free sizes: an extent, or an end of an interval.
//
// It is an affine form, whose atoms are products of sizes, quotients, minima and maxima. Each is kept in one
// spelling, so that h*(w - 2) equals h*w - 2*h, and what is added and taken away again cancels.
#pragma once

#include <functional>

#include "interval/interval.h"
#include "uir/affine.h"
#include "uir/free_size.h"

namespace uir {

struct FactorNode;

struct Factor {
  std::shared_ptr<const FactorNode> node;

  const FactorNode* operator->() const { return node.get(); }
  bool operator<(const Factor& other) const;
  bool operator==(const Factor& other) const;
};

using Product = std::vector<Factor>;  // sorted

// What some sizes are known to lie within, beyond what they declare.
using SizeLimits = std::map<Id, Interval>;

struct Formula : Affine<Product> {
  Formula(Wide number = 0) : Affine{number} {}  // NOLINT(google-explicit-constructor)
  explicit Formula(const FreeSize& size);
  explicit Formula(const Product& product);

  bool operator==(const Formula& other) const { return Affine::operator==(other); }

  // It holds every value, and perhaps more. It is exact if each size is given a single point.
  Interval range(const std::function<Interval(const FreeSize&)>& range_of) const;
  Interval range(const SizeLimits& limits = {}) const;

  int64_t most() const;
  int64_t typical() const;

  void for_each_size(const std::function<void(const FreeSize&)>& visit) const;
  size_t weight() const;  // how many factors it has, inner ones included

  // "(%n + 1)/2". `name_of` spells a size, and `prefix` goes before min and max.
  std::string text(const std::function<std::string(const FreeSize&)>& name_of, std::string_view prefix) const;
  std::string text() const;
};

// Op::Free stands for a size over its multiple. Op::Div rounds down, and `a` is not negative there.
struct FactorNode {
  Op op;
  Formula a = {};
  Formula b = {};
  std::optional<FreeSize> size = {};
  size_t weight = 1;
};

Formula operator+(Formula a, const Formula& b);
Formula operator-(Formula a, const Formula& b);
Formula operator*(const Formula& a, const Formula& b);
Formula operator/(const Formula& a, const Formula& b);  // rounds down; b is positive at every size
inline Formula rounded_up_quotient(const Formula& a, const Formula& b) { return (a + b - 1) / b; }
Formula lesser(const Formula& a, const Formula& b, const SizeLimits& limits = {});
Formula greater(const Formula& a, const Formula& b, const SizeLimits& limits = {});

// True only if it is so at every size within the limits. False may also mean that no proof was found.
bool at_most(const Formula& a, const Formula& b, const SizeLimits& limits = {});

}  // namespace uir
