#include "inspect/replay/taps.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "oracle/movement.h"
#include "uir/error.h"

namespace uir {
namespace {

constexpr int64_t kMostTaps = 200'000;
constexpr int64_t kMostScattered = 1 << 24;

// One element of a shape, as the oracle names it.
class OnePoint : public Points {
 public:
  OnePoint(int64_t position, const Shape& shape) : Points{1} {
    for (const int64_t coordinate : coordinates_of(position, shape)) coordinates_.push_back(coordinate);
    for (const Word& coordinate : coordinates_) axes.push_back(&coordinate);
  }
  OnePoint(const OnePoint&) = delete;
  OnePoint& operator=(const OnePoint&) = delete;
  ~OnePoint() = default;

 private:
  Column coordinates_;
};

class TapWalk {
 public:
  TapWalk(const Recording& recording, StepNumber step)
      : recording_(recording), analysis_(recording.analysis), step_(step) {}

  void add(Spot element, bool masked) {
    if (analysis_[element.id].op == Op::Literal) return;
    if (is_full()) return;
    const auto [entry, is_new] = taps_.masked[element.id].emplace(element.position, masked);
    entry->second = entry->second && masked;
    taps_.count += is_new ? 1 : 0;
  }

  // The element of an operand that broadcasts to a position in a shape.
  Spot broadcast_from(Id operand, const Shape& shape, int64_t position) const {
    const Shape& own = analysis_.shape(operand);
    const OnePoint point(position, shape);
    return {operand, static_cast<int64_t>(point.broadcast_back(shape, own).positions(own)[0])};
  }

  std::optional<Word> recorded(Spot element) {
    const std::optional<Word> value = recording_.value_at(element, step_);
    if (!value) taps_.is_complete = false;
    return value;
  }

  // Operands have lower Ids than their users, so each statement has all its taps when its turn comes.
  Taps finish() {
    for (const Id id : analysis_.program.ids_backwards()) {
      const auto found = taps_.masked.find(id);
      if (found == taps_.masked.end()) continue;
      if (analysis_[id].op == Op::Scatter) {
        follow_scatter(id, found->second);
        continue;
      }
      for (auto& [position, masked] : found->second) follow({id, position}, masked);
    }
    return std::move(taps_);
  }

 private:
  bool is_full() {
    if (taps_.count < kMostTaps) return false;
    taps_.is_complete = false;
    return true;
  }

  void follow(Spot element, bool& masked) {
    const Statement& statement = analysis_[element.id];
    if (statement.op == Op::Load || statement.op == Op::After) {
      add({statement.operand(0), element.position}, masked);
    } else if (is_arithmetic(statement.op)) {
      follow_arithmetic(element, masked);
    } else if (info(statement.op).op_class == OpClass::Movement) {
      follow_movement(element, masked);
    } else if (statement.op == Op::Reduce || statement.op == Op::Scan) {
      follow_fold(element, masked);
    }
  }

  void follow_arithmetic(Spot element, bool masked) {
    const Statement& statement = analysis_[element.id];
    size_t discarded = SIZE_MAX;
    for (size_t k = 0; k < statement.operands.size(); k++) {
      const Spot from = broadcast_from(statement.operand(k), analysis_.shape(element.id), element.position);
      add(from, masked || k == discarded);
      if (statement.op != Op::Where || k > 0) continue;
      if (const std::optional<Word> condition = recorded(from)) discarded = *condition == 0 ? 1 : 2;
    }
  }

  // Runs the oracle's op on stand-ins for its operands, which note where they are read.
  void follow_movement(Spot element, bool& masked) {
    const Statement& statement = analysis_[element.id];
    const Word filling = statement.op == Op::Pad ? analysis_.pad_value(element.id) : 0;
    std::vector<Spot> read;
    bool is_known = true;
    std::vector<FieldPtr> stand_ins;
    for (const Operand& operand : statement.operands) {
      const bool is_index = !stand_ins.empty() && statement.op != Op::Concat;
      const auto note = [&, is_index, id = operand.id](const Points& points, Word* out) {
        read.push_back({id, static_cast<int64_t>(points.positions(analysis_.shape(id))[0])});
        const std::optional<Word> value = is_index ? recorded(read.back()) : ~filling;
        is_known = is_known && value.has_value();
        *out = value.value_or(0);
      };
      stand_ins.push_back(std::make_shared<Field>(Field{analysis_.shape(operand.id), note}));
    }
    const Field moved = moved_field(analysis_, element.id, stand_ins);
    if (moved.at(OnePoint(element.position, moved.shape))[0] == filling) {
      masked = true;
    } else if (is_known) {
      for (const Spot from : read) add(from, masked);
    }
  }

