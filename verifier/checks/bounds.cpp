// The bounds proof is one comparison of intervals. The rest of this file explains a failure: where the
// interval came from, an iteration that really leaves the buffer, and the cure.
#include <fmt/core.h>

#include "text/strings.h"
#include "uir/math/evaluate.h"
#include "uir/printer.h"
#include "verifier/checks/checks.h"
#include "verifier/checks/witness.h"

namespace uir {
namespace {

// `taken` elements from `offset` on must lie within one axis of `source`.
struct Obligation {
  Id statement;
  Operand offset;
  Id source;
  size_t axis;
  Formula taken = 1;
};

struct ViewUse {
  bool loaded = false;
  bool stored = false;
};

class BoundsChecker {
 public:
  BoundsChecker(const Analysis& analysis, const OpenRanges& open, Diagnostics& diagnostics)
      : analysis_(analysis),
        program_(analysis.program),
        open_(open),
        diagnostics_(diagnostics),
        search_(analysis) {}

  void check(Id id) {
    const Statement& statement = program_[id];
    if (analysis_.facts[id].faulty) return;
    if (statement.op == Op::Shrink) {
      const Extents taken = analysis_.taken_by(id);
      for (size_t axis = 0; axis < taken.size(); axis++)
        prove({id, statement.operands[axis + 1], statement.operand(0), axis, taken[axis]});
    } else if (statement.op == Op::Gather) {
      const size_t first = statement.find(Attr::Axis) ? analysis_.axis(id) : 0;
      for (size_t k = 1; k < statement.operands.size(); k++)
        prove({id, statement.operands[k], statement.operand(0), first + k - 1});
    } else if (is_leaf(statement.op)) {
      for (size_t axis = 0; axis + 1 < statement.operands.size(); axis++)
        prove({id, statement.operands[axis + 1], statement.operand(0), axis});
    } else if (statement.op == Op::Scatter) {
      for (size_t axis = 0; axis + 1 < statement.operands.size(); axis++)
        prove({id, statement.operands[axis], id, axis});
    }
  }

 private:
  std::string name(Id id) const { return excerpt(program_.spelling(id)); }

  Extents room_for(const Obligation& obligation) const {
    return is_leaf(program_[obligation.statement].op)
               ? Extents(analysis_.leaf_counts(analysis_.facts[obligation.source].buffer))
               : analysis_.extents(obligation.source);
  }

  void prove(const Obligation& obligation) {
    const Formula last = room_for(obligation)[obligation.axis] - obligation.taken;
    Reach offset = analysis_.reach(obligation.offset.id);
    if (offset.is_within(last)) return;
    // Only the sizes count at which its loops run.
    for (const Id range : open_[obligation.statement]) offset = offset + analysis_.reach(range) * Reach();
    if (offset.is_within(last)) return;
    const auto may_never_run = [&](Id range) {
      return !analysis_.has_interval(range) || analysis_.interval(program_[range].operand(0)).hi <= 0;
    };
    if (std::ranges::none_of(open_[obligation.statement], may_never_run)) report(obligation, last);
  }

  void report(const Obligation& obligation, const Formula& last) {
    const Id offset = obligation.offset.id;
    const Extents shape = room_for(obligation);
    const Fact& fact = analysis_.facts[obligation.source];
    const std::string source = name(fact.category == Category::View ? fact.base : obligation.source);
    const char* subject = program_[obligation.statement].op != Op::Shrink ? "index"
                          : fact.category == Category::View               ? "view"
                                                                          : "part";
    std::string room = fmt::format(
        "{}{} has {}", shape.size() > 1 ? fmt::format("axis {} of ", obligation.axis) : "", source,
        is_leaf(program_[obligation.statement].op) ? counted(shape[obligation.axis].most(), "leaf", "leaves")
                                                   : elements_text(shape[obligation.axis]));
    if (obligation.taken != 1) room += fmt::format(" and {} are taken", obligation.taken.text());

    Diagnostic& error = diagnostics_.report(Code::Bounds, obligation.offset.where,
                                            fmt::format("this {} may fall outside {}", subject, source));
    if (last.most() < 0) {
      error.labelled(room + ", so no offset fits").help("take a smaller shape");
      return;
    }
    error.labelled(fmt::format("in {}, but {}, so it must be in [0, {}]", analysis_.reach(offset).text(),
                               room, last.text()));
    if (program_[offset].op == Op::Literal) return;
    const std::vector<Id> lines = derivation(offset);
    for (Id id : lines) error.note(step_text(id));
    // With free sizes, the example comes from a size at which it fails.
    const Witness witness =
        analysis_.free_sizes.empty()
            ? search_.find(obligation.statement, offset, {0, last.constant}, open_[obligation.statement])
            : Witness();
    if (witness.outcome == Witness::Outcome::Found && !witness.inputs.empty())
      error.note(witness_text(witness));
    if (witness.outcome == Witness::Outcome::NoneExists)
      error.note("no iteration really leaves, but the proof goes by intervals alone");
    for (Id id : lines) {
      if (const std::string lesson = lesson_of(id); !lesson.empty()) {
        error.note(lesson);
        break;
      }
    }
    error.help(cure(obligation, last, witness));
  }

