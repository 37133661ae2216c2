#include "passes/auto/auto_schedule.h"

#include <doctest/doctest.h>

#include "backends/backends.h"
#include "tests/support/programs.h"
#include "uir/printer.h"

namespace uir::test {
namespace {

TEST_CASE("for each CPU, the automatic schedule vectorizes, reads back as text, and keeps every bit") {
  const std::map<std::string, int> image = {{"h", 19}, {"w", 75}};
  for (const std::string& text :
       {workload("blur3", image), workload("conv2d", image), workload("histeq", image),
        workload("loops/conv2d", image), workload("matmul", {{"m", 13}, {"k", 9}, {"n", 75}})}) {
    const Analysis original = verified(text);
    for (const Target& target : known_targets()) {
      Diagnostics diagnostics;
      const std::string written = schedule_text(automatic_schedule(original, {target}));
      INFO(target.name, "\n", written);
      const Schedule schedule = parse_schedule(written, diagnostics);
      REQUIRE(diagnostics.error_count() == 0);
      const std::string loops = program_text(compile(original, &schedule, {target}).analysis.program);
      CHECK(has(loops, "kind=vector"));
      CHECK(same_bits(results_of(verified(loops)), results_of(original)));
    }
  }
}

TEST_CASE("a gather is kept to 32 bytes, where a plain load fills a register of 64") {
  const auto schedule_for = [](const std::string& value) {
    const std::string text = R"(%x = param slot=0 dtype=i32 shape=[4096]
%y = param slot=1 dtype=i32 shape=[4096]
%v = load %x
%at = clamp %v 0 4095
%w = )" + value + "\n%done = store %y %w";
    return schedule_text(automatic_schedule(verified(text), {target_named("avx512")}));
  };
  const std::string gathered = schedule_for("gather %v %at");
  CHECK_MESSAGE((has(gathered, "done_lane 8") && !has(gathered, "done_lane 16")), gathered);
  const std::string added = schedule_for("add %v %at");
  CHECK_MESSAGE(has(added, "done_lane 16"), added);
}

// Gives the schedule's text, once its result is known to have the original's bits.
std::string checked_schedule(const std::string& text, const Target& target) {
  const Analysis original = verified(text);
  const Schedule chosen = automatic_schedule(original, {target});
  for (const Estimate& estimate : chosen.estimates)
    CHECK_MESSAGE(!has(estimate.reason, "dropped"), estimate.reason);
  Diagnostics diagnostics;
  const Schedule schedule = parse_schedule(schedule_text(chosen), diagnostics);
  REQUIRE(diagnostics.error_count() == 0);
  CHECK(same_bits(results_of(compile(original, &schedule, {target}).analysis), results_of(original)));
  return schedule_text(schedule);
}

TEST_CASE("dot products of rows with rows get a transposed panel and a register tile") {
  const std::string text = R"(%a = param slot=0 dtype=f32 shape=[35, 1, 19]
%b = param slot=1 dtype=f32 shape=[1, 37, 19]
%out = param slot=2 dtype=f32 shape=[35, 37]
%left = load %a
%right = load %b
%terms = mul %left %right
%dots = reduce %terms op=add axes=[2]
%done = store %out %dots)";
  for (const Target& target : known_targets()) {
    const std::string schedule = checked_schedule(text, target);
    CHECK_HAS(schedule, "pack %done.");
    CHECK_HAS(schedule, "unroll done_row");
  }
}

TEST_CASE("a sum down long columns adds several rows in each pass, and the rows that are left over") {
  const std::string text = workload("mean_mid", {{"outer", 2}, {"mid", 21}, {"inner", 259}});
  CHECK_HAS(checked_schedule(text, target_named("avx2")), "unroll done_term");
}

TEST_CASE("a transpose takes four neighbours at a time, whatever the remainders") {
  const std::string text = R"(%a = param slot=0 dtype=f32 shape=[69, 39]
%out = param slot=1 dtype=f32 shape=[39, 69]
%v = load %a
%turned = permute %v axes=[1, 0]
%done = store %out %turned)";
  for (const Target& target : known_targets())
    CHECK_HAS(checked_schedule(text, target), "unroll done_neighbour");
}

