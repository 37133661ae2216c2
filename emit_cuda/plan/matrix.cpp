#include "emit_cuda/plan/matrix.h"

#include <functional>

namespace uir::cuda {
namespace {

constexpr int64_t kRowBytes = 32;  // that one instruction takes

class MatrixMatcher {
 public:
  MatrixMatcher(const Analysis& analysis, const Indices& indices, const Layout& layout, const Nest& nest,
                Id terms)
      : analysis_(analysis),
        indices_(indices),
        layout_(layout),
        group_((*(nest.loops.rbegin() + 1))->id),
        quad_(nest.loops.back()->id),
        terms_(terms) {}

  // None unless the loop does nothing else.
  std::vector<MatrixProduct> match(const Steps& body, bool takes_halves) {
    for (const Step& step : body) {
      const Op op = analysis_[step.id].op;
      if (step.is_loop || op == Op::Alloc || (op == Op::Store && !take(step.id, takes_halves))) return {};
    }
    if (rows_.size() % 2 != 0 || columns_.size() % 2 != 0 || sums_.size() != rows_.size() * columns_.size())
      return {};
    std::vector<MatrixProduct> products;
    for (size_t i = 0; i < rows_.size(); i += 2) {
      for (size_t j = 0; j < columns_.size(); j += 2) {
        const Affine<Id> first = position_of(columns_[j]);
        const Affine<Id> second = position_of(columns_[j + 1]);
        if (first.terms != second.terms || !first.terms.contains(quad_) ||
            buffer_of(columns_[j]) != buffer_of(columns_[j + 1]) ||
            buffer_of(rows_[i]) != buffer_of(rows_[i + 1]))
          return {};
        products.push_back({{sums_[{i, j}], sums_[{i, j + 1}], sums_[{i + 1, j}], sums_[{i + 1, j + 1}]},
                            {rows_[i], rows_[i + 1]},
                            columns_[j],
                            static_cast<int64_t>(second.constant - first.constant),
                            static_cast<int64_t>(first.terms.at(quad_))});
      }
    }
    return products;
  }

 private:
  Id buffer_of(Id access) const { return analysis_.facts[access].buffer; }
  Affine<Id> position_of(Id access) const {
    return indices_.sum_of(place_of(analysis_, analysis_[access].operand(0)).position());
  }
  const Home* home_of(Id access) const {
    const auto home = layout_.homes.find(buffer_of(access));
    return home == layout_.homes.end() || analysis_.is_partial(access) ? nullptr : &home->second;
  }
  bool is_inside(Id id, Op op) const {
    return analysis_[id].op == op && analysis_.placement.loop_of[id] == terms_;
  }

  // The load under a factor, if it walks along an aligned row that is the same in all iterations of
  // `shared_by`. Of the quad, it may take only a multiple.
  Id operand_of(Id factor, Id shared_by) const {
    const Id load = is_inside(factor, Op::Cast) ? analysis_[factor].operand(0) : Id::None;
    if (load == Id::None || !is_inside(load, Op::Load) || !home_of(load) ||
        home_of(load)->kind != Home::Kind::Shared)
      return Id::None;
    Affine<Id> start = position_of(load);
    start.add_term(terms_, -1);
    const int64_t bytes = bytes_of(analysis_.dtype(load));
    const Congruence alignment = indices_.congruence_of(start);
    const auto moves = [&](const auto& term) {
      return indices_.varies_with(term.first, terms_) || indices_.varies_with(term.first, shared_by) ||
             (term.first != quad_ && indices_.varies_with(term.first, quad_));
    };
    return bytes * extent_of(analysis_, terms_) == kRowBytes && alignment.modulus * bytes % 4 == 0 &&
                   alignment.rest * bytes % 4 == 0 && std::ranges::none_of(start.terms, moves)
               ? load
               : Id::None;
  }

