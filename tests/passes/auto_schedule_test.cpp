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

}  // namespace
}  // namespace uir::test
