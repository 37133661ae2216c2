// What the pages can ask of the server. POST /api/v1/NAME calls NAME_route with the request's body, in a
// process that ends with the request. A route reports failure by throwing an Error or a Rejected.
// docs/server.md gives each one's request and answer.
#pragma once

#include <array>
#include <string_view>

#include "uir/text/json.h"

namespace uir::serve {

struct Route {
  std::string_view name;
  Json (*answer)(const Json& request);
  int seconds = 10;
  size_t most_bytes = 1 << 20;  // of the request
  bool must_finish = false;     // even if the page no longer waits for the answer
};

Json check_route(const Json& request);

// clang-format off
inline constexpr std::array kRoutes = {
    Route{"check", check_route},
};
// clang-format on

}  // namespace uir::serve
