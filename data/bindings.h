// Joins a program to what a user gives it: sizes, and data for its params.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "data/data.h"
#include "runtime/settings.h"
#include "verifier/at_sizes.h"

namespace uir {

class Bindings {
 public:
  // Sets the program's sizes from `-D` settings and from the shapes of the inputs, which it reads. Only `-D`
  // fixes a size that is free. An input with no name is a bundle, which fills params by their names.
  Bindings(Program& program, const std::vector<Setting>& sizes, const std::vector<Setting>& inputs);

  // For the sizes that are still free: what the inputs say, or else the typical values.
  SizeChoice free_sizes(const Analysis& analysis) const;

  // The params that have an input.
  std::set<Id> given() const;

  // Moves each input into its slot, and says which slots got one.
  std::vector<bool> fill(const Analysis& analysis, std::vector<Tensor>& slots);

 private:
  void set_size(Program& program, Id size, int64_t value, const Setting& by);
  void read_input(Program& program, const Analysis& declared, const Setting& input);

  std::map<Id, std::pair<int64_t, Setting>> sizes_;
  std::map<Id, std::pair<Data, Setting>> inputs_;
};

}  // namespace uir
