#include "passes/gpu/auto/gpu_model.h"

#include <cmath>
#include <map>

#include "passes/gpu/auto/warp_probe.h"
#include "passes/gpu/gpu.h"
#include "passes/tree/measure.h"
#include "passes/tree/rewriter.h"
#include "text/strings.h"
#include "uir/gpu.h"
#include "uir/math/recipe.h"

namespace uir {
namespace {

// Times are in cycles.
constexpr double kLaunchTime = 3500;
constexpr double kMemoryBytes = 1100;  // a cycle
constexpr double kCacheBytes = 3000;
constexpr double kMemoryWait = 500;
constexpr double kSharedWait = 25;
constexpr double kBarrierWait = 30;
constexpr double kInFlight = 8;  // loads of one thread
constexpr double kAtomicsACycle = 100;
constexpr double kAtomicsTurn = 4;  // at one address
constexpr double kSharedOfMultiprocessor = 164 << 10;

using Around = std::vector<const Node*>;

// What a bound may be expected to come to, if a count from the data is a few dozen.
double usual_value(Expr bound) {
  const auto of = [&](size_t k) { return usual_value(bound->operands[k]); };
  const auto most = static_cast<double>(bound->interval.hi);
  if (!bound->is_data) return most;
  if (bound->op == Op::Div && bound->operands[1]->is_constant()) return of(0) / std::max(of(1), 1.0);
  return std::min(most, bound->op == Op::Add ? of(0) + of(1) : 48);
}

double trips_of(const Node& loop) {
  const bool is_rare =
      loop.value->op == Op::Cast && loop.value->operands[0]->op == Op::CmpEq && !loop.value->is_data;
  return is_rare ? 0.05 : std::max(usual_value(loop.value), 0.0);
}

bool is_written_out(const Node* loop) {
  return loop->loop.kind == LoopKind::Unroll || loop->loop.kind == LoopKind::Vector;
}

double instructions_for(Expr part, bool of_data) {
  if (!is_arithmetic(part->op)) return 0;
  if (has_recipe(part->op)) return 22;
  if (part->op == Op::Div || part->op == Op::Mod || part->op == Op::Sqrt) return of_data ? 9 : 3;
  return !of_data ? 0.3 : is_float(part->dtype) && (part->op == Op::Min || part->op == Op::Max) ? 4 : 1;
}

class KernelPricer {
 public:
  explicit KernelPricer(Nodes kernel) : use_(buffer_use(kernel)) {
    survey(kernel, false, 1);
    if (is_block(kernel[0]) && kernel[0].loop.threads > 0)
      cost_.threads = static_cast<double>(kernel[0].loop.threads);
    for_each_execution(kernel, {}, [&](const Node& statement, const Around& loops, double /*times*/) {
      add(statement, loops);
    });
  }

  KernelCost total() {
    double from_memory = 0;
    double cache = 0;
    for (const auto& [use, bytes] : moved_) {
      cost_.bytes += bytes * cost_.blocks;
      cache +=
          bytes * cost_.blocks * (use.second ? 2 : 1);  // a part of a sector is read before it is written
      from_memory += std::min(bytes * cost_.blocks, static_cast<double>(use.first->bytes()));
    }
    cost_.resident = std::max(1.0, std::floor(std::min({32.0, 2048 / cost_.threads,
                                                        kSharedOfMultiprocessor / (cost_.shared_bytes + 1024),
                                                        65536 / cost_.threads / (32 + registers_)})));
    const double turns = std::ceil(cost_.blocks / kMultiprocessors);
    const std::array<std::pair<double, const char*>, 6> limits = {
        {{from_memory / kMemoryBytes, "memory"},
         {cache / kCacheBytes, "the cache"},
         {turns * passes_, "loads and stores"},
         {turns * instructions_ / 2, "arithmetic"},
         {std::ceil(turns / cost_.resident) * wait_, "waiting"},
         {atomics_, "atomics"}}};
    const auto [most, limit] = std::ranges::max(limits, {}, &std::pair<double, const char*>::first);
    cost_.cycles = kLaunchTime + 0.8 * most;  // they overlap, but never perfectly
    for (const auto& each : limits) cost_.cycles += 0.2 * each.first;
    cost_.limit = most < kLaunchTime ? "its launch" : limit;
    return cost_;
  }

