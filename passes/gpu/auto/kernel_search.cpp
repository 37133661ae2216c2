#include "passes/gpu/auto/kernel_search.h"

#include "passes/gpu/auto/proposals.h"
#include "passes/gpu/gpu.h"

namespace uir {
namespace {

constexpr double kWorthKernel = 4096;
constexpr double kScratchCost = 1.0 / 128;  // cycles that a byte less of scratch is worth, beside its traffic

// The parts of a stage, such as a scatter's initialization and its update, share their loops' names.
void find_open_nests(Nodes nodes, bool has_parts, std::vector<OpenNest>& open) {
  for (const Node& node : nodes) {
    if (node.is_stage()) {
      find_open_nests(node.body,
                      any_node(node.body, [](const Node& inner) { return inner.loop.part != Part::Update; }),
                      open);
    } else if (node.is_loop() && node.loop.id && !is_on_gpu(node)) {
      open.push_back({&node, has_parts ? std::optional(node.loop.part) : std::nullopt});
    }
  }
}

}  // namespace

std::optional<LoopTree> KernelSearch::attempt(std::vector<const Nest*> nests,
                                              const Directives& directives) const {
  std::ranges::sort(nests);
  try {
    return draft_.arranged_apart(tree_, nests, directives);
  } catch (const ScheduleError&) {
    return std::nullopt;
  }
}

std::optional<Priced> KernelSearch::priced(KernelPlan plan) {
  const std::optional<LoopTree> trial =
      plan.nests.empty() ? std::nullopt : attempt(plan.nests, plan.directives);
  if (!trial) return std::nullopt;
  Priced made{std::move(plan), gpu_cost(*trial->exprs, trial->body)};
  for (const Nest* nest : std::span(made.plan.nests).subspan(1))
    made.saved += alone(*nest).cost.cycles +
                  kScratchCost * static_cast<double>(nest->buffer ? nest->buffer->bytes() : 0);
  if (made.cost.shared_bytes() > static_cast<double>(draft_.options.gpu->shared_bytes)) return std::nullopt;
  return made;
}

// Of two that are nearly equal, the first is the simpler.
Priced KernelSearch::best_of(std::vector<Priced> candidates) const {
  for (Priced& each : candidates)
    each.saved -= 0.01 * each.cost.cycles * static_cast<double>(&each - candidates.data());
  std::ranges::stable_sort(candidates, {}, &Priced::net);
  Priced best = candidates[std::min(rank_, candidates.size() - 1)];
  if (rank_ == 0 && candidates.size() > 1 && !candidates[1].plan.reason.empty())
    best.rival = fmt::format("; {} would cost {:.0f} more", candidates[1].plan.reason,
                             candidates[1].net() - best.net());
  return best;
}

Priced KernelSearch::completed(Priced so_far, const std::vector<OpenNest>& known) {
  const LoopTree tree = attempt(so_far.plan.nests, so_far.plan.directives).value();
  std::vector<OpenNest> open;
  find_open_nests(tree.body, false, open);
  for (size_t k = 0; k < open.size(); k++) {
    const OpenNest nest = open[k];
    if (std::ranges::count(known, nest.key(), &OpenNest::key) > 0) continue;
    std::vector<Priced> candidates;
    for (Proposal& proposal : proposals_for(*tree.exprs, conflicts_, *nest.loop, draft_.options)) {
      KernelPlan plan = so_far.plan;
      for (Directive& directive : proposal.directives) directive.part = nest.part;
      extend(plan.directives, proposal.directives);
      plan.reason += (plan.reason.empty() ? "" : ", and ") + proposal.reason;
      if (std::optional<Priced> made = priced(std::move(plan)))
        candidates.push_back(proposal.leaves_nests ? completed(std::move(*made), open) : std::move(*made));
    }
    const bool has_grid = !independent_from(conflicts_, *nest.loop).empty();
    if (!has_grid || candidates.empty()) candidates.push_back(so_far);
    const size_t directives = so_far.plan.directives.size();
    so_far = best_of(std::move(candidates));
    so_far.saved = 0;
    if (so_far.plan.directives.size() == directives && !has_grid && work_in(nest.loop->body) >= kWorthKernel)
      find_open_nests(nest.loop->body, nest.part.has_value(), open);  // for the host to repeat
  }
  return so_far;
}

const Priced& KernelSearch::alone(const Nest& nest) {
  const auto key = std::pair(nest.node->name(), work_in(only(*nest.node)));
  if (!alone_.contains(key)) {
    Priced made = completed({{.nests = {&nest}}, gpu_cost(*tree_.exprs, block_of(*nest.node))}, {});
    alone_[key] = std::move(made);
  }
  alone_[key].plan.nests = {&nest};
  return alone_[key];
}

}  // namespace uir
