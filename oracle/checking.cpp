// This only watches what happens, and asks the dependence analysis nothing.
#include "oracle/checking.h"

#include <map>
#include <unordered_map>

#include "uir/literal.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

// A value need not be stored, so it may have far more elements than could be looked at.
constexpr size_t kMostChecked = size_t{1} << 24;
constexpr size_t kMostCheckedIfSparse = size_t{1} << 16;

class Checker {
 public:
  explicit Checker(const Analysis& analysis) : analysis_(analysis) {}

  void observe(Id id, const OracleState& state) {
    const Statement& statement = analysis_[id];
    if (analysis_.has_interval(id)) check_interval(id, state);
    if (analysis_.facts[id].category == Category::View && picks_positions(id)) check_view(id, state);
    if (statement.op == Op::Range && state.scalar(id) == 0) touches_.erase(id);
    if (statement.op == Op::Alloc) written_.erase(id);
    if (statement.op != Op::Load && statement.op != Op::Store) return;
    check_access(id, state);
    if (!analysis_[analysis_.facts[id].buffer].is_zeroed()) check_written(id, state);
  }

 private:
  // Of one element, in this run of a loop. One access of each kind is enough to remember: iterations come in
  // order, so if any earlier one conflicts with the present one, the first does.
  struct Touch {
    Id by;
    Word iteration;
    Word bits;
  };

  struct Spot {
    Word position;
    Word bits;
  };

  std::string place(Id id) const {
    return fmt::format("{} (line {})", analysis_.program.spelling(id), analysis_.program.line(id));
  }

  size_t most_checked(Id id) const {
    return static_cast<size_t>(element_count(analysis_.shape(id))) > kMostChecked && has_sparse_
               ? kMostCheckedIfSparse
               : kMostChecked;
  }

  // Good until the next call.
  const std::vector<Word>& elements(Id id, const OracleState& state) {
    if (!analysis_.is_scalar(id)) return elements_ = state.first_elements(id, most_checked(id));
    return elements_ = {state.scalar(id)};
  }

  void check_interval(Id id, const OracleState& state) {
    const Interval interval = analysis_.interval(id);
    for (const Word word : elements(id, state)) {
      if (const Wide value = to_wide(analysis_.dtype(id), word); value < interval.lo || value > interval.hi)
        throw fault("{} is {}, outside its interval {}", place(id), number_text(value), interval.text());
    }
  }

  // An after or a reshape has its operand's positions, which were checked. Unrolling puts those of a whole
  // buffer in the innermost loop, where to look at them again would cost the buffer's size each iteration.
  bool picks_positions(Id view) const {
    const Statement& statement = analysis_[view];
    if (statement.op != Op::After && statement.op != Op::Reshape) return !is_buffer(statement.op);
    return element_count(analysis_.shape(view)) != element_count(analysis_.shape(statement.operand(0)));
  }

  void check_view(Id id, const OracleState& state) {
    const Id buffer = analysis_.facts[id].buffer;
    for (const Word position : elements(id, state)) {
      if (position >= static_cast<Word>(element_count(analysis_.shape(buffer))))
        throw fault("{} reaches position {}, outside {}", place(id), static_cast<int64_t>(position),
                    place(buffer));
    }
  }

