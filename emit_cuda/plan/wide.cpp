#include "emit_cuda/plan/wide.h"

#include <functional>
#include <numeric>

#include "verifier/dependence/address.h"

namespace uir::cuda {
namespace {

constexpr size_t kMostOpenGroups = 256;  // for one buffer, which keeps the work linear

// Loads, or stores under one gate, whose positions differ by constants.
struct AccessGroup {
  bool stores;
  Id gate;
  std::map<Id, Wide> terms;
  Extents frame;
  int64_t widest;                           // a number of elements that divides each pitch
  std::map<Wide, std::vector<Id>> at = {};  // by constant
  std::set<Wide> overwritten = {};          // since the first load
};

class AccessMerger {
 public:
  AccessMerger(const Analysis& analysis, const Indices& indices) : analysis_(analysis), indices_(indices) {}

  void add(Id access) {
    const Statement& statement = analysis_[access];
    const Id buffer = analysis_.facts[access].buffer;
    const bool stores = statement.op == Op::Store;
    const Id gate = statement.gate();
    if (analysis_.is_sparse(access) || analysis_.is_partial(access) || statement.accumulates())
      return close(buffer);
    const Place place = place_of(analysis_, statement.operand(0));
    const Affine<Id> sum = indices_.sum_of(place.position());
    const Extents frame = place.frame.is_static() ? Extents() : place.frame;
    std::vector<AccessGroup>& groups = open_[buffer];
    const auto is_in_the_way = [&](const AccessGroup& group) {
      if (group.terms != sum.terms || group.frame != frame) return stores || group.stores;
      return group.stores ? group.at.contains(sum.constant)
                          : !stores && group.overwritten.contains(sum.constant);
    };
    if (groups.size() > kMostOpenGroups || std::ranges::any_of(groups, is_in_the_way)) close(buffer);

    AccessGroup* own = nullptr;
    for (AccessGroup& group : groups) {
      if (stores) group.overwritten.insert(sum.constant);
      if (group.stores == stores && group.gate == gate && group.terms == sum.terms && group.frame == frame)
        own = &group;
    }
    if (!own)
      own = &groups.emplace_back(
          AccessGroup{stores, gate, sum.terms, frame, common_pitch(statement.operand(0))});
    own->at[sum.constant].push_back(access);
  }

  void close_all() {
    for (const auto& entry : open_) close(entry.first);
  }

  WideAccesses result;

 private:
  int64_t common_pitch(Id view) const {
    int64_t common = GpuArch::kWidestAccess;
    for (const auto& [pitch, index] : address_of(analysis_, view).pitched) {
      common = pitch.strided_axis ? 1 : std::gcd(common, static_cast<int64_t>(pitch.factor.constant));
      for (const auto& term : pitch.factor.terms)
        common = std::gcd(common, static_cast<int64_t>(term.second));
    }
    return common;
  }

  void close(Id buffer) {
    for (const AccessGroup& group : open_[buffer]) {
      for (auto first = group.at.begin(); first != group.at.end();) {
        const int64_t width = widest_at(group, first->first, analysis_.dtype(buffer));
        if (width > 1) merge(group, first->first, width);
        std::advance(first, width);
      }
    }
    open_[buffer].clear();
  }

  // In elements.
  int64_t widest_at(const AccessGroup& group, Wide start, DType dtype) const {
    const Congruence position = indices_.congruence_of(Affine<Id>{start, group.terms});
    int64_t present = 1;
    while (present < GpuArch::kWidestAccess / bytes_of(dtype) && group.at.contains(start + present))
      present++;
    int64_t width = 1;
    while (2 * width <= std::min({present, position.modulus, group.widest}) &&
           position.rest % (2 * width) == 0)
      width *= 2;
    return width;
  }

  void merge(const AccessGroup& group, Wide start, int64_t width) {
    const IdMap<uint32_t>& position = analysis_.placement.position;
    WideAccess whole{group.at.at(start)[0], 0, {}};
    for (int64_t lane = 0; lane < width; lane++) {
      const std::vector<Id>& accesses = group.at.at(start + lane);
      whole.lanes.push_back(accesses[0]);
      for (Id access : accesses) result.parts[access] = {result.wholes.size(), lane};
      if (lane > 0 && (position[accesses[0]] > position[whole.leader]) == group.stores) {
        whole.leader = accesses[0];
        whole.leader_lane = lane;
      }
    }
    result.wholes.push_back(std::move(whole));
  }

  const Analysis& analysis_;
  const Indices& indices_;
  std::map<Id, std::vector<AccessGroup>> open_;  // by buffer
};

}  // namespace

WideAccesses merge_accesses(const Analysis& analysis, const Indices& indices, const Layout& layout,
                            const Kernel& kernel) {
  AccessMerger merger(analysis, indices);
  const std::function<void(const Steps&, bool)> visit = [&](const Steps& body, bool for_one) {
    for (const Step& step : body) {
      if (step.is_loop) {
        merger.close_all();
        const auto nest = layout.nests.find(step.id);
        nest != layout.nests.end() ? visit(nest->second.loops.back()->body, true)
                                   : visit(step.body, for_one || !step.has_threads);
      } else if (for_one && is_access(analysis[step.id].op) && !kernel.restored.contains(step.id)) {
        const auto home = layout.homes.find(analysis.facts[step.id].buffer);
        if (home == layout.homes.end() || !home->second.is_private()) merger.add(step.id);
      }
    }
    merger.close_all();
  };
  visit(*layout.body, layout.nests.empty());
  return std::move(merger.result);
}

}  // namespace uir::cuda
