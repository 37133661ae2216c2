// A section for each buffer that has a layout: its word, bit by bit, and its tree, level by level.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "inspect/layouts.h"
#include "inspect/pictures/pictures.h"
#include "text/strings.h"
#include "uir/error.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

constexpr double kWordWidth = 640;
constexpr double kFieldRow = 26;
constexpr size_t kMostNodesInARow = 8;
constexpr double kLevelRow = 52;
constexpr double kLevelLabelWidth = 210;
constexpr double kLeafMapSide = 160;
constexpr Lettering kLayoutCode = {.size = 11, .code = true, .anchor = Lettering::Anchor::Middle};

class LayoutSheet {
 public:
  explicit LayoutSheet(const Recording& recording) : recording_(recording), analysis_(recording.analysis) {}

  std::string draw(const PictureSubject& subject) {
    for (const Id id : analysis_.program.ids()) {
      if (!is_buffer(analysis_[id].op)) continue;
      const std::vector<WordField> fields = word_fields(analysis_, id);
      if (fields.empty() && !analysis_.is_sparse(id)) continue;
      const std::string title =
          fmt::format("{}: {}", analysis_[id].name, type_text(analysis_.dtype(id), analysis_.shape(id)));
      page_.text(0, top() + 12, title, {.size = 13, .code = true, .bold = true});
      description_ += title + ". ";
      if (!fields.empty()) draw_word(bits_of(analysis_.dtype(id)), fields);
      if (analysis_.is_sparse(id)) draw_tree(id);
    }
    if (description_.empty())
      throw input_error("no buffer has blocks= or fields, so there is no layout to draw");
    if (!recording_.is_complete) {
      const std::string note =
          fmt::format("The leaves are those after the first {} steps.", recording_.last_step());
      page_.text(0, top() + 12, note, {.ink = Ink::Muted});
      description_ += note;
    }
    return page_.finish(subject, "Layout", description_);
  }

 private:
  double top() const { return page_.height() == 0 ? 0 : page_.height() + 14; }

  // The highest bit is on the left, as numbers are written. Fields that overlap get rows of their own.
  void draw_word(int bits, const std::vector<WordField>& fields) {
    const double y = top() + 12;
    const double unit = kWordWidth / bits;
    for (int bit = 0; bit<bits; bit += bits> 32 ? 4 : 1) {
      page_.text(kWordWidth - (bit + 0.5) * unit, y - 4, std::to_string(bit),
                 {.size = 9, .ink = Ink::Muted, .anchor = Lettering::Anchor::Middle});
    }
    std::vector<Word> rows;  // the bits that each has given away
    for (const WordField& field : fields) {
      Word mask = 0;
      for (const int start : field.starts) mask |= low_ones(field.bits) << start;
      const size_t row =
          std::ranges::find_if(rows, [&](Word used) { return (used & mask) == 0; }) - rows.begin();
      const double row_y = y + static_cast<double>(row) * kFieldRow;
      if (row == rows.size()) {
        rows.push_back(0);
        page_.box(0, row_y, kWordWidth, kFieldRow - 3, 3, {Ink::Panel, Ink::Border});
      }
      rows[row] |= mask;
      const std::string& name = analysis_[field.view].name;
      const double width = field.bits * unit;
      for (size_t k = 0; k < field.starts.size(); k++) {
        const double x = kWordWidth - field.starts[k] * unit - width;
        page_.box(x, row_y, width, kFieldRow - 3, 3, {Ink::AccentSoft, Ink::Accent});
        const std::string label = field.starts.size() == 1 ? name : fmt::format("{}[{}]", name, k);
        if (kLayoutCode.width(label) < width) page_.text(x + width / 2, row_y + 15.5, label, kLayoutCode);
      }
    }
    for (const WordField& field : fields) {
      const Packing& packing = analysis_.facts[field.view].packing;
      const DType dtype = analysis_.dtype(field.view);
      const std::string line = fmt::format(
          "%{} is {}, {}{}", analysis_[field.view].name,
          field.starts.size() == 1 ? bits_text(field.starts[0], field.bits)
                                   : fmt::format("{} of {}", counted(std::ssize(field.starts), "field"),
                                                 counted(field.bits, "bit")),
          packing.is_signed ? "signed" : "unsigned",
          is_float(dtype) ? ", in steps of " + value_text(dtype, packing.scale) : "");
      page_.text(0, page_.height() + 15, line, {.size = 11, .ink = Ink::Muted, .code = true});
      description_ += line + ". ";
    }
  }

