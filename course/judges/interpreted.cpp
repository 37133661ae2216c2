#include "course/judges/interpreted.h"

#include <cctype>

#include "oracle/oracle.h"
#include "text/strings.h"

namespace uir {
namespace {

constexpr double kMostScratchBytes = 64 << 20;
constexpr double kMostValueElements = 1 << 24;

// The oracle makes room for some tensors before it counts their steps.
std::optional<Failure> too_large(const Analysis& analysis, uint64_t max_steps) {
  for (const Id id : analysis.program.ids()) {
    if (!is_buffer(analysis[id].op) || !analysis.is_sparse(id)) continue;
    return Failure{Grade::Outcome::Stopped,
                   fmt::format("{} on line {} has blocks=, but an exercise's memory is counted before it "
                               "runs, so its buffers are dense",
                               analysis.program.spelling(id), analysis.program.line(id)),
                   {"memory"}};
  }
  if (analysis.scratch_bytes() > kMostScratchBytes) {
    return Failure{Grade::Outcome::Stopped,
                   fmt::format("the program's allocs take {}, and the limit is {}",
                               bytes_text(analysis.scratch_bytes()), bytes_text(kMostScratchBytes)),
                   {"memory"}};
  }
  const double most = std::max(kMostValueElements, static_cast<double>(max_steps));
  double elements = 0;
  for (const Id id : analysis.placement.order) {
    if (analysis.facts[id].category != Category::Value) continue;
    elements += static_cast<double>(element_count(analysis.shape(id)));
    if (elements <= most) continue;
    return Failure{Grade::Outcome::Stopped,
                   fmt::format("with {}, the program's values have {:.0f} elements, and the limit is {:.0f}",
                               excerpt(analysis.program.spelling(id)), elements, most),
                   {"memory"}};
  }
  return std::nullopt;
}

// Each %name becomes %, since every student chooses other names.
std::string without_names(std::string_view message) {
  std::string text;
  for (const char c : message) {
    const bool in_name =
        text.ends_with('%') && (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_');
    if (!in_name) text += c;
  }
  return text;
}

}  // namespace

const Built& Interpreted::at(size_t sized) {
  if (const auto known = built_.find(sized); known != built_.end()) return known->second;
  Built& built = built_.emplace(sized, build_(sized)).first->second;
  if (const Analysis* analysis = std::get_if<Analysis>(&built)) {
    if (std::optional<Failure> failure = too_large(*analysis, reference_.sized[sized].max_steps))
      built = std::move(*failure);
  }
  return built;
}

CaseRun Interpreted::run(size_t sized, const Case& before) {
  const Built& built = at(sized);
  if (const Failure* failure = std::get_if<Failure>(&built)) return {.failure = *failure};
  try {
    Case slots = before;
    interpret(std::get<Analysis>(built), slots, {.max_steps = reference_.sized[sized].max_steps});
    return {std::move(slots)};
  } catch (const OutOfSteps& error) {
    return {.failure = Failure{Grade::Outcome::Stopped,
                               error.what(),
                               {.manner = "steps", .particulars = {without_names(error.what())}}}};
  }
}

Failure rejection(std::string message, std::vector<Diagnostic> diagnostics, const Source& source) {
  const Diagnostic& first = *std::ranges::find_if(diagnostics, &Diagnostic::is_error);
  // One slip of the finger is not another, so those messages must agree to the letter.
  const bool is_slip = first.code == Code::Syntax || first.code == Code::Name;
  Behaviour behaviour{fmt::format("{}: {}", name_of(first.code),
                                  is_slip ? first.message : without_numbers(without_names(first.message)))};
  const std::vector<std::string_view> lines = split(source.text, '\n');
  for (const Diagnostic& error : diagnostics) {
    if (!error.is_error()) continue;
    behaviour.telltales.push_back(without_names(error.message + error.label));
    const std::string whole = error.message + error.label + join(error.notes, "");
    behaviour.particulars.insert(behaviour.particulars.end(), {without_names(error.message + error.label),
                                                               without_numbers(without_names(whole)), whole});
    if (error.where.line < 1 || error.where.line > lines.size()) continue;
    const std::string_view line = lines[error.where.line - 1];
    behaviour.particulars.emplace_back(trim(line.substr(0, line.find('#'))));
  }
  return {Grade::Outcome::Rejected, std::move(message), std::move(behaviour), std::move(diagnostics)};
}

}  // namespace uir
