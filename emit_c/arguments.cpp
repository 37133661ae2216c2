#include "emit_c/arguments.h"

#include "text/strings.h"

namespace uir {
namespace {

constexpr std::string_view kOverlaps =
    R"(/* Each axis must step over all that the axes with smaller strides cover. */
static int uir_overlaps(int rank, const int64_t *extents, const int64_t *strides) {
  for (int axis = 0; axis < rank; axis++) {
    const double own = fabs((double)strides[axis]);
    double covered = 0;
    for (int other = 0; other < rank; other++) {
      const double step = fabs((double)strides[other]);
      if (step < own || (step == own && other > axis)) covered += step * (double)(extents[other] - 1);
    }
    if (extents[axis] > 1 && own <= covered) return 1;
  }
  return 0;
}
)";

}  // namespace

std::vector<NumberArgument> Arguments::all() const {
  std::vector<NumberArgument> arguments;
  arguments.reserve(analysis_.free_sizes.size());
  for (const FreeSize& size : analysis_.free_sizes)
    arguments.push_back({"int32_t", names_[size.id], size.range_text()});
  for (const Id param : analysis_.params) {
    for (const size_t axis : analysis_.strided_axes(param))
      arguments.push_back({"int64_t", stride(param, axis),
                           fmt::format("elements from one index to the next along axis {}", axis)});
  }
  return arguments;
}

std::string Arguments::text(const Formula& formula) const {
  if (formula.is_constant()) return number_text(formula.constant);
  const std::string text =
      formula.text([&](const FreeSize& size) { return "(int64_t)" + names_[size.id]; }, "uir_");
  for (const auto& [name, wins] : {std::pair("uir_min", '<'), std::pair("uir_max", '>')}) {
    if (text.find(name) == std::string::npos) continue;
    prelude_.define(name, [&, name = name, wins = wins] {
      return fmt::format("{} inline int64_t {}(int64_t a, int64_t b) {{ return a {} b ? a : b; }}\n",
                         prelude_.dialect == Dialect::C ? "static" : "__host__ __device__", name, wins);
    });
  }
  return text.find_first_of(" /") == std::string::npos ? text : "(" + text + ")";
}

std::string Arguments::text(Id buffer, const Pitch& pitch) const {
  if (!pitch.strided_axis) return text(pitch.factor);
  return stride(buffer, *pitch.strided_axis) + (pitch.factor == 1 ? "" : " * " + text(pitch.factor));
}

void Arguments::declare_layout(CodeText& code, Id param) const {
  std::vector<std::string> extents;
  std::vector<std::string> strides;
  const Extents shape = analysis_.extents(param);
  const std::vector<size_t> given = analysis_.strided_axes(param);
  Pitch pitch;
  for (size_t axis = shape.size(); axis-- > 0; pitch.factor = pitch.factor * shape[axis]) {
    if (std::ranges::count(given, axis) > 0) pitch = {1, axis};
    extents.insert(extents.begin(), text(shape[axis]));
    strides.insert(strides.begin(), text(param, pitch));
  }
  code.line("const int64_t uir_extents_{0}[] = {{{1}}}, uir_strides_{0}[] = {{{2}}};", names_[param],
            join(extents, ", "), join(strides, ", "));
}

void Arguments::print_checks(CodeText& code, std::string_view bad_size, std::string_view overlap) const {
  for (const FreeSize& size : analysis_.free_sizes) {
    const std::string& name = names_[size.id];
    std::vector<std::string> faults;
    if (size.least > INT32_MIN) faults.push_back(fmt::format("{} < {}", name, size.least));
    if (size.most < INT32_MAX) faults.push_back(fmt::format("{} > {}", name, size.most));
    if (size.multiple > 1) faults.push_back(fmt::format("{} % {} != 0", name, size.multiple));
    faults.empty() ? code.line("(void){};", name)
                   : code.line("if ({}) return {};", join(faults, " || "), bad_size);
  }
  const std::vector<bool> stored = analysis_.stored_slots();
  for (size_t slot = 0; slot < stored.size(); slot++) {
    const Id param = analysis_.params[slot];
    if (!stored[slot] || analysis_.strided_axes(param).empty()) continue;
    prelude_.include("math.h");
    prelude_.define("uir_overlaps", [] { return std::string(kOverlaps); });
    code.open("");
    declare_layout(code, param);
    code.line("if (uir_overlaps({0}, uir_extents_{1}, uir_strides_{1})) return {2};",
              analysis_.shape(param).size(), names_[param], overlap);
    code.close();
  }
}

std::string Arguments::dense_inside() const {
  std::vector<std::string> tests;
  for (const Id param : analysis_.params) {
    const Extents shape = analysis_.extents(param);
    for (const size_t axis : inner_strided_axes(analysis_, param))
      tests.push_back(
          fmt::format("{} == {}", stride(param, axis), axis + 1 == shape.size() ? "1" : text(shape.back())));
  }
  return join(tests, " && ");
}

}  // namespace uir
