// What the typing rules ask of operands and attributes, and what they say when the answer is wrong.
#include <fmt/core.h>

#include "text/strings.h"
#include "verifier/types/typer.h"

namespace uir {
namespace {

std::string_view described(Category category) {
  return category == Category::Value ? "a value" : category == Category::View ? "a view" : "an effect";
}

}  // namespace

void Typer::fail(Code code, Span where, std::string message, std::vector<std::string> notes) {
  std::erase(notes, "");
  diagnostics_.report(code, where, std::move(message)).notes = std::move(notes);
  throw Abandon();
}

std::string Typer::spelling(const Operand& operand) const {
  return excerpt(analysis_.program.spelling(operand.id));
}

// A note on an operand's type, which follows its shape back to the line that chose it.
std::string Typer::origin(const Operand& operand) const {
  const Fact& fact = analysis_.facts[operand.id];
  if (analysis_[operand.id].op == Op::Literal) return "";
  Id source = operand.id;
  for (int step = 0; step < 100 && !fact.shape.empty(); step++) {
    const Statement& statement = analysis_[source];
    if (!is_arithmetic(statement.op) && statement.op != Op::Load && statement.op != Op::After) break;
    const auto same = std::ranges::find(statement.operands, fact.extents(),
                                        [&](const Operand& o) { return analysis_.extents(o.id); });
    if (same == statement.operands.end()) break;
    source = same->id;
  }
  std::string text = fmt::format("{} is {} (line {})", spelling(operand),
                                 type_text(fact.dtype, fact.extents()), analysis_.program.line(operand.id));
  if (source == operand.id) return text;
  return fmt::format("{}, with the shape of {} (line {})", text, spelling({source}),
                     analysis_.program.line(source));
}

void Typer::set_elements(Id id, DType dtype, Span where) {
  const auto start = static_cast<uint32_t>(analysis_.constants.size());
  Interval interval = Interval::whole(dtype);
  for (const Literal& literal : analysis_[id].literals) {
    const std::optional<Word> word = literal.as(dtype);
    if (!word) fail(Code::Type, where, literal.why_not(dtype));
    const Interval element = Interval::point(to_wide(dtype, *word));
    if (!is_float(dtype)) interval = analysis_.constants.size() == start ? element : hull(interval, element);
    analysis_.constants.push_back(*word);
  }
  analysis_.facts[id] = {.category = Category::Value,
                         .dtype = dtype,
                         .constant_at = start,
                         .shape = analysis_[id].literal_shape,
                         .interval = interval};
}

void Typer::type_literal(const Operand& operand, std::optional<DType> dtype) {
  const Statement& literal = analysis_[operand.id];
  if (literal.op != Op::Literal || analysis_.facts[operand.id].category != Category::Unknown) return;
  set_elements(operand.id, dtype.value_or(literal.literals[0].default_dtype()), operand.where);
}

const Fact& Typer::expect(const Operand& operand, Category category) {
  type_literal(operand, std::nullopt);
  const Fact& fact = analysis_.facts[operand.id];
  if (fact.category == Category::Unknown) throw Abandon();
  if (fact.category == category) return fact;
  if (fact.category == Category::Declaration)
    fail(Code::Type, operand.where,
         fmt::format("{} is about the whole program, so nothing can use it", spelling(operand)));
  std::string help;
  if (fact.category == Category::View && category == Category::Value) {
    help = fmt::format("help: a view is a place in a buffer; load {} gives what it holds", spelling(operand));
  } else if (fact.category == Category::Effect) {
    help = fmt::format("help: to read what was stored, load a view that comes after it: after %view {}",
                       spelling(operand));
  } else if (category == Category::View) {
    help = "help: a view is a param or an alloc, or a part of one made by shrink";
  } else {
    help = "help: an effect is a store, an end or a group";
  }
  fail(Code::Type, operand.where,
       fmt::format("{} needs {} here, but {} is {}", op_name(), described(category), spelling(operand),
                   described(fact.category)),
       {help});
}

const Fact& Typer::value(const Operand& operand, std::optional<DType> literal_dtype) {
  type_literal(operand, literal_dtype);
  return expect(operand, Category::Value);
}

const Fact& Typer::condition(const Operand& operand, std::string_view role) {
  const Fact& fact = value(operand, DType::Bool);
  if (fact.dtype == DType::Bool) return fact;
  fail(Code::Type, operand.where,
       fmt::format("{} must be a bool, but {} is {}", role, spelling(operand), name_of(fact.dtype)),
       {fmt::format("help: compare it, as in cmpne {} 0", spelling(operand))});
}

const Fact& Typer::index(const Operand& operand, std::string_view role) {
  const Fact& fact = value(operand);
  if (is_integer(fact.dtype)) return fact;
  fail(Code::Type, operand.where,
       fmt::format("{} must be an integer, but {} is {}", role, spelling(operand), name_of(fact.dtype)),
       {fmt::format("help: convert it with cast {} dtype=i32", spelling(operand))});
}

void Typer::expect_scalar(const Operand& operand, std::string_view role) {
  if (analysis_.is_scalar(operand.id)) return;
  fail(Code::Shape, operand.where,
       fmt::format("{} must be a scalar, but {} has shape {}", role, spelling(operand),
                   list_text(analysis_.extents(operand.id))),
       {origin(operand)});
}

void Typer::expect_range(const Operand& operand) {
  const Op op = analysis_[operand.id].op;
  if (op == Op::Invalid) throw Abandon();
  if (op == Op::Range) return;
  fail(Code::Type, operand.where,
       fmt::format("{} needs a range here, and {} is not one", op_name(), spelling(operand)),
       {"the form is: " + usage_of(statement_.written_op())});
}

// The one dtype of some operands. Literals take it from the others.
DType Typer::common_dtype(std::span<const Operand> operands) {
  const Operand* named = nullptr;
  DType dtype = DType::Bool;
  for (const Operand& operand : operands) {
    if (analysis_[operand.id].op == Op::Literal) {
      if (!named) dtype = std::max(dtype, analysis_[operand.id].literals[0].default_dtype());
    } else if (const DType own = value(operand).dtype; !named) {
      named = &operand;
      dtype = own;
    } else if (own != dtype) {
      fail(Code::Type, operand.where,
           fmt::format("{} needs operands of one dtype, but {} is {} and {} is {}", op_name(),
                       spelling(*named), name_of(dtype), spelling(operand), name_of(own)),
           {origin(*named), origin(operand),
            fmt::format("help: nothing converts by itself; use cast {} dtype={}", spelling(operand),
                        name_of(dtype))});
    }
  }
  for (const Operand& operand : operands) type_literal(operand, dtype);
  return dtype;
}

Extents Typer::common_shape(std::span<const Operand> operands) {
  Extents shape;
  for (const Operand& operand : operands) {
    const Extents own = analysis_.extents(operand.id);
    if (std::optional<Extents> both = broadcast(shape, own)) {
      shape = std::move(*both);
      continue;
    }
    const Operand& other = *std::ranges::find_if(
        operands, [&](const Operand& o) { return !broadcast(analysis_.extents(o.id), own); });
    fail(Code::Shape, operand.where,
         fmt::format("shapes {} and {} do not broadcast together", list_text(analysis_.extents(other.id)),
                     list_text(own)),
         {origin(other), origin(operand),
          "help: counted from the last axis, each pair of extents must be equal, or one of them 1"});
  }
  return shape;
}

Extents Typer::sizes(Attr key) {
  const Attribute* attribute = statement_.find(key);
  if (!attribute) return analysis_.sizes(id_, key);
  for (const Operand& item : attribute->items) {
    const Statement& source = analysis_[item.id];
    if (source.op == Op::Literal) {
      if (source.literals[0].kind == Literal::Kind::Integer && !source.literals[0].as(DType::I32)) {
        fail(Code::Limit, item.where,
             fmt::format("{} is too large: the limit is 2^31 - 1, along an axis or in a buffer",
                         spelling(item)));
      }
      type_literal(item, DType::I32);
      continue;
    }
    const Fact& fact = analysis_.facts[item.id];
    if (fact.category == Category::Unknown) throw Abandon();
    if (analysis_.is_sized(item.id)) continue;
    const std::string why = fact.category != Category::Value ? fmt::format("is {}", described(fact.category))
                            : fact.dtype != DType::I32 || !fact.shape.empty()
                                ? "is " + type_text(fact.dtype, fact.extents())
                            : fact.varies ? "depends on a range or a load"
                                          : "may be anywhere in " + fact.reach().text();
    fail(Code::Shape, item.where,
         fmt::format("{}= needs a static value, but {} {}", info(key).name, spelling(item), why),
         {"a static value is a scalar i32 that depends on no range and no load, and whose interval is one "
          "point"});
  }
  return analysis_.sizes(id_, key);
}

std::vector<int64_t> Typer::integers(Attr key) {
  const Extents numbers = sizes(key);
  if (!numbers.is_static()) {
    fail(Code::Shape, where(key),
         fmt::format("{}= cannot depend on a free size, but it is {}", info(key).name, list_text(numbers)),
         {"only shape=, before= and after= can"});
  }
  return numbers.most();
}

std::vector<size_t> Typer::axes(Attr key, size_t rank) {
  std::vector<size_t> positions;
  const auto count = static_cast<int64_t>(rank);
  for (int64_t axis : integers(key)) {
    const Attribute& list = *statement_.find(key);
    const Span place = list.rest ? list.where : list.items[positions.size()].where;
    if (axis < -count || axis >= count) {
      fail(Code::Shape, place,
           fmt::format("there is no axis {} in a tensor with {}", axis, counted(count, "axis", "axes")),
           {statement_.operands.empty() ? "" : origin(operand(0))});
    }
    const size_t position = axis < 0 ? axis + count : axis;
    if (std::ranges::count(positions, position) > 0)
      fail(Code::Shape, place, fmt::format("axis {} is named twice", position));
    positions.push_back(position);
  }
  return positions;
}

const Fact& Typer::model() {
  const Operand& named = statement_.find(Attr::Like)->items[0];
  const auto is_left_open = [&](Attr key) {
    return info(statement_.op).allows(key) && !statement_.find(key);
  };
  if (statement_.op != Op::Extent && !is_left_open(Attr::DType) && !is_left_open(Attr::Shape))
    fail(Code::Syntax, named.where, "like= has nothing to give, since the other attributes say it all");
  return analysis_.facts[named.id].category == Category::View ? analysis_.facts[named.id] : value(named);
}

DType Typer::dtype_attribute(DType absent) {
  return statement_.choice(Attr::DType, statement_.find(Attr::Like) ? model().dtype : absent);
}

Extents Typer::shape_attribute() {
  if (statement_.find(Attr::Like)) model();
  Extents shape = sizes(Attr::Shape);
  for (size_t axis = 0; axis < shape.size(); axis++) {
    if (at_most(1, shape[axis])) continue;
    fail(Code::Shape,
         statement_.find(Attr::Shape) ? statement_.find(Attr::Shape)->items[axis].where : where(Attr::Like),
         fmt::format("an extent must be at least 1, but this one is {}", shape[axis].text()));
  }
  check_size(shape, where(Attr::Shape), is_buffer(statement_.op) && !statement_.is_sparse());
  return shape;
}

void Typer::check_size(const Extents& extents, Span where, bool is_buffer) {
  const Shape shape = extents.most();
  if (shape.size() > kMaxRank) {
    fail(Code::Limit, where,
         fmt::format("this has {} axes: the limit on rank is {}", shape.size(), kMaxRank));
  }
  const auto too_large = [&](std::string_view limit) {
    fail(Code::Limit, where, fmt::format("shape {} is too large: the limit is {}", list_text(extents), limit),
         {extents.is_static() ? "" : "help: lower the max= of its sizes"});
  };
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent > kMaxExtent; }))
    too_large("2^31 - 1 elements along an axis");
  if (is_buffer && element_count(shape) > kMaxExtent) too_large("2^31 - 1 elements in a buffer");
  if (element_count(shape) > kMaxValueElements) too_large("2^62 elements in a value");
}

void Typer::give(Category category, DType dtype, const Extents& shape, const Reach& reach) {
  check_size(shape, statement_.where, false);
  fact_.category = category;
  fact_.dtype = dtype;
  fact_.shape = shape.most();
  fact_.free_shape = shape.is_static() ? nullptr : std::make_shared<Extents>(shape);
  fact_.interval = is_float(dtype) ? Interval::whole(dtype) : reach.interval;
  fact_.ends = is_float(dtype) ? nullptr : reach.ends;
}

}  // namespace uir
