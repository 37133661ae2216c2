#include "passes/gradient/gradient.h"

#include <algorithm>
#include <set>

#include "passes/gradient/activity.h"
#include "passes/gradient/layouts.h"
#include "passes/gradient/raise.h"
#include "passes/gradient/sweeps.h"
#include "text/strings.h"
#include "uir/error.h"
#include "verifier/verify.h"

namespace uir {
namespace {

std::vector<size_t> slots_named(const Analysis& analysis, const std::vector<std::string>& names) {
  if (names.empty()) throw input_error("a gradient needs at least one param to be taken with respect to");
  std::vector<std::string> params;
  for (Id param : analysis.params) params.push_back(analysis[param].name);
  std::vector<size_t> slots;
  for (std::string_view name : names) {
    if (name.starts_with('%')) name.remove_prefix(1);
    const size_t slot = std::ranges::find(params, name) - params.begin();
    if (slot == params.size()) {
      throw input_error("there is no param '{}' to take a gradient with respect to; the program has {}",
                        excerpt(name), params.empty() ? "none" : prose_list(params));
    }
    if (std::ranges::count(slots, slot) > 0)
      throw input_error("the gradient of %{} is asked for twice", name);
    if (const Id param = analysis.params[slot]; !is_float(analysis.dtype(param))) {
      throw GradientError(
          analysis[param].where,
          fmt::format("%{} holds {}, and only floats have gradients", name, name_of(analysis.dtype(param))),
          {"help: make it an f32 or f64 param"});
    }
    slots.push_back(slot);
  }
  return slots;
}

std::vector<size_t> float_outputs(const Analysis& analysis, Id chosen) {
  const std::vector<bool> stored = analysis.stored_slots();
  std::vector<size_t> slots;
  for (size_t slot = 0; slot < stored.size(); slot++) {
    if (stored[slot] && is_float(analysis.dtype(analysis.params[slot]))) slots.push_back(slot);
  }
  if (!slots.empty()) return slots;
  const auto output = std::ranges::find(stored, true);
  throw GradientError(
      analysis[output == stored.end() ? chosen : analysis.params[output - stored.begin()]].where,
      "the program stores to no float param, so it has no result to differentiate",
      {"help: store the result to an f32 or f64 param"});
}

std::set<std::string> public_names(const Analysis& analysis) {
  std::set<std::string> names;
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Param || is_size(analysis[id].op)) names.insert(analysis[id].name);
  }
  return names;
}

Program differentiate(const Analysis& source, const std::vector<size_t>& outputs,
                      const std::vector<size_t>& chosen, std::set<std::string> names, bool with_results) {
  autodiff::Sketch sketch;
  autodiff::Copier copies(source, sketch);
  size_t next_slot = source.params.size();
  const auto declare = [&](size_t slot, const char* suffix) {
    const Id param = source.params[slot];
    const std::string stem = fmt::format("d_{}{}", source[param].name, suffix);
    std::string name = stem;
    for (int count = 2; !names.insert(name).second; count++) name = fmt::format("{}_{}", stem, count);
    sketch.label(name, source[param].where);
    return std::pair(param, sketch.param(next_slot++, source.dtype(param), copies[param].shape()));
  };
  autodiff::GradientParams params;
  for (size_t slot : outputs)
    params.incoming.push_back(declare(slot, std::ranges::count(chosen, slot) > 0 ? "_after" : ""));
  for (size_t slot : chosen) params.outgoing.push_back(declare(slot, ""));
  params.with_results = with_results;
  write_sweeps(source, sketch, copies, params);
  return finished(sketch);
}

[[noreturn]] void refuse_result(const Program& result, const Diagnostic& error) {
  for (Id id : result.ids()) {
    const Statement& statement = result[id];
    if (error.code == Code::Limit && statement.op == Op::Alloc &&
        statement.name.find("_tape") != std::string::npos && statement.where.line == error.where.line) {
      throw GradientError(
          statement.where,
          "the gradient needs this load's value from every iteration, and they are too many to keep",
          {"its buffer is overwritten, so it cannot be read again", error.message,
           "help: if a loop's bound is loaded, limit it with min"});
    }
  }
  throw GradientError(error.where, "the gradient of this statement would not be a valid program",
                      {error.message});
}

}  // namespace

Program gradient_of(const Analysis& analysis, const std::vector<std::string>& with_respect_to,
                    bool with_results) {
  if (const std::optional<Analysis> plain = autodiff::with_plain_accesses(analysis))
    return gradient_of(*plain, with_respect_to, with_results);
  const std::vector<size_t> chosen = slots_named(analysis, with_respect_to);
  const std::vector<size_t> outputs = float_outputs(analysis, analysis.params[chosen[0]]);
  Diagnostics diagnostics;
  const auto verified = [&](Program program) {
    diagnostics = {};
    return analyse(std::move(program), diagnostics, Warnings::Skip);
  };

  // Tensors may be past a limit that their loops were not, so the loops are the second choice. They also
  // add an accumulation's terms in another order, which a result must not show.
  const IdMap<bool> accumulates = autodiff::accumulations_in(analysis);
  const bool may_raise =
      !with_results || std::ranges::none_of(analysis.placement.order, [&](Id id) { return accumulates[id]; });
  if (const Analysis raised = verified(autodiff::raise_loops(analysis));
      may_raise && diagnostics.error_count() == 0) {
    Analysis result = verified(differentiate(raised, outputs, chosen, public_names(analysis), with_results));
    if (diagnostics.error_count() == 0) return std::move(result.program);
  }
  Analysis result = verified(differentiate(analysis, outputs, chosen, public_names(analysis), with_results));
  if (diagnostics.error_count() > 0) refuse_result(result.program, diagnostics.all()[0]);
  return std::move(result.program);
}

}  // namespace uir
