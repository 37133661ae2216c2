#include "emit_cuda/plan/kernels.h"

#include <map>
#include <utility>

namespace uir::cuda {
namespace {

class KernelCutter {
 public:
  explicit KernelCutter(const Analysis& analysis) : analysis_(analysis), placement_(analysis.placement) {
    for (Id id : placement_.order) {
      if (analysis[id].op == Op::Store) stores_[analysis.facts[id].buffer].insert(placement_.position[id]);
    }
  }

  HostPlan plan() && {
    plan_.steps = cut(steps_of(analysis_), Id::None);
    return std::move(plan_);
  }

 private:
  std::vector<HostStep> cut(Steps steps, Id scope) {
    std::vector<HostStep> host;
    Kernel stretch{.scope = scope};
    const auto end_stretch = [&] {
      if (!stretch.steps.empty() || !stretch.saved.empty())
        host.push_back(launch(std::exchange(stretch, Kernel{.scope = scope})));
    };
    for (Step& step : steps) {
      const Id id = step.id;
      const Statement& statement = analysis_[id];
      if (step.is_loop && statement.kind() == LoopKind::Block) {
        end_stretch();
        Kernel kernel{.loop = id, .scope = scope};
        kernel.steps.push_back(std::move(step));
        host.push_back(launch(std::move(kernel)));
      } else if (step.has_blocks) {
        const Id bound = statement.operand(0);
        const bool in_cell = !is_on_host(bound);
        if (in_cell && !run_by_.contains(bound)) stretch.saved.insert(bound);
        end_stretch();
        if (in_cell) give_cell(bound);
        on_host_.insert(id);
        host.push_back({HostStep::Kind::Loop, id, 0, in_cell, cut(std::move(step.body), id)});
      } else if (statement.op == Op::Alloc) {
        if (!statement.is_sparse()) plan_.allocs.push_back(id);
        host.push_back({HostStep::Kind::Alloc, id});
      } else if (statement.op == Op::Leaves) {
        end_stretch();
        on_host_.insert(id);
        host.push_back({HostStep::Kind::List, id});
      } else if (step.is_loop || statement.op == Op::Store || is_overwritten(id)) {
        stretch.steps.push_back(std::move(step));
      } else if (suits_host(id)) {
        on_host_.insert(id);
        host.push_back({HostStep::Kind::Value, id});
      }
    }
    end_stretch();
    return host;
  }

  bool is_on_host(Id id) const { return on_host_.contains(id) || is_everywhere(id); }

  bool is_everywhere(Id id) const {
    return analysis_[id].op == Op::Free || (is_constant(analysis_[id].op) && analysis_.is_scalar(id));
  }

  // Floats stay on the device, where their rounding does not hang on the host compiler's flags.
  bool suits_host(Id id) const {
    const auto is_ready = [&](const Operand& operand) {
      return is_on_host(operand.id) && !is_float(analysis_.dtype(operand.id));
    };
    return is_arithmetic(analysis_[id].op) && !is_float(analysis_.dtype(id)) &&
           std::ranges::all_of(analysis_[id].operands, is_ready);
  }

  // Whether this is a load, and its buffer may change while its value is still in use.
  bool is_overwritten(Id id) {
    if (analysis_[id].op != Op::Load) return false;
    const std::set<uint32_t>& stores = stores_[analysis_.facts[id].buffer];
    const auto next = stores.upper_bound(placement_.position[id]);
    const Id loop = placement_.loop_of[id];
    return next != stores.end() && (loop == Id::None || *next < placement_.position[placement_.end_of[loop]]);
  }

  void give_cell(Id value) {
    plan_.cells.insert(value);
    if (run_by_.contains(value)) plan_.kernels[run_by_.at(value)].saved.insert(value);
  }

  HostStep launch(Kernel kernel) {
    for (const Step& step : kernel.steps) {
      if (analysis_[step.id].op == Op::Load) run_by_[step.id] = plan_.kernels.size();
    }
    import_inputs(kernel);
    plan_.kernels.push_back(std::move(kernel));
    return {HostStep::Kind::Launch, Id::None, plan_.kernels.size() - 1};
  }

  void import_inputs(Kernel& kernel) {
    std::set<Id> present;
    for (const Step& step : kernel.steps) for_each_id(step, [&](Id id) { present.insert(id); });
    std::vector<Id> unseen(present.begin(), present.end());
    const auto want = [&](Id id) {
      if (is_everywhere(id) || !present.insert(id).second) return;
      if (analysis_[id].op == Op::Range || analysis_[id].op == Op::Leaves) {
        kernel.counters.insert(id);
        return;
      }
      kernel.steps.push_back({id});
      if (run_by_.contains(id)) {
        kernel.restored.insert(id);
        give_cell(id);
      } else {
        unseen.push_back(id);
      }
    };
    for (Id id : kernel.saved) want(id);
    while (!unseen.empty()) {
      const Id id = unseen.back();
      unseen.pop_back();
      for (Id input : inputs_of(analysis_, id)) want(input);
      const Id buffer = analysis_.facts[id].buffer;
      if ((!is_access(analysis_[id].op) && !is_leaf(analysis_[id].op)) || present.contains(buffer)) continue;
      kernel.buffers.insert(buffer);
      if (analysis_[id].op == Op::Store) kernel.written.insert(buffer);
    }
    std::ranges::sort(kernel.steps, {}, [&](const Step& step) { return placement_.position[step.id]; });
  }

  const Analysis& analysis_;
  const Placement& placement_;
  std::map<Id, std::set<uint32_t>> stores_;  // by buffer, their positions in the running order
  std::set<Id> on_host_;
  std::map<Id, size_t> run_by_;  // the kernel that runs each load that cannot be repeated
  HostPlan plan_;
};

}  // namespace

HostPlan plan_kernels(const Analysis& analysis) { return KernelCutter(analysis).plan(); }

}  // namespace uir::cuda
