// The threads of a block fetch a step's operands together, a step ahead, so that the wait for memory passes
// while they multiply. As for a CPU's panels, an operand is any expression, and its axes are loops.
//
//   for step: if step is 0: thread: ahead = a[step]             into registers
//             thread: panel = ahead                             into shared memory
//             if step is not the last: thread: ahead = a[step + 1]
//             thread: for k: sums += panel[k, row] * ...
#include <cmath>
#include <map>

#include "passes/gpu/gpu.h"
#include "passes/gpu/kernel_writer.h"
#include "passes/refusal.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"
#include "uir/gpu.h"

namespace uir {
namespace {

// Some loops, whose iterations are numbered as one.
struct Numbering {
  std::vector<Node*> loops;

  int64_t extent() const {
    int64_t count = 1;
    for (const Node* loop : loops) count *= loop->most_iterations();
    return count;
  }

  Expr number(Exprs& exprs) const {
    Expr sum = exprs.integer(0);
    for (const Node* loop : loops)
      sum = exprs.add(exprs.apply(Op::Mul, sum, loop->most_iterations()), loop->variable);
    return sum;
  }

  void set(Exprs& exprs, Rewriter& rewrite, Expr number) const {
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
      rewrite.replace((*loop)->variable, exprs.apply(Op::Mod, number, (*loop)->most_iterations()));
      number = exprs.apply(Op::Div, number, (*loop)->most_iterations());
    }
  }
};

struct Panel {
  Expr operand;
  Numbering terms;
  Numbering outputs;
  Buffer* buffer = nullptr;
  bool along_terms = false;  // memory is read
  int64_t run = 1;           // neighbours that a thread fetches
};

class Sharer : KernelWriter {
 public:
  Sharer(Exprs& exprs, const Node& steps, bool for_matrices, const std::set<Buffer*>& near)
      : KernelWriter(exprs, steps),
        steps_(steps),
        use_(buffer_use(only(steps))),
        for_matrices_(for_matrices),
        near_(near) {}

  void visit(Block& block) {
    for (Node& node : block) {
      if (node.is_static_loop()) {
        around_.push_back(&node);
        visit(node.body);
        around_.pop_back();
      } else if (node.is_update() && !node.update.term && !node.gate) {
        share_operands(node);
      }
    }
  }

  // Around the nest that reads the panels.
  Block with_copies(Node steps) const {
    Block out;
    Block body;
    Block later;
    const Expr step = steps.variable;
    const Expr last = exprs.apply(Op::Sub, steps.value, 1);
    for (const Panel& panel : panels) {
      body.push_back(make_alloc(panel.buffer));
      if (steps.most_iterations() == 1) {
        append(body, copy(panel, step, nullptr, true));
        continue;
      }
      Extents shape = threads_of(panel);
      shape.emplace_back(panel.run);
      Buffer* ahead = scratch(panel.buffer->name + "_ahead", panel.buffer->dtype, shape);
      ahead->written_before_read = false;
      ahead->of_threads = true;
      out.push_back(make_alloc(ahead));
      body.insert(body.begin(),
                  make_guard(exprs, exprs.apply(Op::CmpEq, step, 0), copy(panel, step, ahead, false)));
      append(body, copy(panel, step, ahead, true));
      append(later, copy(panel, exprs.apply(Op::Min, {exprs.apply(Op::Add, step, 1), last}), ahead, false));
    }
    if (!later.empty())
      body.push_back(make_guard(exprs, exprs.apply(Op::CmpLt, {step, last}), std::move(later)));
    steps.body.insert(steps.body.begin(), body.begin(), body.end());
    out.push_back(std::move(steps));
    return out;
  }

  std::vector<Panel> panels;

 private:
  void share_operands(Node& update) {
    const auto is_output = [&](const Node* loop) {
      return is_thread(*loop) || mentions(update.place, loop->variable);
    };
    ExprSet others = variables_in(steps_.body);
    for (const Node* loop : around_) others.erase(loop->variable);
    const auto is_shared = [&](Expr part) {
      const auto is_written = [&](Expr each) {
        return use_.stored.contains(each->buffer) || use_.allocated.contains(each->buffer);
      };
      const auto shares_it = [&](const Node* loop) {
        return is_thread(*loop) && loop->most_iterations() > 1 && !mentions(part, loop->variable);
      };
      return std::ranges::any_of(around_, shares_it) && !mentions_any(part, others) &&
             std::ranges::none_of(parts_of({part}), is_written);
    };
    const std::vector<Expr> indices = parts_of_indices(update);
    Rewriter rewrite(exprs);
    for (Expr operand : largest_parts(update.value, is_shared)) {
      if (for_matrices_ && operand->op == Op::Cast) operand = operand->operands[0];
      Panel panel{operand, {}, {}};
      for (Node* loop : around_) {
        if (mentions(operand, loop->variable))
          (is_output(loop) ? panel.outputs : panel.terms).loops.push_back(loop);
      }
      if (panel.terms.loops.empty() || near_.contains(operand->buffer) ||
          std::ranges::count(indices, operand) > 0)
        continue;
      lay_out(panel);
      rewrite.replace(operand, element(panel, panel.terms.number(exprs), panel.outputs.number(exprs)));
      panel.terms.loops.back()->loop.is_matrix = for_matrices_;
      panels.push_back(std::move(panel));
    }
    rewrite.edit(update);
  }

