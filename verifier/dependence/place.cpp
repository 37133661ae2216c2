#include "verifier/dependence/place.h"

#include "verifier/dependence/values.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

constexpr size_t kMostTests = 32;

IndexSum flat_position(const std::vector<IndexSum>& coordinates, const Extents& shape) {
  IndexSum position;
  const std::vector<int64_t> strides = strides_of(shape.most());
  for (size_t axis = 0; axis < shape.size(); axis++) position.add(coordinates[axis], strides[axis]);
  return position;
}

std::vector<IndexSum> any_element(Place& place, const Extents& shape) {
  std::vector<IndexSum> coordinates(shape.size());
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (shape[axis] == 1) continue;
    coordinates[axis].variables.add_term(place.variable_extents.size(), 1);
    place.variable_extents.push_back(shape[axis]);
  }
  return coordinates;
}

// Whether a row-major position is an affine form of the coordinates.
bool has_static_strides(const Extents& shape) {
  return shape.empty() || std::all_of(shape.begin() + 1, shape.end(), std::mem_fn(&Formula::is_constant));
}

// As a sum of the sizes' own statements, if it is one.
std::optional<IndexSum> as_index(const Formula& formula) {
  IndexSum sum{{formula.constant}};
  for (const auto& [product, scale] : formula.terms) {
    const std::optional<FreeSize>& size = product[0]->size;
    if (product.size() > 1 || !size || scale % size->multiple != 0) return std::nullopt;
    sum.values.add_term(size->id, scale / size->multiple);
  }
  return sum;
}

std::vector<IndexSum> anywhere_in(Place& place, const Extents& shape) {
  place.is_exact = false;
  return any_element(place, shape);
}

// Gives two frames of one buffer the same axes. Where either has free strides, what they do not share is left
// out.
void reframe(Place& place, const Extents& wanted) {
  std::vector<IndexSum> axes;
  for (const auto& [own, theirs] : matching_axes(place.frame, wanted)) {
    const Extents from(place.frame.begin() + own.first, place.frame.begin() + own.second);
    const Extents to(wanted.begin() + theirs.first, wanted.begin() + theirs.second);
    std::vector<IndexSum> part(place.axes.begin() + own.first, place.axes.begin() + own.second);
    if (from != to)
      part = to.size() == 1 && has_static_strides(from) ? std::vector{flat_position(part, from)}
                                                        : anywhere_in(place, to);
    axes.insert(axes.end(), part.begin(), part.end());
  }
  place.axes = std::move(axes);
  place.frame = wanted;
}

// The finest frame to which both flatten.
Extents coarser(const Extents& a, const Extents& b) {
  Extents both;
  for (const auto& [own, theirs] : matching_axes(a, b))
    both.push_back(Extents(a.begin() + own.first, a.begin() + own.second).product());
  return both;
}

// Rewrites the place's coordinates in `view` as coordinates in the view's source.
void step_back(const Analysis& analysis, Id view, Place& place) {
  const Statement& statement = analysis[view];
  const Extents source = analysis.extents(statement.operand(0));
  const Extents shape = analysis.extents(view);
  std::vector<IndexSum> own = std::move(place.axes);
  place.axes = own;
  if (statement.op == Op::Shrink) {
    if (source.size() == 1)
      place.axes = has_static_strides(shape) ? std::vector{flat_position(own, shape)}
                                             : anywhere_in(place, {shape.product()});
    place.axes.insert(place.axes.begin(), source.size() - place.axes.size(), IndexSum());
    for (size_t axis = 0; axis < source.size(); axis++)
      place.axes[axis].values.add_term(statement.operand(axis + 1), 1);
  } else if (is_leaf(statement.op)) {
    for (size_t axis = 0; axis < source.size(); axis++)
      place.axes[axis].values.add_term(statement.operand(axis + 1), shape[axis].constant);
  } else if (statement.op == Op::Field) {
    place.first_bit.values.constant += analysis.integers(view, Attr::At)[0];
  } else if (statement.op == Op::Unpack) {
    const int bits = analysis.facts[view].packing.bits;
    const int fields = analysis.fields_in_a_word(view);
    IndexSum field = own.back();
    place.axes.pop_back();
    if (!source.empty()) {
      const std::vector<IndexSum> parts = any_element(place, {source.back(), fields});
      place.axes.push_back(parts[0]);
      place.equations.push_back(std::exchange(field, parts[1]));
      place.equations.back().add(parts[0], -fields);
      place.equations.back().add(parts[1], -1);
    }
    place.first_bit.add(field, bits);
  } else if (statement.op == Op::Permute) {
    const std::vector<size_t> axes = analysis.axes(view);
    for (size_t k = 0; k < axes.size(); k++) place.axes[axes[k]] = own[k];
  } else if (statement.op == Op::Flip) {
    for (size_t axis : analysis.axes(view)) {
      const std::optional<IndexSum> last = as_index(source[axis] - 1);
      place.axes[axis] = last ? *last : anywhere_in(place, {source[axis]})[0];
      if (last) place.axes[axis].add(own[axis], -1);
    }
  } else if (!has_static_strides(shape) || !has_static_strides(source)) {
    place.axes = anywhere_in(place, source);
  } else {
    place.axes = any_element(place, source);
    place.equations.push_back(flat_position(own, shape));
    place.equations.back().add(flat_position(place.axes, source), -1);
  }
}

