#include "oracle/steps.h"

#include "oracle/lockstep.h"

namespace uir {
namespace {

using Kind = Step::Kind;

void extend_position(Word* out, const Word* position, const Word* offset, const Word* extent, size_t count) {
  for (size_t k = 0; k < count; k++) out[k] = position[k] * *extent + offset[k];
}

class Preparer {
 public:
  Preparer(const Analysis& analysis, bool observed)
      : analysis_(analysis), placement_(analysis.placement), observed_(observed) {
    steps_.registers = IdMap<Word*>(analysis.program.size(), nullptr);
    steps_.buffers = IdMap<Tensor*>(analysis.program.size(), nullptr);
  }

  Steps run(std::vector<Tensor>& slots) {
    for (size_t slot = 0; slot < slots.size(); slot++) steps_.buffers[analysis_.params[slot]] = &slots[slot];
    for (Id id : analysis_.program.ids()) {
      if (placement_.needed[id] && is_constant(analysis_[id].op)) add_constant(id);
    }
    require_memory(analysis_.scratch_bytes(), "the program's allocs");
    add_body(placement_.order);
    return std::move(steps_);
  }

 private:
  Word* new_register(Word start = 0) {
    return steps_.register_storage.emplace_back(lockstep_ == Id::None ? 1 : kLanes, start).data();
  }
  Word* result(Id id) { return steps_.registers[id] = new_register(); }

  // An operand's register. A loop in lockstep sees one from outside spread over all lanes.
  Word* in(Id id) {
    if (lockstep_ == Id::None || id == lockstep_ || placement_.runs_in(lockstep_, id))
      return steps_.registers[id];
    Word*& spread = spread_[id];
    if (!spread) spread = new_register();
    return spread;
  }

  void add_constant(Id id) {
    const std::span<const Word> elements = analysis_.elements(id);
    *result(id) = elements[0];
    if (analysis_[id].op != Op::Const) return;
    Tensor& table =
        *(steps_.buffers[id] = &steps_.buffer_storage.emplace_back(analysis_.dtype(id), analysis_.shape(id)));
    for (int64_t k = 0; k < table.size(); k++) table.set(k, elements[k]);
  }

  // Gives the number of statements in the body itself.
  uint64_t add_body(std::span<const Id> body) {
    uint64_t count = 0;
    for (size_t k = 0; k < body.size(); k++, count++) {
      if (analysis_[body[k]].op == Op::Range) {
        add_loop(body[k]);
        k += placement_.inside(body[k]).size() + 1;
      } else {
        add_statement(body[k]);
        if (observed_) steps_.list.push_back({Kind::Observe, body[k]});
      }
    }
    return count;
  }

  // Of nested loops that could run in lockstep the innermost does, as its iterations lie closest in memory.
  bool runs_in_lockstep(Id range) const {
    const std::span<const Id> inside = placement_.inside(range);
    const auto could = [&](Id id) {
      return analysis_[id].op == Op::Range && can_run_in_lockstep(analysis_, id);
    };
    return !observed_ && lockstep_ == Id::None && inside.size() < 2000 && could(range) &&
           std::ranges::none_of(inside, could);
  }

  void add_loop(Id range) {
    const bool lockstep = runs_in_lockstep(range);
    const Word* bound = steps_.registers[analysis_[range].operand(0)];
    if (lockstep) lockstep_ = range;
    const size_t head = steps_.list.size();
    steps_.list.push_back({lockstep ? Kind::LockstepLoop : Kind::Loop, range, result(range), bound});
    if (observed_) steps_.list.push_back({Kind::Observe, range});
    const uint64_t cost = add_body(placement_.inside(range)) + 1;
    steps_.list[head].cost = cost;
    steps_.list[head].length = steps_.list.size() - head - 1;
    if (!lockstep) return;
    std::vector<Step> spreads;
    for (const auto& [id, lanes] : spread_)
      spreads.push_back({Kind::Spread, id, lanes, steps_.registers[id]});
    steps_.list.insert(steps_.list.begin() + static_cast<int64_t>(head), spreads.begin(), spreads.end());
    spread_.clear();
    lockstep_ = Id::None;
  }

  void add_statement(Id id) {
    const Statement& statement = analysis_[id];
    const auto operand = [&](size_t k) {
      return k < statement.operands.size() ? in(statement.operand(k)) : nullptr;
    };
    Tensor* buffer =
        analysis_.facts[id].buffer == Id::None ? nullptr : steps_.buffers[analysis_.facts[id].buffer];
    if (is_tensor_statement(analysis_, id)) {
      steps_.list.push_back({.kind = Kind::Tensor, .id = id, .out = result(id), .buffer = buffer});
    } else if (is_arithmetic(statement.op)) {
      const Kernel kernel = kernel_for(statement.op, analysis_.operand_dtype(id), analysis_.dtype(id));
      steps_.list.push_back({Kind::Apply, id, result(id), operand(0), operand(1), operand(2), kernel});
    } else if (statement.op == Op::Load) {
      steps_.list.push_back(
          {.kind = Kind::Load, .id = id, .out = result(id), .a = operand(0), .buffer = buffer});
    } else if (statement.op == Op::Store) {
      steps_.list.push_back({.kind = Kind::Store,
                             .id = id,
                             .a = operand(0),
                             .b = operand(1),
                             .c = operand(2),
                             .buffer = buffer});
    } else if (statement.op == Op::Extent) {
      steps_.registers[id] = new_register(static_cast<Word>(analysis_.interval(id).lo));
    } else if (statement.op == Op::After) {
      steps_.registers[id] = operand(0);
    } else if (statement.op == Op::Shrink) {
      add_element(id);
    } else if (is_buffer(statement.op)) {
      result(id);
      if (statement.op == Op::Alloc)
        buffer = steps_.buffers[id] = &steps_.buffer_storage.emplace_back(
            analysis_.dtype(id), analysis_.shape(id), analysis_.blocks(id));
      if (!statement.operands.empty())
        steps_.list.push_back({.kind = Kind::Clear, .id = id, .buffer = buffer});
    }
  }

  // One element of a buffer or of a const.
  void add_element(Id id) {
    const Statement& statement = analysis_[id];
    const Id source = statement.operand(0);
    const Shape& shape = analysis_.shape(source);
    Word* position = shape.empty() ? new_register() : in(statement.operand(1));
    for (size_t axis = 1; axis < shape.size(); axis++) {
      steps_.list.push_back({Kind::Apply, id, new_register(), position, in(statement.operand(axis + 1)),
                             new_register(shape[axis]), extend_position});
      position = steps_.list.back().out;
    }
    steps_.registers[id] = position;
    if (analysis_[source].op == Op::Const) {
      steps_.list.push_back(
          {.kind = Kind::Load, .id = id, .out = result(id), .a = position, .buffer = steps_.buffers[source]});
    }
  }

  const Analysis& analysis_;
  const Placement& placement_;
  bool observed_;
  Steps steps_;
  Id lockstep_ = Id::None;  // the loop being prepared to run so
  std::map<Id, Word*> spread_;
};

}  // namespace

Steps prepare_steps(const Analysis& analysis, std::vector<Tensor>& slots, bool observed) {
  return Preparer(analysis, observed).run(slots);
}

}  // namespace uir
