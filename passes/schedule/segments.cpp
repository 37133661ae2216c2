#include "passes/schedule/segments.h"

#include <numeric>

#include "passes/tree/walk.h"

namespace uir {

std::vector<Segment> segments_of(LoopTree& tree, const std::map<std::string, Placing>& placings) {
  Block& body = tree.body;
  std::map<const Buffer*, size_t> last_reader;
  std::map<StageId, std::pair<size_t, size_t>> places;  // the first and the last statement with its loops
  for (size_t k = 0; k < body.size(); k++) {
    for (const Buffer* buffer : buffer_use(only(body[k])).loaded) last_reader[buffer] = k;
    for_each_node(only(body[k]), [&](const Node& node) {
      const StageId stage = node.buffer ? node.buffer->stage : node.loop.stage;
      if (stage) places.try_emplace(stage, k, k).first->second.second = k;
    });
  }
  std::vector<size_t> reach(body.size());  // the last statement that must be in each one's segment
  std::iota(reach.begin(), reach.end(), 0);
  for (const auto& [stage, place] : places) {
    const auto placing = placings.find(stage.name());
    const bool moves = placing != placings.end() && placing->second.is_moved() && body[place.first].buffer;
    reach[place.first] =
        std::max({reach[place.first], place.second, moves ? last_reader[body[place.first].buffer] : 0});
  }
  std::vector<Segment> segments;
  std::vector<size_t> segment_of;
  for (size_t k = 0, end = 0; k < body.size(); k++) {
    if (k == 0 || k > end) segments.emplace_back();
    end = std::max(end, reach[k]);
    segments.back().body.push_back(std::move(body[k]));
    segment_of.push_back(segments.size() - 1);
  }
  body.clear();
  if (segments.empty()) segments.emplace_back();
  for (const StageId stage : tree.stages)  // one that is dead has no place
    segments[places.contains(stage) ? segment_of[places[stage].first] : 0].stages.push_back(stage);
  return segments;
}

}  // namespace uir
