#include "passes/auto/nest_writer.h"

#include "passes/auto/draft.h"
#include "passes/finish/finish.h"
#include "passes/tree/measure.h"

namespace uir {

constexpr double kWorthThreads = 200'000;  // operations
constexpr double kAtomicCost = 40;

void NestWriter::add(Directive directive) {
  directive.part = part;
  plan.directives.push_back(std::move(directive));
}

void NestWriter::account(double cycles, const std::string& reason) {
  if (plan.reason.empty() || cycles > plan.cost) plan.reason = reason;
  plan.cost += cycles;
}

std::string NestWriter::fresh(const Node& loop, const std::string& purpose) const {
  return new_loop_name(loop, part == Part::Init ? "init_" + purpose : purpose);
}

bool NestWriter::is_free(const Node& loop) const { return loop.loop.id && !context.conflicts.across(loop); }

bool NestWriter::is_worth_threads(const Node& loop) const { return work_in(only(loop)) >= kWorthThreads; }

void NestWriter::unroll_all(Nodes nodes) {
  for (const Node& node : nodes) {
    if (node.is_loop() && !node.is_stage() && is_short(node) && node.loop.kind != LoopKind::Unroll)
      add(verb::Unroll{node.name()});
    unroll_all(node.body);
  }
}

int NestWriter::lanes_of(const Node& loop, int factor) const {
  const int lanes = lanes_for(loop, target) * factor;
  return static_cast<int>(std::min<uint64_t>(
      {static_cast<uint64_t>(lanes), 64, std::bit_floor(static_cast<uint64_t>(loop.most_iterations()))}));
}

bool NestWriter::share_out(const Loops& band) {
  for (const Node* loop : band) {
    // Partial results are quicker than the atomics that a parallel loop with accumulates has as it stands.
    if (loop->loop.kind == LoopKind::Parallel) {
      if (loop != band[0] || is_free(*loop) || !is_worth_threads(*loop) || !can_factor(*loop)) return true;
      break;
    }
    if (!is_worth_threads(*loop)) break;
    if (loop->most_iterations() < 2 || !is_free(*loop)) continue;
    add(verb::Parallel{loop->name()});
    if (role == Role::Consumer && loop == band[0]) plan.strip = loop->name();
    return true;
  }
  const Node& first = *band[0];
  if (!is_worth_threads(first)) return false;
  if (!can_factor(first)) {
    if (!affords_atomics(first)) return false;
    add(verb::Parallel{first.name()});
    return true;
  }
  const std::string parts = fresh(first, "part");
  const int count = target.cores * (context.knobs.other_sizes ? 4 : 1);  // so that a smaller size has several
  add(verb::Split{first.name(), parts,
                  first.name() == band.back()->name() ? fresh(first, "term") : fresh(first, "rows"),
                  static_cast<int64_t>(ceil_div(first.most_iterations(), count)), Tail::Guard});
  add(verb::Rfactor{parts});
  add(verb::Parallel{parts});
  factored = true;
  return true;
}

bool NestWriter::affords_atomics(const Node& loop) const {
  double atomics = 0;
  for_each_execution(loop.body, {}, [&](const Node& node, const auto& /*loops*/, double times) {
    atomics += node.update.is_shared() ? times : 0;
  });
  return atomics > 0 && kAtomicCost * atomics < work_in(loop.body) * (target.cores - 1) && loop.loop.id &&
         !context.conflicts.at_once(loop);
}

bool NestWriter::can_factor(const Node& loop) const {
  if (!loop.is_static_loop() || loop.most_iterations() < int64_t{2} * target.cores) return false;
  const BufferUse use = buffer_use(only(loop));
  const auto is_large = [&](const Buffer* buffer) {
    return static_cast<double>(buffer->elements()) * target.cores * 50 > work_in(only(loop));
  };
  return std::ranges::none_of(use.stored, is_large) && only_folds(loop, context.options.relaxed_math);
}

}  // namespace uir
