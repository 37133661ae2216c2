#include "tests/random/trial.h"

#include "backends/gpu_counts.h"
#include "oracle/checking.h"
#include "parser/parser.h"
#include "passes/auto/auto_schedule.h"
#include "tests/random/draft.h"
#include "uir/printer.h"
#include "verifier/verify.h"

namespace uir::testing {
namespace {

// Checking is dozens of times slower, so a schedule that multiplies the work would pass for a hang.
constexpr uint64_t kMostCheckedIterations = 10'000'000;

Analysis accepted(const std::string& text) {
  Diagnostics diagnostics;
  Analysis analysis = analyse(parse(text, diagnostics), diagnostics, Warnings::Skip);
  if (diagnostics.error_count() > 0)
    throw Disagreement("it is rejected:\n" + render(diagnostics.all(), {"program", text}));
  return analysis;
}

PassOptions options_for(uint64_t seed, bool gpu) {
  Random random(~seed);
  PassOptions options{random.pick(known_targets()), false,
                      random.one_in(3) ? ReduceStyle::Permute : ReduceStyle::Strided};
  if (gpu) options.gpu = random.pick(known_archs());
  return options;
}

std::vector<Tensor> inputs_for(uint64_t seed, const Analysis& analysis) {
  Random random(seed);
  std::vector<Tensor> inputs = zeroed_slots(analysis);
  // A NaN swamps a long sum, so some trials have hardly an edge value. The programs of every op have many.
  const int64_t rarity = inputs.size() > 20 ? 2 : random.pick(std::array{4, 30, 5000, 5000});
  for (Tensor& tensor : inputs) {
    random.fill(tensor, [&](DType dtype) {
      return random.one_in(rarity) ? random.edge(dtype)
             : random.one_in(2)    ? random.small(dtype)
                                   : random.varied(dtype);
    });
  }
  return inputs;
}

class TrialRun {
 public:
  TrialRun(const Trial& trial, const Ways& ways)
      : trial_(trial),
        ways_(ways),
        analysis_(accepted(trial.program)),
        inputs_(inputs_for(trial.seed, analysis_)),
        expected_(inputs_) {}

  void run() {
    announce("checking oracle");
    interpret_checking(analysis_, expected_);
    if (takes("oracle")) on_oracle(analysis_, false);
    for (const bool gpu : {false, true}) {
      if (gpu && !ways_.simulate) break;
      const PassOptions options = options_for(trial_.seed, gpu);
      const std::string target = gpu ? " for a GPU" : "";
      if (!needs_lowering(analysis_, options) && takes("as written" + target)) {
        compiled(trial_.seed / 4 % 2 == 0 ? analysis_ : accepted(trial_.program + "\n%for_speed = tuned\n"),
                 options);
      }
      if (takes("lowered" + target)) lowered(nullptr, options);
      if (takes("-O" + target)) scheduled(automatic_schedule(analysis_, options), options);
      if (!trial_.schedule.empty() && takes("scheduled" + target)) {
        Diagnostics diagnostics;
        try {
          scheduled(parse_schedule(trial_.schedule, diagnostics), options);
        } catch (const ScheduleError&) {
          // It was grown for the CPU, and for the program before any shrinking.
        }
      }
    }
  }

 private:
  void announce(const std::string& way) {
    way_ = way;
    if (ways_.starting) ways_.starting(way);
  }

  bool takes(const std::string& way) {
    if (!ways_.only.empty() && ways_.only != way) return false;
    announce(way);
    return true;
  }

  void scheduled(const Schedule& schedule, const PassOptions& options) { lowered(&schedule, options); }

  // Every index and parallel loop must be proved, the text must read back, and the verifier's claims must
  // hold too. The solver cannot decide the zeroing of about one program in 600, which then gets its zeros.
  void lowered(const Schedule* schedule, const PassOptions& options) {
    const Lowered loops = to_program(loops_after(Phase::Finish, analysis_, schedule, options));
    if (!loops.unproved.empty()) throw Disagreement(join(loops.unproved, "; "));
    const Analysis again = accepted(program_text(loops.analysis.program));
    if (!again.is_scalar_form()) throw Disagreement("its text is no program of scalar loops");
    const uint64_t iterations = on_oracle(again, false);
    if (trial_.seed % 4 == 0 && iterations <= kMostCheckedIterations) on_oracle(again, true);
    compiled(again, options);
  }

  // Gives the iterations of all loops.
  uint64_t on_oracle(const Analysis& analysis, bool checking) const {
    std::vector<Tensor> got = inputs_;
    const Tally tally = checking ? interpret_checking(analysis, got) : interpret(analysis, got);
    compare(got, "on the oracle");
    uint64_t iterations = 0;
    for (const Id id : analysis.program.ids()) iterations += tally.iterations[id];
    return iterations;
  }

  void compiled(const Analysis& loops, const PassOptions& options) const {
    if (options.gpu) {
      std::vector<Tensor> got = inputs_;
      sim::Totals simulated;
      const auto take_counts = [&](const auto& kernels) { simulated = sim::totals_of(kernels); };
      backend_named("cuda-sim")
          .prepare(loops, {.arch = options.gpu, .seed = trial_.seed, .take_counts = take_counts})(got);
      compare(got, "in the simulator");
      got = inputs_;
      const sim::Totals planned = gpu_counts(loops, *options.gpu, got).totals;
      compare(got, "by the kernels' plan");
      if (planned != simulated) {
        throw Disagreement(fmt::format("the plan counts\n{}and the simulator\n{}", sim::totals_text(planned),
                                       sim::totals_text(simulated)));
      }
    } else if (ways_.batch) {
      ways_.batch->add(fmt::format("seed {} {}", trial_.seed, way_), loops,
                       {.annotate = trial_.seed % 5 == 0}, inputs_, expected_);
    }
  }

  void compare(const std::vector<Tensor>& got, const char* where) const {
    for (size_t slot = 0; slot < got.size(); slot++) {
      if (const std::optional<int64_t> at = first_difference(got[slot], expected_[slot])) {
        const DType dtype = got[slot].dtype();
        throw Disagreement(fmt::format("{}, element {} of slot {} is {}, not {}", where, *at, slot,
                                       value_text(dtype, got[slot].get(*at)),
                                       value_text(dtype, expected_[slot].get(*at))));
      }
    }
  }

  const Trial& trial_;
  const Ways& ways_;
  const Analysis analysis_;
  const std::vector<Tensor> inputs_;
  std::vector<Tensor> expected_;
  std::string way_;
};

}  // namespace

bool is_accepted(const std::string& program) {
  Diagnostics diagnostics;
  analyse(parse(program, diagnostics), diagnostics, Warnings::Skip);
  return diagnostics.error_count() == 0;
}

std::optional<Trial> trial_for(uint64_t seed, DirectiveCount& count) {
  Trial trial{seed, random_program(seed)};
  if (!is_accepted(trial.program)) return std::nullopt;
  const Analysis analysis = accepted(trial.program);
  Random random(seed + 1);
  if (analysis.params.size() <= 20)
    trial.schedule = schedule_text(random_schedule(random, analysis, options_for(seed, false), count));
  return trial;
}

void run_trial(const Trial& trial, const Ways& ways) { TrialRun(trial, ways).run(); }

}  // namespace uir::testing
