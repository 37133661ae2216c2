// This walks a plan as print/ does, and has a run_ for each print_ there.
#include "emit_cuda/plan/interpreter.h"

#include "emit_cuda/plan/wide.h"
#include "uir/error.h"
#include "uir/math/evaluate.h"
#include "verifier/dependence/place.h"
#include "verifier/types/bits.h"

namespace uir::cuda {
namespace {

class PlanInterpreter {
 public:
  PlanInterpreter(const Analysis& analysis, const Plan& plan, std::vector<Tensor>& slots,
                  PlanWatcher& watcher, uint64_t max_steps)
      : analysis_(analysis),
        plan_(plan),
        watcher_(watcher),
        max_steps_(max_steps),
        values_(analysis.program.size()),
        positions_(analysis.program.size()),
        buffers_(analysis.program.size(), nullptr) {
    for (size_t slot = 0; slot < slots.size(); slot++) buffers_[analysis.params[slot]] = &slots[slot];
    for (const Id id : analysis.program.ids()) {
      const Op op = analysis[id].op;
      if (is_constant(op) && analysis.is_scalar(id)) values_[id] = analysis.elements(id)[0];
    }
    for (const Id id : analysis.placement.order) {
      if (is_access(analysis[id].op) || is_table_lookup(id))
        positions_[id] = place_of(analysis, is_table_lookup(id) ? id : analysis[id].operand(0)).position();
    }
  }

  void run_host(const std::vector<HostStep>& steps) {
    for (const HostStep& step : steps) {
      if (step.kind == HostStep::Kind::Launch) {
        run_kernel(plan_.kernels[step.kernel]);
      } else if (step.kind == HostStep::Kind::Loop) {
        repeat(step.id, [&] { run_host(step.body); });
      } else {
        execute(step.id);
      }
    }
  }

 private:
  // The threads from `first` up to `end`.
  struct Threads {
    int64_t first;
    int64_t end;
  };

  static Threads only(int64_t thread) { return {thread, thread + 1}; }
  Threads everyone() const { return {0, layout_->threads}; }

  void run_kernel(const PlannedKernel& planned) {
    kernel_ = &planned.kernel;
    layout_ = &planned.layout;
    wide_ = &planned.wide;
    barriers_ = &planned.barriers;
    watcher_.launch(*layout_);
    for (block_ = 0; block_ < layout_->grid; block_++) {
      for (int64_t tile = block_; tile < layout_->tiles.count && run_tile(tile); tile += layout_->grid) {
        if (layout_->strides() && !barriers_->between_tiles.empty()) watcher_.barrier();
      }
      watcher_.end_block();
    }
  }

  // False if no later tile has work.
  bool run_tile(int64_t tile) {
    const Nest& tiles = layout_->tiles;
    if (!tiles.loops.empty()) run_leading_steps(kernel_->steps, everyone());
    if (const size_t entered = enter(tiles, tile, everyone()); entered < tiles.loops.size())
      return entered > 0 || !layout_->open_ended;
    if (layout_->nests.empty()) {
      run_for_one(*layout_->body, 0);
    } else {
      run_for_all(*layout_->body);
    }
    for (const Id id : kernel_->saved) access_cell(id, 0, true);
    return true;
  }

  // Sets the counters for one iteration of a nest, and gives how many of its loops are within their bounds.
  size_t enter(const Nest& nest, int64_t iteration, Threads threads) {
    charge(threads.end - threads.first);
    for (size_t k = 0; k < nest.loops.size(); k++) {
      if (k > 0) run_leading_steps(nest.loops[k - 1]->body, threads);
      const int64_t counter = iteration / nest.stride(k) % nest.extents[k];
      if (counter >= bound_of(nest.loops[k]->id)) return k;
      values_[nest.loops[k]->id] = static_cast<Word>(counter);
    }
    return nest.loops.size();
  }

  void run_leading_steps(const Steps& steps, Threads threads) {
    for (size_t k = 0; k + 1 < steps.size(); k++) run_leaf(steps[k].id, threads);
  }

