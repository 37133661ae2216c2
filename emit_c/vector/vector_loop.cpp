// A value that is the same in all lanes, or that differs between them by constants, stays a scalar: lane 0's.
// That is what makes a load contiguous, or a shuffle, and not a gather. An alloc of the loop becomes an array
// of vectors.
#include "emit_c/vector/vector_loop.h"

#include "emit_c/leaves.h"
#include "emit_c/vector/gather_runs.h"
#include "emit_c/vector/instruction_order.h"
#include "emit_c/vector/lane_analysis.h"
#include "emit_c/vector/vector_ops.h"
#include "text/strings.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

// The two words, if this is the sum of the products of their halves, as the `pair` directive spells it.
std::optional<std::pair<Id, Id>> paired_words(const Analysis& analysis, Id sum) {
  const auto under = [&](Op op, Id id, size_t operand) {
    const bool is_shift = op == Op::Shl || op == Op::Shr;
    const bool matches = id != Id::None && analysis[id].op == op && analysis.dtype(id) == DType::I32 &&
                         (!is_shift || analysis.interval(analysis[id].operand(1)) == Interval::point(16));
    return matches ? analysis[id].operand(operand) : Id::None;
  };
  const auto word = [&](size_t factor) {
    const Id of_low = under(Op::Shl, under(Op::Shr, under(Op::Mul, under(Op::Add, sum, 0), factor), 0), 0);
    return of_low == under(Op::Shr, under(Op::Mul, under(Op::Add, sum, 1), factor), 0) ? of_low : Id::None;
  };
  return word(0) != Id::None && word(1) != Id::None ? std::optional(std::pair(word(0), word(1)))
                                                    : std::nullopt;
}

class VectorLoop {
 public:
  VectorLoop(Printer& printer, Id range, int lanes)
      : printer_(printer),
        analysis_(printer.analysis),
        code_(printer.code),
        ops_(printer.prelude, printer.code, lanes),
        forms_(analysis_, range, lanes, printer.dense_inside),
        range_(range),
        lanes_(lanes) {}

  bool is_printable() const {
    constexpr double kMostPrivateBytes = 16 << 10;
    double private_bytes = 0;
    for (Id id : analysis_.placement.inside(range_)) {
      if (analysis_[id].op == Op::Range && !forms_.is_uniform(analysis_[id].operand(0))) return false;
      if (needs_one_lane(id)) return false;
      if (analysis_[id].op == Op::Alloc) private_bytes += analysis_.bytes_in(id) * lanes_;
      if (printer_.scratch.threaded_loops.contains(id) || printer_.scratch.spots.contains(id)) return false;
    }
    return private_bytes <= kMostPrivateBytes;
  }

  void print() {
    code_.open("");
    code_.remark(fmt::format("{} lanes at once", lanes_));
    std::set<Id> tables;  // whose elements become literals here, which may leave them unused
    for (const auto& [id, words] : forms_.all_known()) {
      printer_.spell(id, c_literal(printer_.prelude, analysis_.dtype(id), words[0]));
      if (analysis_[id].op == Op::Shrink && !analysis_.is_scalar(analysis_[id].operand(0)))
        tables.insert(analysis_[id].operand(0));
    }
    for (Id table : tables) code_.line("(void){};", printer_.name(table));
    for (const GatherRun& run : gather_runs(printer_, forms_, range_, lanes_)) {
      for (Id id : run) run_of_[id] = run;
    }
    Id waiting = Id::None;  // a recipe that has just been printed, whose steps can take turns with another's
    size_t its_start = 0;
    for (Id id : instruction_order(analysis_, range_, [&](Id id) { return !forms_.offsets(id); })) {
      if (forms_.known(id) || printer_.is_folded_away(id)) continue;
      const size_t start = code_.text().size();
      print(id);
      const bool is_recipe = has_recipe(analysis_[id].op) && !forms_.offsets(id);
      const bool is_second = is_recipe && waiting != Id::None &&
                             std::ranges::count(analysis_[id].operands, waiting, &Operand::id) == 0;
      if (is_second) code_.weave(its_start, start);
      waiting = is_recipe && !is_second ? id : Id::None;
      its_start = start;
    }
    printer_.close_loop(range_);
  }

