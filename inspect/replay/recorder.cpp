// Makes a Recording: an observer copies what the oracle computes. The oracle runs a shaped store whole, so
// where a write depends on what was there, the recorder repeats it on a copy of the buffer, with the oracle's
// code.
#include <algorithm>
#include <map>

#include "inspect/replay/recording.h"
#include "inspect/replay/window.h"
#include "oracle/field.h"
#include "oracle/oracle.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

// One step of a recording can be any amount of work for the oracle, as a `reduce` is.
constexpr uint64_t kMostRecordedWork = 2'000'000'000;

class Recorder {
 public:
  Recorder(Recording& recording, const RecordingLimits& limits)
      : recording_(recording), analysis_(recording.analysis), limits_(limits), room_(limits.elements_in_all) {
    for (const Id id : analysis_.program.ids()) {
      const Fact& fact = analysis_.facts[id];
      const Op op = analysis_[id].op;
      const bool is_vast = fact.buffer != Id::None && element_count(analysis_.shape(fact.buffer)) > INT32_MAX;
      const DType position = is_vast ? DType::I64 : DType::I32;
      const DType dtype = op == Op::Store                   ? analysis_.dtype(fact.buffer)
                          : fact.category == Category::View ? position
                                                            : fact.dtype;
      Track track{.values = Packed(dtype), .places = Packed(position)};
      if (is_constant(op) && (op != Op::Literal || analysis_.placement.needed[id])) {
        track.steps = {0};
        for (const Word element : analysis_.elements(id)) track.values.add(element);
      }
      recording_.tracks.add(std::move(track));
    }
    for (const Id id : analysis_.program.ids()) {
      const Id buffer = analysis_.facts[id].buffer;
      const bool updates = analysis_[id].op == Op::Store && !analysis_.overwrites(id);
      if (buffer == Id::None || copies_.contains(buffer) || !(updates || analysis_.is_sparse(id))) continue;
      note_leaves(buffer, copies_.emplace(buffer, recording_.buffer_at(buffer, 0)).first->second, true);
    }
  }

  void observe(Id id, const OracleState& state) {
    const Statement& statement = analysis_[id];
    switch (statement.op) {
      case Op::Param:
      case Op::Const:
      case Op::Size:
      case Op::After:
      case Op::Group: break;
      case Op::Alloc:
        if (!statement.operands.empty()) start_afresh(id);
        break;
      case Op::Store:
        statement.deactivates&& analysis_.is_sparse(id) ? add_deactivate(id, state) : add_store(id, state);
        break;
      default: add_value(id, state);
    }
  }

 private:
  Track& add_step(Id id) {
    if (recording_.last_step() == limits_.steps) throw OutOfSteps("the recording is full");
    recording_.order.push_back(id);
    Track& track = recording_.tracks[id];
    track.steps.push_back(recording_.last_step());
    return track;
  }

  void note_leaf(Id buffer, int64_t first, bool is_active) {
    recording_.tracks[buffer].leaf_changes.push_back({recording_.last_step(), first, is_active});
  }

  void note_leaves(Id buffer, const Tensor& contents, bool are_active) {
    if (!contents.leaves()) return;
    for (const auto& [key, leaf] : contents.leaves()->all())
      note_leaf(buffer, contents.leaves()->position_of(key, 0), are_active);
  }

  void start_afresh(Id alloc) {
    add_step(alloc);
    if (!copies_.contains(alloc)) return;
    note_leaves(alloc, copies_.at(alloc), false);
    copies_.at(alloc).clear();
  }

  void add_value(Id id, const OracleState& state) {
    Track& track = add_step(id);
    const int64_t size = element_count(analysis_.shape(id));
    if (!analysis_.is_scalar(id)) {
      if (size > std::min(limits_.elements_in_a_value, room_)) return;
      room_ -= size;
      for (const Word element : state.first_elements(id, size)) track.values.add(element);
    } else {
      track.values.add(state.scalar(id));
    }
    for (const Word bit : first_bits(id, state, size)) track.first_bits.add(bit);
  }

  // Empty unless it is a view of fields.
  Column first_bits(Id id, const OracleState& state, int64_t most) const {
    const Fact& fact = analysis_.facts[id];
    return fact.category == Category::View && fact.packing.bits > 0 ? state.first_bits(id, most) : Column();
  }

  void add_write(Id store, Word position, Word value, bool is_open) {
    Track& track = add_step(store);
    track.places.add(position);
    track.values.add(value);
    track.masked.push_back(!is_open);
  }

