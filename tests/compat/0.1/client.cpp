// A user's program, written against the headers of release 0.1.
#include <uir/uir.h>

#include <cstdio>

namespace {

using Floats = std::vector<float>;

int failures = 0;

void expect(bool holds, uir::Site site = uir::Site::here()) {
  if (!holds) std::printf("%s:%d: failed\n", site.file, site.line);
  failures += holds ? 0 : 1;
}

uir::Program loops() {
  uir::Builder b;
  const uir::View<float> x = b.param<float>("x", {4});
  const uir::View<float> w = b.param<float>("w", {3});
  const uir::View<> y = b.param("y", uir::DType::F32, {4});
  {
    const uir::Loop i(b, 4, uir::LoopKind::Serial);
    i.named("i");
    const uir::View<float> sum = b.alloc<float>("sum");
    {
      const uir::Loop k(b, 3);
      const uir::Value<int32_t> j = i + k - 1;
      uir::If inside(b, j >= 0 && !(j > 3));
      sum += x[clamp(j, 0, 3)].load() * w.shrink({k}, {}).load();
      inside.otherwise();
      sum.store(0, b.constant(false));
    }
    y[i].store(sum.load());
  }
  return b.finish();
}

uir::Program tensors() {
  uir::Builder b;
  const uir::Value<float> x = b.param<float>("x", {4}).load();
  const uir::Value<float> w = b.param<float>("w", {3}).flip({0}).load().flip({0});
  const uir::Value<float> terms = x.pad({1}, {1}, "constant").window({3}) * w.reshape({1, 3}).expand({4, 3});
  const uir::Value<float> sums = terms.permute({1, 0}).reduce("add", {0}).named("sums");
  const uir::Node same = uir::apply_op("gather", {sums, b.iota({4}, 0)}, {{"axis", 0}});
  b.param<float>("y", {4}).store(uir::Value<float>(same).cast<double>().cast<float>() *
                                 b.constant<float>({1}, {1}).scan("max", 0));
  return b.finish();
}

void parallelize(uir::Program& program, const uir::Config& config, uir::Analyses& analyses) {
  for (const uir::Node& node : program.statements()) {
    if (node.is("range") && !analyses.loop_of(node) && analyses.is_independent(node))
      program.set_kind(node, uir::LoopKind::Parallel);
  }
  uir::standard_pipeline(program, config, analyses);
}

void kernels() {
  const Floats x = {1, 2, 3, 4};
  const Floats w = {1, 10, 100};
  const uir::Config every_setting{.backend = uir::Backend::C,
                                  .optimize = true,
                                  .schedule = "",
                                  .relaxed_math = true,
                                  .permute_reductions = true,
                                  .cpu = "native",
                                  .arch = "sm_80"};
  for (const uir::Kernel& kernel : {uir::Kernel(loops(), {.backend = uir::Backend::Oracle}, parallelize),
                                    uir::Kernel(tensors(), every_setting)}) {
    Floats y(4);
    kernel(x, uir::Array(w.data(), {3}), uir::Array(y.data(), uir::dtype_of<float>(), {4}));
    expect(y == Floats{210, 321, 432, 43});
  }
  expect(uir::emit(tensors(), {.backend = uir::Backend::Cuda}, "conv").find("conv_launch") !=
         std::string::npos);
}

void passes() {
  uir::Program program = uir::Program::parse(
      "%n = size 1\n%y = param slot=0 dtype=i32 shape=[]\n%m = mul %n 8\n%s = store %y %m\n", "t.uir",
      {{"n", 5}});
  uir::Analyses analyses(program);
  const uir::Node product = program.find("m");
  expect(product.op() == "mul" && product.name() == "m" && product.operand(1).integer() == 8 &&
         product.users().size() == 1);
  expect(program.params()[0].word("dtype") == "i32" && program.params()[0].integers("slot") == uir::Shape{0});
  analyses.leave(product, 7);
  {
    const uir::Builder below(product);
    const uir::Value<> shifted = uir::Value<>(product.operands()[0]) << 3;
    program.replace(product, shifted);
    expect(analyses.interval(shifted).value_or(uir::Interval{}).hi == 40 &&
           analyses.find<int>(shifted) == 7 && analyses.runs(shifted));
  }
  int ran = 0;
  uir::Config config;
  config.after_pass = [&](const std::string&, const uir::Program&, double) { ran++; };
  for (const uir::Pass& pass : std::vector<uir::Pass>{
           uir::remove_dead_values, uir::auto_schedule, uir::lower, uir::share_buffers,
           uir::dissolve_single_iterations, uir::fit_vector_loops, uir::unroll_loops, uir::forward_stores,
           uir::drop_zero_adds, uir::peel_borders, uir::remove_dead_scratch, uir::offload,
           uir::merge_thread_nests, uir::specialize_tiles})
    pass(program, config, analyses);
  expect(ran == 14 && analyses.computed().proofs > 0);
  uir::apply_schedule(program, config, analyses, "uir-schedule 1\n");
  uir::finish_loops(program, config, analyses);
  int32_t y = 0;
  uir::Kernel(program, {.backend = uir::Backend::Oracle})(uir::Array(&y, {}));
  expect(y == 40 && !uir::needs_lowering(program, config));
}

void gradients() {
  uir::Program program = tensors();
  uir::Analyses analyses(program);
  uir::gradient(program, {}, analyses, {"w"});
  Floats d_w(3);
  uir::Kernel(program, {.backend = uir::Backend::Oracle})(Floats{1, 2, 3, 4}, Floats(3), Floats(4),
                                                          Floats(4, 1), d_w);
  expect(d_w == Floats{6, 10, 9});
}

void errors() {
  try {
    uir::Program::parse("\n%a = add 1 true\n", "t.uir").verify();
    expect(false);
  } catch (const uir::Error& error) {
    const uir::Diagnostic& first = error.diagnostics()[0];
    expect(first.code == "type" && first.file == "t.uir" && first.line == 2 && !first.message.empty());
  }
}

}  // namespace

int main() {
  for (const auto part : {kernels, passes, gradients, errors}) part();
  return failures;
}