  // The nearest few lines that the offset's interval comes from.
  std::vector<Id> derivation(Id offset) const {
    std::vector<Id> lines = {offset};
    for (size_t k = 0; k < lines.size(); k++) {
      if (program_[lines[k]].op == Op::Load) continue;
      for (const Operand& operand : program_[lines[k]].operands) {
        const bool plain = is_constant(program_[operand.id].op) || program_[operand.id].op == Op::Range;
        const bool telling = analysis_.has_interval(operand.id) &&
                             analysis_.dtype(operand.id) != DType::Bool && !analysis_.is_sized(operand.id);
        if (!plain && telling && lines.size() < 4 && std::ranges::count(lines, operand.id) == 0)
          lines.push_back(operand.id);
      }
    }
    return lines;
  }

  std::string step_text(Id id) const {
    std::vector<std::string> operands;
    for (const Operand& operand : program_[id].operands) {
      if (program_[operand.id].op == Op::Literal || !analysis_.has_interval(operand.id)) continue;
      operands.push_back(fmt::format("{} in {}", name(operand.id), analysis_.reach(operand.id).text()));
    }
    return fmt::format("{}{} (line {})", excerpt(statement_text(program_, id), 100),
                       operands.empty() ? "" : ", with " + prose_list(operands), program_.line(id));
  }

  std::string witness_text(const Witness& witness) const {
    std::vector<std::string> parts;
    parts.reserve(witness.inputs.size());
    for (const auto& [id, value] : witness.inputs)
      parts.push_back(name(id) + " = " + value_text(analysis_.dtype(id), value));
    return fmt::format("for example, {} give{} {}", prose_list(parts), parts.size() == 1 ? "s" : "",
                       number_text(witness.offset));
  }

  // The interval rule that most often surprises, if this line shows one.
  std::string lesson_of(Id id) const {
    const Statement& statement = program_[id];
    const std::string_view dtype = name_of(analysis_.dtype(id));
    if (analysis_.facts[id].may_wrap) return fmt::format("{} may wrap, so it can be any {}", name(id), dtype);
    if (statement.op == Op::Where)
      return "a where never narrows: its interval holds both arms, whatever the condition";
    if (statement.op == Op::Load && !analysis_.is_partial(id))
      return fmt::format("a loaded value can be any {}", dtype);
    if (statement.op == Op::Mod && analysis_.interval(id).lo < 0)
      return "a remainder has the sign of its left operand, so raise that to 0 with max first";
    if (statement.op == Op::Cast && is_float(analysis_.operand_dtype(id)))
      return fmt::format("a float has no interval, so its cast can be any {}", dtype);
    return "";
  }

  // Whether stores go through this view, or through views of it, and no load does.
  bool is_only_stored_to(Id view) const {
    if (!uses_) uses_ = view_uses();
    return (*uses_)[view].stored && !(*uses_)[view].loaded;
  }

  IdMap<ViewUse> view_uses() const {
    IdMap<ViewUse> uses(program_.size());
    for (Id id : program_.ids_backwards()) {
      const Statement& statement = program_[id];
      if (analysis_.facts[id].faulty || statement.operands.empty()) continue;
      ViewUse& source = uses[statement.operand(0)];
      const bool is_view = analysis_.facts[id].category == Category::View;
      source.loaded |= statement.op == Op::Load || (is_view && uses[id].loaded);
      source.stored |= statement.op == Op::Store || (is_view && uses[id].stored);
    }
    return uses;
  }

  // How to keep a clamped access from changing the result.
  std::string masking(Id access) const {
    const Statement& statement = program_[access];
    if (statement.op == Op::Gather) return "mask the gathered value with where";
    if (statement.op != Op::Scatter)
      return is_only_stored_to(access) ? "give the store a gate that is false when it was outside"
                                       : "mask the loaded value with where";
    const DType dtype = analysis_.dtype(access);
    return fmt::format("use where to scatter {} in place of the value when it was outside",
                       value_text(dtype, identity_of(statement.fold_op(), dtype)));
  }

  std::string cure(const Obligation& obligation, const Formula& highest, const Witness& witness) const {
    const Id offset = obligation.offset.id;
    const char* noun = program_[obligation.statement].op == Op::Shrink ? "offset" : "index";
    const Reach found = analysis_.reach(offset);
    const std::string last = highest.is_constant() ? highest.text() : fmt::format("({})", highest.text());
    if (analysis_.is_sized(offset)) return fmt::format("use an {} in [0, {}]", noun, highest.text());
    const std::string clamp = found.interval.lo >= 0 ? fmt::format("min {} {}", name(offset), last)
                              : at_most(found.hi(), highest)
                                  ? fmt::format("max {} 0", name(offset))
                                  : fmt::format("max {} 0, then min with {}", name(offset), last);
    if (witness.outcome == Witness::Outcome::NoneExists)
      return fmt::format("clamp the {} ({}), which changes no result", noun, clamp);
    if (program_[offset].op == Op::Range)
      return fmt::format("if this is the right counter, give its loop a bound of at most {}",
                         (highest + 1).text());
    return fmt::format("if the {} is right, clamp it ({}) and {}", noun, clamp,
                       masking(obligation.statement));
  }

  const Analysis& analysis_;
  const Program& program_;
  const OpenRanges& open_;
  Diagnostics& diagnostics_;
  WitnessSearch search_;
  mutable std::optional<IdMap<ViewUse>> uses_;  // found at the first error that asks
};

}  // namespace

void check_bounds(const Analysis& analysis, const OpenRanges& open, Diagnostics& diagnostics) {
  BoundsChecker checker(analysis, open, diagnostics);
  for (Id id : analysis.program.ids()) checker.check(id);
}

}  // namespace uir
