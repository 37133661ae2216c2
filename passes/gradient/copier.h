// Copies the statements of a verified program into a sketch, and remembers where each went.
#pragma once

#include "passes/gradient/sketch.h"
#include "verifier/analysis.h"

namespace uir::autodiff {

class Copier {
 public:
  // Starts with the sizes, the values that follow from them alone, and the params.
  Copier(const Analysis& source, Sketch& sketch);

  Term& operator[](Id id) { return copies_[id]; }
  Size size(Id id) const { return sketch_[copies_[id].id].size.value(); }

  // Any statement that runs, with its operands' copies. The sketch's order stands in for `after` and `group`.
  void copy(Id id);

  // The same op on other operands.
  Term with_operands(Id id, const std::vector<Term>& operands);

  // The movements that lead from `root` to `id`, last first.
  std::vector<Id> path_between(Id root, Id id) const;

  // The same region of something else.
  Term follow(const std::vector<Id>& path, Term root);

  // Names what is written next after a statement.
  void label(Id id, const std::string& prefix = "", const std::string& suffix = "");

  // An attribute's entries, with `...` and `like=` spelt out.
  Sizes sizes(Id id, Attr key, size_t count = 0, int64_t absent = 0) const;

 private:
  struct SourceLine;

  const Analysis& source_;
  Sketch& sketch_;
  IdMap<Term> copies_;
  IdMap<Sizes> shapes_;  // of what a model rests on
};

}  // namespace uir::autodiff
