// Seeded random programs must give the oracle's bits after lowering, under -O, under random schedules, and in
// C and CUDA.
//
//   differential ops|loops|tensors|schedules FIRST_SEED COUNT [COMPILER...]
//
// The compiler "cuda-sim" stands alone: the programs are then scheduled for a GPU, and run in the simulator.
// With a count of 1 it also prints the program and its schedules.
#include <fmt/core.h>

#include "api/lowering.h"
#include "emit_cuda/emit_cuda.h"
#include "oracle/oracle.h"
#include "parser/parser.h"
#include "passes/auto/auto_schedule.h"
#include "runtime/cuda_sim/cuda_sim.h"
#include "tests/random/c_batch.h"
#include "tests/random/draft.h"
#include "tests/random/schedules.h"
#include "uir/error.h"
#include "uir/text/printer.h"
#include "verifier/verify.h"

namespace uir::testing {
namespace {

class Tester {
 public:
  Tester(std::string kind, std::vector<std::string> compilers, bool verbose)
      : kind_(std::move(kind)), compilers_(std::move(compilers)), verbose_(verbose) {}

  void test(uint64_t seed) {
    try {
      try_seed(seed);
    } catch (const std::exception& error) {
      fail(fmt::format("seed {}: {}", seed, error.what()));
    }
    if (batch_.size() >= 40) compile();
  }

  int finish(int count) {
    compile();
    fmt::print("{} of {} programs were accepted; {} schedule steps were accepted and {} refused\n", accepted_,
               count, directives_.accepted, directives_.refused);
    if (count >= 20 && 2 * accepted_ < count) fail("most programs were rejected, so little was tested");
    if (count >= 20 && directives_.accepted <= directives_.refused && kind_ == "schedules")
      fail("most directives were refused, so little was tested");
    fmt::print("{} passed, {} failed\n", passed_, failed_);
    return failed_ == 0 ? 0 : 1;
  }

 private:
  bool simulates() const { return compilers_ == std::vector<std::string>{"cuda-sim"}; }

  void fail(const std::string& message) {
    fmt::print("FAILED {}\n", message);
    failed_++;
  }

  void compile() {
    for (const std::string& compiler : batch_.size() > 0 ? compilers_ : std::vector<std::string>()) {
      for (const std::string& failure : batch_.run(compiler)) fail(failure);
    }
    batch_ = {};
  }

  void try_seed(uint64_t seed) {
    Random random(seed);
    const std::string text = kind_ == "ops" ? every_op(random, static_cast<DType>(seed % kDTypeNames.size()))
                             : kind_ == "loops"   ? random_loops(random)
                             : kind_ == "tensors" ? random_tensors(random)
                                                  : random_pipeline(random);
    Diagnostics diagnostics;
    const Analysis analysis = analyse(parse(text, diagnostics), diagnostics, Warnings::Skip);
    if (verbose_) fmt::print("{}{}", text, render(diagnostics.all(), {"program", text}));
    if (diagnostics.error_count() > 0) return;
    accepted_++;

    inputs_ = zeroed_slots(analysis);
    const int64_t edges = kind_ == "ops"         ? 2
                          : kind_ == "schedules" ? 5000
                                                 : random.pick(std::array{4, 30, 5000});
    for (Tensor& tensor : inputs_) {
      random.fill(tensor, [&](DType dtype) {
        return random.one_in(edges) ? random.edge(dtype)
               : random.one_in(2)   ? random.small(dtype)
                                    : random.varied(dtype);
      });
    }
    // An observer makes the oracle take one statement of one iteration at a time.
    expected_ = inputs_;
    interpret(analysis, expected_, {.observer = [](Id /*id*/, const OracleState& /*state*/) {}});
    const auto title = [&](const char* how) { return fmt::format("seed {} {}", seed, how); };
    compare(title("as written"), analysis);

    if (simulates()) return try_gpu(seed, analysis, random);

    const PassOptions options{random.pick(known_targets()), false,
                              random.one_in(3) ? ReduceStyle::Permute : ReduceStyle::Strided};
    if (kind_ == "loops")
      batch_.add(title("plain"), analysis, {.annotate = random.one_in(4)}, inputs_, expected_);
    check(title("lowered"), plain_program(analysis, options), false, kind_ == "tensors" || kind_ == "ops");
    const auto scheduled = [&](const Schedule& schedule) {
      if (verbose_)
        fmt::print("# for {}, reduce style {}\n{}", options.target.name, static_cast<int>(options.reduce),
                   schedule_text(schedule));
      return scheduled_program(analysis, schedule, options);
    };
    check(title("-O"), scheduled(automatic_schedule(analysis, options)), true,
          kind_ != "schedules" || seed % 4 == 0);
    if (kind_ == "ops") return;
    check(title("scheduled"), scheduled(random_schedule(random, analysis, options, directives_)), true,
          kind_ == "schedules");
  }

