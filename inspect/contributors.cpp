// The oracle runs the program, and an observer gives each value a tag beside it. To list one output's
// contributors a tag is a node in a graph of all that happened; to compare all outputs it is a hash that adds
// as multisets do.
#include "inspect/contributors.h"

#include <unordered_map>

#include "oracle/oracle.h"
#include "uir/random.h"

namespace uir {
namespace {

constexpr uint64_t kMostSteps = 200'000'000;

class Follower {
 public:
  Follower(const Analysis& analysis, const Tagging& tagging)
      : analysis_(analysis), tagging_(tagging), tags_(analysis.program.size(), 0) {}

  std::vector<std::vector<Tag>> run(std::vector<Tensor> slots, uint64_t most_steps) {
    double elements = 0;
    for (Id id : analysis_.placement.order)
      elements += is_buffer(analysis_[id].op) ? static_cast<double>(element_count(analysis_.shape(id))) : 0;
    require_memory(elements * sizeof(Tag), "following contributors");
    for (size_t slot = 0; slot < slots.size(); slot++) {
      for (int64_t position = 0; position < slots[slot].size(); position++)
        memory_[analysis_.params[slot]].push_back(tagging_.input({slot, position}));
    }
    interpret(analysis_, slots,
              {.max_steps = most_steps,
               .observer = [this](Id id, const OracleState& state) { observe(id, state); }});
    std::vector<std::vector<Tag>> result;
    result.reserve(slots.size());
    for (Id param : analysis_.params) result.push_back(std::move(memory_[param]));
    return result;
  }

 private:
  Tag both(Tag a, Tag b) const { return a == 0 ? b : b == 0 ? a : tagging_.join(a, b); }

  // Whether the store folds into the element that it has just loaded, which has counted the index already.
  bool updates(const Statement& store) const {
    return std::ranges::any_of(analysis_[store.operand(1)].operands, [&](const Operand& source) {
      return analysis_[source.id].op == Op::Load && analysis_[source.id].operand(0) == store.operand(0);
    });
  }

  void observe(Id id, const OracleState& state) {
    const Statement& statement = analysis_[id];
    const auto element = [&]() -> Tag& {
      return memory_[analysis_.facts[id].buffer][state.scalar(statement.operand(0))];
    };
    Tag& tag = tags_[id] = 0;
    if (statement.op == Op::Alloc) {
      memory_[id].assign(element_count(analysis_.shape(id)), 0);
      if (tagging_.allocated) tagging_.allocated(id);
    } else if (statement.op == Op::Load) {
      tag = both(element(), tags_[statement.operand(0)]);
    } else if (statement.deactivates) {
      for (const Word position : state.first_elements(statement.operand(0), INT64_MAX))
        memory_[analysis_.facts[id].buffer][position] = 0;
    } else if (statement.op == Op::Store) {
      const Id gate = statement.gate();
      const bool open = gate == Id::None || state.scalar(gate) != 0;
      Tag written = both(tags_[statement.operand(1)], updates(statement) ? 0 : tags_[statement.operand(0)]);
      if (!analysis_.overwrites(id)) written = both(written, element());
      element() = both(open ? written : element(), gate == Id::None ? 0 : tags_[gate]);
      if (open && tagging_.stored) element() = tagging_.stored(id, state, element());
    } else if (statement.op == Op::Where && tags_[statement.operand(0)] == 0) {
      tag = tags_[statement.operand(state.scalar(statement.operand(0)) != 0 ? 1 : 2)];
    } else if (statement.op != Op::Range && statement.op != Op::Leaves) {
      for (const Operand& operand : statement.operands) tag = both(tag, tags_[operand.id]);
    }
  }

  const Analysis& analysis_;
  const Tagging& tagging_;
  IdMap<Tag> tags_;
  std::unordered_map<Id, std::vector<Tag>> memory_;
};

std::vector<std::vector<Tag>> followed(const Analysis& loops, std::vector<Tensor> slots,
                                       const Tagging& tagging) {
  try {
    return follow_tags(loops, std::move(slots), tagging, kMostSteps);
  } catch (const OutOfSteps&) {
    throw limit_error("contributors can be followed for at most {} steps; choose smaller sizes with -D",
                      kMostSteps);
  }
}

}  // namespace

std::vector<std::vector<Tag>> follow_tags(const Analysis& loops, std::vector<Tensor> slots,
                                          const Tagging& tagging, uint64_t most_steps) {
  return Follower(loops, tagging).run(std::move(slots), most_steps);
}

Contributors contributors_of(const Analysis& loops, std::vector<Tensor> slots, Element output) {
  // Node k + 1 is the k-th input element, and the later nodes are joins.
  std::vector<Tag> first_of_slot = {1};
  for (const Tensor& tensor : slots) first_of_slot.push_back(first_of_slot.back() + tensor.size());
  const Tag first_join = first_of_slot.back();
  std::vector<std::pair<Tag, Tag>> joins;
  const Tagging tagging = {[&](Element input) { return first_of_slot[input.slot] + input.position; },
                           [&](Tag a, Tag b) {
                             joins.emplace_back(a, b);
                             return first_join + joins.size() - 1;
                           }};
  std::map<Tag, uint64_t, std::greater<>> ways = {
      {followed(loops, std::move(slots), tagging)[output.slot][output.position], 1}};
  Contributors contributors;
  for (const auto& [node, count] : ways) {  // a join's parts are older, so they are still to come
    if (node >= first_join) {
      for (const Tag part : {joins[node - first_join].first, joins[node - first_join].second}) {
        ways[part] = saturating_sum(ways[part], count);
      }
    } else if (node != 0) {
      const size_t slot = std::ranges::upper_bound(first_of_slot, node) - first_of_slot.begin() - 1;
      contributors[{slot, static_cast<int64_t>(node - first_of_slot[slot])}] = count;
    }
  }
  return contributors;
}

std::optional<Element> first_with_other_contributors(const Analysis& a, const Analysis& b,
                                                     const std::vector<Tensor>& slots) {
  static constexpr Tag kPrime = (Tag{1} << 61) - 1;  // so that doubling never wears a hash down to 0
  const auto tags_of = [&](const Analysis& loops) {
    Random random(0);
    const Tagging tagging = {[&](Element /*in order*/) { return 1 + random.bits() % (kPrime - 1); },
                             [](Tag x, Tag y) { return (x + y) % kPrime; }};
    return followed(loops, slots, tagging);
  };
  const std::vector<std::vector<Tag>> first = tags_of(a);
  const std::vector<std::vector<Tag>> second = tags_of(b);
  for (size_t slot = 0; slot < slots.size(); slot++) {
    const auto differing = std::ranges::mismatch(first[slot], second[slot]).in1;
    if (differing != first[slot].end()) return Element{slot, differing - first[slot].begin()};
  }
  return std::nullopt;
}

}  // namespace uir
