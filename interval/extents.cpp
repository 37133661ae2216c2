#include "interval/extents.h"

#include "text/strings.h"

namespace uir {

Shape Extents::most() const {
  Shape shape(size());
  std::ranges::transform(*this, shape.begin(), &Formula::most);
  return shape;
}

Shape Extents::typical() const {
  Shape shape(size());
  std::ranges::transform(*this, shape.begin(), &Formula::typical);
  return shape;
}

Formula Extents::product() const {
  Formula count = 1;
  for (const Formula& extent : *this) count = count * extent;
  return count;
}

std::optional<Extents> broadcast(const Extents& a, const Extents& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Extents result = a;
  for (size_t axis = 0; axis < b.size(); axis++) {
    Formula& extent = result[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != 1 && b[axis] != extent && !(at_most(b[axis], extent) && at_most(extent, b[axis])))
      return std::nullopt;
  }
  return result;
}

std::vector<std::pair<AxisRun, AxisRun>> matching_axes(const Extents& a, const Extents& b) {
  std::vector<std::pair<AxisRun, AxisRun>> runs;
  for (AxisRun own, theirs; theirs.second < std::ssize(b);) {
    own.first = own.second;
    theirs.first = theirs.second;
    Formula covered = 1;
    for (Formula elements = b[theirs.second++]; covered != elements;) {
      const bool has_more = own.second < std::ssize(a);
      if (has_more && (covered.most() < elements.most() || theirs.second == std::ssize(b))) {
        covered = covered * a[own.second++];
      } else if (theirs.second < std::ssize(b)) {
        elements = elements * b[theirs.second++];
      } else {
        break;  // they are equal, though spelt differently
      }
    }
    runs.emplace_back(own, theirs);
  }
  return runs;
}

std::string list_text(const Extents& extents) {
  std::vector<std::string> items;
  for (const Formula& extent : extents) items.push_back(extent.text());
  return "[" + join(items, ", ") + "]";
}

std::string type_text(DType dtype, const Extents& extents) {
  return std::string(name_of(dtype)) + (extents.empty() ? "" : " " + list_text(extents));
}

std::string elements_text(const Formula& count) {
  return count.is_constant() ? counted(count.most(), "element") : count.text() + " elements";
}

}  // namespace uir
