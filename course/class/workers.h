// Runs tasks in worker processes, so that one that crashes or hangs costs only itself.
#pragma once

#include <functional>
#include <string>

namespace uir {

struct TaskResult {
  bool succeeded;
  std::string text;  // what the task returned, or else what went wrong
};

struct WorkerLimits {
  size_t jobs = 1;
  double seconds = 120;  // for a task, by the clock
};

// Calls `task` with each number below `count` in a forked copy of this process, which must have no other
// threads, and `finished` here as each ends. A worker serves many tasks, and is replaced if it dies or is
// killed.
void run_in_workers(size_t count, WorkerLimits limits, const std::function<std::string(size_t)>& task,
                    const std::function<void(size_t, const TaskResult&)>& finished);

// The cores that this process may use.
size_t usable_cores();

}  // namespace uir
