// The routes behind the editor: they check, run and compile the program in a request.
#include <algorithm>
#include <functional>
#include <set>

#include "inspect/intervals.h"
#include "inspect/line_map.h"
#include "lab/routes/request.h"
#include "lab/routes/routes.h"
#include "oracle/counts.h"
#include "passes/auto/auto_schedule.h"
#include "passes/schedule/schedule.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/error.h"
#include "uir/printer.h"

namespace uir::serve {
namespace {

constexpr size_t kMostMarked = 100;
constexpr int64_t kMostElementsSent = 4096;

// A diagnostic counts code points, and a browser UTF-16 units.
size_t browser_column(std::string_view line, size_t code_points) {
  size_t units = 0;
  for (; code_points > 0 && !line.empty(); code_points--) units += take_code_point(line) > 0xffff ? 2 : 1;
  return units + code_points;
}

Json marked_diagnostics(std::vector<Diagnostic> diagnostics, const Source& source) {
  if (diagnostics.size() > kMostMarked) {
    std::stable_partition(diagnostics.begin(), diagnostics.end(), std::mem_fn(&Diagnostic::is_error));
    diagnostics.resize(kMostMarked);
  }
  const std::vector<std::string_view> lines = split(source.text, '\n');
  Json list = json_of(diagnostics);
  for (size_t k = 0; k < diagnostics.size(); k++) {
    const Span where = diagnostics[k].where;
    const std::string_view line = where.line >= 1 && where.line <= lines.size() ? lines[where.line - 1] : "";
    const size_t before = std::max(where.column, 1U) - 1;
    list[k]["from"] = browser_column(line, before);
    list[k]["to"] = browser_column(line, before + std::max(where.length, 1U));
  }
  return list;
}

Json lines_json(const Analysis& analysis) {
  Json lines = Json::array();
  for (const LineFacts& line : line_facts(analysis)) {
    const bool whole = analysis.has_interval(line.id) &&
                       analysis.facts[line.id].interval == Interval::whole(analysis.dtype(line.id));
    lines.push_back({{"line", line.line},
                     {"name", line.name},
                     {"type", line.type},
                     {"interval", line.interval},
                     {"whole", whole},
                     {"runs", line.runs}});
  }
  return lines;
}

Json params_json(const Analysis& analysis) {
  const std::vector<bool> stored = analysis.stored_slots();
  Json params = Json::array();
  for (size_t slot = 0; slot < stored.size(); slot++) {
    const Id param = analysis.params[slot];
    params.push_back({{"name", analysis[param].name},
                      {"type", type_text(analysis.dtype(param), analysis.shape(param))},
                      {"dtype", name_of(analysis.dtype(param))},
                      {"shape", analysis.shape(param)},
                      {"stored", stored[slot]}});
  }
  return params;
}

CodeForm requested_form(const Json& request) {
  const std::string target = text_field(request, "target");
  if (target == "uir") return CodeForm::Uir;
  if (target == "c") return CodeForm::C;
  if (target == "cuda") return CodeForm::Cuda;
  throw input_error("the target cannot be '{}'; it is uir, c or cuda", excerpt(target));
}

std::optional<Schedule> requested_schedule(const Json& request, const Analysis& analysis,
                                           const PassOptions& options) {
  const std::string text = text_field(request, "schedule", "");
  const bool optimize = request.value("optimize", false);
  if (optimize && !text.empty()) throw input_error("ask for optimize or for a schedule, and not for both");
  if (optimize) return automatic_schedule(analysis, options);
  if (text.empty()) return std::nullopt;
  return schedule_from(text);
}

}  // namespace

Json check_route(const Json& request) {
  try {
    const BoundProgram program = requested_program(request);
    return {{"ok", true},
            {"diagnostics", marked_diagnostics(program.warnings(), program.source())},
            {"lines", lines_json(program.general())},
            {"params", params_json(program.analysis())},
            {"sizes", sizes_json(program.analysis())}};
  } catch (const Rejected& rejected) {
    return {{"ok", false},
            {"diagnostics", marked_diagnostics(rejected.diagnostics, rejected.source)},
            {"lines", lines_json(*rejected.analysis)},
            {"params", Json::array()},
            {"sizes", sizes_json(*rejected.analysis)}};
  }
}

Json run_route(const Json& request) {
  BoundProgram program = requested_program(request);
  const Analysis& analysis = program.analysis();
  std::vector<Tensor> slots = program.slots();
  const Tally tally = interpret(analysis, slots, {.max_steps = kMostSteps});
  Json params = params_json(analysis);
  for (size_t slot = 0; slot < slots.size(); slot++) {
    const Tensor& tensor = slots[slot];
    const bool truncated = tensor.size() > kMostElementsSent;
    const auto element = [&](int64_t k) { return value_text(tensor.dtype(), tensor.get(k)); };
    params[slot]["value"] = truncated ? nested_text({kMostElementsSent}, element) : tensor.text();
    params[slot]["truncated"] = truncated;
  }
  return {{"params", params},
          {"counts", counts_text(analysis, counts_of(analysis, tally))},
          {"diagnostics", json_of(program.warnings())}};
}

Json compile_route(const Json& request) {
  const CodeForm form = requested_form(request);
  const BoundProgram program = requested_program(request);
  const PassOptions options{.gpu = form == CodeForm::Cuda ? std::optional(arch_named(kDefaultArch))
                                                          : std::nullopt};
  const std::optional<Schedule> schedule = requested_schedule(request, program.general(), options);
  std::vector<std::string> remarks;
  const Remark remark = [&](const std::string& text) { remarks.push_back(text); };
  const Lowered lowered = compile(program.general(), schedule ? &*schedule : nullptr, options, remark);
  const MappedText mapped =
      mapped_text(program.general(), lowered.analysis, form, {options.gpu, options.relaxed_math, remark});
  return {{"text", mapped.text},
          {"map", mapped.source_lines},
          {"schedule", schedule ? schedule_text(*schedule) : ""},
          {"remarks", remarks},
          {"diagnostics", json_of(program.warnings())}};
}

Json words_route(const Json& /*request*/) {
  std::vector<std::string_view> ops = {"call", "func", "return", "use"};
  for (const OpInfo& op : all_ops()) {
    if (op.op_class != OpClass::Internal) ops.push_back(op.name);
  }
  std::vector<std::string_view> attributes;
  std::set<std::string_view> choices;
  for (const AttrInfo& attribute : all_attrs()) {
    attributes.push_back(attribute.name);
    if (&attribute != &info(Attr::DType)) choices.insert(attribute.words.begin(), attribute.words.end());
  }
  std::vector<std::string_view> directives;
  for (const DirectiveForm& directive : directive_forms()) directives.push_back(directive.name);
  const std::span<const std::string_view> dtypes = info(Attr::DType).words;
  return {{"ops", ops},
          {"attributes", attributes},
          {"dtypes", std::vector(dtypes.begin(), dtypes.end())},
          {"choices", choices},
          {"directives", directives}};
}

}  // namespace uir::serve