// The left is less than the right, or equal to it.
struct Known {
  Id left;
  Id right;
  bool is_equal = false;
};

// What holds whenever an access happens, by its gate, the guards around it, and loops that end early.
std::vector<Known> known_at(const Analysis& analysis, Id access) {
  std::vector<Known> known;
  std::vector<Id> tests;
  const Id gate = analysis[access].op == Op::Store ? analysis[access].gate() : Id::None;
  if (gate != Id::None && analysis.is_scalar(gate)) tests.push_back(gate);
  for (Id loop = analysis.placement.loop_of[access]; loop != Id::None;
       loop = analysis.placement.loop_of[loop]) {
    const Id bound = analysis[loop].operand(0);
    if (analysis[bound].op == Op::Cast && analysis.operand_dtype(bound) == DType::Bool)
      tests.push_back(analysis[bound].operand(0));
    if (analysis[bound].op == Op::Min) known.push_back({loop, analysis[bound].operand(0)});
  }
  for (size_t k = 0; k < tests.size() && k < kMostTests; k++) {
    const Statement& test = analysis[tests[k]];
    if (test.op == Op::And) tests.insert(tests.end(), {test.operand(0), test.operand(1)});
    if ((test.op == Op::CmpLt || test.op == Op::CmpEq) && analysis.operand_dtype(tests[k]) == DType::I32)
      known.push_back({test.operand(0), test.operand(1), test.op == Op::CmpEq});
  }
  return known;
}

// Whether a min, a max or a clamp then gives its first operand.
bool leaves_idle(const Analysis& analysis, Known known, Id limited) {
  const Statement& limit = analysis[limited];
  if ((limit.op != Op::Min && limit.op != Op::Max && limit.op != Op::Clamp) ||
      analysis.dtype(limited) != DType::I32)
    return false;
  const Id bare = limit.operand(0);
  if (known.is_equal) return known.left == bare && known.right == limited;
  if (limit.op == Op::Max ||
      (limit.op == Op::Clamp && analysis.interval(bare).lo < analysis.interval(limit.operand(1)).hi))
    return false;
  const ProgramValues values{analysis};
  const Affine<Id> excess =
      expanded(values, Affine<Id>().add_term(bare, 1).add_term(limit.operands.back().id, -1));
  const Affine<Id> room =
      expanded(values, Affine<Id>{-1}.add_term(known.right, 1).add_term(known.left, -1));  // not negative
  const Wide scale = std::clamp<Wide>(excess.scale_of(known.left), 1, 1 << 20);
  return interval_of(values, Affine<Id>(excess).add(room, scale)).hi <= 0;
}

// A masked tail, or a border's copy of a loop, clamps an index for the bounds proof, under a test that keeps
// the clamp from acting. Without the clamp, strides alone tell the iterations apart.
Affine<Id> without_idle_clamps(const Analysis& analysis, const std::vector<Known>& tests, Affine<Id> index) {
  for (size_t round = 0; round < tests.size(); round++) {
    const Affine<Id> sum = expanded(ProgramValues{analysis}, index);
    Affine<Id> bare{sum.constant};
    for (const std::pair<const Id, Wide>& term : sum.terms) {
      const bool is_idle =
          std::ranges::any_of(tests, [&](Known test) { return leaves_idle(analysis, test, term.first); });
      bare.add_term(is_idle ? analysis[term.first].operand(0) : term.first, term.second);
    }
    if (bare == sum) break;
    index = bare;
  }
  return index;
}

}  // namespace

