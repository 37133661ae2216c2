// The runners-up of -O's model are timed first, and then it is a hill climb. A step either turns one of the
// automatic scheduler's knobs, which changes the schedule's structure, or doubles or halves one factor of the
// best schedule so far.
#include "tuner/search.h"

#include <chrono>

#include "oracle/oracle.h"
#include "passes/auto/auto_schedule.h"
#include "uir/random.h"

namespace uir {
namespace {

constexpr double kSearchShare = 0.75;  // of the budget; the rest is for the finalists
constexpr size_t kFinalists = 3;
constexpr int kRetests = 3;
constexpr double kNoise = 0.02;

constexpr auto kRunnersUp = std::to_array<Knobs>({{},
                                                  {.product = 1},
                                                  {.fusion = Knobs::Fusion::None},
                                                  {.product = 2},
                                                  {.recompute = false},
                                                  {.product = 3},
                                                  {.recompute = true},
                                                  {.fusion = Knobs::Fusion::Strips}});

struct Candidate {
  Schedule schedule;
  Knobs knobs = {};
  double ratio = 1;  // of its time to the baseline's, in the same turns
};

class Search {
 public:
  Search(const Analysis& analysis, const std::vector<Tensor>& inputs, const SearchOptions& options,
         const SearchHooks& hooks)
      : analysis_(analysis),
        inputs_(inputs),
        slots_(inputs),
        options_(options),
        hooks_(hooks),
        random_(options.seed) {}

  SearchResult run(const Schedule& baseline) {
    const Runnable reference = checked(baseline);
    const double baseline_ms = timed({&reference}, 0.1)[0].median_ms();
    hooks_.improved({baseline, baseline_ms, baseline_ms});
    hooks_.report(fmt::format("baseline: {:.4g} ms", baseline_ms));
    ranked_ = {{baseline}};
    std::set<std::string> seen = {schedule_text(baseline)};
    size_t runner_up = 0;
    double step = 0;  // the last one's seconds, by which the next must not eat into the finalists' time
    for (int stale = 0; stale < 300 && elapsed() + step < kSearchShare * options_.seconds; stale++) {
      const double begun = elapsed();
      Candidate candidate =
          runner_up < kRunnersUp.size() ? with_knobs(kRunnersUp[runner_up++]) : neighbour(ranked_[0]);
      if (!seen.insert(schedule_text(candidate.schedule)).second || !measure(candidate, reference)) continue;
      stale = 0;
      step = elapsed() - begun;
      hooks_.report(fmt::format(
          "[{:3.0f} s] candidate {}: {:.2f} of the baseline's time; the best so far is {:.2f}", elapsed(),
          ranked_.size(), candidate.ratio, std::min(candidate.ratio, ranked_[0].ratio)));
      if (candidate.ratio < ranked_[0].ratio)
        hooks_.improved({candidate.schedule, candidate.ratio * baseline_ms, baseline_ms});
      ranked_.insert(std::ranges::upper_bound(ranked_, candidate.ratio, {}, &Candidate::ratio),
                     std::move(candidate));
    }
    return retested(baseline, baseline_ms);
  }

 private:
  double elapsed() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

  std::vector<Timing> timed(const std::vector<const Runnable*>& rivals, double seconds) {
    std::vector<std::function<void()>> calls;
    std::vector<GpuKernel> kernels;
    for (const Runnable* rival : rivals)
      rival->on_gpu ? kernels.push_back(*rival->on_gpu) : calls.push_back(rival->bound_to(slots_, strides_));
    return kernels.empty() ? time_in_turns(calls, seconds) : hooks_.time_on_gpu(kernels, slots_, seconds);
  }

  Runnable checked(const Schedule& schedule) {
    const Lowered lowered = compile(analysis_, &schedule, options_.passes);
    const std::optional<GpuArch>& gpu = options_.passes.gpu;
    const auto prepared = [&](bool relaxed_math) {
      return backend_named(gpu ? "cuda" : "c")
          .prepare(lowered.analysis,
                   {.arch = gpu, .relaxed_math = relaxed_math, .nvcc_arch = options_.nvcc_arch});
    };
    Runnable kernel = prepared(false);  // no oracle knows the bits of a tensor core's float sums
    // Under relaxed math, a schedule that regroups a sum is a program with a result of its own.
    const bool regroups = options_.passes.relaxed_math &&
                          (gpu || std::ranges::any_of(schedule.directives, &Directive::as<verb::Rfactor>));
    if (expected_.empty() || regroups || std::exchange(expected_is_special_, false)) {
      expected_ = inputs_;
      expected_is_special_ = regroups;
      interpret(options_.passes.relaxed_math ? lowered.analysis : analysis_, expected_);
    }
    slots_ = inputs_;
    kernel(slots_, strides_);
    for (size_t slot = 0; slot < slots_.size(); slot++) {
      if (first_difference(slots_[slot], expected_[slot]))
        throw fault("this schedule does not give the oracle's bits, which is a bug in uirc:\n{}",
                    schedule_text(schedule));
    }
    return gpu && options_.passes.relaxed_math ? prepared(true) : kernel;
  }

