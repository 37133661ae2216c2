#include "oracle/tensor_ops.h"

#include <numeric>

#include "oracle/movement.h"
#include "oracle/running_folds.h"
#include "uir/math/evaluate.h"
#include "verifier/types/bits.h"

namespace uir {
namespace {

DType totals_dtype(const Analysis& analysis, Id fold) { return working_dtype(analysis.dtype(fold)); }

Kernel fold_kernel(const Analysis& analysis, Id id) {
  return kernel_for(analysis[id].fold_op(), totals_dtype(analysis, id), totals_dtype(analysis, id));
}

Field converted(Field field, DType from, DType to) {
  if (from == to) return field;
  field.stored = nullptr;
  field.read = [read = field.read, cast = kernel_for(Op::Cast, from, to)](const Points& points, Word* out) {
    read(points, out);
    cast(out, out, nullptr, nullptr, points.count);
  };
  return field;
}

Word folded(Kernel kernel, Word total, Word element) {
  kernel(&total, &total, &element, nullptr, 1);
  return total;
}

Column broadcast_at(const Field& operand, const Shape& shape, const Points& points) {
  return operand.at(points.broadcast_back(shape, operand.shape));
}

}  // namespace

void TensorOps::sweep(Id id, const Shape& shape, const std::function<void(const Points&, int64_t)>& visit) {
  const int64_t total = element_count(shape);
  for_each_batch(shape, [&](const Points& points, int64_t first) {
    meter_.at(id, first, total);
    meter_.charge(points.count);
    visit(points, first);
  });
}

std::shared_ptr<Tensor> TensorOps::filled(Id id, const Field& field, DType dtype) {
  auto tensor = std::make_shared<Tensor>(analysis_.facts[id].category == Category::View ? DType::I64 : dtype,
                                         field.shape);
  sweep(id, field.shape, [&](const Points& points, int64_t first) {
    Column positions(points.count);
    std::iota(positions.begin(), positions.end(), first);
    tensor->scatter(positions.data(), field.at(points).data(), points.count);
  });
  return tensor;
}

// Storing never changes a result. It saves work when a value is about as large as what it is made from, or
// dear and not huge; and a very long chain must be cut, since reading it recurses.
bool TensorOps::worth_storing(Id id, const Field& field) const {
  const int64_t size = element_count(field.shape);
  if (field.stored) return false;
  if (field.depth > 400) return size <= kMaxExtent;
  if (info(analysis_[id].op).op_class == OpClass::Movement && analysis_[id].op != Op::Gather) return false;
  return size / 2 <= std::max<int64_t>(field.footprint, 4096) || (field.work > 32 && size <= 1 << 26);
}

FieldPtr TensorOps::compute(Id id, std::vector<FieldPtr> operands) {
  const Op op = analysis_[id].op;
  const DType dtype = analysis_.dtype(id);
  const DType working = info(op).op_class == OpClass::Fold ? working_dtype(dtype) : dtype;
  if (working != dtype)
    operands.back() = std::make_shared<Field>(converted(*operands.back(), dtype, working));
  if (op == Op::Scan || op == Op::Scatter) {
    const FieldPtr totals = op == Op::Scan ? scan(id, *operands[0]) : scatter(id, operands);
    return std::make_shared<Field>(converted(*totals, working, dtype));
  }
  Field field;
  if (op == Op::Iota) {
    field = {analysis_.shape(id), [axis = analysis_.axis(id)](const Points& points, Word* out) {
               std::copy_n(points.axes[axis], points.count, out);
             }};
  } else {
    field = op == Op::Reduce    ? converted(reduce(id, operands[0]), working, dtype)
            : is_arithmetic(op) ? arithmetic(id, operands)
                                : moved_field(analysis_, id, operands);
  }
  for (const FieldPtr& operand : operands) {
    field.work += operand->work;
    field.footprint = std::max(field.footprint, operand->footprint);
    field.depth = std::max(field.depth, operand->depth + 1);
  }
  return worth_storing(id, field) ? stored_field(filled(id, field, dtype), field.shape)
                                  : std::make_shared<Field>(std::move(field));
}

// Remembers its last answer, so that a value used twice in one expression is worked out once.
Field TensorOps::arithmetic(Id id, const std::vector<FieldPtr>& operands) {
  const Kernel kernel = kernel_for(analysis_[id].op, analysis_.operand_dtype(id), analysis_.dtype(id));
  const Shape& shape = analysis_.shape(id);
  return {shape, [this, kernel, &shape, operands, last = Column(), serial = uint64_t{0}](const Points& points,
                                                                                         Word* out) mutable {
            if (points.serial == 0 || points.serial != serial) {
              meter_.charge(points.count);
              std::array<Column, 3> in;
              for (size_t k = 0; k < operands.size(); k++) in[k] = broadcast_at(*operands[k], shape, points);
              last.resize(points.count);
              kernel(last.data(), in[0].data(), in[1].data(), in[2].data(), points.count);
              serial = points.serial;
            }
            std::ranges::copy(last, out);
          }};
}

Field TensorOps::reduce(Id id, const FieldPtr& source) {
  std::vector<size_t> axes = analysis_.axes(id);
  std::ranges::sort(axes);
  Shape reduced;
  for (size_t axis : axes) reduced.push_back(source->shape[axis]);
  const bool keep = analysis_[id].choice<bool>(Attr::Keep);

  // Points of the source, from those of the result and those of the reduced axes.
  const auto joined = [axes, keep](Points kept, const std::vector<const Word*>& along) {
    for (size_t k = 0; k < axes.size(); k++) {
      if (!keep) kept.axes.insert(kept.axes.begin() + static_cast<int64_t>(axes[k]), nullptr);
      kept.axes[axes[k]] = along[k];
    }
    return kept;
  };
  // Point `k` of some points, `count` times over.
  const auto repeated = [](const Points& points, size_t k, size_t count, std::vector<Column>& room) {
    Points result{count};
    room.resize(points.axes.size());
    for (size_t axis = 0; axis < room.size(); axis++) {
      room[axis].assign(count, points.axes[axis][k]);
      result.axes.push_back(room[axis].data());
    }
    return result;
  };

  const Kernel kernel = fold_kernel(analysis_, id);
  const Word identity = identity_of(analysis_[id].fold_op(), totals_dtype(analysis_, id));
  const bool is_float_sum = analysis_[id].fold_op() == Op::Add && is_float(analysis_.dtype(id));
  const SumBlocks blocks = is_float_sum ? SumBlocks(reduced) : SumBlocks();
  const auto read = [=, this](const Points& outputs, Word* out) {
    RunningFolds folds(kernel, identity, blocks.levels(), outputs.count);
    std::vector<Column> room;
    for_each_batch(reduced, [&](const Points& terms, int64_t first) {
      // Either way round, each output takes its terms in order. The longer side makes the batch.
      for (size_t k = 0; k < std::min(terms.count, outputs.count); k++) {
        meter_.charge(std::max(terms.count, outputs.count));
        if (terms.count <= outputs.count) {
          const Points from =
              joined({outputs.count, outputs.axes}, repeated(terms, k, outputs.count, room).axes);
          folds.take(source->at(from), 0, blocks.begun_at(first + static_cast<int64_t>(k)));
        } else {
          int64_t position = first;
          for (const Word& term : source->at(joined(repeated(outputs, k, terms.count, room), terms.axes)))
            folds.take({&term, 1}, k, blocks.begun_at(position++));
        }
      }
    });
    std::ranges::copy(folds.finish(), out);
  };
  return {.shape = analysis_.shape(id),
          .read = read,
          .work = source->work * static_cast<double>(element_count(reduced))};
}

FieldPtr TensorOps::scan(Id id, const Field& source) {
  const Kernel kernel = fold_kernel(analysis_, id);
  const Word identity = identity_of(analysis_[id].fold_op(), totals_dtype(analysis_, id));
  const size_t axis = analysis_.axis(id);
  const int64_t stride = strides_of(source.shape)[axis];
  auto tensor = std::make_shared<Tensor>(totals_dtype(analysis_, id), source.shape);
  sweep(id, source.shape, [&](const Points& points, int64_t position) {
    const Column elements = source.at(points);
    for (size_t k = 0; k < points.count; k++, position++) {
      tensor->set(
          position,
          folded(kernel, points.axes[axis][k] == 0 ? identity : tensor->get(position - stride), elements[k]));
    }
  });
  return stored_field(tensor, source.shape);
}

FieldPtr TensorOps::scatter(Id id, const std::vector<FieldPtr>& operands) {
  const Shape& shape = analysis_.shape(id);
  const Shape domain = analysis_.scatter_domain(id).most();
  const Kernel kernel = fold_kernel(analysis_, id);
  const std::shared_ptr<Tensor> tensor = filled(
      id, {shape, constant_field(identity_of(analysis_[id].fold_op(), totals_dtype(analysis_, id)))->read},
      totals_dtype(analysis_, id));
  sweep(id, domain, [&](const Points& points, int64_t /*first*/) {
    std::vector<Column> in;
    Points bins{points.count};
    for (const FieldPtr& operand : operands)
      bins.axes.push_back(in.emplace_back(broadcast_at(*operand, domain, points)).data());
    const Column positions = bins.positions(shape);
    for (size_t k = 0; k < points.count; k++) {
      const auto position = static_cast<int64_t>(positions[k]);
      tensor->set(position, folded(kernel, tensor->get(position), in.back()[k]));
    }
  });
  return stored_field(tensor, shape);
}

FieldPtr TensorOps::load(Id id, const std::vector<FieldPtr>& operands, const Tensor& buffer) {
  constexpr int64_t kMostCopied = 1 << 12;
  const FieldPtr& view = operands[0];
  const FieldType type{analysis_.facts[analysis_[id].operand(0)].packing, analysis_.dtype(id)};
  const Word mask = operands.size() > 1 ? operands[1]->at({1})[0] : ~Word{0};

  // A sparse buffer may be far too large to copy, but a copy of its list of leaves is cheap.
  const bool waits = buffer.leaves() && element_count(view->shape) > kMostCopied;
  const std::shared_ptr<const Tensor> kept = waits ? std::make_shared<Tensor>(buffer) : nullptr;
  const auto read = [view, type, mask, kept, from = waits ? kept.get() : &buffer](const Points& points,
                                                                                  Word* out) {
    const Column places = view->at(points);
    if (type.packing.bits == 0 && mask == ~Word{0}) return from->gather(places.data(), out, points.count);
    for (size_t k = 0; k < points.count; k++) {
      const auto place = static_cast<int64_t>(places[k]);
      out[k] = type.packing.bits == 0 ? from->get(place) & mask
                                      : type.decode(from->get(place / kBitPlaces) >> place % kBitPlaces);
    }
  };
  if (waits) return std::make_shared<Field>(Field{view->shape, read});
  return stored_field(filled(id, {view->shape, read}, type.dtype), view->shape);
}

uint64_t TensorOps::store(Id id, const std::vector<FieldPtr>& operands, Tensor& buffer) {
  const Statement& statement = analysis_[id];
  const Shape& shape = operands[0]->shape;
  if (statement.deactivates && buffer.leaves()) {
    const Word zero = 0;
    const Word first = operands[0]->at({1, std::vector(shape.size(), &zero)})[0];
    meter_.charge(buffer.leaves()->all().size());
    buffer.leaves()->deactivate(static_cast<int64_t>(first), shape);
    return 0;
  }
  const WordUpdate update(analysis_, id);
  const Word mask = statement.mask() != Id::None ? operands.back()->at({1})[0] : 0;
  const int64_t places = analysis_.facts[statement.operand(0)].packing.bits > 0 ? kBitPlaces : 1;
  uint64_t written = 0;
  sweep(id, shape, [&](const Points& points, int64_t /*first*/) {
    Column positions = operands[0]->at(points);
    Column values = broadcast_at(*operands[1], shape, points);
    const Column gates =
        statement.gate() != Id::None ? broadcast_at(*operands[2], shape, points) : Column(points.count, 1);
    size_t open = 0;
    for (size_t k = 0; k < points.count; k++) {
      positions[open] = positions[k];
      values[open] = values[k];
      open += gates[k];
    }
    written += open;
    if (analysis_.overwrites(id)) return buffer.scatter(positions.data(), values.data(), open);
    for (size_t k = 0; k < open; k++) {
      const auto place = static_cast<int64_t>(positions[k]);
      buffer.set(place / places,
                 update(buffer.get(place / places), static_cast<int>(place % places), values[k], mask));
    }
  });
  return written;
}

}  // namespace uir
