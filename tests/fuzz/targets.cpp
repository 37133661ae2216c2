#include "tests/fuzz/targets.h"

#include <map>

namespace uir::fuzz {

Target target_named(std::string_view name) {
  const std::map<std::string_view, Target> targets = {
      {"program", program},  {"schedule", schedule}, {"literal", literal},         {"table", table},
      {"npy", npy},          {"pnm", pnm},           {"framing", framing},         {"bundle", bundle},
      {"sparse", sparse},    {"manifest", manifest}, {"family", family},           {"cases", cases},
      {"sheet", sheet},      {"stage", stage},       {"folder", folder},           {"lesson", lesson},
      {"records", records},  {"homework", homework}, {"course_list", course_list}, {"times", times},
      {"download", download}};
  if (!targets.contains(name)) throw std::invalid_argument("there is no fuzz target " + std::string(name));
  return targets.at(name);
}

}  // namespace uir::fuzz
