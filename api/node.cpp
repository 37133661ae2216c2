// What a handle can tell of its statement.
#include "api/state/state.h"
#include "uir/printer.h"

namespace uir::v1 {

using detail::Access;

namespace {

const Statement& statement_behind(const Node& node) { return (*Access::graph(node))[Access::id(node)]; }

const Fact& tensor_fact(const Node& node) {
  detail::Graph& graph = *Access::graph(node);
  const Fact& fact = graph.typed().facts[Access::id_in(graph, node)];
  if (fact.category != Category::Effect) return fact;
  throw detail::usage_error(detail::kNowhere, "%{} is an effect, which has no dtype or shape", node.name());
}

std::optional<Word> scalar_constant(const Node& node) {
  if (!is_constant(statement_behind(node).op) || !tensor_fact(node).shape.empty()) return std::nullopt;
  return Access::graph(node)->typed().elements(Access::id(node))[0];
}

Shape numbers_of(const Extents& extents) {
  Shape numbers;
  for (const Formula& extent : extents) numbers.push_back(extent.is_constant() ? extent.most() : kFree);
  return numbers;
}

}  // namespace

std::string Node::op() const {
  const Op op = statement_behind(*this).op;
  return std::string(name_of(op == Op::Literal ? Op::Const : op));
}

bool Node::is(std::string_view op) const { return name_of(detail::find_op(op)) == this->op(); }

std::string Node::name() const { return statement_behind(*this).name; }

std::string Node::text() const {
  const uir::Program& program = Access::graph(*this)->statements();
  return name().empty() ? program.spelling(Access::id(*this)) : statement_text(program, Access::id(*this));
}

size_t Node::id() const { return id_; }

std::vector<Node> Node::operands() const {
  std::vector<Node> nodes;
  for (const uir::Operand& operand : statement_behind(*this).operands)
    nodes.push_back(Access::node(graph_, operand.id));
  return nodes;
}

Node Node::operand(size_t position) const {
  const Statement& statement = statement_behind(*this);
  if (position < statement.operands.size()) return Access::node(graph_, statement.operand(position));
  throw detail::usage_error(detail::kNowhere, "there is no operand {} in {}", position, text());
}

std::vector<Node> Node::users() const {
  std::vector<Node> nodes;
  for (Id user : Access::graph(*this)->users(Access::id(*this))) nodes.push_back(Access::node(graph_, user));
  return nodes;
}

std::vector<int64_t> Node::integers(std::string_view key) const {
  const Attr attr = detail::find_attribute(key);
  if (info(attr).form != AttrForm::Integer && info(attr).form != AttrForm::Integers)
    throw detail::usage_error(detail::kNowhere, "{}= does not hold integers", key);
  detail::Graph& graph = *Access::graph(*this);
  return numbers_of(graph.typed().sizes(Access::id_in(graph, *this), attr));
}

std::string Node::word(std::string_view key) const {
  const Attr attr = detail::find_attribute(key);
  if (info(attr).form != AttrForm::Word)
    throw detail::usage_error(detail::kNowhere, "{}= does not hold a word", key);
  const uir::Attribute* attribute = statement_behind(*this).find(attr);
  if (!attribute && attr == Attr::DType && info(statement_behind(*this).op).needs(attr))
    return std::string(name_of(tensor_fact(*this).dtype));
  return attribute ? std::string(info(attr).words[attribute->word]) : "";
}

DType Node::dtype() const { return static_cast<DType>(tensor_fact(*this).dtype); }

Shape Node::shape() const { return numbers_of(tensor_fact(*this).extents()); }

std::optional<int64_t> Node::integer() const {
  const std::optional<Word> word = scalar_constant(*this);
  if (!word || is_float(detail::inner(dtype())) || to_wide(detail::inner(dtype()), *word) > INT64_MAX)
    return std::nullopt;
  return static_cast<int64_t>(*word);
}

std::optional<double> Node::real() const {
  const std::optional<Word> word = scalar_constant(*this);
  if (!word || !is_float(detail::inner(dtype()))) return std::nullopt;
  return to_double(detail::inner(dtype()), *word);
}

}  // namespace uir::v1
