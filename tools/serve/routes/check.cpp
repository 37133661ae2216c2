// What the editor shows as one types.
#include "tools/serve/routes/request.h"
#include "tools/serve/routes/routes.h"

namespace uir::serve {

Json check_route(const Json& request) {
  try {
    return {{"ok", true}, {"diagnostics", json_of(RequestedProgram(request).warnings)}};
  } catch (const Rejected& rejected) {
    return {{"ok", false}, {"diagnostics", json_of(rejected.diagnostics)}};
  }
}

}  // namespace uir::serve
