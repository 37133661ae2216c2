// The way from a file and some flags to a verified program, and on to scalar loops and C. Every command that
// takes a program goes this way.
#pragma once

#include "api/bridge.h"
#include "backends/backends.h"
#include "data/bound_program.h"
#include "uirc/command.h"
#include "uirc/console.h"

namespace uir {

struct ProgramFlags {
  std::string file;
  std::vector<std::string> sizes;
  std::vector<std::string> inputs;
  bool optimize = false;
  std::vector<std::string> schedules;
  std::string cpu = "native";
  bool relaxed_math = false;
  std::string reduce;
  std::string arch;
  std::string language;
  bool gpu = false;  // a back end for CUDA is to run it

  void declare_program(Options& options, bool is_optional = false);
  void declare_inputs(Options& options);
  void declare_language(Options& options);  // --target
  void declare_target(Options& options);
  void declare_passes(Options& options);  // the target's too

  bool is_for_gpu() const { return gpu || language == "cuda"; }
  bool is_scheduled() const { return optimize || !schedules.empty(); }
  bool asks_for_passes() const { return is_scheduled() || relaxed_math || !reduce.empty(); }
  v1::Config config() const;  // without the schedule
  PassOptions pass_options() const;
  BackendOptions backend_options() const { return {pass_options().gpu, relaxed_math, remark}; }
};

// A schedule, with the text that its errors point into.
struct LoadedSchedule {
  Source source;
  Schedule schedule;

  static LoadedSchedule read(const std::string& path);
};

class Session : public BoundProgram {
 public:
  // Throws Rejected if the program has errors. Warnings are shown unless `quiet`.
  explicit Session(const ProgramFlags& flags, bool quiet = false);

  // The one that the flags ask for: a file's, -O's, or none.
  std::optional<LoadedSchedule> schedule() const;
  LoadedSchedule automatic() const;

  // Throw Rejected if a directive is refused. The loops are for all sizes, and the tree for those here.
  Analysis loops(const std::optional<LoadedSchedule>& schedule) const;
  LoopTree tree(const std::optional<LoadedSchedule>& schedule) const;

 private:
  const ProgramFlags& flags_;
};

}  // namespace uir
