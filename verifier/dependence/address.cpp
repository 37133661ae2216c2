#include "verifier/dependence/address.h"

namespace uir {

std::vector<size_t> inner_strided_axes(const Analysis& analysis, Id param) {
  const Shape& shape = analysis.shape(param);
  std::vector<size_t> axes = analysis.strided_axes(param);
  std::erase_if(axes, [&](size_t axis) {
    return axis + (shape.back() <= 4 && shape.size() > 2 ? 2 : 1) < shape.size();
  });
  return axes;
}

std::optional<std::vector<Pitch>> pitches_of(const Analysis& analysis, Id buffer, const Extents& frame,
                                             bool dense_inside) {
  const Extents own = buffer == Id::None ? frame : analysis.extents(buffer);
  std::vector<size_t> strided = buffer == Id::None ? std::vector<size_t>() : analysis.strided_axes(buffer);
  if (dense_inside && !strided.empty())
    strided.resize(strided.size() - inner_strided_axes(analysis, buffer).size());
  std::vector<Pitch> pitches(frame.size());
  Pitch pitch;
  Formula covered = 1;  // the elements in the axes so far, from the last
  const auto pass_strided_axes = [&] {
    while (!strided.empty() &&
           covered == Extents(own.begin() + static_cast<int64_t>(strided.back()) + 1, own.end()).product()) {
      pitch = {1, strided.back()};
      strided.pop_back();
    }
  };
  for (size_t axis = frame.size(); axis-- > 0;) {
    pass_strided_axes();
    pitches[axis] = pitch;
    pitch.factor = pitch.factor * frame[axis];
    covered = covered * frame[axis];
  }
  pass_strided_axes();
  return strided.empty() ? std::optional(pitches) : std::nullopt;
}

Address address_of(const Analysis& analysis, Id view, bool dense_inside) {
  const Place place = place_of(analysis, view, Within::Leaf);
  Address address{analysis.facts[view].buffer};
  if (place.frame.is_static() &&
      (address.buffer == Id::None || !analysis[address.buffer].find(Attr::Strided)))
    return {address.buffer, place.position()};
  const std::vector<Pitch> pitches = pitches_of(analysis, address.buffer, place.frame, dense_inside).value();
  for (size_t axis = 0; axis < pitches.size(); axis++) {
    const Pitch& pitch = pitches[axis];
    if (pitch.is_static()) {
      address.dense.add(place.axes[axis].values, pitch.factor.constant);
    } else {
      address.pitched.emplace_back(pitch, place.axes[axis].values);
    }
  }
  return address;
}

}  // namespace uir
