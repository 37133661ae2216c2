// Prints an outermost loop as a function of its own. The C compiler's time grows faster than a function's
// size, and the equal layers of a network then have equal text, which is printed once.
#pragma once

#include "emit_c/printer.h"

namespace uir {

class Outliner {
 public:
  explicit Outliner(Printer& printer);

  // Whether the program has enough of them, and nothing that speaks against it.
  bool is_wanted() const { return is_wanted_; }

  // `loop` is all from a range to its end.
  void print_call(std::span<const Id> loop);
  const std::string& functions() const { return functions_; }

 private:
  std::vector<Id> taken_from_outside(Id range) const;

  Printer& printer_;
  const Analysis& analysis_;
  bool is_wanted_;
  std::map<std::string, std::string> names_;  // by the text after the name
  std::string functions_;
};

}  // namespace uir
