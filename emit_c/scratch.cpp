#include "emit_c/scratch.h"

namespace uir {

namespace {

constexpr int64_t kLargestOnStack = 4096;
constexpr int64_t kStackBudget = int64_t{64} << 10;

Formula room_for(const Analysis& analysis, Id alloc) {
  return rounded_up_quotient(analysis.extents(alloc).product() * bytes_of(analysis.dtype(alloc)), 64) * 64;
}

// An outermost alloc takes over the memory of one that is dead, if that is sure to be large enough, or can
// grow.
void share_outermost(const Analysis& analysis, ScratchPlan& plan) {
  const Placement& placement = analysis.placement;
  std::map<Id, uint32_t> last_use;
  for (const Id id : placement.order) {
    if (analysis[id].op != Op::Load && analysis[id].op != Op::Store) continue;
    const std::vector<Id> loops = placement.loops_around(id);
    last_use[analysis.facts[id].buffer] = placement.position[loops.empty() ? id : placement.end_of[loops[0]]];
  }
  struct Room {
    Formula bytes;
    uint32_t busy_until;
    std::vector<Id> users;
  };
  std::vector<Room> rooms;
  double stack = 0;
  for (const Id id : placement.order) {
    if (analysis[id].op != Op::Alloc || analysis[id].is_sparse() || placement.loop_of[id] != Id::None)
      continue;
    // These are never freed, so most of the stack is kept for the loops' accumulators.
    if (analysis.is_scalar(id) ||
        (analysis.bytes_in(id) <= kLargestOnStack && 4 * (stack += analysis.bytes_in(id)) <= kStackBudget))
      continue;
    const Formula bytes = room_for(analysis, id);
    Room* best = nullptr;
    const auto misfit = [&](const Room& room) { return std::abs(room.bytes.typical() - bytes.typical()); };
    for (Room& room : rooms) {
      if (room.busy_until < placement.position[id] && (!best || misfit(room) < misfit(*best)) &&
          (at_most(bytes, room.bytes) || at_most(room.bytes, bytes)))
        best = &room;
    }
    Room& room = best ? *best : rooms.emplace_back();
    room.bytes = best ? greater(room.bytes, bytes) : bytes;
    room.busy_until = std::max(last_use[id], placement.position[id]);
    room.users.push_back(id);
  }
  for (const Room& room : rooms) {
    for (const Id id : room.users) plan.spots[id] = {false, plan.shared_bytes};
    plan.shared_bytes = plan.shared_bytes + room.bytes;
  }
}

}  // namespace

ScratchPlan plan_scratch(const Analysis& analysis) {
  ScratchPlan plan;
  if (analysis.is_tuned()) share_outermost(analysis, plan);

  // What a loop took is free again after its end.
  struct Taken {
    bool threaded = false;
    Formula block = 0;
    int64_t stack = 0;
  };
  std::vector<Taken> scopes = {{false, plan.shared_bytes}};
  for (Id id : analysis.placement.order) {
    Taken& taken = scopes.back();
    if (analysis[id].op == Op::Range) {
      const bool threads = !taken.threaded && analysis[id].kind() == LoopKind::Parallel;
      if (threads) plan.threaded_loops.insert(id);
      scopes.push_back(threads ? Taken{true, 0, taken.stack} : Taken(taken));
    } else if (analysis[id].op == Op::End) {
      scopes.pop_back();
    } else if (analysis[id].op == Op::Alloc && !analysis[id].is_sparse() && !plan.spots.contains(id)) {
      const int64_t bytes = element_count(analysis.shape(id)) * bytes_of(analysis.dtype(id));
      if (analysis.is_scalar(id) || (bytes <= kLargestOnStack && taken.stack + bytes <= kStackBudget)) {
        taken.stack += bytes;
        continue;
      }
      plan.spots[id] = {taken.threaded, taken.block};
      taken.block = taken.block + room_for(analysis, id);
      Formula& total = taken.threaded ? plan.thread_bytes : plan.shared_bytes;
      total = greater(total, taken.block);
    }
  }
  return plan;
}

}  // namespace uir
