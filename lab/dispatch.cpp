#include "lab/dispatch.h"

#include "formats/json_reader.h"
#include "lab/routes/routes.h"
#include "oracle/oracle.h"
#include "passes/schedule/apply.h"
#include "text/strings.h"
#include "uir/error.h"
#include "verifier/rejected.h"

namespace uir::serve {
namespace {

constexpr size_t kDeepestRequest = 16;

Json parse_request(const std::string& body) {
  std::optional<Json> request = read_json(body, kDeepestRequest);
  if (!request) throw input_error("the request is nested too deeply");
  if (!request->is_object()) throw input_error("the request must be a JSON object");
  return std::move(*request);
}

Reply rejection(const Rejected& rejected) {
  const auto first = std::ranges::find_if(rejected.diagnostics, &Diagnostic::is_error);
  if (first == rejected.diagnostics.end()) return failure(422, rejected.source.name + " is rejected");
  return failure(422, fmt::format("{}, line {}: {}", rejected.source.name, first->where.line, first->message),
                 rejected.diagnostics);
}

}  // namespace

const Route* route_named(std::span<const Route> routes, const std::string& name) {
  for (const Route& route : routes) {
    if (route.name == name) return &route;
  }
  return nullptr;
}

Reply call_route(const Route& route, const std::string& body) {
  try {
    std::string answer =
        route.answer(parse_request(body)).dump(-1, ' ', false, Json::error_handler_t::replace);
    if (answer.size() > kLargestReply)
      throw limit_error("the answer would be larger than {}", bytes_text(kLargestReply));
    return {200, std::move(answer)};
  } catch (const Rejected& rejected) {
    return rejection(rejected);
  } catch (const ScheduleError& error) {
    return rejection({{"schedule", ""}, {error.diagnostic}});
  } catch (const OutOfSteps& error) {
    return failure(422, fmt::format("{}; choose smaller sizes or shapes", error.what()));
  } catch (const Error& error) {
    const Error::Cause cause = error.cause();
    return failure(cause == Error::Cause::Input   ? 400
                   : cause == Error::Cause::Limit ? 422
                                                  : 500,
                   error.what());
  } catch (const Json::exception& error) {
    return failure(400, fmt::format("the request is malformed: {}", excerpt(error.what(), 200)));
  } catch (const std::bad_alloc&) {
    return out_of_memory();
  } catch (const std::exception& error) {
    return failure(500, fmt::format("internal fault: {}", error.what()));
  }
}

std::optional<Reply> route_refusal(const std::string& name, uint64_t length) {
  const Route* route = route_named(kRoutes, name);
  if (!route) return failure(404, fmt::format("there is no route '{}'", excerpt(name)));
  if (length <= route->most_bytes) return std::nullopt;
  return failure(
      413, fmt::format("the request has {}, and {} takes at most {}", bytes_text(static_cast<double>(length)),
                       name, bytes_text(static_cast<double>(route->most_bytes))));
}

}  // namespace uir::serve
