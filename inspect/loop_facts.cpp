#include "inspect/loop_facts.h"

#include <fmt/core.h>

#include "passes/tree/linear.h"
#include "passes/tree/measure.h"
#include "text/strings.h"

namespace uir {
namespace {

bool is_register(const Buffer& buffer) { return buffer.op == Op::Alloc && buffer.shape.empty(); }

// As on paper: "x[i, clamp(j + k - 1, 0, 5)]". Below `depth` levels, only names.
std::string formula(Expr expr, int depth = 6) {
  const std::vector<Expr>& in = expr->operands;
  if (expr->is_constant()) return value_text(expr->dtype, expr->bits);
  if (expr->is_variable() || depth == 0) return expr->name.empty() ? "..." : expr->name;
  const auto factor = [&](Expr part) {
    return part->op == Op::Add || part->op == Op::Sub || part->op == Op::Mul
               ? "(" + formula(part, depth - 1) + ")"
               : formula(part, depth - 1);
  };
  if (const Linear sum = is_integer(expr->dtype) ? linear(expr) : Linear{0, {{expr, 1}}};
      !sum.terms.contains(expr)) {
    std::string text;
    const auto add = [&](Wide scale, const std::string& term) {
      text += (scale < 0 ? (text.empty() ? "-" : " - ") : text.empty() ? "" : " + ") + term;
    };
    const auto magnitude = [](Wide scale) { return number_text(scale < 0 ? -scale : scale); };
    for (const auto& [term, scale] : sum.terms)
      add(scale, scale == 1 || scale == -1 ? factor(term) : factor(term) + "*" + magnitude(scale));
    if (sum.constant != 0 || text.empty()) add(sum.constant, magnitude(sum.constant));
    return text;
  }
  if (expr->op == Op::Div || expr->op == Op::Mod)
    return fmt::format("({} {} {})", factor(in[0]), expr->op == Op::Div ? "/" : "mod", factor(in[1]));
  const bool clamps = expr->op == Op::Min && in[0]->op == Op::Max;
  std::vector<std::string> parts;
  for (Expr part : clamps ? std::vector{in[0]->operands[0], in[0]->operands[1], in[1]} : in)
    parts.push_back(formula(part, depth - 1));
  if (expr->op == Op::Load)
    return in.empty() ? expr->buffer->name : fmt::format("{}[{}]", expr->buffer->name, join(parts, ", "));
  return expr->op == Op::Cast
             ? parts[0]
             : fmt::format("{}({})", clamps ? "clamp" : name_of(expr->op), join(parts, ", "));
}

std::string loop_name(const Node& loop) { return loop.loop.id ? loop.name() : loop.variable->name; }

// A loop and its peeled tail each have a copy, and those never exist together. The largest stands for all.
void note_buffer(const BufferFacts& buffer, std::vector<BufferFacts>& buffers) {
  const auto copy = std::ranges::find(buffers, buffer.name, &BufferFacts::name);
  if (copy == buffers.end()) return buffers.push_back(buffer);
  if (buffer.bytes() > copy->bytes()) *copy = buffer;
}

void describe(Nodes nodes, size_t depth, const std::string& around, LoopFacts& facts) {
  using Kind = NestLine::Kind;
  const auto add = [&](Kind kind, std::string text, LoopKind loop = LoopKind::Serial) {
    facts.lines.push_back({kind, depth, std::move(text), loop});
  };
  for (const Node& node : nodes) {
    if (node.is_stage()) {
      add(Kind::Stage, "compute " + node.name());
    } else if (node.is_loop() && !node.loop.id && node.most_iterations() == 1 && !node.is_static_loop()) {
      add(Kind::Guard,
          node.loop.skips_slices ? "if not computed already" : "if " + excerpt(formula(node.value)));
    } else if (node.is_loop()) {
      add(Kind::Loop, fmt::format("for {} < {}", loop_name(node), excerpt(formula(node.value))),
          node.loop.kind);
    } else if (node.buffer && !is_register(*node.buffer)) {
      note_buffer({node.buffer->name, node.buffer->dtype, node.buffer->shape.most(), around}, facts.buffers);
      add(Kind::Alloc,
          fmt::format("alloc {}: {}", node.buffer->name, type_text(node.buffer->dtype, node.buffer->shape)));
    } else if (node.is_store()) {
      add(Kind::Store,
          fmt::format("{} = {}", excerpt(formula(node.place), 100), excerpt(formula(node.value, 4), 100)));
    }
    describe(node.body, depth + 1, node.is_loop() && !node.is_stage() ? loop_name(node) : around, facts);
  }
}

// The parts that each statement must work out itself. It shares the others with an earlier one of its block,
// as it will in the program: a load holds until its buffer is stored to.
class OwnParts {
 public:
  explicit OwnParts(Nodes nodes) { find(nodes); }

