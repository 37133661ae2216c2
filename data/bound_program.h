// A program from a user, verified, with the sizes and the inputs that came with it.
#pragma once

#include "data/bindings.h"
#include "parser/parser.h"
#include "runtime/call.h"

namespace uir {

class BoundProgram {
 public:
  // Throws Rejected if the program has errors.
  BoundProgram(Source source, const ReadUsed& read, const std::vector<Setting>& sizes,
               const std::vector<Setting>& inputs);

  const Source& source() const { return source_; }
  const std::vector<Diagnostic>& warnings() const { return diagnostics_.all(); }

  // With its free sizes free, to be compiled; and with the values that they have here, to be run or
  // explained.
  const Analysis& general() const { return general_; }
  const Analysis& analysis() const { return here_ ? *here_ : general_; }

  // For the program, or for what passes have made of it.
  Analysis here(Analysis made) const { return at_sizes(std::move(made), sizes_); }
  CallNumbers numbers() const { return dense_numbers(general_, sizes_); }

  std::set<Id> params_given() const { return bindings_->given(); }

  // The inputs, and zeros or seeded random data in the other slots. May be called once.
  std::vector<Tensor> slots(std::optional<uint64_t> seed = {});

 private:
  Source source_;
  Diagnostics diagnostics_;
  std::optional<Bindings> bindings_;
  Analysis general_;
  SizeChoice sizes_;
  std::optional<Analysis> here_;
};

}  // namespace uir