  void try_gpu(uint64_t seed, const Analysis& analysis, Random& random) {
    const GpuArch arch = random.pick(known_archs());
    const PassOptions options{.reduce = random.one_in(3) ? ReduceStyle::Permute : ReduceStyle::Strided,
                              .gpu = arch};
    const auto simulate = [&](const char* how, const Lowered& lowered, bool tuned) {
      const EmitOptions emit{.tuned = tuned, .written_before_read = lowered.written_before_read};
      const std::string text = emit_cuda(lowered.analysis, {emit, arch, lowered.block_threads}).text;
      const std::string title = fmt::format("seed {} {} for {}", seed, how, arch.name);
      if (verbose_) fmt::print("// {}\n{}", title, text);
      std::vector<Tensor> got = inputs_;
      try {
        sim::simulate(text, got, {.arch = arch, .seed = seed});
        compare(title, got);
      } catch (const Error& error) {
        fail(fmt::format("{}: {}", title, error.what()));
      }
    };
    if (kind_ == "loops" && is_scalar_form(analysis)) simulate("as written", {analysis}, false);
    if (kind_ != "ops") simulate("offloaded", plain_program(analysis, options), false);
    simulate("-O", scheduled_program(analysis, automatic_schedule(analysis, options), options), true);
    if (kind_ != "schedules") return;
    const Schedule schedule = random_schedule(random, analysis, options, directives_);
    if (verbose_) fmt::print("{}", schedule_text(schedule));
    simulate("scheduled", scheduled_program(analysis, schedule, options), true);
  }

  void compare(const std::string& title, const Analysis& analysis) {
    std::vector<Tensor> got = inputs_;
    interpret(analysis, got);
    compare(title, got);
  }

  void compare(const std::string& title, const std::vector<Tensor>& got) {
    for (size_t slot = 0; slot < got.size(); slot++) {
      if (const std::optional<int64_t> at = first_difference(got[slot], expected_[slot]))
        return fail(fmt::format("{}: slot {} differs at {}", title, slot, *at));
    }
    passed_++;
  }

  void check(const std::string& title, const Lowered& lowered, bool tuned, bool in_c) {
    const std::string text = program_text(lowered.analysis.program);
    Diagnostics diagnostics;
    const Analysis again = analyse(parse(text, diagnostics), diagnostics, Warnings::Skip);
    if (diagnostics.error_count() > 0 || !is_scalar_form(again))
      return fail(title + ": its text is no program of scalar loops\n" +
                  render(diagnostics.all(), {"lowered", text}));
    compare(title, again);
    if (in_c && !compilers_.empty())
      batch_.add(
          title, lowered.analysis,
          {.tuned = tuned, .written_before_read = lowered.written_before_read, .streamed = lowered.streamed},
          inputs_, expected_);
  }

  std::string kind_;
  std::vector<std::string> compilers_;
  bool verbose_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> expected_;
  CBatch batch_;
  DirectiveCount directives_;
  int accepted_ = 0;
  int passed_ = 0;
  int failed_ = 0;
};

}  // namespace
}  // namespace uir::testing

int main(int count, char** words) {
  if (count < 4) {
    std::fputs("usage: differential ops|loops|tensors|schedules FIRST_SEED COUNT [COMPILER...]\n", stderr);
    return 2;
  }
  const int seeds = std::atoi(words[3]);
  uir::testing::Tester tester(words[1], {words + 4, words + count}, seeds == 1);
  for (int k = 0; k < seeds; k++) tester.test(std::atoi(words[2]) + k);
  return tester.finish(seeds);
}
