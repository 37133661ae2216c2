#include "runtime/settings.h"

#include "text/strings.h"
#include "uir/error.h"

namespace uir {
namespace {

std::string known_names(const Program& program, Op op) {
  std::vector<std::string> names;
  for (Id id : program.ids()) {
    if (name_of(program[id].op) == name_of(op) && names.size() < 20)
      names.push_back(excerpt(program[id].name));
  }
  return names.empty() ? "it has none" : "it has " + prose_list(names);
}

Id named(const Program& program, Op op, const std::string& name) {
  for (Id id : program.ids()) {
    if (name_of(program[id].op) == name_of(op) && program[id].name == name) return id;
  }
  return Id::None;
}

}  // namespace

Setting Setting::parse(const std::string& flag, const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size())
    throw input_error("{} {}: write it as NAME=VALUE", flag, excerpt(text));
  const size_t start = text.starts_with('%') ? 1 : 0;
  return {flag, text.substr(start, equals - start), text.substr(equals + 1)};
}

std::string Setting::text() const {
  return fmt::format("{} {}{}{}", flag, excerpt(name), value.empty() ? "" : "=",
                     excerpt(value, value.starts_with('[') ? 24 : 200));
}

Id param_named(const Analysis& analysis, const Setting& setting) {
  if (const Id id = named(analysis.program, Op::Param, setting.name); id != Id::None) return id;
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Param && !analysis.facts[id].faulty &&
        std::to_string(analysis.integers(id, Attr::Slot)[0]) == setting.name)
      return id;
  }
  throw input_error("{}: the program has no param '{}'; {}", setting.text(), excerpt(setting.name),
                    known_names(analysis.program, Op::Param));
}

Id size_named(const Program& program, const Setting& setting) {
  if (const Id id = named(program, Op::Size, setting.name); id != Id::None) return id;
  throw input_error("{}: the program has no size '{}'; {}", setting.text(), excerpt(setting.name),
                    known_names(program, Op::Size));
}

std::string sizes_text(const Analysis& analysis) {
  std::vector<std::string> sizes;
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Size)
      sizes.push_back(analysis[id].name + "=" + number_text(analysis.interval(id).lo));
  }
  return sizes.empty() ? "none" : join(sizes, " ");
}

}  // namespace uir
