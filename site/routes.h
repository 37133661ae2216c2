// The routes that only the site has, since its user cannot open the workspace as a folder.
#pragma once

#include "lab/routes/routes.h"

namespace uir::serve {

// Takes perhaps a `lesson`. Gives `files`: by the names under which they are handed in, the answers that
// differ from their starters.
Json answers_route(const Json& request);

// Takes `files`: those of another workspace, in base64 and by their paths. Gives `news`.
Json import_route(const Json& request);

inline constexpr std::array kSiteRoutes = {
    Route{.name = "answers", .answer = answers_route, .uses_workspace = true},
    Route{
        .name = "import", .answer = import_route, .seconds = 60, .uses_workspace = true, .must_finish = true},
};

}  // namespace uir::serve
