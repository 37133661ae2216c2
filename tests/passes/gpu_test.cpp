#include <doctest/doctest.h>

#include "backends/backends.h"
#include "passes/auto/auto_schedule.h"
#include "tests/support/programs.h"

namespace uir::test {
namespace {

constexpr const char* kThreeOutputs = R"(%rgb = param slot=0 dtype=u8 shape=[70, 136, 3]
%gain = param slot=1 dtype=u16 shape=[70, 136]
%planes = param slot=2 dtype=f32 shape=[3, 70, 136]
%half = param slot=3 dtype=u8 shape=[35, 68]
%edge = param slot=4 dtype=f32 shape=[70, 134]
%bytes = load %rgb
%colour = cast %bytes dtype=f32
%planar = permute %colour axes=[2, 0, 1]
%first = store %planes %planar
%quads = window %bytes shape=[2, 2, 3] stride=[2, 2, 1]
%top = reduce %quads op=max axes=[2, 3, 4, 5]
%second = store %half %top
%sum = reduce %colour op=add axes=[2]
%g = load %gain
%scale = cast %g dtype=f32
%gray = mul %sum %scale
%left = shrink %gray 0 0 shape=[70, 134]
%right = shrink %gray 0 2 shape=[70, 134]
%step = sub %right %left
%third = store %edge %step)";

std::string total_of(const std::string& dtype) {
  return "%a = param slot=0 dtype=" + dtype + " shape=[211, 307]\n%y = param slot=1 dtype=" + dtype +
         " shape=[]\n%t = load %a\n%sum = reduce %t op=add axes=[0, 1]\n%done = store %y %sum";
}

PassOptions for_gpu(bool relaxed = false) { return {.relaxed_math = relaxed, .gpu = arch_named("sm_80")}; }

struct OnGpu {
  int kernels = 0;
  int64_t most_blocks = 0;  // of one block loop
  int shared_buffers = 0;
};

OnGpu survey(const Analysis& original, const Lowered& lowered, bool exact = true) {
  const Analysis& result = lowered.analysis;
  CHECK(lowered.unproved.empty());
  if (exact) CHECK(same_bits(results_of(original), results_of(result)));
  const auto is_block = [&](Id id) {
    return id != Id::None && result[id].op == Op::Range && result[id].kind() == LoopKind::Block;
  };
  OnGpu found;
  for (Id id : result.placement.order) {
    const bool in_block = is_block(result.placement.loop_of[id]);
    if (is_block(id))
      found.most_blocks = std::max(found.most_blocks, static_cast<int64_t>(result.interval(id).hi) + 1);
    found.kernels += is_block(id) && !in_block ? 1 : 0;
    found.shared_buffers += result[id].op == Op::Alloc && in_block ? 1 : 0;
  }
  return found;
}

OnGpu optimized_for_gpu(const std::string& text, bool relaxed = false) {
  const Analysis original = verified(text);
  const PassOptions options = for_gpu(relaxed);
  const Schedule schedule = automatic_schedule(original, options);
  return survey(original, compile(original, &schedule, options), !relaxed);
}

std::string example_at(const std::string& name, const std::map<std::string, int>& sizes) {
  return workload("../" + name, sizes);
}

std::string gpu_refusal(const std::string& text, const std::string& directives) {
  Diagnostics diagnostics;
  try {
    const Schedule schedule = parse_schedule("uir-schedule 1\n" + directives, diagnostics);
    loops_after(Phase::Settle, verified(text), &schedule, for_gpu());
  } catch (const ScheduleError& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("offloading gives each stage a kernel, and keeps a scan serial") {
  const Analysis blur = verified(workload("blur3", {{"h", 9}, {"w", 300}}));
  CHECK(survey(blur, compile(blur, nullptr, for_gpu())).kernels == 2);
  const Analysis levels = verified(workload("histeq", {{"h", 9}, {"w", 60}}));
  CHECK(survey(levels, compile(levels, nullptr, for_gpu())).kernels == 3);  // zeroing, the table, the lookup
}

TEST_CASE("-O makes one kernel of a chain of stencils, whether or not its tiles divide the image") {
  for (const char* name : {"blur3", "fused_rgb", "harris", "conv2d"}) {
    INFO(name);
    for (const int width : {131, 392}) {
      const OnGpu found = optimized_for_gpu(workload(name, {{"h", 37}, {"w", width}}));
      CHECK(found.kernels == 1);
      CHECK(found.shared_buffers >= 1);
    }
  }
}

TEST_CASE("-O makes one kernel of a median, of a resize, and of outputs of several layouts and sizes") {
  CHECK(optimized_for_gpu(example_at("median3", {{"h", 40}, {"w", 150}})).kernels == 1);
  CHECK(optimized_for_gpu(example_at("resize", {{"h", 40}, {"w", 70}, {"oh", 90}, {"ow", 170}})).kernels ==
        1);
  CHECK(optimized_for_gpu(kThreeOutputs).kernels == 1);
}

TEST_CASE("-O spreads a fold over many blocks if it may regroup it, and else only a long sum's own blocks") {
  CHECK(optimized_for_gpu(total_of("i32")).most_blocks > 8);
  CHECK(optimized_for_gpu(total_of("f32")).most_blocks == 4);  // 106 blocks of two rows, 32 to each
  CHECK(optimized_for_gpu(total_of("f32"), true).most_blocks > 8);
  CHECK(optimized_for_gpu(workload("histeq", {{"h", 301}, {"w", 303}})).most_blocks > 8);
}

TEST_CASE("-O keeps the order of a matrix product's terms in masked tiles") {
  CHECK(optimized_for_gpu(workload("matmul", {{"m", 67}, {"k", 37}, {"n", 70}})).kernels == 1);
}

TEST_CASE("GPU directives are refused with their reason") {
  const std::string product = workload("matmul", {{"m", 8}, {"k", 8}, {"n", 8}});
  CHECK_HAS(gpu_refusal(product, "gpu_threads %product.r1"), "depend on each other");
  CHECK_HAS(gpu_refusal(product, "gpu_fold %product.r1"), "would change its rounding");
  CHECK_HAS(gpu_refusal(product, "gpu_atomic %product.r1"), "would change its rounding");
  CHECK_HAS(gpu_refusal(product, "gpu_scan %product.r1 16"), "not the loop of a scan");
  CHECK_HAS(gpu_refusal(product, "gpu_rows %product.r1"), "depend on each other");
  CHECK_HAS(gpu_refusal(product, "gpu_rows %done.1"), "no loop of at least 16");
  CHECK_HAS(gpu_refusal(product, "gpu_share %product.r1"), "around one nest of thread loops");
  CHECK_HAS(gpu_refusal("%y = param slot=0 dtype=f32 shape=[1]\n%i = range 0\n%at = shrink %y %i shape=[]\n"
                        "%put = accumulate %at 2 op=mul\n%done = end %put %i",
                        "gpu_sort %i"),
            "from 1 to");
  CHECK_HAS(gpu_refusal(product, "gpu_block_size %done.0 64"), "is not a block loop");
  CHECK_HAS(gpu_refusal(product, "gpu_blocks %done.0\ngpu_block_size %done.0 1025"), "at most 1024");
  CHECK_HAS(gpu_refusal(product, "align_region %product 1 4"), "no compute_at");
  const std::string blur = workload("blur3", {{"h", 8}, {"w", 8}});
  CHECK_HAS(gpu_refusal(blur, "gpu_blocks %done.0\ngpu_blocks %blur_x.0\ngpu_join %blur_x in %done"),
            "in another order");
  CHECK_HAS(gpu_refusal(kThreeOutputs, "gpu_join %first in %third"), "not one nest of block loops");
}

}  // namespace
}  // namespace uir::test
