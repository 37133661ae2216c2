#include "oracle/oracle.h"

#include <numeric>

#include "oracle/steps.h"
#include "oracle/tensor_ops.h"
#include "uir/error.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

class Machine : public OracleState {
 public:
  Machine(const Analysis& analysis, std::vector<Tensor>& slots, const OracleOptions& options)
      : analysis_(analysis),
        options_(options),
        steps_(prepare_steps(analysis, slots, options.observer != nullptr)),
        meter_(analysis, options),
        tensor_ops_(analysis, meter_),
        fields_(analysis.program.size()),
        last_user_(analysis.program.size(), Id::None),
        tally_{IdMap<uint64_t>(analysis.program.size()), IdMap<uint64_t>(analysis.program.size())} {
    const Placement& placement = analysis.placement;
    for (Id id : placement.order) {
      for (const Operand& operand : analysis[id].operands) {
        last_user_[operand.id] =
            placement.loop_of[id] == placement.loop_of[operand.id] && !options.observer ? id : Id::None;
      }
    }
  }

  Tally run() {
    run(steps_.list, 1);
    return std::move(tally_);
  }

  Word scalar(Id id) const override { return *steps_.registers[id] / places_in_a_word(id); }

  std::vector<Word> first_elements(Id id, size_t most) const override {
    std::vector<Word> elements = held_by(id, most);
    for (Word& element : elements) element /= places_in_a_word(id);
    return elements;
  }

  std::vector<Word> first_bits(Id view, size_t most) const override {
    std::vector<Word> places = held_by(view, most);
    for (Word& place : places) place %= places_in_a_word(view);
    return places;
  }

 private:
  Word places_in_a_word(Id id) const {
    const Fact& fact = analysis_.facts[id];
    return fact.category == Category::View && fact.packing.bits > 0 ? kBitPlaces : 1;
  }

  std::vector<Word> held_by(Id id, size_t most) const {
    const FieldPtr field = field_of(id);
    std::vector<Word> elements;
    elements.reserve(std::min<size_t>(most, element_count(field->shape)));
    for_each_batch(
        field->shape,
        [&](const Points& points, int64_t /*first*/) {
          std::ranges::copy(field->at(points), std::back_inserter(elements));
        },
        static_cast<int64_t>(most));
    return elements;
  }

  void run(std::span<const Step> steps, size_t lanes) {
    for (size_t k = 0; k < steps.size(); k++) {
      const Step& step = steps[k];
      switch (step.kind) {
        case Step::Kind::Apply: step.kernel(step.out, step.a, step.b, step.c, lanes); break;
        case Step::Kind::Load: step.buffer->gather(step.a, step.out, lanes); break;
        case Step::Kind::Store: store(step, lanes); break;
        case Step::Kind::Clear: clear(*step.buffer); break;
        case Step::Kind::Spread: std::fill_n(step.out, kLanes, *step.a); break;
        case Step::Kind::Tensor: run_tensor(step); break;
        case Step::Kind::Observe: options_.observer(step.id, *this); break;
        case Step::Kind::Loop:
        case Step::Kind::LockstepLoop:
          loop(step, steps.subspan(k + 1, step.length), lanes);
          k += step.length;
          break;
      }
    }
  }

  void loop(const Step& step, std::span<const Step> body, size_t lanes) {
    const auto bound = static_cast<int64_t>(*step.a);
    for (int64_t counter = 0; counter < bound;) {
      meter_.at(step.id, counter, bound);
      if (step.kind == Step::Kind::Loop) {
        std::fill_n(step.out, lanes, counter++);
      } else {
        lanes = std::min<int64_t>(bound - counter, kLanes);
        std::iota(step.out, step.out + lanes, counter);
        counter += static_cast<int64_t>(lanes);
      }
      tally_.iterations[step.id] += lanes;
      meter_.charge(step.cost * lanes);
      run(body, lanes);
    }
  }

