// The words that start a schedule's directives.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "passes/schedule/schedule.h"

namespace uir {

std::string_view name_of(Verb verb);
bool is_directive(std::string_view word);

// How a directive is written, for editors.
struct DirectiveForm {
  struct Option {
    std::string_view key;
    std::span<const std::string_view> words;
  };

  std::string_view name;
  std::string_view form;
  std::vector<Option> options = {};
};

std::vector<DirectiveForm> directive_forms();

}  // namespace uir
