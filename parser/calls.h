// Expands calls, word for word and before any op is looked up. A function's names get the call's first name
// in front, and what it returns gets the call's own names.
//
//   func twice %x by=2
//     %more = mul %x %by                     %y.more = mul %a 3
//     %less = sub %more 1           =>       %y = sub %y.more 1
//     return %less
//   %y = call twice %a by=3
#pragma once

#include "parser/modules.h"
#include "parser/resolve.h"

namespace uir {

// Gives each of a module's statements to the resolver, with calls expanded, and adds to the expansions.
void expand_calls(const Module& module, Resolver& resolver, std::vector<Expansion>& expansions,
                  Diagnostics& diagnostics);

// Reports all that is wrong with a function whatever it is called with.
void check_function(const Function& function, Diagnostics& diagnostics);

// How to call the function of std with this name, if there is one.
std::optional<std::string> standard_call(std::string_view name);

}  // namespace uir