TEST_CASE("the automatic schedule of a program with very many loops still reads back") {
  std::string text = "%x = param slot=0 dtype=f32 shape=[256, 256]\n%v = load %x\n";
  for (int k = 1; k <= 450; k++) {
    text += fmt::format("%y{0} = param slot={0} dtype=f32 shape=[256, 256]\n%w{0} = add %v {0}.0\n", k);
    text += fmt::format("%s{0} = store %y{0} %w{0}\n", k);
  }
  const Schedule schedule = automatic_schedule(verified(text), {target_named("avx2")});
  Diagnostics diagnostics;
  const Schedule read = parse_schedule(schedule_text(schedule), diagnostics);
  CHECK(diagnostics.error_count() == 0);
  CHECK(std::ranges::count_if(read.directives, &Directive::as<verb::Vectorize>) == 450);
}

TEST_CASE("a product has one plan, however its operand is spelt") {
  const auto plan_for = [](const std::string& shape, const std::string& spelling) {
    return checked_schedule(fmt::format(R"(%a = param slot=0 dtype=f32 shape=[50, 96, 1]
%b = param slot=1 dtype=f32 shape={}
%out = param slot=2 dtype=f32 shape=[50, 100]
%left = load %a
%flat = load %b
%right = {}
%terms = mul %left %right
%dots = reduce %terms op=add axes=[1]
%done = store %out %dots)",
                                        shape, spelling),
                            target_named("avx2"));
  };
  const std::string plain = plan_for("[96, 100]", "detach %flat");
  CHECK_HAS(plain, "pack %done.0");
  CHECK(plan_for("[9600]", "reshape %flat shape=[96, 100]") == plain);
  CHECK(plan_for("[8, 12, 100]", "reshape %flat shape=[96, 100]") == plain);
}

TEST_CASE("rows whose terms lie far apart get a panel of their own") {
  const std::string text = R"(%a = param slot=0 dtype=f32 shape=[70, 260]
%out = param slot=1 dtype=f32 shape=[260, 260]
%v = load %a
%left = reshape %v shape=[70, 260, 1]
%right = reshape %v shape=[70, 1, 260]
%terms = mul %left %right
%dots = reduce %terms op=add axes=[0]
%done = store %out %dots)";
  CHECK_HAS(checked_schedule(text, target_named("avx2")), "pack done_tile");
}

TEST_CASE("the images between convolutions have their channels last, and a pooled one has a buffer") {
  const std::string text = R"(use std
%x = param slot=0 dtype=f32 shape=[1, 32, 14, 14]
%w = param slot=1 dtype=f32 shape=[32, 32, 3, 3]
%out = param slot=2 dtype=f32 shape=[1, 32]
%image = load %x
%weights = load %w
%first = call conv2d %image %weights padding=1
%kept = max %first 0.0
%second = call conv2d %kept %weights padding=1
%last = max %second 0.0
%pooled = reduce %last op=add axes=[2, 3]
%done = store %out %pooled)";
  const std::string schedule = checked_schedule(text, {"two cores", 32, 16, 2});
  CHECK_HAS(schedule, "compute_root %last");
  CHECK_HAS(schedule, "reorder_storage %last 2 3 1");
}

TEST_CASE("a product whose bounds are loaded gets a register tile") {
  for (const char* least : {"0", "37", "100"}) {  // so that the random bound is not always at an end
    const std::string text = fmt::format(R"(%a = param slot=0 dtype=f32 shape=[100, 100]
%y = param slot=1 dtype=f32 shape=[100, 100]
%n = param slot=2 dtype=u8 shape=[]
%given = load %n
%wide = cast %given dtype=i32
%few = and %wide 15
%wanted = add %few {}
%m = min %wanted 100
%i = range %m
%j = range %m
%at = shrink %y %i %j shape=[]
%zero = store %at 0.0
%total = after %at %zero
%k = range %m
%left_at = shrink %a %i %k shape=[]
%right_at = shrink %a %k %j shape=[]
%left = load %left_at
%right = load %right_at
%term = mul %left %right
%old = load %total
%new = add %old %term
%added = store %total %new
%ek = end %added %k
%ej = end %ek %j
%ei = end %ej %i)",
                                         least);
    CHECK_HAS(checked_schedule(text, target_named("avx2")), "_row\n");
  }
}

