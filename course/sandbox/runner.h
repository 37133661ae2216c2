// uirc's end of a runner (embedded/runner.c): a folder, and a process that does jobs there in confinement.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <vector>

#include "course/sandbox/c_submission.h"
#include "course/sandbox/descriptor.h"
#include "course/sandbox/embedded/protocol.h"
#include "runtime/cache.h"

namespace uir::sandbox {

struct JobEnd {
  int signal;  // that ended it, or 0
  int exit_status;
  double seconds;  // of CPU time
  bool timed_out;
  bool wrote_too_much;
  std::string output;  // its start

  bool succeeded() const { return signal == 0 && exit_status == 0; }
};

class Runner {
 public:
  // `files` are put in the folder, by their names.
  Runner(const std::map<std::string, std::string>& files, const CLimits& limits);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();

  JobEnd run_tool(const std::vector<std::string>& words);

  // Leaves in `mailbox` what the program left there, which is as long as before and may be anything.
  JobEnd run_program(SandboxJob job, std::string& mailbox);

  std::string path_of(const std::string& name) const { return folder_ / name; }
  bool has_landlock() const { return ready_.has_landlock != 0; }
  bool is_root() const { return ready_.is_root != 0; }

 private:
  void start();
  void stop();
  SandboxReply receive(double seconds);
  JobEnd run(SandboxJob job, const std::string& mailbox, double seconds, size_t memory, size_t output);

  CLimits limits_;
  TemporaryFolder folder_;
  Descriptor mailbox_ = Descriptor::in_memory();
  Descriptor output_ = Descriptor::in_memory();
  std::optional<Descriptor> control_;
  pid_t process_ = 0;
  std::optional<Leftover> running_;
  SandboxReply ready_{};
};

}  // namespace uir::sandbox