  // A write to a buffer of which there is a copy.
  void add_update(Id store, Word position, Word first_bit, Word value, Word mask, bool is_open) {
    const Id buffer = analysis_.facts[store].buffer;
    Tensor& copy = copies_.at(buffer);
    const auto place = static_cast<int64_t>(position);
    const Word word = WordUpdate(analysis_, store)(copy.get(place), static_cast<int>(first_bit), value, mask);
    add_write(store, position, word, is_open);
    recording_.tracks[store].first_bits.add(first_bit);
    if (!is_open) return;
    const size_t active = copy.leaves() ? copy.leaves()->all().size() : 0;
    copy.set(place, word);
    if (copy.leaves() && copy.leaves()->all().size() > active)
      note_leaf(buffer, copy.leaves()->position_of(copy.leaves()->key_and_place(place).first, 0), true);
  }

  // A step for each element that it changes, and for each element of a leaf that goes.
  void add_deactivate(Id store, const OracleState& state) {
    const Id buffer = analysis_.facts[store].buffer;
    const Id view = analysis_[store].operand(0);
    Leaves& after = *copies_.at(buffer).leaves();
    const Leaves before = after;
    after.deactivate(static_cast<int64_t>(state.first_elements(view, 1)[0]), analysis_.shape(view));
    for (const auto& [key, leaf] : before.all()) {
      const auto left = after.all().find(key);
      const bool is_gone = left == after.all().end();
      if (!is_gone && left->second == leaf) continue;
      for (int64_t k = 0; k < std::ssize(*leaf); k++) {
        if (is_gone || (*left->second)[k] != (*leaf)[k])
          add_write(store, before.position_of(key, k), 0, true);
      }
      if (is_gone) note_leaf(buffer, before.position_of(key, 0), false);
    }
  }

  // A large store would otherwise double each list many times, and leave all the old blocks on the heap.
  void make_room(Track& track, size_t steps) {
    if (steps <= recording_.order.size()) return;
    recording_.order.reserve(recording_.order.size() + steps);
    track.steps.reserve(track.steps.size() + steps);
    track.places.reserve(track.places.size() + steps);
    track.values.reserve(track.values.size() + steps);
  }

  void add_store(Id id, const OracleState& state) {
    const Statement& store = analysis_[id];
    const bool is_gated = store.gate() != Id::None;
    const bool has_copy = copies_.contains(analysis_.facts[id].buffer);
    const Shape& shape = analysis_.shape(store.operand(0));
    const int64_t most = int64_t{limits_.steps} - recording_.last_step() + 1;
    const Column bits = first_bits(store.operand(0), state, most);
    const Word mask = store.mask() != Id::None ? state.scalar(store.mask()) : 0;
    const auto write = [&](size_t k, Word position, Word value, bool is_open) {
      has_copy ? add_update(id, position, bits.empty() ? 0 : bits[k], value, mask, is_open)
               : add_write(id, position, value, is_open);
    };
    if (shape.empty())
      return write(0, state.scalar(store.operand(0)), state.scalar(store.operand(1)),
                   !is_gated || state.scalar(store.gate()) != 0);
    std::vector<Packed> elements;  // of each operand
    for (const Operand& operand : store.operands) {
      Packed& packed = elements.emplace_back(recording_.tracks[operand.id].values.dtype());
      const Column words = state.first_elements(operand.id, most);
      packed.reserve(words.size());
      for (const Word word : words) packed.add(word);
    }
    make_room(recording_.tracks[id], elements[0].size());
    const auto add_batch = [&](const Points& points, int64_t first) {
      const auto positions_in = [&](size_t operand) {
        const Shape& own = analysis_.shape(store.operand(operand));
        return points.broadcast_back(shape, own).positions(own);
      };
      const Column values = positions_in(1);
      const Column gates = is_gated ? positions_in(2) : Column();
      for (size_t k = 0; k < points.count; k++)
        write(first + k, elements[0][first + k], elements[1][values[k]],
              !is_gated || elements[2][gates[k]] != 0);
    };
    for_each_batch(shape, add_batch, most);
  }

  Recording& recording_;
  const Analysis& analysis_;
  const RecordingLimits& limits_;
  std::map<Id, Tensor> copies_;
  int64_t room_;  // for the elements of shaped values
};

}  // namespace

Recording record(const Analysis& analysis, std::vector<Tensor> slots, const RecordingLimits& limits) {
  Recording recording{analysis, std::move(slots)};
  const std::vector<bool> is_stored = analysis.stored_slots();
  std::vector<Tensor> working;  // copies of the slots that change, and the others on loan
  working.reserve(is_stored.size());
  for (Tensor& slot : recording.before)
    working.push_back(is_stored[working.size()] || slot.leaves()
                          ? Tensor(slot)
                          : Tensor(slot.dtype(), slot.shape(), slot.data()));
  Recorder recorder(recording, limits);
  try {
    interpret(analysis, working,
              {.max_steps = kMostRecordedWork,
               .observer = [&](Id id, const OracleState& state) { recorder.observe(id, state); }});
  } catch (const OutOfSteps&) {
    recording.is_complete = false;
  }
  mark_masked_loads(recording);
  return recording;
}

}  // namespace uir
