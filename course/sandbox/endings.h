// Puts the way that a call ended into a student's words.
#pragma once

#include "course/sandbox/runner.h"

namespace uir::sandbox {

// The ending and its message. `mailbox` is as the program left it, and so is not trusted.
CResult ending_of(const JobEnd& end, const SandboxMailbox& mailbox, const CSignature& signature,
                  const CArguments& arguments, const CLimits& limits);

// Why the loader refused the program.
std::string loader_text(const SandboxMailbox& mailbox);

}  // namespace uir::sandbox
