// The schedule view's routes. `schedule` gives one schedule's costs at the real sizes, and its film at small
// ones. `picture` runs the program on a photograph, with the oracle.
#include <algorithm>
#include <array>
#include <utility>

#include "inspect/loop_facts.h"
#include "inspect/pictures/film.h"
#include "lab/routes/photograph.h"
#include "lab/routes/routes.h"
#include "oracle/oracle.h"
#include "text/strings.h"

namespace uir::serve {
namespace {

constexpr uint64_t kMostPictureSteps = 1'000'000'000;

// At the sizes at which it would be raced, on a photograph if `photograph_size` gives a height and a width.
BoundProgram real_program(const Json& request) {
  const Json size = request.value("photograph_size", Json());
  if (size.is_null()) return requested_program(request);
  const auto is_side = [](const Json& side) {
    return side.is_number_unsigned() && side.get<uint64_t>() > 0 && side.get<uint64_t>() <= INT32_MAX;
  };
  if (!size.is_array() || size.size() != 2 || !std::ranges::all_of(size, is_side))
    throw input_error("'photograph_size' must be a list of a height and a width");
  return program_for_photograph(request, size[0].get<int64_t>(), size[1].get<int64_t>());
}

// With the request's `small_sizes`, and the others cut down to the first bound at which the params fit.
Analysis small_program(const Json& request, const BoundProgram& real) {
  const Json given = request.value("small_sizes", Json::object());
  if (!given.is_object()) throw input_error("'small_sizes' must be an object");
  for (const int64_t bound : {12, 16, 24, 32, 8, 6, 4, 64}) {
    Json sizes = sizes_json(real.analysis());
    for (Json& size : sizes) size = std::min(size.get<int64_t>(), bound);
    sizes.update(given);
    try {
      Analysis small = requested_program({{"source", real.source().text}, {"sizes", sizes}}).analysis();
      int64_t cells = 0;
      for (const Id param : small.params) cells += element_count(small.shape(param));
      if (cells <= kMostFilmCells / 2) return small;
    } catch (const Rejected&) {
      continue;
    }
  }
  throw limit_error("no sizes were found at which the program is accepted and small enough to draw");
}

Json film_json(const Film& film) {
  constexpr std::array kRoles = {"input", "scratch", "output"};
  Json grids = Json::array();
  std::vector<int64_t> first_cell(film.grids.size());
  int64_t cells = 0;
  for (const size_t index : film.grids_in_order()) {
    const FilmGrid& grid = film.grids[index];
    Json spots = Json::array();
    for (int64_t position = 0; position < element_count(grid.shape); position++) {
      const FilmGrid::Spot spot = grid.spot(position);
      spots.push_back(Json::array({spot.x, spot.y}));
    }
    first_cell[index] = std::exchange(cells, cells + element_count(grid.shape));
    grids.push_back({{"name", "%" + grid.name},
                     {"role", kRoles[static_cast<size_t>(grid.role)]},
                     {"shape", grid.shape},
                     {"held", grid.held ? Json(*grid.held) : Json()},
                     {"columns", grid.extent().x},
                     {"rows", grid.extent().y},
                     {"spots", std::move(spots)}});
  }
  Json frames = Json::array();
  for (const FilmFrame& frame : film.frames) {
    std::vector<int64_t> reads;
    reads.reserve(frame.reads.size());
    for (const FilmRead& read : frame.reads) reads.push_back(first_cell[read.grid] + read.position);
    frames.push_back({{"cell", first_cell[frame.grid] + frame.position},
                      {"reads", reads},
                      {"held_until", frame.held_until},
                      {"continues", frame.continues}});
  }
  return {{"grids", std::move(grids)}, {"frames", std::move(frames)}};
}

double operations_of(const LoopFacts& facts) {
  double operations = 0;
  for (const StageFacts& stage : facts.stages) operations += stage.operations;
  return operations;
}

Json schedule_costs(const Analysis& analysis, const Schedule& schedule) {
  const LoopFacts facts = loop_facts(analysis, loops_after(Phase::Settle, analysis, &schedule, {}));
  const Schedule none;
  const LoopFacts plain = loop_facts(analysis, loops_after(Phase::Settle, analysis, &none, {}));
  Json stages = Json::array();
  for (const StageFacts& stage : facts.stages) {
    if (stage.needed > 0)
      stages.push_back({{"name", stage.name}, {"recomputation", stage.elements / stage.needed}});
  }
  for (const StageFacts& stage : plain.stages) {
    if (stage.needed > 0 && std::ranges::count(facts.stages, stage.name, &StageFacts::name) == 0)
      stages.push_back({{"name", stage.name}, {"recomputation", nullptr}});
  }
  const int64_t scratch = facts.scratch_bytes();
  return {{"stages", stages},
          {"operations", operations_of(facts)},
          {"plain_operations", operations_of(plain)},
          {"scratch_bytes", scratch},
          {"scratch", scratch == 0 ? "none" : bytes_text(static_cast<double>(scratch))},
          {"loops", facts.nest()}};
}

}  // namespace

Json schedule_route(const Json& request) {
  const BoundProgram real = real_program(request);
  const std::string text = written_out(text_field(request, "schedule"), real.analysis());
  Json answer = {{"schedule", text},
                 {"diagnostics", Json::array()},
                 {"sizes", sizes_json(real.analysis())},
                 {"takes_photograph", takes_photograph(real.analysis())}};
  Schedule schedule;
  try {
    schedule = schedule_from(text);
    answer.update(schedule_costs(real.analysis(), schedule));
  } catch (const Rejected& rejected) {
    answer["diagnostics"] = json_of(rejected.diagnostics);
  } catch (const ScheduleError& error) {
    answer["diagnostics"] = json_of({error.diagnostic});
  }
  if (!answer["diagnostics"].empty()) return answer;

  try {
    const Analysis small = small_program(request, real);
    answer["small_sizes"] = sizes_json(small);
    answer["film"] = film_json(film_of(small, schedule, {}, [&] { return random_inputs(small); }));
  } catch (const ScheduleError& error) {
    answer["no_film"] =
        fmt::format("at the small sizes, line {} is refused: {}", error.diagnostic.where.line, error.what());
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::Limit) throw;
    answer["no_film"] = error.what();
  }
  return answer;
}

Json picture_route(const Json& request) {
  const Photograph photograph(text_field(request, "photograph"));
  const Analysis analysis = photograph.program(request).analysis();
  std::vector<Tensor> slots = random_inputs(analysis);
  photograph.fill(analysis, slots);
  interpret(analysis, slots, {.max_steps = kMostPictureSteps});
  return {{"picture", output_picture(analysis, slots)}};
}

}  // namespace uir::serve