TEST_CASE("a scan is made in the param that gets it") {
  const std::string text = R"(%x = param slot=0 dtype=i32 shape=[20, 70]
%y = param slot=1 dtype=i32 shape=[20, 70]
%v = load %x
%sums = scan %v op=add axis=0
%done = store %y %sums)";
  checked_schedule(text, target_named("avx2"));
  const Schedule schedule = automatic_schedule(verified(text), {target_named("avx2")});
  CHECK(!has(program_text(compile(verified(text), &schedule, {}).analysis.program), "shape=[20, 70] zeroed"));
}

TEST_CASE("a stencil under a gather has a buffer, unless little of it is read") {
  const auto plan_for = [](int count) {
    return checked_schedule(fmt::format(R"(%x = param slot=0 dtype=f32 shape=[260]
%at = param slot=1 dtype=u8 shape=[{0}]
%out = param slot=2 dtype=f32 shape=[{0}]
%v = load %x
%places = load %at
%fives = window %v shape=[5]
%sums = reduce %fives op=add axes=[1]
%picked = gather %sums %places
%done = store %out %picked)",
                                        count),
                            target_named("avx2"));
  };
  CHECK_HAS(plan_for(200), "compute_root %sums");
  CHECK(!has(plan_for(20), "compute_root"));
}

TEST_CASE("no vector is wider than a register, even in a fold over every other element") {
  const std::string text = R"(%x = param slot=0 dtype=f32 shape=[1000, 2]
%y = param slot=1 dtype=f32 shape=[1000, 2]
%top = param slot=2 dtype=f32 shape=[]
%v = load %x
%grown = exp %v
%done = store %y %grown
%evens = shrink %v 0 0 shape=[1000, 1]
%most = reduce %evens op=max axes=[0, 1]
%also = store %top %most)";
  CHECK_HAS(checked_schedule(text, target_named("avx2")), "vectorize most_lane");
  const Schedule schedule = automatic_schedule(verified(text), {target_named("avx2")});
  const Analysis loops = compile(verified(text), &schedule, {target_named("avx2")}).analysis;
  for (const Id id : loops.placement.order) {
    if (loops[id].op == Op::Range && loops[id].kind() == LoopKind::Vector) CHECK(loops.interval(id).hi < 8);
  }
}

// With caches so small that a test's arrays do not fit in them.
Target small_cpu() { return {"small", 32, 16, 2, 1 << 10, 32 << 10}; }

TEST_CASE("stages that work on the same rows run in batches, with or without rows left over") {
  for (const int rows : {160, 167}) {
    const std::string schedule = checked_schedule(fmt::format(R"(use std
%x = param slot=0 dtype=f32 shape=[{0}, 70]
%y = param slot=1 dtype=f32 shape=[{0}, 70]
%v = load %x
%shares = call softmax %v
%done = store %y %shares)",
                                                              rows),
                                                  small_cpu());
    CHECK_HAS(schedule, "compute_at %shares.weights done_batch");
    CHECK_HAS(schedule, "compute_at %shares.peak done_batch");
    CHECK_HAS(schedule, "vectorize shares_total_lane");
  }
}

TEST_CASE("a tile reads no more rows that lie 4 KiB apart than the cache has ways") {
  const auto plan_for = [](int depth) {
    return schedule_text(automatic_schedule(verified(fmt::format(R"(use std
%x = param slot=0 dtype=f32 shape=[7, {0}]
%w = param slot=1 dtype=f32 shape=[3072, {0}]
%y = param slot=2 dtype=f32 shape=[7, 3072]
%v = load %x
%weights = load %w
%dots = call linear %v %weights
%done = store %y %dots)",
                                                                 depth)),
                                            {target_named("avx2")}));
  };
  CHECK_HAS(plan_for(1024), "done_row 8\n");
  CHECK_HAS(plan_for(1000), "done_row 12\n");
}

TEST_CASE("a convolution in groups is a product within each") {
  const std::string schedule = checked_schedule(R"(use std
%x = param slot=0 dtype=f32 shape=[1, 32, 14, 14]
%w = param slot=1 dtype=f32 shape=[32, 16, 3, 3]
%y = param slot=2 dtype=f32 shape=[1, 32, 12, 12]
%image = load %x
%weights = load %w
%sums = call conv2d %image %weights groups=2
%done = store %y %sums)",
                                                {"two cores", 32, 16, 2});
  CHECK_HAS(schedule, "split %done.1 done_0_group done_0_member 16");
}

