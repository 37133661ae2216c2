#include "passes/schedule/pieces.h"

#include <algorithm>
#include <utility>

namespace uir {

Pieces::Pieces(Block& body, StageId stage) : body_(body) {
  Block* piece = nullptr;
  bool had_loops = true;
  size_t place = 0;
  for (Node& statement : body) {
    bool has_loops = false;
    for_each_node(only(statement), [&](const Node& node) {
      if (!node.is_loop() || node.loop.stage != stage) return;
      spans_.try_emplace(node.loop.id, Span{place, place}).first->second.last = place;
      has_loops = true;
    });
    // A run of statements that no directive can be about stays in one piece.
    if (std::exchange(had_loops, has_loops) || has_loops) piece = &pieces_[place];
    piece->push_back(std::move(statement));
    place++;
  }
  body.clear();
}

Pieces::~Pieces() {
  for (auto& [place, piece] : pieces_) append(body_, std::move(piece));
}

std::vector<LoopId> Pieces::loops() const {
  std::vector<LoopId> ids;
  ids.reserve(spans_.size());
  for (const auto& [id, span] : spans_) ids.push_back(id);
  return ids;
}

Block& Pieces::holding(const std::vector<LoopId>& loops) {
  Span all = spans_.at(loops[0]);
  for (LoopId id : loops) {
    if (const auto own = spans_.find(id); own != spans_.end())
      all = {std::min(all.first, own->second.first), std::max(all.last, own->second.last)};
  }
  for (LoopId id : loops) spans_[id] = all;
  const auto home = std::prev(pieces_.upper_bound(all.first));
  for (auto next = std::next(home); next != pieces_.end() && next->first <= all.last;
       next = pieces_.erase(next))
    append(home->second, std::move(next->second));
  return home->second;
}

size_t Pieces::size() const {
  size_t size = 0;
  for (const auto& [place, piece] : pieces_) size += size_of(piece);
  return size;
}

}  // namespace uir
