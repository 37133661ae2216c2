// A statement's open ranges are those of its operands; a range adds itself, and an end takes its range away.
#include <fmt/core.h>

#include <iterator>
#include <map>

#include "verifier/flow/flow.h"

namespace uir {
namespace {

class RangeFinder {
 public:
  RangeFinder(Analysis& analysis, Diagnostics& diagnostics)
      : analysis_(analysis),
        program_(analysis.program),
        end_of_(analysis.placement.end_of),
        diagnostics_(diagnostics),
        visited_by_(program_.size(), Id::None) {
    end_of_ = IdMap<Id>(program_.size(), Id::None);
  }

  std::optional<OpenRanges> run() {
    for (Id id : program_.ids()) {
      std::vector<Id> ranges = inherited(id);
      const Op op = program_[id].op;
      if (op == Op::Range) ranges.push_back(id);
      if (op == Op::End) close(id, ranges);
      if (op == Op::Invalid) last_unreadable_ = id;
      if (ranges.size() > kMaxLoopDepth) {
        diagnostics_.report(
            Code::Limit, program_[id].where,
            fmt::format("too many loops are open here: the limit is {} nested loops", kMaxLoopDepth));
        return std::nullopt;
      }
      if (op == Op::Store || op == Op::End) {
        for (Id range : ranges) effects_in_[range].push_back(id);
      }
      const auto [entry, fresh] = set_numbers_.try_emplace(ranges, open_.sets.size());
      if (fresh) open_.sets.push_back(std::move(ranges));
      open_.set_of.add(entry->second);
    }
    for (Id id : program_.ids()) {
      if (program_[id].op == Op::Range && end_of_[id] == Id::None) report_unended(id);
    }
    return std::move(open_);
  }

 private:
  std::string name(Id id) const { return program_.spelling(id); }
  bool has_open(Id id, Id range) const { return std::ranges::binary_search(open_[id], range); }

  // Whether a line below the range could not be read. It may be the missing piece of that loop.
  bool in_doubt(Id range) const { return last_unreadable_ != Id::None && last_unreadable_ > range; }

  Diagnostic& report(Id culprit, Span where, std::string message) {
    analysis_.facts[culprit].faulty = true;
    return diagnostics_.report(Code::Loop, where, std::move(message));
  }

  std::vector<Id> inherited(Id id) {
    std::vector<Id> ranges;
    bool reported = false;
    for (const Operand& operand : program_[id].operands) {
      for (Id range : open_[operand.id]) {
        if (end_of_[range] == Id::None) {
          const auto place = std::ranges::lower_bound(ranges, range);
          if (place == ranges.end() || *place != range) ranges.insert(place, range);
        } else if (!std::exchange(reported, true)) {
          report_late_use(id, operand, range);
        }
      }
    }
    return ranges;
  }

  void report_late_use(Id id, const Operand& operand, Id range) {
    const bool ends_again = program_[id].op == Op::End && program_[id].operand(1) == range;
    const std::string message =
        ends_again
            ? fmt::format("{} is ended twice", name(range))
            : fmt::format("{} is used after the end of {}", name(operand.id),
                          operand.id == range ? "its loop" : "loop " + name(range) + ", which it depends on");
    report(id, operand.where, message)
        .note(fmt::format("{} ends on line {}", name(range), program_.line(end_of_[range])))
        .help(ends_again
                  ? "a loop has one end; join its effects with group"
                  : "move this line above the end, or store the value in the loop and load it afterwards");
  }

  void close(Id end, std::vector<Id>& ranges) {
    const Id effect = program_[end].operand(0);
    const Id range = program_[end].operand(1);
    if (program_[range].op != Op::Range) last_unreadable_ = end;
    if (program_[range].op != Op::Range || end_of_[range] != Id::None) return;
    end_of_[range] = end;
    std::erase(ranges, range);
    if (analysis_.facts[end].faulty || in_doubt(range) || program_[effect].op == Op::Invalid) {
      analysis_.facts[end].faulty = true;
    } else if (!has_open(effect, range)) {
      report(end, program_[end].operands[0].where,
             fmt::format("{} does not depend on {}, so it is not in that loop", name(effect), name(range)))
          .note("a store runs in the innermost loop whose counter it depends on, and once if there is none")
          .help(fmt::format("to repeat it, tie its view to the loop: after %view {}", name(range)));
    } else {
      check_members(end, range);
    }
    effects_in_.erase(range);
  }

  // Every store and end that has the range open must be among what its end depends on.
  void check_members(Id end, Id range) {
    mark_dependencies(end, range);
    const std::vector<Id>& members = effects_in_[range];
    for (auto member = members.rbegin(); member != members.rend(); ++member) {
      if (visited_by_[*member] == range) continue;
      report(
          end, program_[*member].where,
          fmt::format("{} depends on {}, but the end of that loop leaves it out", name(*member), name(range)))
          .note(fmt::format("{} ends on line {}", name(range), program_.line(end)))
          .help(fmt::format("end the loop on both effects: group {} {}", name(program_[end].operand(0)),
                            name(*member)));
      mark_dependencies(*member, range);
    }
  }

  void mark_dependencies(Id from, Id range) {
    for (std::vector<Id> work = {from}; !work.empty();) {
      const Id id = work.back();
      work.pop_back();
      for (const Operand& operand : program_[id].operands) {
        if (has_open(operand.id, range) && std::exchange(visited_by_[operand.id], range) != range)
          work.push_back(operand.id);
      }
    }
  }

  void report_unended(Id range) {
    analysis_.facts[range].faulty = true;
    if (in_doubt(range)) return;
    const std::vector<Id>& members = effects_in_[range];
    report(range, program_[range].where, fmt::format("the loop over {} is never ended", name(range)))
        .help(fmt::format("close it after its last effect: %done = end {} {}",
                          members.empty() ? "%effect" : name(members.back()), name(range)));
  }

  Analysis& analysis_;
  const Program& program_;
  IdMap<Id>& end_of_;
  Diagnostics& diagnostics_;
  OpenRanges open_;
  std::map<std::vector<Id>, uint32_t> set_numbers_;
  std::map<Id, std::vector<Id>> effects_in_;  // the stores and ends that have each range open
  IdMap<Id> visited_by_;
  Id last_unreadable_ = Id::None;
};

}  // namespace

std::optional<OpenRanges> find_open_ranges(Analysis& analysis, Diagnostics& diagnostics) {
  return RangeFinder(analysis, diagnostics).run();
}

}  // namespace uir
