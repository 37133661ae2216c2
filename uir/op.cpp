#include "uir/op.h"

#include <fmt/core.h>

#include <vector>

#include "text/strings.h"

namespace uir {
namespace {

constexpr std::array<std::string_view, 6> kKinds = {"serial",   "unroll", "vector",
                                                    "parallel", "block",  "thread"};
constexpr std::array<std::string_view, 4> kModes = {"constant", "edge", "reflect", "wrap"};
constexpr std::array<std::string_view, 6> kFolds = {"add", "mul", "min", "max", "and", "or"};
constexpr std::array<std::string_view, 2> kTruths = {"false", "true"};

constexpr auto kDTypeNames = [] {
  std::array<std::string_view, kDTypes.size()> names;
  std::ranges::transform(kDTypes, names.begin(), &DTypeInfo::name);
  return names;
}();

constexpr std::array<AttrInfo, 29> kAttrs = {{
    {"slot", AttrForm::Integer},         {"dtype", AttrForm::Word, kDTypeNames},
    {"shape", AttrForm::Integers},       {"kind", AttrForm::Word, kKinds},
    {"axes", AttrForm::Integers},        {"axis", AttrForm::Integer},
    {"before", AttrForm::Integers},      {"after", AttrForm::Integers},
    {"mode", AttrForm::Word, kModes},    {"value", AttrForm::Constant},
    {"stride", AttrForm::Integers},      {"dilation", AttrForm::Integers},
    {"op", AttrForm::Word, kFolds},      {"keep", AttrForm::Word, kTruths},
    {"zeroed", AttrForm::Word, kTruths}, {"stream", AttrForm::Word, kTruths},
    {"threads", AttrForm::Integer},      {"like", AttrForm::Tensor},
    {"wide", AttrForm::Word, kTruths},   {"min", AttrForm::Integer},
    {"max", AttrForm::Integer},          {"multiple", AttrForm::Integer},
    {"strided", AttrForm::Integers},     {"at", AttrForm::Integer},
    {"bits", AttrForm::Integer},         {"scale", AttrForm::Constant},
    {"signed", AttrForm::Word, kTruths}, {"mask", AttrForm::Tensor},
    {"blocks", AttrForm::Lists},
}};

OpInfo with_usage_read(OpInfo op) {
  bool repeats = false;
  for (std::string_view part : split(op.usage, ' ')) {
    if (part.empty()) continue;
    const bool optional = part.starts_with('[');
    if (optional) part.remove_prefix(1);
    if (std::optional<Attr> key = attr_named(part.substr(0, part.find('=')))) {
      if (part.find('=') != std::string_view::npos) {
        op.allowed |= 1U << static_cast<unsigned>(*key);
        if (!optional) op.required |= 1U << static_cast<unsigned>(*key);
        continue;
      }
    }
    op.max_operands++;
    if (!optional) op.min_operands++;
    repeats |= part.find("...") != std::string_view::npos;
  }
  if (repeats) op.max_operands = SIZE_MAX;
  return op;
}

}  // namespace

std::span<const OpInfo> all_ops() {
#define UIR_ROW(op, name, op_class, domain, rounding, usage, summary) \
  with_usage_read({Op::op, name, OpClass::op_class, Domain::domain, Rounding::rounding, usage, summary}),
  static const std::array table = {UIR_OPS(UIR_ROW)};
#undef UIR_ROW
  return table;
}

std::span<const AttrInfo> all_attrs() { return kAttrs; }

std::optional<Op> op_named(std::string_view name) {
  for (const OpInfo& op : all_ops()) {
    if (op.name == name && op.op_class != OpClass::Internal) return op.op;
  }
  return std::nullopt;
}

std::optional<Attr> attr_named(std::string_view name) {
  for (size_t k = 0; k < kAttrs.size(); k++) {
    if (kAttrs[k].name == name) return static_cast<Attr>(k);
  }
  return std::nullopt;
}

std::string usage_of(Op op) { return std::string(trim(fmt::format("{} {}", name_of(op), info(op).usage))); }

std::string meaning_of(Op op) {
  if (info(op).domain == Domain::Any) return std::string(info(op).summary);
  return fmt::format("{} It takes {}.", info(op).summary, name_of(info(op).domain));
}

bool holds(Domain domain, DType dtype) {
  switch (domain) {
    case Domain::Numbers: return dtype != DType::Bool;
    case Domain::Integers: return is_integer(dtype);
    case Domain::Floats: return is_float(dtype);
    case Domain::Logical: return !is_float(dtype);
    case Domain::Any: break;
  }
  return true;
}

std::string_view name_of(Domain domain) {
  constexpr std::array<std::string_view, 5> kNames = {"any dtype", "numbers", "integers", "floats",
                                                      "integers or bool"};
  return kNames[static_cast<size_t>(domain)];
}

}  // namespace uir
