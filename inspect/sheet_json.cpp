#include <cmath>

#include "formats/json.h"
#include "inspect/sheet.h"

namespace uir {
namespace {

Json number(double value) {
  return value == std::trunc(value) && std::fabs(value) < 0x1p62 ? Json(static_cast<int64_t>(value))
                                                                 : Json(value);
}

Json element_json(const Sheet& sheet, Element element) {
  const Id param = sheet.analysis.params[element.slot];
  return {{"param", sheet.analysis[param].name},
          {"index", coordinates_of(element.position, sheet.analysis.shape(param))}};
}

Json contributors_json(const Sheet& sheet, const Contributors& contributors) {
  Json list = Json::array();
  for (const auto& [element, count] : contributors)
    list.emplace_back(element_json(sheet, element))["count"] = count;
  return list;
}

Json access_json(const AccessFacts& access) {
  Json steps = Json::array();
  for (const auto& [loop, step] : access.steps) {
    steps.push_back({{"loop", loop},
                     {"elements", step ? number(*step) : Json()},
                     {"bytes", step ? number(*step * access.element_bytes) : Json()}});
  }
  return {{"kind", access.is_store ? "store" : "load"},
          {"buffer", access.buffer},
          {"line", access.line},
          {"formula", access.formula},
          {"steps", steps}};
}

}  // namespace

std::string sheet_json(const Sheet& sheet) {
  const Analysis& analysis = sheet.analysis;
  Json json = {{"values", Json::array()},   {"loops", sheet.loops.nest()},
               {"accesses", Json::array()}, {"stages", Json::array()},
               {"buffers", Json::array()},  {"scratch_bytes", sheet.loops.scratch_bytes()},
               {"elements", Json::array()}};
  for (const ValueFacts& value : sheet.values) {
    json["values"].push_back(
        {{"line", analysis.program.line(value.id)},
         {"name", analysis[value.id].name},
         {"dtype", name_of(analysis.dtype(value.id))},
         {"shape", analysis.shape(value.id)},
         {"interval",
          analysis.has_interval(value.id) ? Json::parse(analysis.interval(value.id).text()) : Json()},
         {"axes", value.axes},
         {"hazards", value.hazards}});
  }
  for (const AccessFacts& access : sheet.loops.accesses) json["accesses"].push_back(access_json(access));
  for (const StageFacts& stage : sheet.loops.stages) {
    json["stages"].push_back(
        {{"name", stage.name},
         {"elements", number(stage.elements)},
         {"recomputation", stage.needed > 0 ? Json(stage.elements / stage.needed) : Json()},
         {"bytes_loaded", number(stage.bytes_loaded)},
         {"bytes_stored", number(stage.bytes_stored)},
         {"operations", number(stage.operations)}});
  }
  for (const Estimate& estimate : sheet.estimates) {
    json["estimates"].push_back({{"stage", estimate.stage},
                                 {"cycles", number(std::round(estimate.cycles))},
                                 {"reason", estimate.reason}});
  }
  for (const BufferFacts& buffer : sheet.loops.buffers) {
    json["buffers"].push_back({{"name", buffer.name},
                               {"dtype", name_of(buffer.dtype)},
                               {"shape", buffer.shape},
                               {"bytes", buffer.bytes()},
                               {"loop", buffer.loop}});
  }
  for (const auto& [element, contributors] : sheet.elements)
    json["elements"].emplace_back(element_json(sheet, element))["contributors"] =
        contributors_json(sheet, contributors);
  if (const std::optional<Comparison>& comparison = sheet.comparison) {
    json["comparison"] = {
        {"other", comparison->other},
        {"same", !comparison->differing},
        {"first_difference", comparison->differing ? element_json(sheet, *comparison->differing) : Json()},
        {"here", contributors_json(sheet, comparison->here)},
        {"there", contributors_json(sheet, comparison->there)}};
  }
  return json_text(json);
}

}  // namespace uir
