#include "emit_cuda/plan/layout.h"

#include "text/strings.h"
#include "uir/error.h"

namespace uir::cuda {
namespace {

constexpr int64_t kUsualThreads = 256;
constexpr int64_t kOpenEndedGrid = 1024;
constexpr int64_t kLargestInRegisters = 512;  // bytes a thread: half of all that it can have
constexpr int64_t kLocalBudget = 8 << 10;
constexpr int64_t kScratchBudget = int64_t{256} << 20;  // a kernel that would pass it takes fewer blocks
constexpr int64_t kMostArguments = 4096 / 8;

class LayoutPlanner {
 public:
  LayoutPlanner(const Analysis& analysis, const Indices& indices, const Kernel& kernel,
                const CudaOptions& options, std::vector<std::string>& notes)
      : analysis_(analysis), indices_(indices), kernel_(kernel), options_(options), notes_(notes) {}

  Layout plan() && {
    check_arguments();
    layout_.body = &kernel_.steps;
    layout_.tile_loop = kernel_.scope;
    if (kernel_.loop != Id::None) {
      layout_.tiles = nest_at(analysis_, kernel_.steps.back(), int64_t{1} << 62);
      layout_.body = &layout_.tiles.loops.back()->body;
      layout_.tile_loop = layout_.tiles.loops.back()->id;
      layout_.open_ended = is_open_ended(analysis_, kernel_.loop);
    }
    survey(*layout_.body, std::ranges::any_of(*layout_.body, &Step::has_threads));
    choose_threads();
    for (Id alloc : block_allocs_) layout_.homes[alloc] = block_home(alloc);
    for (auto& [alloc, home] : layout_.homes) {
      for (const Use& use : uses_[alloc]) home.is_loaded |= !analysis_.overwrites(use.access);
    }
    choose_grid();
    count_elements();
    return std::move(layout_);
  }

 private:
  struct Use {
    Id access;
    const Nest* nest;  // null outside thread loops
  };

  std::string where(Id id) const {
    const uint32_t line = analysis_.program.line(id);
    return excerpt(analysis_.program.spelling(id)) + (line > 0 ? fmt::format(" (line {})", line) : "");
  }

  void check_arguments() const {
    const size_t count = kernel_.buffers.size() + kernel_.counters.size() + kernel_.restored.size() +
                         kernel_.saved.size() + analysis_.free_sizes.size() + 1;
    if (count > kMostArguments) {
      throw limit_error("the kernel of {} needs {} arguments, and {} allows {}",
                        where(kernel_.steps.back().id), count, options_.arch.name, kMostArguments);
    }
  }

  void survey(const Steps& steps, bool by_all_threads) {
    for (const Step& step : steps) {
      const Nest* nest = nullptr;
      if (step.is_loop && analysis_[step.id].kind() == LoopKind::Thread) {
        nest = &(layout_.nests[step.id] = nest_at(analysis_, step, highest(DType::I32)));
      } else if (step.has_threads) {
        survey(step.body, true);
        continue;
      } else if (by_all_threads && analysis_[step.id].op == Op::Alloc) {
        block_allocs_.push_back(step.id);
        continue;
      }
      int64_t local_bytes = 0;
      for_each_id(step, [&](Id id) {
        if (is_access(analysis_[id].op)) uses_[analysis_.facts[id].buffer].push_back({id, nest});
        if (analysis_[id].op == Op::Alloc)
          layout_.homes[id] = thread_home(id, by_all_threads ? local_bytes : lone_bytes_);
      });
    }
  }

  Home thread_home(Id alloc, int64_t& local_bytes) {
    const int64_t bytes = bytes_in(analysis_, alloc).most();
    if (bytes <= GpuArch::kWidestAccess || local_bytes + bytes <= kLocalBudget) {
      local_bytes += bytes;
      return {};
    }
    notes_.push_back(fmt::format("{} takes {}, too much for a thread's own memory, so it is in global memory",
                                 where(alloc), bytes_text(static_cast<double>(bytes))));
    return {Home::Kind::ThreadScratch, carve(layout_.thread_scratch, bytes)};
  }

  static int64_t carve(int64_t& taken, int64_t bytes) {
    const int64_t offset = taken;
    taken += round_up(bytes, GpuArch::kWidestAccess);
    return offset;
  }

  void choose_threads() {
    if (layout_.nests.empty()) return;
    if (kernel_.loop != Id::None && analysis_.threads(kernel_.loop) > 0) {
      layout_.threads = analysis_.threads(kernel_.loop);
      return;
    }
    for (const auto& entry : layout_.nests) layout_.threads = std::max(layout_.threads, entry.second.count);
    layout_.threads = std::min(round_up(layout_.threads, GpuArch::kWarp), kUsualThreads);
    while (layout_.threads > 1 && layout_.scratch_bytes() > kScratchBudget) layout_.threads /= 2;
  }

  Home block_home(Id alloc) {
    if (std::optional<Home> home = in_registers(alloc)) return *home;
    const int64_t bytes = bytes_in(analysis_, alloc).most();
    const int64_t left = options_.arch.shared_bytes - layout_.shared_bytes;
    Home home{bytes <= left ? Home::Kind::Shared : Home::Kind::BlockScratch};
    home.offset = carve(bytes <= left ? layout_.shared_bytes : layout_.block_scratch, bytes);
    if (bytes > left) {
      notes_.push_back(fmt::format(
          "{} takes {}, and a block of {} has {} of shared memory left, so it is in global memory",
          where(alloc), bytes_text(static_cast<double>(bytes)), options_.arch.name,
          bytes_text(static_cast<double>(left))));
    }
    // If each thread clears just what it goes on to use, no barrier has to follow.
    const std::vector<Use>& uses = uses_[alloc];
    if (!uses.empty() && uses[0].nest) {
      const int64_t run = indices_.owner_of(uses[0].access, *uses[0].nest, layout_.tile_loop).run;
      if (run > 0 && run <= 64 && element_count(analysis_.shape(alloc)) % run == 0) home.zeroing_run = run;
    }
    return home;
  }

