// From the name and the body of a request under /api/v1/ to its reply.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "lab/reply.h"

namespace uir::serve {

struct Route;

// Why not to read a body of this length: there is no such route, or it takes none so large.
std::optional<Reply> route_refusal(const std::string& name, uint64_t length);

// Null if there is none.
const Route* route_named(std::span<const Route> routes, const std::string& name);

// In this process, and with no limit on its time.
Reply call_route(const Route& route, const std::string& body);

}  // namespace uir::serve
