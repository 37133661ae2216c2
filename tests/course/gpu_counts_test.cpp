// The counts that a budget gets from the kernels' plan are those of the simulator, which runs their text.
#include "backends/gpu_counts.h"

#include <doctest/doctest.h>

#include <filesystem>

#include "course/exercise.h"
#include "passes/auto/auto_schedule.h"
#include "tests/support/programs.h"
#include "uir/random.h"

namespace uir::test {
namespace {

PassOptions counted_gpu() { return {.target = target_named("avx2"), .gpu = arch_named(kDefaultArch)}; }

Analysis as_written(const Analysis& analysis) { return compile(analysis, nullptr, counted_gpu()).analysis; }

Analysis optimized(const Analysis& analysis) {
  const Schedule schedule = automatic_schedule(analysis, counted_gpu());
  return compile(analysis, &schedule, counted_gpu()).analysis;
}

GpuCounts planned_counts(const std::string& text, uint64_t max_steps = UINT64_MAX) {
  const Analysis analysis = verified(text);
  std::vector<Tensor> slots = random_slots(analysis);
  return gpu_counts(as_written(analysis), arch_named(kDefaultArch), slots, max_steps);
}

void check_against_simulator(const std::string& name, const Analysis& loops) {
  INFO(name);
  Random random(1);
  std::vector<Tensor> simulated = zeroed_slots(loops);
  for (Tensor& slot : simulated)
    random.fill(slot, [&](DType dtype) { return random.small(dtype); });  // some are bounds
  std::vector<Tensor> planned = simulated;
  std::string counted;
  const auto take_counts = [&](const auto& kernels) { counted = sim::totals_text(sim::totals_of(kernels)); };
  backend_named("cuda-sim")
      .prepare(loops, {.arch = counted_gpu().gpu, .take_counts = take_counts})(simulated);
  CHECK(sim::totals_text(gpu_counts(loops, arch_named(kDefaultArch), planned).totals) == counted);
  CHECK(same_bits(planned, simulated));
}

// Transposes 32 by 32 floats through a shared tile, in one block of 256 threads.
std::string transposition(int pitch) {
  return fmt::format(R"(%x = param slot=0 dtype=f32 shape=[32, 32]
%y = param slot=1 dtype=f32 shape=[32, 32]
%b = range 1 kind=block
%table = alloc %b dtype=f32 shape=[32, {}]
%r = range 32 kind=thread
%c = range 32 kind=thread
%from = shrink %x %r %c shape=[]
%value = load %from
%cell = shrink %table %r %c shape=[]
%put = store %cell %value
%row = end %put %c
%filled = end %row %r
%full = after %table %filled
%i = range 32 kind=thread
%j = range 32 kind=thread
%kept = shrink %full %j %i shape=[]
%turned = load %kept
%twice = add %turned %turned
%to = shrink %y %i %j shape=[]
%write = store %to %twice
%line = end %write %j
%lines = end %line %i
%all = end %lines %b)",
                     pitch);
}

TEST_CASE("the plan of a transposition has the counts that one works out by hand") {
  const GpuCounts counts = planned_counts(transposition(32));
  CHECK(counts.totals.launches == 1);
  CHECK(counts.totals.transactions == 2 * 32 * 4);
  CHECK(counts.totals.bank_conflicts == 32 * 31);
  CHECK(counts.totals.barriers == 1);
  CHECK(counts.totals.shared_bytes == 32 * 32 * 4);
  CHECK(counts.totals.thread_bytes == 4 * 5 * 4);  // four elements, each cleared and then moved four times
  CHECK(counts.thread_arithmetic == 4);
  CHECK(planned_counts(transposition(33)).totals.bank_conflicts == 0);
}

TEST_CASE("counting stops at its limit of steps") {
  CHECK_THROWS_WITH_AS(planned_counts(transposition(32), 1000), doctest::Contains("1000 steps"), Error);
}

TEST_SUITE("against the simulator") {
  TEST_CASE("the solutions of the GPU exercises") {
    int checked = 0;
    for (const Exercise& exercise : read_exercises(UIRC_SOURCE_DIR "/exercises")) {
      if (!exercise.for_gpu && !has(exercise.reference.text, "kind=block")) continue;
      const Analysis analysis = verified(exercise.reference.text);
      Diagnostics diagnostics;
      const Schedule schedule =
          exercise.for_gpu ? parse_schedule(exercise.solution.text, diagnostics) : Schedule();
      check_against_simulator(
          exercise.id, compile(analysis, exercise.for_gpu ? &schedule : nullptr, counted_gpu()).analysis);
      checked++;
    }
    CHECK(checked >= 8);
  }

  TEST_CASE("the workloads, at sizes that leave partial tiles") {
    const auto check = [](const std::string& name, const std::map<std::string, int>& sizes) {
      check_against_simulator(name, optimized(verified(workload(name, sizes))));
    };
    for (const char* name : {"bilateral5", "blur3", "box7", "conv2d", "fused_rgb", "harris", "histeq"})
      check(name, {{"h", 37}, {"w", 140}});
    for (const char* name : {"bilateral_grid", "laplacian3"}) check(name, {{"h", 40}, {"w", 72}});
    check("conv1d", {{"n", 2500}});
    check("matmul", {{"m", 70}, {"k", 20}, {"n", 68}});
    check("mean_mid", {{"outer", 3}, {"mid", 19}, {"inner", 44}});
    check_against_simulator("fused_tile",
                            as_written(verified(workload("loops/fused_tile", {{"h", 37}, {"w", 83}}))));
  }

  TEST_CASE("the programs of tests/cases") {
    int checked = 0;
    for (const char* folder : {"run", "tensor"}) {
      for (const auto& entry :
           std::filesystem::directory_iterator(UIRC_SOURCE_DIR "/tests/cases/" + std::string(folder))) {
        const std::string path = std::filesystem::relative(entry, UIRC_SOURCE_DIR);
        if (!has(project_file(path), "# out ")) continue;
        check_against_simulator(path, as_written(at_typical_sizes(verified(project_file(path)))));
        checked++;
      }
    }
    CHECK(checked >= 40);
  }
}

}  // namespace
}  // namespace uir::test