  // A load can take the one element of another lane by a shuffle, in a nest that does not change it.
  bool can_shuffle(const Use& use, Place place, const Home& home, const std::vector<Use>& uses) const {
    const auto changes_it = [&](const Use& other) {
      return other.nest == use.nest && analysis_[other.access].op == Op::Store;
    };
    if (home.thread_axes.empty() || layout_.threads % GpuArch::kWarp != 0 ||
        analysis_.is_partial(use.access) || place.frame.product() != use.nest->count ||
        std::ranges::any_of(uses, changes_it) || !indices_.is_run_by_whole_warps(use.access, *use.nest, 1))
      return false;
    place.axes[home.thread_axes.back()].values = Affine<Id>().add_term(use.nest->loops.back()->id, 1);
    return indices_.counter_axes(place, *use.nest) == home.thread_axes;
  }

  // Every access must pick its part of the alloc by the counters of its nest, in nests of one shape.
  std::optional<Home> in_registers(Id alloc) {
    const auto shape_of = [](const Nest& nest) {
      std::vector<int64_t> extents = nest.extents;
      std::erase(extents, 1);
      return extents;
    };
    const std::vector<Use>& uses = uses_[alloc];
    Home home{.kind = Home::Kind::Registers, .per_iteration = 1, .per_thread = 1};
    Extents frame;
    for (const Use& use : uses) {
      if (!use.nest || layout_.trips(*use.nest) > kMostUnrolledTrips) return std::nullopt;
      const Place place = place_of(analysis_, analysis_[use.access].operand(0));
      const std::optional<std::vector<size_t>> axes = indices_.counter_axes(place, *use.nest);
      if (&use == &uses[0]) {
        if (!axes) return std::nullopt;
        home.thread_axes = *axes;
        frame = place.frame;
      }
      if (place.frame != frame || shape_of(*use.nest) != shape_of(*uses[0].nest)) return std::nullopt;
      if (axes == home.thread_axes) continue;
      if (!can_shuffle(use, place, home, uses)) return std::nullopt;
      home.shuffles.insert(use.access);
    }
    for (size_t axis : home.thread_axes) frame[axis] = 1;
    home.per_iteration = element_count(frame.most());
    home.per_thread = home.per_iteration * (uses.empty() ? 1 : layout_.trips(*uses[0].nest));
    if (home.per_thread * bytes_of(analysis_.dtype(alloc)) > kLargestInRegisters) return std::nullopt;
    return home;
  }

  void choose_grid() {
    int64_t most = layout_.open_ended ? kOpenEndedGrid : GpuArch::kMostBlocks;
    if (layout_.scratch_bytes() > 0)
      most = std::clamp<int64_t>(kScratchBudget / layout_.scratch_bytes(), 1, most);
    layout_.grid = std::min(layout_.tiles.count, most);
  }

  // The most elements of any one buffer that a thread stores for a tile.
  void count_elements() {
    for (Id buffer : kernel_.written) {
      std::set<Affine<Id>> positions;
      std::map<const Nest*, int64_t> counts;
      for (const Use& use : uses_[buffer]) {
        if (analysis_[use.access].op != Op::Store || analysis_.is_sparse(buffer)) continue;
        const Affine<Id> sum =
            indices_.sum_of(place_of(analysis_, analysis_[use.access].operand(0)).position());
        if (!positions.insert(sum).second) continue;
        int64_t& count = counts[use.nest];
        count = std::min(count + places_of(use, sum), element_count(analysis_.shape(buffer)));
        layout_.elements_per_thread = std::max(layout_.elements_per_thread, count);
      }
    }
  }

  // At how many places a thread can run a store: once for each iteration of the loops that move it.
  int64_t places_of(const Use& use, const Affine<Id>& position) const {
    std::set<Id> seen;
    std::vector<Id> unseen;
    for (const auto& term : position.terms) unseen.push_back(term.first);
    int64_t count = use.nest ? layout_.trips(*use.nest) : 1;
    while (!unseen.empty()) {
      const Id id = unseen.back();
      unseen.pop_back();
      if (!seen.insert(id).second) continue;
      if (analysis_[id].op != Op::Range) {
        for (Id input : inputs_of(analysis_, id)) unseen.push_back(input);
      } else if (!analysis_.placement.nests(id, layout_.tile_loop) &&
                 !(use.nest && std::ranges::count(use.nest->loops, id, &Step::id) > 0)) {
        count = std::min<int64_t>(count * extent_of(analysis_, id), highest(DType::I32));
      }
    }
    return count;
  }

  const Analysis& analysis_;
  const Indices& indices_;
  const Kernel& kernel_;
  const CudaOptions& options_;
  std::vector<std::string>& notes_;
  Layout layout_;
  std::vector<Id> block_allocs_;
  std::map<Id, std::vector<Use>> uses_;  // by buffer, in running order
  int64_t lone_bytes_ = 0;               // of local arrays, in a block of one thread
};

}  // namespace

Formula bytes_in(const Analysis& analysis, Id buffer) {
  return analysis.extents(buffer).product() * bytes_of(analysis.dtype(buffer));
}

Layout lay_out(const Analysis& analysis, const Indices& indices, const Kernel& kernel,
               const CudaOptions& options, std::vector<std::string>& notes) {
  return LayoutPlanner(analysis, indices, kernel, options, notes).plan();
}

}  // namespace uir::cuda