  void follow_fold(Spot element, bool masked) {
    const Statement& statement = analysis_[element.id];
    const Id source = statement.operand(0);
    const std::vector<int64_t> strides = strides_of(analysis_.shape(source));
    Shape outputs = analysis_.shape(source);  // the result's shape, with the source's rank
    Shape terms(outputs.size(), 1);
    for (const size_t axis : analysis_.axes(element.id)) {
      if (statement.op == Op::Reduce) std::swap(outputs[axis], terms[axis]);
    }
    std::vector<int64_t> first = coordinates_of(element.position, outputs);
    if (statement.op == Op::Scan) {
      const size_t axis = analysis_.axis(element.id);
      terms[axis] = std::exchange(first[axis], 0) + 1;
    }
    for (int64_t term = 0, count = element_count(terms); term < count && has_effort_left(); term++) {
      const std::vector<int64_t> along = coordinates_of(term, terms);
      int64_t position = 0;
      for (size_t axis = 0; axis < along.size(); axis++)
        position += (first[axis] + along[axis]) * strides[axis];
      add({source, position}, masked);
    }
  }

  // The taps of scans overlap, so their number alone does not bound the work.
  bool has_effort_left() {
    if (++terms_followed_ > 10 * kMostTaps) taps_.is_complete = false;
    return terms_followed_ <= 10 * kMostTaps && !is_full();
  }

  void follow_scatter(Id id, const std::map<int64_t, bool>& bins) {
    const Statement& statement = analysis_[id];
    const Shape domain = analysis_.scatter_domain(id).most();
    const Shape& shape = analysis_.shape(id);
    const int64_t count = std::min(element_count(domain), kMostScattered);
    if (count < element_count(domain)) taps_.is_complete = false;
    for (int64_t k = 0; k < count; k++) {
      int64_t bin = 0;
      for (size_t axis = 0; axis < shape.size(); axis++) {
        const std::optional<Word> index = recorded(broadcast_from(statement.operand(axis), domain, k));
        if (!index) return;
        bin = bin * shape[axis] + static_cast<int64_t>(*index);
      }
      const auto found = bins.find(bin);
      if (found == bins.end()) continue;
      for (const Operand& operand : statement.operands)
        add(broadcast_from(operand.id, domain, k), found->second);
    }
  }

  const Recording& recording_;
  const Analysis& analysis_;
  StepNumber step_;
  Taps taps_;
  int64_t terms_followed_ = 0;
};

}  // namespace

Taps taps_of(const Recording& recording, Spot element, StepNumber step) {
  const Track& track = recording.tracks[element.id];
  TapWalk walk(recording, track.steps[track.run_at(step).value_or(0)]);
  walk.add(element, false);
  return walk.finish();
}

Taps taps_of_store(const Recording& recording, StepNumber step, int64_t later) {
  const Id id = recording.statement_at(step);
  const Statement& store = recording.analysis[id];
  const Shape& shape = recording.analysis.shape(store.operand(0));
  const size_t run = recording.tracks[id].run_at(step).value_or(0);
  const int64_t element = static_cast<int64_t>(run) % element_count(shape) + later;
  if (element >= element_count(shape))
    throw input_error("the store at step {} has ended {} steps later", step, later);
  TapWalk walk(recording, step);
  bool is_shut = false;
  if (store.gate() != Id::None) {
    const Spot gate = walk.broadcast_from(store.operand(2), shape, element);
    walk.add(gate, false);
    is_shut = walk.recorded(gate) == Word{0};
  }
  walk.add(walk.broadcast_from(store.operand(1), shape, element), is_shut);
  return walk.finish();
}

IdMap<bool> made_of_tensors(const Analysis& analysis) {
  IdMap<bool> made(analysis.program.size(), false);
  for (const Id id : analysis.program.ids()) {
    made[id] = std::ranges::any_of(analysis[id].operands, [&](const Operand& operand) {
      return analysis.facts[operand.id].category == Category::Value &&
             (made[operand.id] || !analysis.is_scalar(operand.id));
    });
    // Picking one element of a table is as much a scalar statement as a load is.
    if (analysis[id].op == Op::Shrink && analysis[analysis[id].operand(0)].op == Op::Const) made[id] = false;
  }
  return made;
}

}  // namespace uir
