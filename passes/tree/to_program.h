// Turns a loop tree back into an ordinary program, and has the verifier prove it. No pass is trusted.
#pragma once

#include "passes/tree/tree.h"
#include "verifier/analysis.h"

namespace uir {

// A verified program of scalar loops.
struct Lowered {
  Analysis analysis;

  std::set<std::string> notes = {};  // for the user, on what the schedule did not get

  // Those that say that an index or a parallel loop could not be proved. The program does not rely on it, and
  // tests count each as a failure.
  std::vector<std::string> unproved = {};

  double scratch_bytes = 0;  // of the allocs, with one for all the copies that peeling or unrolling made

  void doubt(const std::string& note) { unproved.push_back(*notes.insert(note).first); }
};

// Throws a fault if the tree is sure to leave a buffer, or to load what it has not stored.
Lowered to_program(const LoopTree& tree);

}  // namespace uir
