#include "passes/auto/auto_schedule.h"

#include <doctest/doctest.h>

#include "api/lowering.h"
#include "tests/support/programs.h"
#include "uir/text/printer.h"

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
      const std::string loops =
          program_text(scheduled_program(original, schedule, {target}).analysis.program);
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

TEST_CASE("the automatic schedule of a program with very many loops still reads back") {
  std::string text = "%x = param slot=0 dtype=f32 shape=[256, 256]\n%v = load %x\n";
  for (int k = 1; k <= 450; k++) {
    text += fmt::format("%y{0} = param slot={0} dtype=f32 shape=[256, 256]\n%w{0} = add %v {0}.0\n", k);
    text += fmt::format("%s{0} = store %y{0} %w{0}\n", k);
  }
  const Schedule schedule = automatic_schedule(verified(text), {target_named("avx2")});
  Diagnostics diagnostics;
  CHECK(parse_schedule(schedule_text(schedule), diagnostics).directives.size() > kMostDirectives - 10);
  CHECK(diagnostics.error_count() == 0);
}

}  // namespace
}  // namespace uir::test
