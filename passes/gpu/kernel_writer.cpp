#include "passes/gpu/kernel_writer.h"

#include "uir/gpu.h"
#include "uir/math/evaluate.h"

namespace uir {

Node KernelWriter::loop(const std::string& name, Expr bound, LoopKind kind,
                        const std::function<Block(Expr)>& body) const {
  const Expr counter = exprs.counter(name, bound);
  Node made = make_loop(counter, bound, body(counter), {.stage = stage_, .kind = kind});
  made.line = line_;
  return made;
}

Block KernelWriter::over(const Extents& shape, LoopKind kind,
                         const std::function<Block(const Index&)>& body) const {
  return make_nest(
      exprs, shape, [&](size_t /*axis*/) { return LoopInfo{.stage = stage_, .kind = kind}; }, body);
}

Buffer* KernelWriter::scratch(const std::string& name, DType dtype, const Extents& shape) const {
  return exprs.buffer({.op = Op::Alloc,
                       .name = name,
                       .dtype = dtype,
                       .shape = shape,
                       .written_before_read = true,
                       .line = line_});
}

Buffer* KernelWriter::lane_values(Block& out, const std::string& name, DType dtype, int64_t warps,
                                  const std::function<Expr(Expr, Expr)>& value) const {
  Buffer* made = scratch(name, dtype, {warps, GpuArch::kWarp});
  made->of_threads = true;
  out.push_back(make_alloc(made));
  append(out, over(made->shape, LoopKind::Thread, [&](const Index& at) {
           return block_of(store(exprs.element(made, at), value(at[0], at[1])));
         }));
  return made;
}

Buffer* KernelWriter::fold_lanes(Block& out, Buffer* values, Op op) const {
  const std::string name = values->name;
  for (int64_t apart = 1; apart < GpuArch::kWarp; apart *= 2) {
    values = lane_values(out, fmt::format("{}_of_{}", name, 2 * apart), values->dtype,
                         values->shape[0].most(), [&](Expr warp, Expr lane) {
                           return exprs.apply(
                               op, {exprs.element(values, {warp, lane}),
                                    exprs.element(values, {warp, exprs.apply(Op::Xor, lane, apart)})});
                         });
  }
  return values;
}

Node KernelWriter::store(Expr place, Expr value, Expr gate) const {
  Node made = make_store(place, value, gate);
  made.line = line_;
  return made;
}

Expr KernelWriter::identity(Op op, DType dtype) const {
  return exprs.constant(dtype, identity_of(op, dtype));
}

Expr KernelWriter::steps_for(Expr count, int64_t each) const {
  count = exprs.apply(Op::Max, count, 0);
  if (count->interval.hi + each <= kMaxExtent)
    return exprs.apply(Op::Div, exprs.apply(Op::Add, count, each - 1), each);
  return exprs.add(exprs.apply(Op::Div, count, each),
                   exprs.apply(Op::Min, exprs.apply(Op::Mod, count, each), 1));
}

}  // namespace uir