  void run_for_all(const Steps& steps) {
    for (const Step& step : steps) {
      if (barriers_->before.contains(step.id)) {
        charge(layout_->threads);
        watcher_.barrier();
      }
      if (layout_->nests.contains(step.id)) {
        run_nest(layout_->nests.at(step.id));
      } else if (step.has_threads) {
        repeat(step.id, [&] { run_for_all(step.body); });
      } else if (step.is_loop) {
        repeat(step.id, [&] { run_for_one(step.body, 0); });
      } else {
        run_leaf(step.id, analysis_[step.id].op == Op::Store ? only(0) : everyone());
      }
    }
  }

  void run_nest(const Nest& nest) {
    for (int64_t slot = 0; slot < nest.count; slot++) {
      const int64_t thread = slot % layout_->threads;
      const size_t entered = enter(nest, slot, only(thread));
      if (entered == 0) return;
      if (entered == nest.loops.size()) run_for_one(nest.loops.back()->body, thread);
    }
  }

  void run_for_one(const Steps& steps, int64_t thread) {
    const WideAccesses& wide = *wide_;
    for (const Step& step : steps) {
      if (step.is_loop) {
        repeat(step.id, [&] { run_for_one(step.body, thread); });
      } else if (const auto part = wide.parts.find(step.id); part != wide.parts.end()) {
        const WideAccess& whole = wide.wholes[part->second.whole];
        execute(step.id);
        if (step.id == whole.leader) access_view(step.id, thread, whole.leader_lane, std::ssize(whole.lanes));
      } else {
        run_leaf(step.id, only(thread));
      }
    }
  }

  void run_leaf(Id id, Threads threads) {
    const Op op = analysis_[id].op;
    const bool restored = kernel_->restored.contains(id);
    if (!restored) execute(id);
    charge(threads.end - threads.first - 1);
    for (int64_t thread = threads.first; thread < threads.end; thread++) {
      if (restored) {
        access_cell(id, thread, false);
      } else if (is_access(op)) {
        access_view(id, thread, 0, 1);
      } else if (op == Op::Alloc) {
        clear_share(id, thread);
      } else if (is_arithmetic(op)) {
        watcher_.arithmetic(thread);
      }
    }
  }

  template <class Body>
  void repeat(Id loop, const Body& body) {
    for (int64_t counter = 0, bound = bound_of(loop); counter < bound; counter++) {
      charge(1);
      values_[loop] = static_cast<Word>(counter);
      body();
    }
  }

  // What a statement does to the values and buffers, whoever runs it.
  void execute(Id id) {
    charge(1);
    const Statement& statement = analysis_[id];
    const auto operand = [&](size_t k) {
      return k < statement.operands.size() ? values_[statement.operand(k)] : 0;
    };
    if (is_arithmetic(statement.op)) {
      values_[id] = evaluate(statement.op, analysis_.operand_dtype(id), analysis_.dtype(id), operand(0),
                             operand(1), operand(2));
    } else if (statement.op == Op::Load) {
      values_[id] = buffers_[analysis_.facts[id].buffer]->get(position_of(id));
      if (statement.mask() != Id::None) values_[id] &= values_[statement.mask()];
    } else if (statement.op == Op::Store) {
      Tensor& buffer = *buffers_[analysis_.facts[id].buffer];
      const int64_t at = position_of(id);
      if (is_open(id))
        buffer.set(at, analysis_.overwrites(id)
                           ? operand(1)
                           : WordUpdate(analysis_, id)(buffer.get(at), 0, operand(1),
                                                       values_[statement.operands.back().id]));
    } else if (statement.op == Op::Alloc) {
      charge(bytes_in(analysis_, id).most() / 64);
      buffers_[id] =
          &allocs_.insert_or_assign(id, Tensor(analysis_.dtype(id), analysis_.shape(id))).first->second;
    } else if (is_table_lookup(id)) {
      values_[id] = analysis_.elements(statement.operand(0))[position_of(id)];
    }
  }

  bool is_table_lookup(Id id) const {
    return analysis_[id].op == Op::Shrink && analysis_.facts[id].category == Category::Value;
  }

