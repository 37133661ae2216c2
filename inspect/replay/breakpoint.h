// Says at which steps of a recording the debugger stops.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inspect/replay/recording.h"

namespace uir {

// A name with perhaps an index, as in `%v`, `y` or `y[2, 3]`. An index may leave out the last axes.
struct Selection {
  Spot first;
  Shape shape;  // of what it picks

  // Throws an Error if there is no such name or element.
  static Selection parse(const Analysis& analysis, const std::string& text);
};

class Breakpoint {
 public:
  // `LINE`, `%value`, `BUFFER[INDEX]` or `read BUFFER[INDEX]`, then perhaps `if NAME=VALUE...`.
  // Throws an Error if that names nothing that runs.
  Breakpoint(const Recording& recording, const std::string& text);

  bool stops_at(StepNumber step) const;
  const std::string& text() const { return text_; }

 private:
  void aim_at_line(const std::string& line);
  void aim_at_statements(const std::vector<Id>& ids);
  void add_condition(std::string_view text);
  bool touches(StepNumber step) const;

  const Recording& recording_;
  std::string text_;
  std::vector<Id> statements_;
  std::optional<Selection> elements_;
  Op access_ = Op::Store;
  std::vector<std::pair<Id, Word>> conditions_;
};

}  // namespace uir