  const std::vector<Expr>& of(const Node& node) const { return parts_.at(&node); }

  bool has(const Access& access) const {
    return access.is_store || std::ranges::count(of(*access.statement), access.place) > 0;
  }

 private:
  void find(Nodes block) {
    std::map<Expr, size_t, BySerial> worked_out;  // last by which node, counted from 1
    std::map<const Buffer*, size_t> stored;
    for (size_t now = 1; const Node& node : block) {
      std::vector<Expr>& own = parts_[&node];
      for (Expr part : parts_of(expressions_of(node))) {
        size_t& then = worked_out[part];
        const auto is_newer = [&](Expr operand) { return worked_out[operand] > then; };
        if (then == 0 || (part->op == Op::Load && stored[part->buffer] >= then) ||
            std::ranges::any_of(part->operands, is_newer)) {
          then = now;
          own.push_back(part);
        }
      }
      find(node.body);
      for (const Buffer* buffer : buffer_use(only(node)).stored) stored[buffer] = now;
      now++;
    }
  }

  std::map<const Node*, std::vector<Expr>> parts_;
};

AccessFacts access_facts(const Access& access) {
  const Expr place = access.place;
  AccessFacts facts{place->buffer->name,
                    access.is_store,
                    access.is_store || place->line == 0 ? access.statement->line : place->line,
                    excerpt(formula(place), 200),
                    bytes_of(place->dtype),
                    {}};
  for (const Node* loop : access.loops) {
    if (loop->most_iterations() > 1)
      facts.steps.push_back({loop_name(*loop), place_stride(place, loop->variable)});
  }
  return facts;
}

std::vector<StageFacts> stage_facts(const Analysis& analysis, const LoopTree& tree, const OwnParts& own) {
  std::map<std::string, Id> values;
  for (Id id : analysis.placement.order) {
    if (analysis.facts[id].category == Category::Value) values["%" + analysis[id].name] = id;
  }
  std::vector<StageFacts> stages;
  for_each_execution(
      tree.body, std::nullopt,
      [&](const Node& statement, const std::vector<const Node*>& loops, double times) {
        const std::string& name = stage_of(loops).name();
        auto stage = std::ranges::find(stages, name, &StageFacts::name);
        if (stage == stages.end())
          stage = stages.insert(
              stage, {.name = name,
                      .needed = values.contains(name)
                                    ? static_cast<double>(element_count(analysis.shape(values[name])))
                                    : 0});
        stage->operations += times * operations_in(own.of(statement));
        for (const Access& access : accesses_in(only(statement))) {
          if (!is_accumulator(*access.place->buffer) && own.has(access))
            (access.is_store ? stage->bytes_stored : stage->bytes_loaded) +=
                times * bytes_of(access.place->dtype);
        }
        // An element that is built up in several steps counts at its first.
        const bool updates = statement.is_store() &&
                             buffer_use(only(statement)).loaded.contains(statement.place->buffer) &&
                             values.contains(name);
        if (statement.is_store() && !updates &&
            (!is_accumulator(*statement.place->buffer) ||
             (!name.empty() && statement.place->buffer->stage == stage_of(loops))))
          stage->elements += times;
      });
  return stages;
}

}  // namespace

std::string NestLine::described() const {
  return loop == LoopKind::Serial ? text : fmt::format("{} ({})", text, name_of(loop));
}

std::string LoopFacts::nest() const {
  std::string text;
  for (const NestLine& line : lines) text += std::string(2 * line.depth, ' ') + line.described() + "\n";
  return text;
}

int64_t LoopFacts::scratch_bytes() const {
  int64_t bytes = 0;
  for (const BufferFacts& buffer : buffers) bytes += buffer.bytes();
  return bytes;
}

LoopFacts loop_facts(const Analysis& analysis, const LoopTree& tree) {
  const OwnParts own(tree.body);
  LoopFacts facts{.lines = {}, .accesses = {}, .stages = stage_facts(analysis, tree, own), .buffers = {}};
  describe(tree.body, 0, "", facts);
  for (const Access& access : accesses_in(tree.body)) {
    if (!is_register(*access.place->buffer) && own.has(access))
      facts.accesses.push_back(access_facts(access));
  }
  return facts;
}

}  // namespace uir