 private:
  // An atomic, or what has to do with a leaf that the lanes do not share.
  bool needs_one_lane(Id id) const {
    const Statement& statement = analysis_[id];
    const auto varies = [&](const Operand& operand) { return !forms_.is_uniform(operand.id); };
    if (is_leaf(statement.op) || statement.op == Op::Origin)
      return std::ranges::any_of(statement.operands, varies);
    if (statement.op != Op::Store)
      return statement.op == Op::Leaves || statement.is_sparse() || statement.find(Attr::Mask);
    return !analysis_.overwrites(id) || statement.deactivates ||
           (analysis_.is_sparse(id) && statement.gate() != Id::None && !forms_.is_uniform(statement.gate()));
  }

  Lanes lanes_of(Id id) {
    const DType dtype = analysis_.dtype(id);
    if (forms_.is_uniform(id))
      return ops_.spread(
          dtype, printer_.value(id),
          is_constant(analysis_[id].op) ? std::optional(analysis_.elements(id)[0]) : std::nullopt);
    if (const std::optional<std::vector<Word>> words = forms_.known(id)) return ops_.listed(dtype, *words);
    if (const LaneOffsets offsets = forms_.offsets(id)) return ops_.offset_from(printer_.name(id), *offsets);
    return ops_.named(dtype, printer_.name(id));
  }

  // The element of lane 0, for a view whose lanes lie at fixed distances; for a private one, the whole
  // vector.
  std::string first_element(Id view) {
    return fmt::format("{}[{}]", printer_.array_of(view),
                       printer_.position_of(view, [&](Id id) { return printer_.value(id); }));
  }

  std::string lane_element(Id view) {
    const std::string position = printer_.position_of(view, [&](Id id) { return lanes_of(id).lane; });
    return fmt::format("{}[{}]{}", printer_.array_of(view), position,
                       forms_.is_private(view) ? "[uir_l]" : "");
  }

  void print(Id id) {
    const auto origin = printer_.printing(id);
    const Statement& statement = analysis_[id];
    if (statement.op == Op::Range) return open_loop(id);
    if (statement.op == Op::End) return code_.close();
    if (statement.op == Op::Alloc) {
      code_.line("{0} {1}[{2}] = {{{{0}}}}; (void){1};", ops_.type(analysis_.dtype(id)), printer_.name(id),
                 element_count(analysis_.shape(id)));
    } else if (statement.op == Op::Store) {
      print_store(id);
    } else if (forms_.offsets(id)) {
      return printer_.print_statement(id);
    } else if (!is_arithmetic(statement.op)) {
      refresh_leaf(printer_, id);
      print_load(id);
    } else {
      std::vector<Lanes> operands;
      operands.reserve(statement.operands.size());
      for (const Operand& operand : statement.operands) operands.push_back(lanes_of(operand.id));
      if (const auto words = paired_words(analysis_, id)) {
        ops_.define_by_pairs(printer_.name(id), lanes_of(words->first), lanes_of(words->second), operands);
      } else {
        ops_.define(printer_.name(id), printer_.operation(id), operands);
      }
    }
    printer_.annotate(id);
  }

  // The clamped index that may show the lanes' elements to be neighbours, if there is one. A constant
  // that is added to it is left out, since that sum may have no variable.
  Id clamp_of_neighbours(Id view) const {
    const bool may_be_whole = element_count(place_of(analysis_, view, Within::Leaf).frame.most()) >= lanes_ &&
                              !forms_.is_private(view) && analysis_.dtype(view) != DType::Bool;
    const Id index = may_be_whole ? forms_.clamped_index(view) : Id::None;
    return index == Id::None ? index : printer_.folded({.terms = {{index, 1}}}).terms.begin()->first;
  }

  // Whether the gate is open for all lanes if it is for the first and the last.
  bool is_open_between_its_ends(Id gate) const {
    const Statement& test = analysis_[gate];
    const auto all_operands = [&](auto passes) {
      return std::ranges::all_of(test.operands, passes, &Operand::id);
    };
    if (forms_.is_uniform(gate)) return true;
    if (test.op == Op::And) return all_operands([&](Id id) { return is_open_between_its_ends(id); });
    return (test.op == Op::CmpLt || test.op == Op::CmpLe) &&
           all_operands([&](Id id) { return forms_.is_uniform(id) || steps_by(forms_.offsets(id), 1); });
  }