 private:
  void survey(Nodes nodes, bool in_block, double threads) {
    for (const Node& node : nodes) {
      if (Buffer* buffer = node.buffer) {
        const bool is_shared = in_block && threads == 1 && !buffer->of_threads && buffer->accumulates.empty();
        if (is_shared) shared_.insert(buffer);
        if (is_shared) cost_.shared_bytes += static_cast<double>(buffer->bytes());
        if (!is_shared)
          registers_ += static_cast<double>(buffer->elements()) / (threads == 1 ? kUsualBlockSize : 1);
      }
      if (is_block(node)) cost_.blocks *= std::max(trips_of(node), 1.0);
      if (!cost_.stage) cost_.stage = node.loop.stage;
      const double inside = is_thread(node) ? threads * std::max(trips_of(node), 1.01) : threads;
      if (is_thread(node))
        cost_.threads =
            std::max(cost_.threads, std::min<double>(std::ceil(inside / 32) * 32, kUsualBlockSize));
      survey(node.body, in_block || is_block(node), inside);
    }
  }

  // How often a thread works a part out. It is hoisted from loops that do not change it, and shared by
  // copies.
  static double times_for(Expr part, const Around& serial) {
    double times = 1;
    bool is_hoisted = true;
    for (auto loop = serial.rbegin(); loop != serial.rend(); ++loop) {
      const bool changes = !part || mentions(part, (*loop)->variable);
      is_hoisted &= !changes;
      if (changes || (!is_hoisted && !is_written_out(*loop)) || trips_of(**loop) < 1)
        times *= trips_of(**loop);
    }
    return times;
  }

  void add(const Node& statement, const Around& loops) {
    Around threads;
    Around serial;
    double rounds = 1;  // that the block's threads go through together
    double slots = 1;
    for (const Node* loop : loops) {
      if (is_thread(*loop)) slots *= trips_of(*loop);
      if (!is_block(*loop)) (is_thread(*loop) ? threads : serial).push_back(loop);
      if (!is_block(*loop) && threads.empty() &&
          std::ranges::any_of(loops, [](const Node* each) { return is_thread(*each); }))
        rounds *= trips_of(*loop);
    }
    const double trips = std::ceil(slots / cost_.threads);
    // One instruction of a tensor core does 64 or 128 of a lane's products.
    const double share =
        std::ranges::any_of(serial, [](const Node* loop) { return loop->loop.is_matrix; }) ? 1.0 / 16 : 1;
    const double warps = std::ceil(slots / GpuArch::kWarp) * share;
    const double runs = times_for(nullptr, serial);
    cost_.operations += cost_.blocks * slots * runs * operations_in(statement);
    if (statement.is_update() && is_float(statement.place->dtype) && statement.value->op != Op::Min &&
        statement.value->op != Op::Max && runs >= kShortestShared)
      cost_.chains = std::max(cost_.chains, cost_.blocks * slots);
    wait_ += rounds * kBarrierWait + (statement.is_update() ? 2 * trips * runs * share : 0);

    const WarpProbe probe(threads);
    double far_loads = 0;
    const auto access = [&](Expr place, bool is_store) {
      const bool is_shared = shared_.contains(place->buffer);
      if (!is_shared && (use_.allocated.contains(place->buffer) || place->buffer->op == Op::Const)) return;
      const double times = (is_store ? runs : times_for(place, serial)) / width_of(place, serial);
      passes_ += warps * times * (is_shared ? probe.bank_passes(place) : std::ceil(probe.sectors(place) / 2));
      instructions_ += warps * times;
      if (is_shared) return void(wait_ += is_store ? 0 : trips * times * share * kSharedWait / kInFlight);
      double& bytes = moved_[{place->buffer, is_store}];
      bytes = std::max(bytes, footprint(place, loops));
      if (!is_store)
        far_loads +=
            trips * times * (use_.stored.contains(place->buffer) && !place->operands.empty() ? kInFlight : 1);
    };
    for (const Expr part : parts_of(expressions_of(statement))) {
      const double count = instructions_for(part, part->is_data || is_float(part->dtype)) *
                           (part == statement.value ? runs : times_for(part, serial));
      instructions_ += warps * count;
      wait_ += 2 * trips * count * share;
      if (part->op == Op::Load && !(part == statement.place && statement.update.is_shared()))
        access(part, false);
    }
    if (statement.is_store()) access(statement.place, true);
    const bool is_ahead =
        statement.is_store() && statement.place->buffer->of_threads && rounds > 1 && !statement.is_update();
    if (far_loads > 0) wait_ += (is_ahead ? 0.25 : 1) * kMemoryWait * std::max(far_loads / kInFlight, rounds);
    if (statement.update.is_shared()) {
      const double count = cost_.blocks * slots * runs;
      atomics_ += std::max(count / kAtomicsACycle,
                           count * kAtomicsTurn / static_cast<double>(statement.place->buffer->elements()));
    }
  }

