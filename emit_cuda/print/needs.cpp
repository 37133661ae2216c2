// Which statements a tile needs. That is fewer than the program does, where an access is printed in another
// way than it was written: a wide load needs one address of its sixteen, and an array in registers no
// thread's counters. nvcc would warn of the rest.
#include "emit_cuda/print/tile_printer.h"

namespace uir::cuda {

void TilePrinter::need_address(Id view) {
  const Id buffer = analysis.facts[view].buffer;
  needed_.insert(buffer == Id::None ? analysis[view].operand(0) : buffer);
  if (const Id leaf = analysis.leaf_of(view); leaf != Id::None) needed_.insert(leaf);
  const Address own = own_address(view);
  for (const auto& term : folded(own.dense).terms) needed_.insert(term.first);
  for (const auto& part : own.pitched) {
    for (const auto& term : folded(part.second).terms) needed_.insert(term.first);
  }
}

void TilePrinter::find_needs() {
  std::set<Id> fixed;  // the loops whose bounds are in the numbers of blocks and threads
  const auto note_fixed = [&](const Nest& nest) {
    for (const Step* loop : nest.loops)
      (has_fixed_bound(analysis, loop->id) ? fixed : needed_).insert(loop->id);
  };
  needed_ = kernel_->saved;
  note_fixed(layout_->tiles);
  for (const auto& entry : layout_->nests) note_fixed(entry.second);

  std::vector<Id> order;
  for (const Step& step : kernel_->steps) for_each_id(step, [&](Id id) { order.push_back(id); });
  for (auto id = order.rbegin(); id != order.rend(); ++id) {
    const Statement& statement = analysis[*id];
    if (const auto loop = matrices_->find(analysis.placement.loop_of[*id]);
        statement.op == Op::Store && loop != matrices_->end()) {
      need_address(statement.operand(0));
      for (const MatrixProduct& product : loop->second) {
        for (const Id load : {product.rows[0], product.rows[1], product.column})
          need_address(analysis[load].operand(0));
      }
      continue;
    }
    if (statement.op == Op::Store) needed_.insert(*id);
    const bool prints = statement.op == Op::Range ? !fixed.contains(*id) : needs(*id);
    if (!prints || statement.op == Op::Alloc || kernel_->restored.contains(*id)) continue;
    if (is_leaf(statement.op)) needed_.insert(analysis.facts[*id].buffer);
    if (const std::optional<Address> lane = source_lane(*id)) {
      for (const auto& term : folded(lane->dense).terms) needed_.insert(term.first);
    }
    const auto part = wide_->parts.find(*id);
    if (const Id leader = part == wide_->parts.end() ? *id : wide_->wholes[part->second.whole].leader;
        leader != *id) {
      needed_.insert(leader);
    } else if (is_access(statement.op) || statement.op == Op::Shrink) {
      need_address(statement.op == Op::Shrink ? *id : statement.operand(0));
    }
    for (size_t k = is_access(statement.op) ? 1 : 0;
         k < statement.operands.size() && statement.op != Op::Shrink; k++)
      needed_.insert(statement.operand(k));
  }
}

bool TilePrinter::needs_number(const Nest& nest) const {
  for (size_t k = 0; k < nest.loops.size(); k++) {
    if (nest.extents[k] > 1 && needs(nest.loops[k]->id)) return true;
  }
  return false;
}

}  // namespace uir::cuda