TEST_CASE("the stages between two transposes are laid out as they are read") {
  const std::string schedule = checked_schedule(R"(use std
%x = param slot=0 dtype=u8 shape=[70, 90]
%y = param slot=1 dtype=u8 shape=[70, 90]
%v = load %x
%turned = call transpose %v
%opened = call opening %turned kernel_size=5
%back = call transpose %opened
%done = store %y %back)",
                                                target_named("avx2"));
  CHECK_HAS(schedule, "reorder_storage %opened.eroded 1 0");
}

TEST_CASE("an integral image stays on one core of two, and uses all of many") {
  const std::string text = R"(%x = param slot=0 dtype=u8 shape=[67, 300]
%y = param slot=1 dtype=i32 shape=[67, 300]
%v = load %x
%wide = cast %v dtype=i32
%across = scan %wide op=add axis=1
%down = scan %across op=add axis=0
%done = store %y %down)";
  Target cpu = small_cpu();
  cpu.l1_bytes = cpu.l2_bytes;
  CHECK_HAS(checked_schedule(text, cpu), "compute_at %across down_pass");
  cpu.cores = 16;
  CHECK(!has(checked_schedule(text, cpu), "compute_at %across"));
}

TEST_CASE("each fold of a nest goes across the lanes") {
  const std::string schedule = checked_schedule(R"(%x = param slot=0 dtype=i32 shape=[3, 500]
%y = param slot=1 dtype=i32 shape=[3]
%v = load %x
%most = reduce %v op=max axes=[1]
%least = reduce %v op=min axes=[1]
%spread = sub %most %least
%done = store %y %spread)",
                                                target_named("avx2"));
  CHECK_HAS(schedule, "rfactor done_lane\n");
  CHECK_HAS(schedule, "rfactor done_lane2\n");
  CHECK_HAS(schedule, "rfactor done_vector\n");
}

TEST_CASE("a product under a fold is stored, a batch at a time") {
  const std::string schedule = checked_schedule(R"(use std
%x = param slot=0 dtype=f32 shape=[330, 16]
%c = param slot=1 dtype=f32 shape=[16, 40]
%y = param slot=2 dtype=f32 shape=[330]
%points = load %x
%centres = load %c
%dots = call matmul %points %centres
%far = neg %dots
%least = reduce %far op=min axes=[1]
%done = store %y %least)",
                                                small_cpu());
  CHECK_HAS(schedule, "compute_at %far done_batch");
}

TEST_CASE("few rows go through a large matrix in its own order, whatever is left over") {
  for (const int rows : {3, 7}) {
    const std::string text = workload("matmul", {{"m", rows}, {"k", 261}, {"n", 277}});
    CHECK_HAS(checked_schedule(text, small_cpu()), "_pass ");
  }
}

TEST_CASE("sums over several axes go side by side, or else their blocks do") {
  for (const int outputs : {1, 16}) {
    const std::string schedule =
        checked_schedule(fmt::format(R"(%x = param slot=0 dtype=f32 shape=[17, {0}, 33, 40]
%y = param slot=1 dtype=f32 shape=[{0}]
%v = load %x
%sums = reduce %v op=add axes=[0, 2, 3]
%done = store %y %sums)",
                                     outputs),
                         small_cpu());
    CHECK(has(schedule, "done_chain") == (outputs == 1));
  }
}

TEST_CASE("the least of widened bytes is found among the bytes") {
  const Analysis original = verified(R"(%x = param slot=0 dtype=u8 shape=[65]
%y = param slot=1 dtype=u8 shape=[64]
%v = load %x
%wide = cast %v dtype=f32
%left = shrink %wide 0 shape=[64]
%right = shrink %wide 1 shape=[64]
%least = min %left %right
%narrow = cast %least dtype=u8
%done = store %y %narrow)");
  const Analysis loops = compile(original, nullptr, {}).analysis;
  CHECK(!has(program_text(loops.program), "f32"));
  CHECK(same_bits(results_of(loops), results_of(original)));
}

}  // namespace
}  // namespace uir::test