  // Each level draws its first nodes, in the order of their parents.
  void draw_tree(Id buffer) {
    const Shape& shape = analysis_.shape(buffer);
    const std::vector<Shape> blocks = analysis_.blocks(buffer);
    std::vector<Shape> leaves;
    for (const int64_t first : recording_.active_leaves(buffer, recording_.last_step()))
      leaves.push_back(coordinates_of(first, shape));
    const double pitch = kLayoutCode.width(list_text(shape)) + 20;
    const double y = top();
    const auto draw_node = [&](size_t column, double row_y, const std::string& label, Paint paint) {
      const double x = kLevelLabelWidth + static_cast<double>(column) * pitch;
      page_.box(x, row_y, pitch - 8, 22, 4, paint);
      page_.text(x + (pitch - 8) / 2, row_y + 15, label, kLayoutCode);
      return x + (pitch - 8) / 2;
    };
    using Path = std::vector<Shape>;  // the origins of the nodes from the root down
    std::map<Path, double> parents = {{{}, draw_node(0, y, "root", {Ink::Panel, Ink::Held})}};
    std::vector<Path> paths(leaves.size());
    for (size_t level = 0; level < blocks.size(); level++) {
      std::map<Path, double> nodes;
      for (size_t k = 0; k < leaves.size(); k++) {
        Shape& origin = paths[k].emplace_back(leaves[k]);
        for (size_t axis = 0; axis < shape.size(); axis++) origin[axis] -= origin[axis] % blocks[level][axis];
        nodes.emplace(paths[k], 0);
      }
      const bool is_last = level + 1 == blocks.size();
      const double row_y = y + static_cast<double>(level + 1) * kLevelRow;
      const size_t active = nodes.size();
      const std::string label =
          fmt::format("{} active {} of {}", active,
                      is_last ? (active == 1 ? "leaf" : "leaves") : (active == 1 ? "node" : "nodes"),
                      list_text(blocks[level]));
      page_.text(0, row_y + 15, label, {});
      description_ += label + ". ";
      if (active > kMostNodesInARow) {
        nodes.erase(std::next(nodes.begin(), kMostNodesInARow), nodes.end());
        page_.text(kLevelLabelWidth + kMostNodesInARow * pitch, row_y + 15,
                   fmt::format("and {} more", active - kMostNodesInARow), {.ink = Ink::Muted});
      }
      size_t column = 0;
      for (auto& [path, middle] : nodes) {
        middle = draw_node(column++, row_y, list_text(path.back()),
                           is_last ? Paint{Ink::GoodSoft, Ink::Good} : Paint{Ink::Panel, Ink::Held});
        page_.path(fmt::format("M{} {}L{} {}", svg_number(parents.at({path.begin(), path.end() - 1})),
                               svg_number(row_y - kLevelRow + 22), svg_number(middle), svg_number(row_y)),
                   {Ink::None, Ink::Line});
      }
      parents = std::move(nodes);
    }
    draw_map(shape, blocks.back(), leaves);
  }

  // Where the leaves lie along the last two axes.
  void draw_map(const Shape& shape, const Shape& leaf, const std::vector<Shape>& origins) {
    const double y = top();
    const size_t across = shape.size() - 1;
    const double height = across == 0 ? 16 : kLeafMapSide;
    const auto span = [&](const Shape& origin, size_t axis, double side) {
      const double unit = side / static_cast<double>(shape[axis]);
      const double length = std::max(1.0, static_cast<double>(leaf[axis]) * unit);
      return std::pair(std::min(std::floor(static_cast<double>(origin[axis]) * unit), side - length), length);
    };
    page_.text(0, y + 12, "where the leaves are", {});
    page_.box(kLevelLabelWidth, y, kLeafMapSide, height, 0, {Ink::Panel, Ink::Border});
    std::set<std::pair<double, double>> drawn;
    for (const Shape& origin : origins) {
      const auto [left, width] = span(origin, across, kLeafMapSide);
      const auto [down, depth] = across == 0 ? std::pair(0.0, height) : span(origin, across - 1, height);
      if (drawn.emplace(left, down).second)
        page_.box(kLevelLabelWidth + left, y + down, width, depth, 0, {Ink::GoodSoft, Ink::Good});
    }
  }

  const Recording& recording_;
  const Analysis& analysis_;
  SvgPage page_;
  std::string description_;
};

}  // namespace

std::string layout_picture(const PictureSubject& subject, const Recording& recording) {
  return LayoutSheet(recording).draw(subject);
}

}  // namespace uir