  // The neighbours that move in one wide access.
  static double width_of(Expr place, const Around& serial) {
    for (const Node* loop : serial) {
      if (is_written_out(loop) && place_stride(place, loop->variable) == 1.0 &&
          divisions_in(place->operands) == 0)
        return std::min(trips_of(*loop), 1.0 * GpuArch::kWidestAccess / bytes_of(place->dtype));
    }
    return 1;
  }

  // The bytes of the sectors that a block touches.
  static double footprint(Expr place, const Around& loops) {
    double elements = 1;
    double all = 1;
    for (const Node* loop : loops)
      all *= !is_block(*loop) && mentions(place, loop->variable) ? std::max(trips_of(*loop), 1.0) : 1;
    double last = 1;
    for (size_t axis = 0; axis < place->operands.size(); axis++) {
      double reach = 1;
      for (const Node* loop : loops) {
        const double step = std::fabs(stride_along(place->operands[axis], loop->variable).value_or(1));
        if (!is_block(*loop)) reach += step * (std::max(trips_of(*loop), 1.0) - 1);
      }
      elements *= last = std::min(reach, static_cast<double>(place->buffer->shape[axis].typical()));
    }
    const double size = bytes_of(place->dtype);
    const bool has_whole_rows =
        place->operands.empty() || last == static_cast<double>(place->buffer->shape.back().typical());
    return std::min(elements, all) * (has_whole_rows ? size : std::max(size, 32 / last));
  }

  const BufferUse use_;
  KernelCost cost_;
  std::set<Buffer*> shared_;
  std::map<std::pair<Buffer*, bool>, double> moved_;  // by a block, loaded or stored
  double registers_ = 0;
  double instructions_ = 0;  // of a block's warps
  double passes_ = 0;        // that those make through shared memory and the first cache
  double wait_ = 0;          // a block's time, if it had the GPU to itself
  double atomics_ = 0;
};

void price_host(Nodes nodes, double times, GpuCost& cost) {
  const auto add = [&](Nodes kernel) {
    if (kernel.empty()) return;
    cost.kernels.push_back(KernelPricer(kernel).total());
    cost.kernels.back().launches = times;
    cost.cycles += times * cost.kernels.back().cycles;
  };
  Block stretch;
  for (const Node& node : nodes) {
    if (node.buffer && !node.buffer->written_before_read) cost.cycles += times * kLaunchTime;
    if (!any_node(only(node), is_block)) {
      if (node.is_loop() || node.is_store()) stretch.push_back(node);
      continue;
    }
    add(std::exchange(stretch, {}));
    is_block(node) ? add(only(node)) : price_host(node.body, times * trips_of(node), cost);
  }
  add(stretch);
}

}  // namespace

double GpuCost::shared_bytes() const {
  return kernels.empty() ? 0 : std::ranges::max(kernels, {}, &KernelCost::shared_bytes).shared_bytes;
}

std::string GpuCost::text() const {
  if (kernels.empty()) return "no kernel";
  const KernelCost main = std::ranges::max(kernels, {}, &KernelCost::cycles);
  return fmt::format("{}{:.0f} blocks of {:.0f}, {:.0f} on a multiprocessor, moving {}, limited by {}",
                     kernels.size() > 1 ? fmt::format("{} kernels, the dearest with ", kernels.size()) : "",
                     main.blocks, main.threads, main.resident, bytes_text(main.bytes), main.limit);
}

GpuCost gpu_cost(Exprs& exprs, Block body) {
  share_gpu_buffers(exprs, body);
  body = Rewriter(exprs).dissolve_single_iterations()(body);
  offload(exprs, body);
  GpuCost cost;
  price_host(body, 1, cost);
  return cost;
}

}  // namespace uir