  // What an access reads, or what its gate lets it write.
  std::vector<Spot> touched_by(Id access, const OracleState& state) {
    const Statement& statement = analysis_[access];
    const Id view = statement.operand(0);
    const int width = analysis_.facts[view].packing.bits;
    const Word word = low_ones(bits_of(analysis_.dtype(analysis_.facts[view].buffer)));
    const std::vector<Word> firsts =
        width > 0 ? state.first_bits(view, most_checked(view)) : std::vector<Word>();
    std::vector<Spot> positions;
    for (const Word position : elements(view, state)) {
      positions.push_back({position, width > 0 ? low_ones(width) << firsts[positions.size()]
                                     : statement.mask() != Id::None ? state.scalar(statement.mask()) & word
                                                                    : word});
    }
    if (statement.gate() == Id::None) return positions;
    const Shape& shape = analysis_.shape(statement.operand(0));
    const Shape& gate_shape = analysis_.shape(statement.operand(2));
    const std::vector<Word>& gate = elements(statement.operand(2), state);
    std::vector<Spot> written;
    for (size_t k = 0; k < positions.size(); k++) {
      const std::vector<int64_t> at = coordinates_of(static_cast<int64_t>(k), shape);
      int64_t in_gate = 0;
      for (size_t axis = 0; axis < gate_shape.size(); axis++)
        in_gate = in_gate * gate_shape[axis] + at[shape.size() - gate_shape.size() + axis] % gate_shape[axis];
      if (gate[in_gate] != 0) written.push_back(positions[k]);
    }
    return written;
  }

  void check_written(Id access, const OracleState& state) {
    const Id buffer = analysis_.facts[access].buffer;
    std::vector<bool>& written = written_[buffer];
    written.resize(element_count(analysis_.shape(buffer)));
    if (written.size() > kMostChecked) return;  // a store to all of it would be seen only in part
    for (const auto [position, bits] : touched_by(access, state)) {
      if (!analysis_.overwrites(access) && !written[position]) {
        throw fault(
            "{} loads {} before any store to it", place(access),
            element_text(analysis_[buffer].name, static_cast<int64_t>(position), analysis_.shape(buffer)));
      }
      written[position] = true;
    }
  }

  bool clash(const Touch& a, const Touch& b) const {
    const Statement& one = analysis_[a.by];
    const Statement& other = analysis_[b.by];
    if ((a.bits & b.bits) == 0 || (one.op == Op::Load && other.op == Op::Load)) return false;
    return !analysis_.commutes(a.by) || !analysis_.commutes(b.by) || one.fold_op() != other.fold_op() ||
           a.bits != b.bits;
  }

  void check_access(Id access, const OracleState& state) {
    const Id buffer = analysis_.facts[access].buffer;
    const Placement& placement = analysis_.placement;
    for (Id loop = placement.loop_of[access]; loop != Id::None; loop = placement.loop_of[loop]) {
      if (!is_concurrent(analysis_[loop].kind()) || placement.runs_in(loop, buffer)) continue;
      const Word iteration = state.scalar(loop);
      for (const auto [position, bits] : touched_by(access, state)) {
        std::vector<Touch>& earlier = touches_[loop][buffer][position];
        const Touch own = {access, iteration, bits};
        for (const Touch& other : earlier) {
          if (other.iteration == iteration || !clash(own, other)) continue;
          throw fault(
              "iterations {} and {} of {} conflict: {} and {} both touch {}", other.iteration, iteration,
              place(loop), place(other.by), place(access),
              element_text(analysis_[buffer].name, static_cast<int64_t>(position), analysis_.shape(buffer)));
        }
        const auto is_alike = [&](const Touch& other) {
          return other.by == own.by && other.bits == own.bits;
        };
        if (std::ranges::none_of(earlier, is_alike)) earlier.push_back(own);
      }
    }
  }

  const Analysis& analysis_;
  bool has_sparse_ = analysis_.has_sparse();
  std::vector<Word> elements_;
  std::map<Id, std::vector<bool>> written_;  // of each alloc that says zeroed=false
  std::map<Id, std::map<Id, std::unordered_map<Word, std::vector<Touch>>>>
      touches_;  // by loop, buffer and position
};

}  // namespace

Tally interpret_checking(const Analysis& analysis, std::vector<Tensor>& slots, OracleOptions options) {
  Checker checker(analysis);
  options.observer = [&checker, also = options.observer](Id id, const OracleState& state) {
    checker.observe(id, state);
    if (also) also(id, state);
  };
  return interpret(analysis, slots, options);
}

}  // namespace uir
