// The builder's calls, checked as the parser would check their text. The cursor keeps them in order.
#include <algorithm>

#include "api/state/cursor.h"
#include "text/strings.h"

namespace uir::v1 {

using detail::Access;
using detail::Cursor;
using detail::usage_error;

namespace {

const std::string& checked_name(const std::string& name, Site site) {
  const auto is_allowed = [](unsigned char c) { return c == '_' || (c < 128 && std::isalnum(c) != 0); };
  if (!name.empty() && std::ranges::all_of(name, is_allowed)) return name;
  throw usage_error(site, "'{}' cannot be a name, which is letters, digits and _", excerpt(name));
}

void add_attribute(Cursor& cursor, Statement& statement, const Attribute& given, Site site) {
  const Attr key = detail::find_attribute(given.key, site);
  const AttrInfo& about = info(key);
  if (!info(statement.op).allows(key) || statement.find(key))
    throw usage_error(site, "{0} cannot take this {1}=; the form is: {0} {2}", name_of(statement.op),
                      about.name, info(statement.op).usage);
  uir::Attribute attribute{.key = key, .where = statement.where};
  if (about.form == AttrForm::Word) {
    attribute.word = std::ranges::find(about.words, given.word) - about.words.begin();
    if (attribute.word == about.words.size())
      throw usage_error(site, "{}= cannot be '{}'; it is {}", about.name, excerpt(given.word),
                        prose_list({about.words.begin(), about.words.end()}, "or"));
  } else if (!given.word.empty() || (about.form != AttrForm::Integers && given.items.size() != 1)) {
    throw usage_error(site, "{}= takes {}", about.name,
                      about.form == AttrForm::Integers ? "a list" : "one number");
  } else {
    for (const Operand<>& item : given.items) attribute.items.push_back(cursor.operand(statement, item));
  }
  statement.attributes.push_back(std::move(attribute));
}

Statement statement_of(Cursor& cursor, Op op, const std::string& name,
                       const std::vector<Attribute>& attributes, Site site) {
  Statement statement = cursor.start(op, site, name);
  for (const Attribute& attribute : attributes) add_attribute(cursor, statement, attribute, site);
  return statement;
}

bool has_its_form(const Statement& statement) {
  const OpInfo& op = info(statement.op);
  return !statement.missing_attribute() && statement.operands.size() >= op.min_operands &&
         statement.operands.size() <= op.max_operands;
}

}  // namespace

Attribute::Attribute(std::string key, DType dtype)
    : key(std::move(key)), word(name_of(detail::inner(dtype))) {}

Node apply_op(std::string_view op, const std::vector<Operand<>>& operands,
              const std::vector<Attribute>& attributes, Site site) {
  const OpInfo& about = info(detail::find_op(op, site));
  if (about.op_class == OpClass::Structure || about.op_class == OpClass::Declaration)
    throw usage_error(site, "{} is added by Builder, Loop or View, which keep the statements in order", op);
  const auto handle =
      std::ranges::find_if(operands, [](const Operand<>& operand) { return operand.item.index() == 0; });
  if (handle == operands.end())
    throw usage_error(site, "{} needs a handle among its operands; Builder::constant makes one", op);
  const std::shared_ptr<Cursor> cursor = Cursor::of(std::get<Node>(handle->item), site);
  Statement statement = statement_of(*cursor, about.op, "", attributes, site);
  for (const Operand<>& operand : operands) statement.operands.push_back(cursor->operand(statement, operand));
  if (!has_its_form(statement)) throw usage_error(site, "the form of {0} is: {0} {1}", op, about.usage);
  return cursor->handle(cursor->add(std::move(statement)));
}

void detail::expect(const Node& node, bool is_view, std::optional<DType> dtype, Site site) {
  Graph& graph = *Access::graph(node, site);
  const Fact& fact = graph.typed().facts[Access::id_in(graph, node, site)];
  const auto wrong = [&](std::string_view what) {
    return Error(Diagnostic{"type",
                            fmt::format("{} is not {}", graph.statements().spelling(Access::id(node)), what),
                            site.file, site.line});
  };
  if (fact.category != (is_view ? Category::View : Category::Value))
    throw wrong(is_view ? "a view" : "a value");
  if (dtype && inner(*dtype) != fact.dtype)
    throw wrong(fmt::format("{}, but {}", name_of(inner(*dtype)), name_of(fact.dtype)));
}

void detail::rename(const Node& node, const std::string& name, Site site) {
  Graph& graph = *Access::graph(node, site);
  const Id id = Access::id_in(graph, node, site);
  if (graph[id].op == Op::Literal) throw usage_error(site, "a literal has no name");
  graph.rename(id, checked_name(name, site));
}

Node detail::element(const Node& tensor, const Operand<>& index) {
  Graph& graph = *Access::graph(tensor, index.site);
  Shape shape = graph.typed().shape(Access::id_in(graph, tensor, index.site));
  if (shape.empty())
    throw Error(Diagnostic{"shape", "a scalar has no axis to index", index.site.file, index.site.line});
  std::vector<Operand<>> operands = {tensor, index};
  operands.resize(shape.size() + 1, 0);
  shape.erase(shape.begin());
  const Extents extents = graph.typed().extents(Access::id_in(graph, tensor, index.site));
  if (!Extents(extents.begin() + 1, extents.end()).is_static())
    throw usage_error(index.site, "the rest of this shape is free, so take a part of it with shrink");
  return apply_op("shrink", operands, {{"shape", shape}}, index.site);
}

Node detail::load(const Node& view, Site site) {
  const std::shared_ptr<Cursor> cursor = Cursor::of(view, site);
  return cursor->handle(cursor->load(view, site));
}

void detail::store(const Node& view, const std::vector<Operand<>>& value_and_gate) {
  Cursor::of(view, value_and_gate[0].site)->store(view, value_and_gate);
}

Value<bool> operator&&(const Operand<bool>& a, const Operand<bool>& b) {
  return Value<bool>(apply_op("and", {a, b}, {}, a.site));
}
Value<bool> operator||(const Operand<bool>& a, const Operand<bool>& b) {
  return Value<bool>(apply_op("or", {a, b}, {}, a.site));
}
Value<bool> operator!(const Operand<bool>& a) { return Value<bool>(apply_op("not", {a}, {}, a.site)); }

Builder::Builder() {
  auto state = std::make_shared<detail::State>();
  cursor_ = Cursor::open(state->graph(), Id::None);
  cursor_->new_program = std::move(state);
}

Builder::Builder(const Node& below) {
  const std::shared_ptr<detail::Graph>& graph = Access::graph(below);
  const Id id = Access::id_in(*graph, below);
  if (!graph->lines().has(id)) throw usage_error(detail::kNowhere, "a literal has no line to build below");
  cursor_ = Cursor::open(graph, id);
}

Builder::~Builder() { cursor_->close(); }

View<> Builder::param(const std::string& name, DType dtype, const Shape& shape, Site site) {
  const detail::Graph& graph = cursor_->graph();
  int64_t slot = 0;
  for (Id id : graph.lines().all()) {
    if (graph[id].op != Op::Param) continue;
    if (graph[id].name == name)
      throw Error(
          Diagnostic{"name", fmt::format("there is a param %{} already", name), site.file, site.line});
    slot++;
  }
  return View<>(cursor_->handle(
      cursor_->add(statement_of(*cursor_, Op::Param, checked_name(name, site),
                                {{"slot", slot}, {"dtype", dtype}, {"shape", shape}}, site))));
}

View<> Builder::alloc(const std::string& name, DType dtype, const Shape& shape, Site site) {
  return View<>(cursor_->handle(cursor_->alloc(statement_of(*cursor_, Op::Alloc, checked_name(name, site),
                                                            {{"dtype", dtype}, {"shape", shape}}, site))));
}

Value<> Builder::constant(DType dtype, const std::vector<Operand<>>& elements, const Shape& shape,
                          Site site) {
  if (shape.size() > kMaxRank || std::ranges::any_of(shape, [](int64_t extent) { return extent < 1; }) ||
      element_count(shape) != std::ssize(elements)) {
    throw Error(Diagnostic{"shape",
                           fmt::format("{} cannot make a constant of shape {}",
                                       counted(std::ssize(elements), "element"), list_text(shape)),
                           site.file, site.line});
  }
  Statement statement = statement_of(*cursor_, Op::Const, "", {{"dtype", dtype}}, site);
  statement.literal_shape = shape;
  for (const Operand<>& element : elements) statement.literals.push_back(detail::literal_of(element));
  return Value<>(cursor_->handle(cursor_->add(std::move(statement))));
}

Value<int32_t> Builder::iota(const Shape& shape, int64_t axis, Site site) {
  return Value<int32_t>(cursor_->handle(
      cursor_->add(statement_of(*cursor_, Op::Iota, "", {{"shape", shape}, {"axis", axis}}, site))));
}

Node Builder::effect(Site site) { return cursor_->handle(cursor_->effect(site)); }

Program Builder::finish(Site site) {
  if (!cursor_->new_program)
    throw usage_error(site, "this Builder has finished, or adds to a program that exists");
  cursor_->require_no_open_loop(site);
  cursor_->close();
  Program program = Access::program(std::exchange(cursor_->new_program, nullptr));
  program.verify();
  return program;
}

Loop::Loop(Builder& builder, const Operand<int32_t>& bound, LoopKind kind)
    : Value(Access::cursor(builder)->handle(Access::cursor(builder)->open_loop(bound, kind))),
      cursor_(Access::cursor(builder)),
      range_(id()) {}

Loop::~Loop() {
  try {
    cursor_->close_loop(static_cast<Id>(range_));
  } catch (const Error&) {
    // A pass has left the program ill typed. The loop stays open, and the verifier will report both.
  }
}

If::If(Builder& builder, const Operand<bool>& condition) : builder_(builder) {
  const Node* handle = std::get_if<Node>(&condition.item);
  taken_ = handle ? Value<bool>(*handle).cast<int32_t>(condition.site)
                  : builder.constant<int32_t>(std::get<bool>(condition.item), condition.site);
  branch_.emplace(builder_, Operand<int32_t>(*taken_, condition.site));
}

void If::otherwise(Site site) {
  if (!taken_) throw usage_error(site, "this If has had its otherwise");
  branch_.reset();
  const Value<int32_t> not_taken(apply_op("sub", {1, *std::exchange(taken_, std::nullopt)}, {}, site));
  branch_.emplace(builder_, Operand<int32_t>(not_taken, site));
}

}  // namespace uir::v1