  bool measure(Candidate& candidate, const Runnable& reference) {
    try {
      const Runnable kernel = checked(candidate.schedule);
      const std::vector<Timing> timings = timed({&kernel, &reference}, 0.15);
      candidate.ratio = timings[0].median_ms() / timings[1].median_ms();
      return true;
    } catch (const ScheduleError&) {
      return false;
    }
  }

  Candidate neighbour(Candidate candidate) {
    Knobs& knobs = candidate.knobs;
    switch (random_.between(0, 8)) {
      case 0: knobs.rows = random_.pick(std::array{1, 2, 3, 4, 6, 8}); break;
      case 1: knobs.columns = random_.pick(std::array{1, 2, 3, 4}); break;
      case 2: knobs.strip = random_.pick(std::array{16, 32, 64, 128, 256, 512}); break;
      case 3: knobs.lane_factor = random_.pick(std::array{1, 2, 4}); break;
      case 4: knobs.fusion = static_cast<Knobs::Fusion>(random_.between(0, 2)); break;
      case 5: knobs.recompute = random_.one_in(2); break;
      case 6: knobs.stream = random_.one_in(2); break;
      default: {
        std::vector<int64_t*> factors;
        for (Directive& directive : candidate.schedule.directives) {
          if (directive.is_about_loops() && !directive.numbers().empty())
            factors.push_back(directive.numbers().back());
        }
        if (int64_t* factor = factors.empty() ? nullptr : random_.pick(factors))
          *factor = random_.one_in(2) ? std::min<int64_t>(*factor * 2, 1 << 30) : (*factor + 1) / 2;
        return candidate;
      }
    }
    return with_knobs(knobs);
  }

  Candidate with_knobs(const Knobs& knobs) const {
    return {automatic_schedule(analysis_, options_.passes, knobs), knobs};
  }

  SearchResult retested(const Schedule& baseline, double baseline_ms) {
    std::vector<Schedule> finalists = {baseline};
    for (size_t k = 0; k < std::min(kFinalists, ranked_.size()) && ranked_[k].ratio < 1; k++)
      finalists.push_back(ranked_[k].schedule);
    if (finalists.size() == 1) return {baseline, baseline_ms, baseline_ms, true};
    hooks_.report(fmt::format("retesting the best {} beside the baseline, in {} fresh runs",
                              finalists.size() - 1, kRetests));
    const double seconds = std::clamp(
        (options_.seconds - elapsed()) / 2 / kRetests / static_cast<double>(finalists.size()), 0.05, 1.0);
    std::vector<double> total(finalists.size());
    std::vector<bool> always_ahead(finalists.size(), true);
    for (int run = 0; run < kRetests; run++) {
      const std::vector<double> medians = hooks_.retest(finalists, seconds);
      for (size_t k = 0; k < finalists.size(); k++) {
        total[k] += medians[k];
        if (medians[k] > (1 - kNoise) * medians[0]) always_ahead[k] = false;
      }
    }
    size_t winner = 0;
    for (size_t k = 1; k < finalists.size(); k++) {
      if (always_ahead[k] && total[k] < total[winner]) winner = k;
    }
    return {finalists[winner], total[winner] / kRetests, total[0] / kRetests, true};
  }

  const Analysis& analysis_;
  const std::vector<Tensor>& inputs_;
  std::vector<Tensor> slots_;
  CallNumbers strides_ = dense_numbers(analysis_, {});
  std::vector<Tensor> expected_;
  bool expected_is_special_ = false;
  const SearchOptions& options_;
  const SearchHooks& hooks_;
  Random random_;
  std::vector<Candidate> ranked_;  // the fastest first
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

SearchResult search(const Analysis& analysis, const std::vector<Tensor>& inputs, const Schedule& baseline,
                    const SearchOptions& options, const SearchHooks& hooks) {
  return Search(analysis, inputs, options, hooks).run(baseline);
}

}  // namespace uir
