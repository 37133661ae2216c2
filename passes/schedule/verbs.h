// The words that start a schedule's directives.
#pragma once

#include "passes/schedule/schedule.h"

namespace uir {

std::string_view name_of(Verb verb);
bool is_directive(std::string_view word);

}  // namespace uir