  // A masked tail gates every store, and most of them are whole.
  void print_whole_store_if_open(Id store, const Lanes& value) {
    const Id view = analysis_[store].operand(0);
    const Id gate = analysis_[store].gate();
    const Id index = clamp_of_neighbours(view);
    if (gate == Id::None || index == Id::None || analysis_.is_sparse(store) ||
        !is_open_between_its_ends(gate))
      return;
    code_.open("if ({0}[0] && {0}[{2}] && {1}[{2}] - {1}[0] == {2})", lanes_of(gate).vector,
               lanes_of(index).vector, lanes_ - 1);
    code_.line("const int uir_l = 0;");
    ops_.store("&" + lane_element(view), analysis_.dtype(view), value, false);
    code_.close(" else");
  }

  void print_load(Id id) {
    if (run_of_.contains(id)) return print_part_of_run(id);
    const Id view = view_read_by(analysis_, id);
    const DType dtype = analysis_.dtype(id);
    const LaneOffsets offsets = forms_.address_offsets(view);
    if (forms_.is_private(view) && steps_by(offsets, 0))
      return code_.line("{} {} = {};", ops_.type(dtype), printer_.name(id), first_element(view));
    if (!forms_.is_private(view) && dtype != DType::Bool && forms_.is_compact(view))
      return ops_.define_by_load(printer_.name(id), dtype, "&" + first_element(view), *offsets);
    if (const Id index = clamp_of_neighbours(view); index != Id::None)
      return ops_.define_by_clamped_load(printer_.name(id), dtype, lane_element(view),
                                         lanes_of(index).vector);
    if (may_lie_near(view)) return print_near_gather(id);
    ops_.define_by_lane(
        printer_.name(id), dtype,
        dtype == DType::Bool ? fmt::format("({} != 0)", lane_element(view)) : lane_element(view));
  }

  // Whether a formula of counters picks the lanes' elements, as in a resize, from an array that can be read
  // beyond them. Where data pick them, the test for their lying near each other would often be mispredicted.
  bool may_lie_near(Id view) const {
    const Address address = printer_.address(view);
    const auto is_formula = [&](const auto& term) {
      return forms_.is_uniform(term.first) ||
             (!analysis_.facts[term.first].from_load && analysis_.dtype(term.first) == DType::I32 &&
              term.second > 0 && term.second <= 4);
    };
    const auto has_same_pitch = [&](const auto& part) {
      return !part.first.strided_axis && std::ranges::all_of(part.second.terms, [&](const auto& term) {
        return forms_.is_uniform(term.first);
      });
    };
    if (lanes_ != 8 || bytes_of(analysis_.dtype(view)) > 4 || analysis_.dtype(view) == DType::Bool ||
        address.buffer == Id::None || forms_.is_private(view) || analysis_.is_sparse(view) ||
        forms_.address_offsets(view) || !analysis_.strided_axes(address.buffer).empty() ||
        element_count(analysis_.shape(address.buffer)) < 16 ||
        !std::ranges::all_of(printer_.folded(address.dense).terms, is_formula) ||
        !std::ranges::all_of(address.pitched, has_same_pitch))
      return false;
    const Placement& placement = analysis_.placement;
    for (Id loop = range_; loop != Id::None && !placement.runs_in(loop, address.buffer);
         loop = placement.loop_of[loop]) {
      const auto stores_to_it = [&](Id id) {
        return analysis_[id].op == Op::Store && analysis_.facts[id].buffer == address.buffer;
      };
      if (is_concurrent(analysis_[loop].kind()) && std::ranges::any_of(placement.inside(loop), stores_to_it))
        return false;
    }
    return true;
  }

  void print_near_gather(Id id) {
    const Id view = view_read_by(analysis_, id);
    std::vector<std::string> distances;
    for (const auto& [term, scale] : printer_.folded(printer_.address(view).dense).terms) {
      if (!forms_.is_uniform(term))
        distances.push_back(fmt::format("({0} - {0}[0]){1}", lanes_of(term).vector,
                                        scale == 1 ? "" : fmt::format(" * {}", scale)));
    }
    const auto in_first_lane = [&](Id term) {
      return forms_.offsets(term) ? printer_.value(term) : lanes_of(term).vector + "[0]";
    };
    ops_.define_by_near_gather(
        printer_.name(id), analysis_.dtype(id), lane_element(view),
        {printer_.array_of(view),
         printer_.arguments().text(analysis_.extents(printer_.address(view).buffer).product()),
         printer_.position_of(view, in_first_lane), join(distances, " + ")});
  }

