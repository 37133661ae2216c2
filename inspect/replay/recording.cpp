#include "inspect/replay/recording.h"

#include <algorithm>
#include <cstring>

#include "verifier/types/bits.h"

namespace uir {

void Packed::add(Word word) {
  with_type(dtype_, [&](auto zero) {
    const auto element = from_word<decltype(zero)>(word);
    bytes_.append(reinterpret_cast<const char*>(&element), sizeof element);
  });
}

Word Packed::operator[](size_t k) const {
  return with_type(dtype_, [&](auto element) {
    std::memcpy(&element, bytes_.data() + k * sizeof element, sizeof element);
    return to_word(element);
  });
}

std::optional<size_t> Track::run_at(StepNumber step) const {
  const auto later = std::ranges::upper_bound(steps, step);
  if (later == steps.begin()) return std::nullopt;
  return later - steps.begin() - 1;
}

std::optional<Word> Recording::value_at(Spot element, StepNumber step) const {
  const Fact& fact = analysis.facts[element.id];
  const Id id = fact.category == Category::View ? fact.base : element.id;
  if (is_buffer(analysis[id].op)) return element.position;
  const Track& track = tracks[id];
  const std::optional<size_t> run = track.run_at(step);
  const auto size = static_cast<size_t>(element_count(fact.shape));
  if (!run || *run >= track.values.size() / size) return std::nullopt;
  return track.values[*run * size + element.position];
}

bool Recording::is_current(Id id, StepNumber step) const {
  const std::optional<size_t> run = tracks[id].run_at(step);
  if (!run || is_constant(analysis[id].op)) return run.has_value();
  const Placement& placement = analysis.placement;
  const auto own_loop = [&](Id of) { return analysis[of].op == Op::Range ? of : placement.loop_of[of]; };
  const Id loop = own_loop(id);
  if (loop == Id::None) return true;
  return placement.nests(loop, own_loop(statement_at(step))) &&
         tracks[id].steps[*run] >= tracks[loop].steps[tracks[loop].run_at(step).value_or(0)];
}

Word Recording::viewed(const Tensor& buffer, Spot element, StepNumber step) const {
  const Fact& fact = analysis.facts[element.id];
  const Word word = buffer.get(static_cast<int64_t>(value_at(element, step).value_or(0)));
  if (fact.packing.bits == 0) return word;
  const Track& track = tracks[fact.base];
  const size_t at = track.run_at(step).value_or(0) * element_count(fact.shape) + element.position;
  return FieldType{fact.packing, fact.dtype}.decode(word >> track.first_bits[at]);
}

std::set<int64_t> Recording::active_leaves(Id buffer, StepNumber step) const {
  std::set<int64_t> leaves;
  for (const LeafChange& change : tracks[buffer].leaf_changes) {
    if (change.step > step) break;
    if (change.is_active) {
      leaves.insert(change.first);
    } else {
      leaves.erase(change.first);
    }
  }
  return leaves;
}

Tensor Recording::buffer_at(Id buffer, StepNumber step) const {
  Tensor contents = analysis[buffer].op == Op::Param
                        ? before[analysis.integers(buffer, Attr::Slot)[0]]
                        : Tensor(analysis.dtype(buffer), analysis.shape(buffer), analysis.blocks(buffer));
  const std::optional<size_t> fresh = tracks[buffer].run_at(step);
  const StepNumber start = fresh ? tracks[buffer].steps[*fresh] : 0;
  IdMap<size_t> next_run(analysis.program.size(), 0);
  for (StepNumber at = 1; at <= step; at++) {
    const Id id = statement_at(at);
    if (analysis[id].op != Op::Store || analysis.facts[id].buffer != buffer) continue;
    const size_t run = next_run[id]++;
    const Track& track = tracks[id];
    if (at > start && !track.masked[run])
      contents.set(static_cast<int64_t>(track.places[run]), track.values[run]);
  }
  return contents;
}

std::vector<StepNumber> Recording::writes_to(Spot element) const {
  std::vector<StepNumber> steps = tracks[element.id].steps;
  for (const Id id : analysis.placement.order) {
    if (analysis.facts[id].buffer != element.id) continue;
    const Track& track = tracks[id];
    for (size_t run = 0; run < track.places.size(); run++) {
      if (std::cmp_equal(track.places[run], element.position) && !track.masked[run])
        steps.push_back(track.steps[run]);
    }
  }
  std::ranges::sort(steps);
  return steps;
}

std::vector<int64_t> Recording::read_by(StepNumber step) const {
  const Id view = analysis[statement_at(step)].operand(0);
  std::vector<int64_t> positions;
  for (int64_t k = 0, size = element_count(analysis.shape(view)); k < size; k++) {
    const std::optional<Word> position = value_at({view, k}, step);
    if (!position) break;
    positions.push_back(static_cast<int64_t>(*position));
  }
  return positions;
}

}  // namespace uir
