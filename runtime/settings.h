// What a user says of a program's sizes and params, by their names.
#pragma once

#include <string>

#include "uir/free_size.h"
#include "verifier/analysis.h"

namespace uir {

// NAME=VALUE, as the user typed it after `flag`.
struct Setting {
  std::string flag;
  std::string name;
  std::string value;

  static Setting parse(const std::string& flag, const std::string& text);
  std::string text() const;
};

// The param with this name, with or without its %, or with this slot.
Id param_named(const Analysis& analysis, const Setting& setting);

Id size_named(const Program& program, const Setting& setting);

// "h=1536 w=2560", or "none".
std::string sizes_text(const Analysis& analysis);

}  // namespace uir