  void print_part_of_run(Id id) {
    if (!fetched_.contains(id)) {
      const GatherRun& run = run_of_[id];
      const auto place = std::ranges::find(run, id) - run.begin();
      const std::string start = fmt::format("&{}{}", lane_element(view_read_by(analysis_, id)),
                                            place == 0 ? "" : fmt::format(" - {}", place));
      const std::vector<std::string> vectors =
          ops_.load_runs(fmt::format("uir_{}_run", printer_.name(id)), analysis_.dtype(id), start,
                         static_cast<int>(run.size()));
      for (size_t k = 0; k < run.size(); k++) fetched_[run[k]] = vectors[k];
    }
    ops_.declare(printer_.name(id), analysis_.dtype(id), fetched_[id]);
  }

  // Clang would unroll a short loop around a register tile, share the copies' loads, and run out of
  // registers.
  void open_loop(Id range) {
    const auto is_store = [&](Id id) { return analysis_[id].op == Op::Store; };
    if (analysis_.interval(range).hi < 32 &&
        std::ranges::count_if(analysis_.placement.inside(range), is_store) >= 8)
      code_.line("#pragma GCC unroll 1");
    printer_.open_loop(range);
  }

  void print_store(Id id) {
    const Statement& store = analysis_[id];
    const Id view = store.operand(0);
    const DType dtype = analysis_.dtype(view);
    const Lanes value = lanes_of(store.operand(1));
    const Id gate = store.gate();
    const bool by_lane = (gate != Id::None && !forms_.is_uniform(gate)) ||
                         !steps_by(forms_.address_offsets(view), forms_.is_private(view) ? 0 : 1);
    refresh_leaf(printer_, id);
    std::vector<std::string> tests;
    if (gate != Id::None && (!by_lane || analysis_.is_sparse(id))) tests.push_back(printer_.value(gate));
    if (analysis_.is_sparse(id)) tests.push_back(activation_test(printer_, id));
    if (!tests.empty()) code_.open("if ({})", join(tests, " && "));
    if (by_lane) {
      print_whole_store_if_open(id, value);
      const std::string test = gate == Id::None ? "" : fmt::format("if ({}) ", lanes_of(gate).lane);
      ops_.for_each_lane(fmt::format("{}{} = {}{}", test, lane_element(view),
                                     forms_.is_private(view) && dtype == DType::Bool ? "-" : "", value.lane));
    } else if (forms_.is_private(view)) {
      code_.line("{} = {};", first_element(view), value.vector);
    } else {
      const bool streamed =
          analysis_[analysis_.facts[view].buffer].is_streamed() && bytes_of(dtype) * lanes_ >= 16;
      printer_.streams |= streamed;
      ops_.store("&" + first_element(view), dtype, value, streamed);
    }
    if (!tests.empty()) code_.close();
  }

  Printer& printer_;
  const Analysis& analysis_;
  CodeText& code_;
  VectorOps ops_;
  LaneAnalysis forms_;
  Id range_;
  int lanes_;
  std::map<Id, GatherRun> run_of_;
  std::map<Id, std::string> fetched_;  // the gathers whose run has been loaded
};

}  // namespace

bool print_vector_loop(Printer& printer, Id range) {
  const Analysis& analysis = printer.analysis;
  const Interval bound = analysis.interval(analysis[range].operand(0));
  const bool fits = bound.is_point() && bound.lo >= 2 && bound.lo <= 64 &&
                    std::has_single_bit(static_cast<unsigned>(bound.lo));
  if (analysis[range].kind() != LoopKind::Vector || !fits ||
      !is_constant(analysis[analysis[range].operand(0)].op))
    return false;
  VectorLoop loop(printer, range, static_cast<int>(bound.lo));
  if (!loop.is_printable()) return false;
  loop.print();
  return true;
}

}  // namespace uir
