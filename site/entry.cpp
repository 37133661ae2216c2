// What a worker in the browser calls. Requests and replies pass through files in its memory, where it also
// puts the course and the workspace.
#include "lab/dispatch.h"
#include "lab/site.h"
#include "site/routes.h"
#include "system/io.h"

namespace uir::serve {

// Leaves the table of routes in /reply.
extern "C" void uirc_start() {
  site() = {.pages = "", .codemirror = "", .course = "/course", .workspace = "/uir-course"};
  Json table;
  for (const auto routes : {std::span<const Route>(kRoutes), std::span<const Route>(kSiteRoutes)}) {
    for (const Route& route : routes) {
      table[route.name] = {{"seconds", route.seconds},
                           {"usesWorkspace", route.uses_workspace},
                           {"mustFinish", route.must_finish}};
    }
  }
  write_file("/reply", table.dump());
}

// Calls the route that /route names with the body in /request, leaves its answer in /reply, and gives the
// status.
extern "C" int uirc_answer() {
  const std::string name = read_file("/route", kLargestReply);
  const std::string body = read_file("/request", kLargestReply);
  const Route* own = route_named(kSiteRoutes, name);
  std::optional<Reply> reply = own ? call_route(*own, body) : route_refusal(name, body.size());
  if (!reply) reply = call_route(*route_named(kRoutes, name), body);
  write_file("/reply", std::move(reply->body));
  return reply->status;
}

}  // namespace uir::serve