  bool is_open(Id access) const {
    return analysis_[access].gate() == Id::None || values_[analysis_[access].gate()] != 0;
  }

  int64_t bound_of(Id loop) const { return static_cast<int64_t>(values_[analysis_[loop].operand(0)]); }

  int64_t position_of(Id id) const {
    Wide position = positions_[id].constant;
    for (const auto& [value, scale] : positions_[id].terms)
      position += scale * static_cast<int64_t>(values_[value]);
    return static_cast<int64_t>(position);
  }

  // The statement's own element is number `lane` of the `lanes` that move together.
  void access_view(Id id, int64_t thread, int64_t lane, int64_t lanes) {
    if (is_open(id)) access_buffer(id, analysis_.facts[id].buffer, thread, position_of(id) - lane, lanes);
  }

  void access_buffer(Id statement, Id buffer, int64_t thread, int64_t position, int64_t elements) {
    const int64_t size = bytes_of(analysis_.dtype(buffer));
    MemoryAccess access{statement, false, position * size, elements * size,
                        analysis_[statement].op != Op::Load};
    if (plan_.scratch_offsets.contains(buffer)) {
      access.offset += plan_.scratch_offsets.at(buffer).most();
    } else if (layout_->homes.contains(buffer)) {
      const Home& home = layout_->homes.at(buffer);
      access.offset += home.offset;
      switch (home.kind) {
        case Home::Kind::Local:
        case Home::Kind::Registers: return;
        case Home::Kind::Shared: access.shared = true; break;
        case Home::Kind::ThreadScratch:
          access.offset += layout_->block_scratch + thread * layout_->thread_scratch;
          [[fallthrough]];
        case Home::Kind::BlockScratch: access.offset += block_ * layout_->scratch_bytes();
      }
    }
    watcher_.access(thread, access);
  }

  void access_cell(Id value, int64_t thread, bool store) {
    watcher_.access(thread, {value, false, plan_.scratch_offsets.at(value).most(),
                             bytes_of(analysis_.dtype(value)), store});
  }

  // A thread's part in filling an alloc with zeros.
  void clear_share(Id alloc, int64_t thread) {
    const Home& home = layout_->homes.at(alloc);
    if (!analysis_[alloc].is_zeroed() || home.kind == Home::Kind::Local || home.kind == Home::Kind::Registers)
      return;
    const int64_t count = element_count(analysis_.shape(alloc));
    const int64_t run = home.is_private() ? count : home.zeroing_run;
    for (int64_t start = home.is_private() ? 0 : thread * run; start < count;
         start += layout_->threads * run) {
      charge(run);
      for (int64_t k = start; k < start + run; k++) access_buffer(alloc, alloc, thread, k, 1);
    }
  }

  void charge(int64_t steps) {
    steps_ += steps;
    if (steps_ > max_steps_)
      throw limit_error("the kernels were stopped after their budget of {} steps, of all threads together",
                        max_steps_);
  }

  const Analysis& analysis_;
  const Plan& plan_;
  PlanWatcher& watcher_;
  const uint64_t max_steps_;
  uint64_t steps_ = 0;

  IdMap<Word> values_;
  IdMap<Affine<Id>> positions_;  // of loads, stores and table lookups
  IdMap<Tensor*> buffers_;
  std::map<Id, Tensor> allocs_;
  const WideAccesses* wide_ = nullptr;

  const Kernel* kernel_ = nullptr;
  const Layout* layout_ = nullptr;
  const Barriers* barriers_ = nullptr;
  int64_t block_ = 0;
};

}  // namespace

void interpret_plan(const Analysis& analysis, const Plan& plan, std::vector<Tensor>& slots,
                    PlanWatcher& watcher, uint64_t max_steps) {
  if (analysis.has_sparse())
    throw limit_error("the traffic of sparse buffers is counted only by --backend cuda-sim");
  PlanInterpreter(analysis, plan, slots, watcher, max_steps).run_host(plan.host.steps);
}

}  // namespace uir::cuda