  void lay_out(Panel& panel) const {
    Expr load = nullptr;  // the largest
    for (const Expr part : parts_of({panel.operand})) {
      if (part->op == Op::Load && (!load || part->buffer->elements() > load->buffer->elements())) load = part;
    }
    const auto stride = [&](const Node* loop) {
      return std::fabs((load ? place_stride(load, loop->variable) : std::nullopt).value_or(INFINITY));
    };
    std::ranges::stable_sort(panel.outputs.loops, std::greater(), stride);
    const int64_t terms = panel.terms.extent();
    const int64_t outputs = panel.outputs.extent();
    if (terms * outputs > 1 << 16)
      throw refusal("a panel for {} would have over 2^16 elements; split the loops inside it first",
                    steps_.name());
    panel.along_terms = outputs == 1 || stride(panel.terms.loops.back()) < stride(panel.outputs.loops.back());
    const Numbering& along = panel.along_terms ? panel.terms : panel.outputs;
    if (load && stride(along.loops.back()) == 1 && divisions_in(load->operands) == 0) {
      panel.run = for_matrices_ && panel.along_terms ? GpuArch::kWidestAccess / bytes_of(load->dtype) : 4;
      while (panel.run > 1 &&
             (along.extent() % panel.run != 0 || terms * outputs < panel.run * kUsualBlockSize))
        panel.run /= 2;
    }
    // The rows are padded so that what a warp stores or loads at once lies in different banks.
    const DType dtype = panel.operand->dtype;
    const Extents shape = for_matrices_ ? Extents{outputs, terms + GpuArch::kWidestAccess / bytes_of(dtype)}
                          : panel.along_terms
                              ? Extents{threads_of(panel)[0] * width_of(panel), (outputs + 7) / 8 * 8 + 4}
                              : Extents{terms, outputs};
    panel.buffer = scratch(counter_name(steps_.name()) + "_panel", dtype, shape);
  }

  Expr element(const Panel& panel, Expr term, Expr output) const {
    return exprs.element(panel.buffer, for_matrices_ ? Index{output, term} : Index{term, output});
  }

  // Along the terms, eight of a row at a time fill a sector of memory, and keep the banks apart.
  int64_t width_of(const Panel& panel) const {
    return for_matrices_ ? panel.terms.extent() : std::min<int64_t>(8, panel.terms.extent());
  }

  Extents threads_of(const Panel& panel) const {
    if (!panel.along_terms) return {1, panel.terms.extent(), panel.outputs.extent() / panel.run};
    return {static_cast<int64_t>(ceil_div(panel.terms.extent(), width_of(panel))), panel.outputs.extent(),
            width_of(panel) / panel.run};
  }

  // From memory to the panel. With `ahead`, it is one half of the way.
  Block copy(const Panel& panel, Expr step, Buffer* ahead, bool to_panel) const {
    return over(threads_of(panel), LoopKind::Thread, [&](const Index& at) {
      return block_of(loop("neighbour", panel.run, LoopKind::Unroll, [&](Expr k) {
        const Expr along = exprs.add(exprs.apply(Op::Mul, at[2], panel.run), k);
        const Expr any_term =
            panel.along_terms ? exprs.add(exprs.apply(Op::Mul, at[0], width_of(panel)), along) : at[1];
        const Expr term = exprs.apply(Op::Min, any_term, panel.terms.extent() - 1);
        const Expr output = panel.along_terms ? at[1] : along;
        Rewriter rewrite(exprs);
        rewrite.replace(steps_.variable, step);
        panel.terms.set(exprs, rewrite, term);
        panel.outputs.set(exprs, rewrite, output);
        const Expr held = ahead ? exprs.element(ahead, {at[0], at[1], at[2], k}) : nullptr;
        if (!to_panel) return block_of(store(held, rewrite(panel.operand)));
        return block_of(store(element(panel, any_term, output), held ? held : rewrite(panel.operand)));
      }));
    });
  }

  const Node& steps_;
  const BufferUse use_;
  bool for_matrices_;
  const std::set<Buffer*>& near_;
  std::vector<Node*> around_;
};

}  // namespace

Block share_operands(Exprs& exprs, Node steps, bool for_matrices, const std::set<Buffer*>& near) {
  if (steps.body.size() != 1 || !is_thread(steps.body[0]) || !steps.is_sized_loop() ||
      steps.loop.kind != LoopKind::Serial)
    throw Refusal(fmt::format("{} is not a serial loop around one nest of thread loops", steps.name()),
                  {"help: split a fold's terms, and reorder the outer loop to stand before the threads"});
  if (goes_by_leaves(steps)) return block_of(std::move(steps));
  Sharer sharer(exprs, steps, for_matrices, near);
  sharer.visit(steps.body);
  return sharer.with_copies(steps);
}

}  // namespace uir