// A product overflows only in a view that fails its bounds proof or never runs, and must not trap there.
void IndexSum::add(const IndexSum& other, int64_t scale) {
  const auto add_wrapping = [&](auto& sum, const auto& more) {
    const auto scaled = [&](Wide number) { return static_cast<int64_t>(number * scale); };
    sum.constant = static_cast<int64_t>(sum.constant + scaled(more.constant));
    for (const auto& [atom, own] : more.terms) sum.add_term(atom, scaled(static_cast<int64_t>(own)));
  };
  add_wrapping(values, other.values);
  add_wrapping(variables, other.variables);
}

Place Place::flattened() const {
  return {{element_count(frame.most())}, {flat_position(axes, frame)}, variable_extents, equations, is_exact};
}

Place place_of(const Analysis& analysis, Id view, Within frame) {
  const auto base_of = [&](Id id) { return analysis[id].op == Op::After ? analysis.facts[id].base : id; };
  const auto is_whole = [&](Id id) {
    while (analysis[id].op == Op::Reshape) id = base_of(analysis[id].operand(0));
    return is_buffer(analysis[id].op) || is_constant(analysis[id].op) ||
           (frame == Within::Leaf && is_leaf(analysis[id].op));
  };
  Place place;
  place.axes = any_element(place, analysis.extents(view));
  for (view = base_of(view); !is_whole(view); view = base_of(analysis[view].operand(0)))
    step_back(analysis, view, place);
  place.frame = analysis.extents(view);
  return place;
}

// Of a mask, it knows a constant, and a constant that is shifted left and loses no bit.
BitSpan bits_of(const Analysis& analysis, Id access, const Place& place) {
  const int word = bits_of(analysis.dtype(analysis.facts[access].buffer));
  const Id mask = analysis[access].mask();
  if (mask == Id::None) {
    const int bits = analysis.facts[analysis[access].operand(0)].packing.bits;
    return {place.first_bit, bits > 0 ? bits : word};
  }
  const bool moves = analysis[mask].op == Op::Shl && !analysis.interval(mask).is_point();
  const Interval pattern = analysis.interval(moves ? analysis[mask].operand(0) : mask);
  const Interval shift = moves ? analysis.interval(analysis[mask].operand(1)) : Interval();
  const Word ones = static_cast<Word>(pattern.lo) & low_ones(word);
  const auto top = static_cast<int>(std::bit_width(ones));
  if (!pattern.is_point() || ones == 0 || shift.lo < 0 || shift.hi + top > word) return {{}, word, false};
  BitSpan span{{{std::countr_zero(ones)}}, top - std::countr_zero(ones)};
  if (moves) span.first.values.add_term(analysis[mask].operand(1), 1);
  span.is_exact = std::popcount(ones) == span.count;
  return span;
}

Reach spread_of(const Place& place, const IndexSum& axis) {
  Reach spread;
  for (const auto& [variable, scale] : axis.variables.terms)
    spread = spread +
             counter_reach(Reach::exactly(place.variable_extents[variable])) * Reach{Interval::point(scale)};
  return spread;
}

std::vector<Place> places_of(const Analysis& analysis, const std::vector<Id>& accesses) {
  std::vector<Place> places;
  places.reserve(accesses.size());
  for (Id access : accesses) {
    places.push_back(place_of(analysis, analysis[access].operand(0)));
    const std::vector<Known> tests = known_at(analysis, access);
    for (IndexSum& axis : places.back().axes) axis.values = without_idle_clamps(analysis, tests, axis.values);
  }
  const Extents first = places[0].frame;
  if (std::ranges::all_of(places, [&](const Place& place) { return place.frame == first; })) return places;
  Extents common = first.is_static() ? Extents{first.product()} : first;
  for (const Place& place : places) common = coarser(common, place.frame);
  for (Place& place : places) reframe(place, common);
  return places;
}

bool can_run(const Analysis& analysis, Id statement) {
  const IdMap<Id>& loop_of = analysis.placement.loop_of;
  for (Id loop = loop_of[statement]; loop != Id::None; loop = loop_of[loop]) {
    if (analysis.interval(analysis[loop].operand(0)).hi <= 0) return false;
  }
  return true;
}

}  // namespace uir
