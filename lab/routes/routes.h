// What the pages can ask of the server. POST /api/v1/NAME calls NAME_route with the request's body, in a
// process that ends with the request. A route reports failure by throwing an Error or a Rejected.
// docs/lab.md gives each one's request and answer.
#pragma once

#include <array>
#include <string_view>

#include "formats/json.h"

namespace uir::serve {

struct Route {
  std::string_view name;
  Json (*answer)(const Json& request);
  int seconds = 10;
  size_t most_bytes = 1 << 20;  // of the request
  bool uses_workspace = false;
  bool must_finish = false;  // even if the page no longer waits for the answer
};

Json check_route(const Json& request);
Json run_route(const Json& request);
Json compile_route(const Json& request);
Json words_route(const Json& request);
Json course_route(const Json& request);
Json lesson_route(const Json& request);
Json mark_read_route(const Json& request);
Json answer_route(const Json& request);
Json exercise_route(const Json& request);
Json hint_route(const Json& request);
Json grade_route(const Json& request);
Json load_route(const Json& request);
Json save_route(const Json& request);
Json keep_route(const Json& request);
Json reset_route(const Json& request);
Json steps_route(const Json& request);
Json taps_route(const Json& request);
Json contributors_route(const Json& request);
Json schedule_route(const Json& request);
Json race_route(const Json& request);
Json picture_route(const Json& request);

// clang-format off
inline constexpr std::array kRoutes = {
    Route{"check", check_route},
    Route{"run", run_route},
    Route{"compile", compile_route},
    Route{"words", words_route},
    Route{.name = "course", .answer = course_route, .uses_workspace = true},
    Route{.name = "lesson", .answer = lesson_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "mark_read", .answer = mark_read_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "answer", .answer = answer_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "exercise", .answer = exercise_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "hint", .answer = hint_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "grade", .answer = grade_route, .seconds = 60, .uses_workspace = true},
    Route{.name = "load", .answer = load_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "save", .answer = save_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "keep", .answer = keep_route, .uses_workspace = true, .must_finish = true},
    Route{.name = "reset", .answer = reset_route, .uses_workspace = true, .must_finish = true},
    Route{"steps", steps_route, 60},
    Route{"taps", taps_route, 60},
    Route{"contributors", contributors_route, 60},
    Route{"schedule", schedule_route, 20},
    Route{"race", race_route, 60, 16 << 20},
    Route{"picture", picture_route, 60, 16 << 20},
};
// clang-format on

}  // namespace uir::serve
