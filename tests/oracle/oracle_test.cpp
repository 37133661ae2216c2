#include <doctest/doctest.h>
#include <malloc.h>

#include "oracle/lockstep.h"
#include "oracle/trace.h"
#include "tests/support/programs.h"

namespace uir::test {
namespace {

Analysis padded_convolution() { return verified(project_file("exercises/conv1d-padded/solution.uir")); }

// An observer sees every statement of every iteration, so it rules lockstep out.
OracleOptions one_at_a_time() {
  return {.observer = [](Id, const OracleState&) {}};
}

// x[target] = 3 * x[i], where the target is %i or %next.
Analysis tripled_into(const std::string& target) {
  return verified(fmt::format(R"(%x = param slot=0 dtype=i32 shape=[1001]
%i = range 1000
%next = add %i 1
%source = shrink %x %i shape=[]
%a = load %source
%b = mul %a 3
%target = shrink %x {} shape=[]
%s = store %target %b
%e = end %s %i)",
                              target));
}

int64_t heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

TEST_CASE("a trace gives each value with its line and its counters") {
  const Analysis analysis = verified(
      "%x = param slot=0 dtype=i32 shape=[3]\n%i = range 3\n%square = mul %i %i\n%v = shrink %x %i "
      "shape=[]\n%s = store %v %square\n%e = end %s %i");
  std::vector<std::string> lines;
  results_of(analysis, {.observer = [&](Id id, const OracleState& state) {
               if (analysis[id].name == "square") lines.push_back(trace_line(analysis, id, state));
             }});
  REQUIRE(lines.size() == 3);
  for (int i = 0; i < 3; i++) {
    CHECK(lines[i].starts_with("line 3 "));
    CHECK_HAS(lines[i], fmt::format("[i={}]  %square = {}", i, i * i));
  }
}

TEST_CASE("counts are by buffer") {
  const Analysis analysis = padded_convolution();
  const Counts counts = counted_run(analysis);
  CHECK(counts.total.loads == 3 * 6 * 3);
  CHECK(counts.total.stores == 6 + 6 * 3);
  REQUIRE(counts.by_buffer.size() == 3);
  for (const Count& buffer : counts.by_buffer) {
    CHECK(buffer.loads == 6 * 3);
    CHECK(buffer.stores == (analysis[buffer.id].name == "y" ? 24 : 0));
  }
}

TEST_CASE("a store counts only where its gate is open") {
  const Counts counts =
      counted_run(verified("%x = param slot=0 dtype=i32 shape=[500]\n%i = range 500\n%low = cmplt %i 123\n%v "
                           "= shrink %x %i shape=[]\n%s = store %v 1 %low\n%e = end %s %i"));
  CHECK(counts.total.stores == 123);
  CHECK(counts.total.arithmetic == 500);
}

TEST_CASE("the step budget stops loops and tensor statements alike") {
  const Analysis loops = verified(project_file("exercises/conv1d-padded/mistakes/endless.uir"));
  CHECK_THROWS_AS(results_of(loops, {.max_steps = 10'000}), OutOfSteps);
  const Analysis tensors = verified(
      "%x = param slot=0 dtype=i32 shape=[]\n%t = iota shape=[1000000000, 1000000000] axis=0\n%sum = reduce "
      "%t op=add axes=[0, 1]\n%s = store %x %sum");
  CHECK_THROWS_AS(results_of(tensors, {.max_steps = 10'000}), OutOfSteps);
  CHECK(same_bits(results_of(padded_convolution(), {.max_steps = 10'000}), results_of(padded_convolution())));
}

TEST_CASE("lockstep gives the bits of one iteration at a time") {
  const Analysis analysis = verified(workload("loops/conv2d", {{"h", 3}, {"w", 1031}}));
  CHECK(std::ranges::any_of(analysis.program.ids(), [&](Id id) {
    return analysis[id].op == Op::Range && can_run_in_lockstep(analysis, id);
  }));
  CHECK(same_bits(results_of(analysis), results_of(analysis, one_at_a_time())));
}

TEST_CASE("a loop that reads what it stored earlier does not run in lockstep") {
  const Analysis in_place = tripled_into("%i");
  CHECK(can_run_in_lockstep(in_place, id_named(in_place, "i")));
  const Analysis carried = tripled_into("%next");
  CHECK_FALSE(can_run_in_lockstep(carried, id_named(carried, "i")));
  const Tensor x = results_of(carried)[0];
  auto wanted = static_cast<uint32_t>(x.get(0));
  for (int k = 0; k < 1000; k++) wanted *= 3;
  CHECK(static_cast<uint32_t>(x.get(1000)) == wanted);
}

TEST_CASE("a matrix multiply is right, and its product is not stored") {
  constexpr int64_t kSide = 200;
  const Analysis analysis = verified(workload("matmul", {{"m", kSide}, {"k", kSide}, {"n", kSide}}));
  const int64_t before = heap_bytes();
  std::vector<int64_t> growth;
  const std::vector<Tensor> slots =
      results_of(analysis, {.progress = [&](Progress) { growth.push_back(heap_bytes() - before); }});
  REQUIRE_FALSE(growth.empty());
  CHECK(std::ranges::max(growth) < kSide * kSide * kSide);  // the product would take four times that
  for (int64_t at = 0; at < kSide * kSide; at += 251) {
    float sum = 0;
    for (int64_t k = 0; k < kSide; k++) {
      sum += from_word<float>(slots[0].get(at / kSide * kSide + k)) *
             from_word<float>(slots[1].get(k * kSide + at % kSide));
    }
    REQUIRE(slots[2].get(at) == to_word(sum));
  }
}

TEST_CASE("each tensor op moves the elements that the language says") {
  const auto result = [](int count, const std::string& op) {
    return last_slot(fmt::format(
        "%y = param slot=0 dtype=i32 shape=[{0}]\n%t = const [1, 2, 3]\n%m = const [[1, 2, 3], [4, 5, "
        "6]]\n%i = const [2, 0, 2]\n%r = {1}\n%flat = reshape %r shape=[{0}]\n%s = store %y %flat",
        count, op));
  };
  CHECK(result(6, "pad %t before=[2] after=[1] value=9") == "[9, 9, 1, 2, 3, 9]");
  CHECK(result(6, "pad %t before=[2] after=[1] mode=edge") == "[1, 1, 1, 2, 3, 3]");
  CHECK(result(9, "pad %t before=[5] after=[1] mode=reflect") == "[2, 1, 2, 3, 2, 1, 2, 3, 2]");
  CHECK(result(8, "pad %t before=[4] after=[1] mode=wrap") == "[3, 1, 2, 3, 1, 2, 3, 1]");
  CHECK(result(6, "permute %m axes=[1, 0]") == "[1, 4, 2, 5, 3, 6]");
  CHECK(result(6, "flip %m axes=[-1]") == "[3, 2, 1, 6, 5, 4]");
  CHECK(result(4, "window %m shape=[2] dilation=[2]") == "[1, 3, 4, 6]");
  CHECK(result(4, "window %m shape=[1] stride=[2]") == "[1, 3, 4, 6]");
  CHECK(result(6, "concat %t %i axis=0") == "[1, 2, 3, 2, 0, 2]");
  CHECK(result(6, "gather %m %i axis=1") == "[3, 1, 3, 6, 4, 6]");
  CHECK(result(3, "scatter %i %t shape=[3] op=mul") == "[2, 1, 3]");
  CHECK(result(3, "reduce %m op=add axes=[0]") == "[5, 7, 9]");
  CHECK(result(6, "scan %m op=mul axis=1") == "[1, 2, 6, 4, 20, 120]");
}

}  // namespace
}  // namespace uir::test
