// Passes, and the analyses that they may ask for. A pass is a plain function:
//
//   void my_pass(Program& program, const Config& config, Analyses& analyses, ...its own arguments);
//
// None is trusted. Whatever they leave is verified before it is emitted or run.
#pragma once

#include <any>
#include <functional>
#include <typeindex>

#include "uir/v1/program.h"

namespace uir::v1 {

enum class Backend : uint8_t { Oracle, C, Cuda, CudaSim };

// Each setting is that of a flag of uirc.
struct Config {
  Backend backend = Backend::C;
  bool optimize = false;      // -O
  std::string schedule = {};  // the text of a --schedule
  bool relaxed_math = false;
  bool permute_reductions = false;  // --reduce permute
  std::string cpu = "native";
  std::string arch = {};

  // Called after each of the library's passes, with its name and the time that it took.
  std::function<void(const std::string& pass, const Program& program, double seconds)> after_pass = {};

  bool is_scheduled() const { return optimize || !schedule.empty(); }
  bool is_for_gpu() const { return backend == Backend::Cuda || backend == Backend::CudaSim; }
};

struct Interval {
  int64_t lo;
  int64_t hi;
};

// What the verifier knows of a program. Each analysis is computed when it is first asked for, and kept until
// an edit changes what it rests on. Node::dtype and Node::shape draw on the same store.
class Analyses {
 public:
  explicit Analyses(Program& program);

  // Of an integer or bool value. Nothing for anything else, or for a u64 that may not fit.
  std::optional<Interval> interval(const Node& value);

  // The range of the loop that a statement runs in. Nothing at the top level, or if it does not run.
  std::optional<Node> loop_of(const Node& statement);

  // Whether a store needs it.
  bool runs(const Node& statement);

  // Whether the loop's iterations are proved free of races, so that it may have any kind.
  bool is_independent(const Node& range);

  // Leaves a finding, of any copyable type, for a later pass. It passes to what is built just below the
  // statement, and to the loops, buffers and stores that lowering makes of it.
  template <class Finding>
  void leave(const Node& statement, Finding finding) {
    keep(statement, std::any(std::move(finding)));
  }

  template <class Finding>
  std::optional<Finding> find(const Node& statement) {
    const std::any finding = look_up(statement, typeid(Finding));
    return finding.has_value() ? std::optional(std::any_cast<Finding>(finding)) : std::nullopt;
  }

  // How often each has been computed for this program. One sweep gives both types and intervals.
  struct Counts {
    int types = 0;
    int placement = 0;
    int dependences = 0;  // one for each loop
    int proofs = 0;       // runs of the whole verifier, which takes nothing from the store
  };
  Counts computed() const;

 private:
  void keep(const Node& statement, std::any finding);
  std::any look_up(const Node& statement, std::type_index type);

  std::shared_ptr<detail::State> state_;
};

using Pass = std::function<void(Program&, const Config&, Analyses&)>;

// What uirc does to a program before it emits it. Its source, pipeline.cpp, is installed for you to copy.
void standard_pipeline(Program& program, const Config& config, Analyses& analyses);
void finish_loops(Program& program, const Config& config, Analyses& analyses);

struct Step {
  std::string name;
  Pass run;
};

// The passes that finish_loops runs under this configuration, in order.
std::vector<Step> finishing_steps(const Config& config);

// False if the back end can take the program as it stands, and the configuration asks for no change.
bool needs_lowering(const Program& program, const Config& config);

// Erases the values and views that no store needs. Handles to the others stay good.
void remove_dead_values(Program& program, const Config& config, Analyses& analyses);

// Replaces the program with one that computes gradients, as `uirc grad` does. Its params are the old ones,
// which it only reads; an incoming d_NAME for each float param that was stored to; and an outgoing d_NAME for
// each of `with_respect_to`. If it throws, the program is unchanged.
void gradient(Program& program, const Config& config, Analyses& analyses,
              const std::vector<std::string>& with_respect_to);

// The remaining passes rewrite the program as a whole. `uirc lower --list-passes` says what each does.
void lower(Program& program, const Config& config, Analyses& analyses);
void apply_schedule(Program& program, const Config& config, Analyses& analyses, const std::string& schedule);
void auto_schedule(Program& program, const Config& config, Analyses& analyses);

void lower_access(Program& program, const Config& config, Analyses& analyses);
void demote_atomics(Program& program, const Config& config, Analyses& analyses);
void merge_field_stores(Program& program, const Config& config, Analyses& analyses);
void split_at_leaves(Program& program, const Config& config, Analyses& analyses);
void share_buffers(Program& program, const Config& config, Analyses& analyses);
void dissolve_single_iterations(Program& program, const Config& config, Analyses& analyses);
void offload(Program& program, const Config& config, Analyses& analyses);
void merge_thread_nests(Program& program, const Config& config, Analyses& analyses);
void specialize_tiles(Program& program, const Config& config, Analyses& analyses);
void fit_vector_loops(Program& program, const Config& config, Analyses& analyses);
void unroll_loops(Program& program, const Config& config, Analyses& analyses);
void forward_stores(Program& program, const Config& config, Analyses& analyses);
void drop_zero_adds(Program& program, const Config& config, Analyses& analyses);
void peel_borders(Program& program, const Config& config, Analyses& analyses);
void remove_dead_scratch(Program& program, const Config& config, Analyses& analyses);

}  // namespace uir::v1
