// A tree's outermost statements, held apart while one stage's directives apply, so that each directive
// searches only the statements that have its loops and not the whole program.
#pragma once

#include <map>

#include "passes/tree/walk.h"

namespace uir {

class Pieces {
 public:
  // Takes the statements out of `body`, and puts them back when it goes.
  Pieces(Block& body, StageId stage);
  Pieces(const Pieces&) = delete;
  Pieces& operator=(const Pieces&) = delete;
  ~Pieces();

  std::vector<LoopId> loops() const;  // of the stage

  // A run of statements with all the stage's copies of these loops, of which the first must be
  // known. The others may be new, and are looked for in the same run from now on.
  Block& holding(const std::vector<LoopId>& loops);

  // The sum of size_of over all the pieces.
  size_t size() const;

 private:
  struct Span {
    size_t first;
    size_t last;
  };

  Block& body_;
  std::map<size_t, Block> pieces_;  // by the place in the body at which each starts
  std::map<LoopId, Span> spans_;
};

}  // namespace uir