  // Of `sum = sum + a * b`, in either order, or `sum = fma(a, b, sum)`.
  std::optional<std::array<Id, 2>> factors_of(Id store) const {
    const Id value = analysis_[store].operand(1);
    const auto is_the_sum = [&](Id id) {
      return is_inside(id, Op::Load) && buffer_of(id) == buffer_of(store) &&
             position_of(id) == position_of(store);
    };
    const Statement& total = analysis_[value];
    if (total.op == Op::Fma && is_the_sum(total.operand(2))) return {{total.operand(0), total.operand(1)}};
    for (size_t k = 0; k < 2 && total.op == Op::Add; k++) {
      const Statement& product = analysis_[total.operand(1 - k)];
      if (is_the_sum(total.operand(k)) && product.op == Op::Mul)
        return {{product.operand(0), product.operand(1)}};
    }
    return std::nullopt;
  }

  bool take(Id store, bool takes_halves) {
    if (!analysis_.overwrites(store) || analysis_[store].gate() != Id::None || !home_of(store) ||
        !home_of(store)->is_private())
      return false;
    const std::optional<std::array<Id, 2>> factors = factors_of(store);
    if (!factors || !is_a_new_sum(store)) return false;
    const size_t first = operand_of((*factors)[0], quad_) != Id::None ? 0 : 1;
    const Id row = operand_of((*factors)[first], quad_);
    const Id column = operand_of((*factors)[1 - first], group_);
    if (row == Id::None || column == Id::None) return false;
    const DType left = analysis_.dtype(row);
    const DType right = analysis_.dtype(column);
    const DType total = analysis_.dtype(buffer_of(store));
    const auto is_byte = [](DType dtype) { return dtype == DType::I8 || dtype == DType::U8; };
    const auto number_in = [](std::vector<Id>& loads, Id load) -> size_t {
      if (std::ranges::count(loads, load) == 0) loads.push_back(load);
      return std::ranges::find(loads, load) - loads.begin();
    };
    return (total == DType::I32 ? is_byte(left) && is_byte(right)
                                : takes_halves && total == DType::F32 && is_half(left) && left == right) &&
           sums_.try_emplace({number_in(rows_, row), number_in(columns_, column)}, store).second;
  }

  // Whether its element stays the same through the loop, and is surely no other store's.
  bool is_a_new_sum(Id store) const {
    const Affine<Id> own = position_of(store);
    const auto may_be_it = [&](const auto& other) {
      const Affine<Id> position = position_of(other.second);
      return buffer_of(other.second) == buffer_of(store) && (position.terms != own.terms || position == own);
    };
    return std::ranges::none_of(own.terms,
                                [&](const auto& term) { return indices_.varies_with(term.first, terms_); }) &&
           std::ranges::none_of(sums_, may_be_it);
  }

  const Analysis& analysis_;
  const Indices& indices_;
  const Layout& layout_;
  Id group_;
  Id quad_;
  Id terms_;
  std::vector<Id> rows_;
  std::vector<Id> columns_;
  std::map<std::pair<size_t, size_t>, Id> sums_;  // by row and column
};

}  // namespace

MatrixLoops find_matrix_loops(const Analysis& analysis, const Indices& indices, const Layout& layout,
                              const CudaOptions& options) {
  MatrixLoops found;
  if (!options.arch.has_matrix_instructions() || layout.threads % GpuArch::kWarp != 0) return found;
  const std::function<void(const Steps&, const Nest&)> visit = [&](const Steps& steps, const Nest& nest) {
    for (const Step& step : steps) {
      if (!step.is_loop || !has_fixed_bound(analysis, step.id) ||
          !indices.is_run_by_whole_warps(step.id, nest, 2)) {
        visit(step.body, nest);
        continue;
      }
      std::vector<MatrixProduct> products =
          MatrixMatcher(analysis, indices, layout, nest, step.id).match(step.body, options.relaxed_math);
      products.empty() ? visit(step.body, nest) : void(found[step.id] = std::move(products));
    }
  };
  for (const auto& [id, nest] : layout.nests) {
    if (nest.extents.back() == 4) visit(nest.loops.back()->body, nest);
  }
  return found;
}

}  // namespace uir::cuda
