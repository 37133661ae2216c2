#include "passes/gpu/auto/grid.h"

#include <cmath>
#include <map>

#include "passes/auto/cost_model.h"
#include "passes/loops/loops.h"
#include "passes/tree/measure.h"

namespace uir {
namespace {

constexpr int64_t kMostChannels = 4;

// How far apart the stores of two neighbouring iterations are.
double store_step(const Node& loop, Nodes body) {
  const BufferUse use = buffer_use(body);
  double step = 0;
  for (const Access& access : accesses_in(body)) {
    if (access.is_store && !use.allocated.contains(access.place->buffer))
      step += std::fabs(place_stride(access.place, loop.variable).value_or(1e9));
  }
  return step;
}

size_t divisions_of_places(Exprs& exprs, const Node& loop) {
  std::vector<Expr> positions;
  for (const Access& access : accesses_in(loop.body)) {
    if (const Expr position = position_of(exprs, access.place); !position->is_data)
      positions.push_back(position);
  }
  return std::ranges::count_if(parts_of(positions), [](Expr part) {
    return !part->is_data && (part->op == Op::Div || part->op == Op::Mod);
  });
}

}  // namespace

std::vector<Access> Grid::traffic() const {
  const BufferUse use = buffer_use(body);
  std::vector<Access> accesses = accesses_in(body);
  std::erase_if(accesses, [&](const Access& access) {
    return use.allocated.contains(access.place->buffer) || !mentions(access.place, column->variable);
  });
  return accesses;
}

Loops independent_from(Conflicts& conflicts, const Node& first) {
  Loops band = band_from(first);
  const auto is_bound = [&](const Node* loop) {
    return !loop->is_static_loop() || !loop->loop.id || loop->most_iterations() < 2 ||
           conflicts.across(*loop);
  };
  band.erase(std::ranges::find_if(band, is_bound), band.end());
  return band;
}

std::optional<Grid> grid_from(Conflicts& conflicts, const Node& first) {
  const Loops band = independent_from(conflicts, first);
  if (band.empty()) return std::nullopt;
  const Nodes body = band.back()->body;
  Loops sides;
  Loops channels;
  for (const Node* loop : band) (loop->most_iterations() > kMostChannels ? sides : channels).push_back(loop);
  if (sides.empty()) return std::nullopt;
  const Node* column = std::ranges::min(Loops(sides.rbegin(), sides.rend()), {},
                                        [&](const Node* loop) { return store_step(*loop, body); });
  std::erase(sides, column);
  const Node* row = sides.empty() ? nullptr : sides.back();
  std::erase(sides, row);
  while (channels.size() > 1) {  // a thread takes one short axis
    sides.push_back(channels[0]);
    channels.erase(channels.begin());
  }
  return Grid{column, row, sides, channels, band, body};
}

bool is_flat(Exprs& exprs, const Grid& grid, bool with_channels) {
  const bool channels_last = grid.channels.empty() || grid.channels[0] == grid.band.back();
  const size_t count = grid.band.size() - (with_channels ? 0 : grid.channels.size());
  if (count < 2 || grid.size() > kMaxExtent / 2.0 || (!with_channels && !channels_last)) return false;
  const auto is_strided = [](const Access& access) { return !access.place->buffer->strided.empty(); };
  if (std::ranges::any_of(grid.traffic(), is_strided)) return false;
  Node fused = *grid.band[0];
  for (size_t k = 1; k < count; k++) {
    if (fused.body.empty()) return false;  // its stores are behind gates that are always shut
    fused = fuse(exprs, fused, {});
  }
  return divisions_of_places(exprs, fused) == 0;
}

std::vector<Buffer*> reread_by(const Grid& grid) {
  const BufferUse use = buffer_use(grid.body);
  std::map<Buffer*, double> reads;
  std::vector<Buffer*> buffers;
  for (const Access& access : grid.traffic()) {
    Buffer* buffer = access.place->buffer;
    const auto follows = [&](const Node* side) {
      return !side || place_stride(access.place, side->variable).value_or(0) != 0;
    };
    if (use.stored.contains(buffer) || !follows(grid.column) || !follows(grid.row)) continue;
    if (!reads.contains(buffer)) buffers.push_back(buffer);
    double times = grid.size();
    for (const Node* loop : access.loops) times *= static_cast<double>(loop->most_iterations());
    reads[buffer] += times;
  }
  std::erase_if(
      buffers, [&](Buffer* buffer) { return reads[buffer] < 2.1 * static_cast<double>(buffer->elements()); });
  return buffers;
}

Buffer* transposed_by(const Grid& grid) {
  if (!grid.row || !long_loops_in(grid.body).empty()) return nullptr;
  const BufferUse use = buffer_use(grid.body);
  for (const Access& access : grid.traffic()) {
    const auto step = [&](const Node* side) {
      return std::fabs(place_stride(access.place, side->variable).value_or(0));
    };
    if (!use.stored.contains(access.place->buffer) && step(grid.row) == 1 && step(grid.column) >= 32)
      return access.place->buffer;
  }
  return nullptr;
}

}  // namespace uir
