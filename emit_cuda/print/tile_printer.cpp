#include "emit_cuda/print/tile_printer.h"

#include "emit_cuda/print/names.h"
#include "text/strings.h"

namespace uir::cuda {
namespace {

// Past this many statements, unrolling costs more in code and registers than it saves.
constexpr int64_t kMostUnrolledSteps = 4096;

bool asks_for_unrolling(const Analysis& analysis, Id loop) {
  const LoopKind kind = analysis[loop].kind();
  return (kind == LoopKind::Unroll || kind == LoopKind::Vector) && has_fixed_bound(analysis, loop);
}

int64_t unrolled_size(const Analysis& analysis, const Step& step) {
  int64_t size = 1;
  for (const Step& inner : step.body) size += unrolled_size(analysis, inner);
  if (step.is_loop && asks_for_unrolling(analysis, step.id)) size *= extent_of(analysis, step.id);
  return std::min(size, kMostUnrolledSteps + 1);
}

}  // namespace

TilePrinter::TilePrinter(const Analysis& analysis, const EmitOptions& options) : Printer(analysis, options) {
  prelude.dialect = Dialect::Cuda;
  prelude.scope = fmt::format("uir_{}::", options.function);
  avoid_taken_names(*this);
}

void TilePrinter::print_tile(const PlannedKernel& planned) {
  kernel_ = &planned.kernel;
  layout_ = &planned.layout;
  barriers_ = &planned.barriers;
  wide_ = &planned.wide;
  matrices_ = &planned.matrices;
  needs_thread = false;
  find_needs();
  const Nest& tiles = layout_->tiles;
  for (size_t k = 0; k < tiles.loops.size(); k++) {
    const Id loop = tiles.loops[k]->id;
    const auto origin = printing(loop);
    print_leading_steps(k == 0 ? kernel_->steps : tiles.loops[k - 1]->body);
    print_counter(tiles, k, "tile");
    if (has_fixed_bound(analysis, loop)) continue;
    const char* result = !layout_->open_ended ? "" : k == 0 ? " false" : " true";
    code.line("if ({} >= {}) return{};", name(loop), value(analysis[loop].operand(0)), result);
  }
  if (layout_->nests.empty()) {
    print_for_one(*layout_->body);
  } else {
    print_for_all(*layout_->body);
  }
  for (Id id : kernel_->saved) {
    const auto origin = printing(id);
    code.line("{}*{} = {};", layout_->threads > 1 ? fmt::format("if ({} == 0) ", thread()) : "", cell(id),
              value(id));
  }
  if (layout_->open_ended) code.line("return true;");
}

bool TilePrinter::is_shared(Id access) const {
  const auto home = layout_->homes.find(analysis.facts[access].buffer);
  return home == layout_->homes.end() ? layout_->grid * layout_->threads > 1 : !home->second.is_private();
}

void TilePrinter::print_barrier(const Hazards& hazards) {
  std::vector<std::string> awaited;
  for (Id buffer : hazards.written) awaited.push_back("stores to " + name(buffer));
  for (Id buffer : hazards.read) {
    if (!hazards.written.contains(buffer)) awaited.push_back("loads from " + name(buffer));
  }
  code.line("// Wait for the other threads' {}.", prose_list(awaited));
  code.line("__syncthreads();");
}

// Steps that all threads of the block reach together.
void TilePrinter::print_for_all(const Steps& steps) {
  for (const Step& step : steps) {
    const auto origin = printing(step.id);
    if (barriers_->before.contains(step.id)) print_barrier(barriers_->before.at(step.id));
    if (layout_->nests.contains(step.id)) {
      print_nest(step, layout_->nests.at(step.id));
    } else if (step.has_threads) {
      open_serial_loop(step);
      print_for_all(step.body);
      close_loop(step.id);
    } else if (step.is_loop || analysis[step.id].op == Op::Store) {
      code.open("if ({} == 0)", thread());
      print_for_one({step});
      code.close();
    } else {
      print_leaf(step.id);
    }
  }
}

// Steps that a thread runs by itself.
void TilePrinter::print_for_one(const Steps& steps) {
  const WideAccesses& wide = *wide_;
  for (const Step& step : steps) {
    const auto origin = printing(step.id);
    if (const auto product = matrices_->find(step.id); product != matrices_->end()) {
      print_matrix_loop(step, product->second);
    } else if (step.is_loop) {
      open_serial_loop(step);
      print_for_one(step.body);
      close_loop(step.id);
    } else if (const auto part = wide.parts.find(step.id); part != wide.parts.end() && needs(step.id)) {
      print_wide_part(step.id, wide.wholes[part->second.whole], part->second.lane);
    } else {
      print_leaf(step.id);
    }
  }
}

void TilePrinter::print_nest(const Step& outer, const Nest& nest) {
  const int64_t threads = layout_->threads;
  const int64_t trips = layout_->trips(nest);
  const bool has_trip_count = trips > 1 && trips <= kMostUnrolledTrips;
  int scopes = 1;
  if (trips == 1) {
    code.open("{}", nest.count < threads ? fmt::format("if ({} < {})", thread(), nest.count) : "");
  } else if (has_trip_count) {
    // An array stays in registers only if its indices become constants.
    bool unrolls = trips * unrolled_size(analysis, outer) <= kMostUnrolledSteps;
    for_each_id(outer, [&](Id id) {
      const auto home = layout_->homes.find(analysis.facts[id].buffer);
      unrolls |= home != layout_->homes.end() && home->second.kind == Home::Kind::Registers;
    });
    code.line("#pragma unroll{}", unrolls ? "" : " 1");
    code.open("for (int32_t trip = 0; trip < {}; trip++)", trips);
    if (needs_number(nest) || nest.count % threads != 0)
      code.line("const uint32_t slot = {} + trip * {};", thread(), threads);
    if (nest.count % threads != 0) code.line("if (slot >= {}) continue;", nest.count);
  } else {
    code.open("for (uint32_t slot = {}; slot < {}; slot += {})", thread(), nest.count, threads);
  }
  for (size_t k = 0; k < nest.loops.size(); k++) {
    const Id loop = nest.loops[k]->id;
    const auto origin = printing(loop);
    if (k > 0) print_leading_steps(nest.loops[k - 1]->body);
    print_counter(nest, k, trips == 1 && needs_number(nest) ? thread() : "slot");
    if (has_fixed_bound(analysis, loop)) continue;
    const std::string bound = value(analysis[loop].operand(0));
    if (k == 0 && trips > kMostUnrolledTrips) {
      code.line("if ({} >= {}) break;", name(loop), bound);
    } else {
      code.open("if ({} < {})", name(loop), bound);
      scopes++;
    }
  }
  print_for_one(nest.loops.back()->body);
  while (scopes-- > 0) code.close();
}

// Takes the counter of loop k out of the number of an iteration of the whole nest.
void TilePrinter::print_counter(const Nest& nest, size_t k, const char* index) {
  if (!needs(nest.loops[k]->id)) return;
  std::string digit = index;
  if (&nest == &layout_->tiles && !nest.by_size.is_static()) {
    const auto typed = [&](const Formula& count) {
      return fmt::format("({}){}", tile_type(*layout_), arguments().text(count));
    };
    const Formula stride =
        Extents(nest.by_size.begin() + static_cast<int64_t>(k) + 1, nest.by_size.end()).product();
    if (stride != 1) digit += fmt::format(" / ({})", typed(stride));
    if (k > 0) digit += fmt::format(" % ({})", typed(nest.by_size[k]));
  } else {
    if (nest.stride(k) > 1) digit += fmt::format(" / {}", nest.stride(k));
    if (nest.stride(k) * nest.extents[k] < nest.count) digit += fmt::format(" % {}", nest.extents[k]);
  }
  code.line("const int32_t {} = {};", name(nest.loops[k]->id), nest.extents[k] == 1 ? "0" : digit);
  annotate(nest.loops[k]->id);
}

// All but the loop that comes last.
void TilePrinter::print_leading_steps(const Steps& steps) {
  for (size_t k = 0; k + 1 < steps.size(); k++) print_leaf(steps[k].id);
}

void TilePrinter::print_leaf(Id id) {
  if (!needs(id)) return;
  const auto origin = printing(id);
  if (kernel_->restored.contains(id)) {
    code.line("{} {} = *{};", c_type(analysis.dtype(id)), name(id), cell(id));
    annotate(id);
  } else if (analysis[id].op == Op::Alloc) {
    declare_alloc(id);
  } else if (const std::optional<Address> lane = source_lane(id)) {
    code.line("{0} {1} = ({0})__shfl_sync(0xffffffffu, {2}, (int)({3}));", c_type(analysis.dtype(id)),
              name(id), element(analysis[id].operand(0)), text_of(*lane));
    annotate(id);
  } else {
    print_statement(id);
  }
}

// Nothing unless it is a load by a shuffle.
std::optional<Address> TilePrinter::source_lane(Id id) const {
  const auto home = layout_->homes.find(analysis.facts[id].buffer);
  if (home == layout_->homes.end() || !home->second.shuffles.contains(id)) return std::nullopt;
  return Address{home->first,
                 place_of(analysis, analysis[id].operand(0)).axes[home->second.thread_axes.back()].values};
}

void TilePrinter::open_serial_loop(const Step& loop) {
  if (extent_of(analysis, loop.id) == 1) {
    code.open("if ({} > 0)", value(analysis[loop.id].operand(0)));
    annotate(loop.id);
    if (needs(loop.id)) code.line("const int32_t {} = 0;", name(loop.id));
    return;
  }
  if (asks_for_unrolling(analysis, loop.id) && unrolled_size(analysis, loop) <= kMostUnrolledSteps)
    code.line("#pragma unroll");
  open_loop(loop.id);
}

void TilePrinter::declare_alloc(Id alloc) {
  const Home& home = layout_->homes.at(alloc);
  const std::string type = c_type(analysis.dtype(alloc));
  const bool zeroed = analysis[alloc].is_zeroed();
  const int64_t count =
      home.kind == Home::Kind::Registers ? home.per_thread : element_count(analysis.shape(alloc));
  if (home.kind == Home::Kind::Local || home.kind == Home::Kind::Registers) {
    code.line("{}{} {}[{}]{};", home.is_loaded ? "" : "[[maybe_unused]] ", type, name(alloc), count,
              zeroed || count <= 128 ? " = {}" : "");
    return annotate(alloc);
  }
  const std::string start = home.kind == Home::Kind::Shared ? "shared"
                            : home.kind == Home::Kind::BlockScratch
                                ? "scratch"
                                : fmt::format("scratch + {} + (size_t){} * {}", layout_->block_scratch,
                                              thread(), layout_->thread_scratch);
  code.line("{0} *{1} = ({0} *)({2} + {3});", type, name(alloc), start, home.offset);
  annotate(alloc);
  if (!zeroed) return;
  if (home.is_private()) {
    code.line("for (uint32_t slot = 0; slot < {}; slot++) {}[slot] = 0;", count, name(alloc));
    return;
  }
  const int64_t run = home.zeroing_run;
  const std::string clear =
      run == 1 ? name(alloc) + "[slot] = 0;"
               : fmt::format("for (int32_t trip = 0; trip < {0}; trip++) {1}[slot * {0} + trip] = 0;", run,
                             name(alloc));
  code.open("for (uint32_t slot = {}; slot < {}; slot += {})", thread(), count / run, layout_->threads);
  code.line("{}", clear);
  code.close();
}

std::string TilePrinter::text_of(const Address& address) {
  return position_text(address, [&](Id id) { return value(id); });
}

// Of an alloc in registers, a thread has only its own part: one piece for each of its trips.
Address TilePrinter::own_address(Id view) const {
  Place place = place_of(analysis, view);
  const auto home = layout_->homes.find(analysis.facts[view].buffer);
  if (home == layout_->homes.end() || home->second.kind != Home::Kind::Registers) return address(view);
  for (size_t axis : home->second.thread_axes) {
    place.frame[axis] = 1;
    place.axes[axis] = {};
  }
  return {analysis.facts[view].buffer, place.position()};
}

std::string TilePrinter::element(Id view) {
  const auto home = layout_->homes.find(analysis.facts[view].buffer);
  const bool has_pieces = home != layout_->homes.end() && home->second.kind == Home::Kind::Registers &&
                          home->second.per_thread > home->second.per_iteration;
  const std::string piece = has_pieces ? fmt::format("trip * {} + ", home->second.per_iteration) : "";
  return fmt::format("{}[{}{}]", array_of(view), piece, text_of(own_address(view)));
}

void TilePrinter::print_wide_part(Id access, const WideAccess& whole, int64_t lane) {
  const Statement& statement = analysis[access];
  const Id buffer = analysis.facts[access].buffer;
  const DType dtype = analysis.dtype(buffer);
  const std::string loaded = "uir_wide_" + name(whole.leader);
  if (access == whole.leader) {
    const std::string type = wide_type(dtype, std::ssize(whole.lanes));
    alignments[buffer] = std::max<int64_t>(alignments[buffer], std::ssize(whole.lanes) * bytes_of(dtype));
    Address first = address(statement.operand(0));
    first.dense.constant -= whole.leader_lane;
    const std::string start = fmt::format("&{}[{}]", name(buffer), text_of(first));
    if (statement.op == Op::Load) {
      code.line("const {0} {1} = {0}::load({2});", type, loaded, start);
    } else {
      std::vector<std::string> values;
      values.reserve(whole.lanes.size());
      for (Id store : whole.lanes) values.push_back(value(analysis[store].operand(1)));
      const std::string gate =
          statement.gate() != Id::None ? fmt::format("if ({}) ", value(statement.gate())) : "";
      code.line("{}{}::store({}, {{{{{}}}}});", gate, type, start, join(values, ", "));
      annotate(access);
    }
  }
  if (statement.op == Op::Store) return;
  code.line("{} {} = {}.at[{}]{};", c_type(dtype), name(access), loaded, lane,
            dtype == DType::Bool ? " != 0" : "");
  annotate(access);
}

std::string TilePrinter::wide_type(DType dtype, int64_t lanes) {
  prelude.define("uir_wide", [] {
    return std::string(
        R"(// Neighbouring elements that move as one Word, in one instruction. Their address is a multiple of its size.
template <class T, class Word>
struct uir_wide {
  T at[sizeof(Word) / sizeof(T)];

  __device__ __forceinline__ static uir_wide load(const T *from) {
    const Word word = *reinterpret_cast<const Word *>(from);
    uir_wide elements;
    memcpy(&elements, &word, sizeof word);
    return elements;
  }

  __device__ __forceinline__ static void store(T *to, uir_wide elements) {
    Word word;
    memcpy(&word, &elements, sizeof word);
    *reinterpret_cast<Word *>(to) = word;
  }
};
)");
  });
  const int64_t bytes = lanes * bytes_of(dtype);
  const char* word = bytes == 2 ? "uint16_t" : bytes == 4 ? "uint32_t" : bytes == 8 ? "uint2" : "uint4";
  const std::string type = fmt::format("uir_{}x{}", name_of(dtype), lanes);
  return prelude.define(
      type, [&] { return fmt::format("using {} = uir_wide<{}, {}>;\n", type, c_type(dtype), word); });
}

}  // namespace uir::cuda
