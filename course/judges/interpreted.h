// A submission that runs on the oracle: a .uir program, or what a schedule makes of one.
#pragma once

#include <variant>

#include "course/judges/trial.h"

namespace uir {

using Built = std::variant<Analysis, Failure>;

class Interpreted : public Contestant {
 public:
  // `build` gives the verified program for a place in Reference::sized. It is asked once for each.
  Interpreted(const Reference& reference, std::function<Built(size_t)> build)
      : reference_(reference), build_(std::move(build)) {}

  // A failure also if the program would take too much memory.
  const Built& at(size_t sized);

  CaseRun run(size_t sized, const Case& before) override;

 private:
  const Reference& reference_;
  std::function<Built(size_t)> build_;
  std::map<size_t, Built> built_;
};

// The first of the diagnostics' errors stands for the failure.
Failure rejection(std::string message, std::vector<Diagnostic> diagnostics, const Source& source);

}  // namespace uir