  void store(const Step& step, size_t lanes) {
    uint64_t& written = tally_.written[step.id];
    if (!step.c) {
      step.buffer->scatter(step.a, step.b, lanes);
      written += lanes;
      return;
    }
    for (size_t lane = 0; lane < lanes; lane++) {
      step.buffer->scatter(step.a + lane, step.b + lane, step.c[lane]);
      written += step.c[lane];
    }
  }

  void clear(Tensor& buffer) {
    meter_.charge(buffer.bytes() / 64);
    buffer.clear();
  }

  FieldPtr field_of(Id id) const {
    if (analysis_.is_scalar(id)) return constant_field(*steps_.registers[id]);
    if (fields_[id]) return fields_[id];
    if (analysis_[id].op != Op::Const) return positions_field(analysis_.shape(id));  // a whole buffer
    return stored_field({steps_.buffers[id], [](const Tensor* /*owned by the steps*/) {}},
                        analysis_.shape(id));
  }

  Word list_leaves(Id list, const Leaves& leaves) {
    meter_.charge(leaves.all().size());
    std::vector<Shape>& origins = lists_[list] = {};
    for (const auto& entry : leaves.all()) origins.push_back(leaves.origin_of(entry.first));
    return origins.size();
  }

  // An index outside the list has the origin 0.
  Word origin(Id id) const {
    const std::vector<Shape>& origins = lists_.at(analysis_[id].operand(1));
    const Word index = scalar(analysis_[id].operand(0));
    return index < origins.size() ? origins[index][analysis_.axis(id)] : 0;
  }

  void run_tensor(const Step& step) {
    const Statement& statement = analysis_[step.id];
    std::vector<FieldPtr> operands;
    for (const Operand& operand :
         std::span(statement.operands).first(statement.op == Op::After ? 1 : statement.operands.size())) {
      operands.push_back(field_of(operand.id));
    }
    FieldPtr& result = fields_[step.id];
    result = nullptr;
    switch (statement.op) {
      case Op::Store: tally_.written[step.id] += tensor_ops_.store(step.id, operands, *step.buffer); break;
      case Op::Load: result = tensor_ops_.load(step.id, operands, *step.buffer); break;
      case Op::Leaves: *step.out = list_leaves(step.id, *step.buffer->leaves()); break;
      case Op::Origin: *step.out = origin(step.id); break;
      case Op::After: result = operands[0]; break;
      default: result = tensor_ops_.compute(step.id, operands);
    }
    if (result && result->shape.empty()) std::exchange(result, nullptr)->read({1}, step.out);
    for (const Operand& operand : statement.operands) {
      if (last_user_[operand.id] == step.id) fields_[operand.id] = nullptr;
    }
  }

  const Analysis& analysis_;
  const OracleOptions& options_;
  Steps steps_;
  Meter meter_;
  TensorOps tensor_ops_;
  IdMap<FieldPtr> fields_;
  IdMap<Id> last_user_;  // after which a Field's memory can go
  std::map<Id, std::vector<Shape>> lists_;
  Tally tally_;
};

}  // namespace

std::vector<Tensor> zeroed_slots(const Analysis& analysis) {
  double bytes = 0;
  for (Id param : analysis.params) bytes += analysis.bytes_in(param);
  require_memory(bytes, "the program's params");
  std::vector<Tensor> slots;
  slots.reserve(analysis.params.size());
  for (Id param : analysis.params)
    slots.emplace_back(analysis.dtype(param), analysis.shape(param), analysis.blocks(param));
  return slots;
}

Tally interpret(const Analysis& analysis, std::vector<Tensor>& slots, const OracleOptions& options) {
  if (!analysis.free_sizes.empty()) throw fault("the oracle was given a program whose sizes are still free");
  for (size_t slot = 0; slot < slots.size(); slot++) {
    const Id param = analysis.params[slot];
    if (analysis.blocks(param) !=
        (slots[slot].leaves() ? slots[slot].leaves()->blocks() : std::vector<Shape>()))
      throw input_error("{} has other blocks= than the buffer that it is given",
                        analysis.program.spelling(param));
  }
  return Machine(analysis, slots, options).run();
}

}  // namespace uir
