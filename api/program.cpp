#include <algorithm>

#include "api/state/cursor.h"
#include "parser/parser.h"
#include "runtime/settings.h"
#include "system/io.h"
#include "text/strings.h"
#include "text/unicode.h"
#include "uir/printer.h"

namespace uir::v1 {

using detail::Access;
using detail::kNowhere;
using detail::usage_error;

namespace {

const std::shared_ptr<detail::Graph>& graph_of(const Program& program) {
  return Access::state(program)->graph();
}

Id line_in(const Program& program, const Node& node) {
  const Id id = Access::id_in(*graph_of(program), node);
  if (graph_of(program)->lines().has(id)) return id;
  throw usage_error(kNowhere, "the literal {} is a part of its user, and no statement of its own",
                    node.text());
}

}  // namespace

Program::Program() : state_(std::make_shared<detail::State>()) {}
Program::Program(const Program& other)
    : state_(std::make_shared<detail::State>(Access::state(other)->copy())) {}
Program::Program(Program&& other) noexcept = default;
Program::~Program() = default;

// The state stays the same object, since an Analyses may be watching it.
Program& Program::operator=(Program other) noexcept {
  if (state_ && other.state_) {
    *state_ = std::move(*other.state_);
  } else {
    state_ = std::move(other.state_);
  }
  return *this;
}

Program Program::parse(const std::string& text, const std::string& file,
                       const std::map<std::string, int32_t>& sizes) {
  return detail::for_library([&] {
    const std::string decoded = decode_text(text);
    detail::Origins origins(file, std::ranges::count(decoded, '\n') + 1);
    Diagnostics diagnostics;
    std::error_code no_such_file;
    uir::Program program =
        uir::parse({file, decoded}, diagnostics,
                   std::filesystem::exists(file, no_such_file) ? ReadUsed(read_used) : nullptr);
    if (diagnostics.error_count() > 0) throw Error(origins.explain(diagnostics.all()));
    for (const auto& [name, size] : sizes)
      resize(program, size_named(program, {"the size", name, std::to_string(size)}), size);
    return Access::program(std::make_shared<detail::State>(std::move(origins), std::move(program)));
  });
}

std::string Program::text() const { return program_text(graph_of(*this)->in_line_order()); }

std::vector<Diagnostic> Program::verify() const {
  return detail::for_library([&] {
    detail::Graph& graph = *graph_of(*this);
    return graph.history().origins.explain(graph.proved().warnings);
  });
}

std::vector<Node> Program::statements() const {
  std::vector<Node> nodes;
  for (Id id : graph_of(*this)->lines().all()) nodes.push_back(Access::node(graph_of(*this), id));
  return nodes;
}

std::vector<Node> Program::params() const {
  std::vector<Node> nodes = statements();
  std::erase_if(nodes, [](const Node& node) { return !node.is("param"); });
  std::ranges::stable_sort(nodes, {}, [](const Node& node) { return node.integers("slot"); });
  return nodes;
}

Node Program::find(std::string_view name) const {
  if (name.starts_with('%')) name.remove_prefix(1);
  for (const Node& node : statements()) {
    if (node.name() == name) return node;
  }
  throw usage_error(kNowhere, "the program has no %{}", excerpt(name));
}

void Program::replace(const Node& old, const Node& replacement) {
  const std::shared_ptr<detail::Graph>& graph = graph_of(*this);
  const Id gone = line_in(*this, old);
  Id kept = Access::id_in(*graph, replacement);
  if (kept == gone) return;
  if (!graph->lines().has(kept)) {  // a literal, for which the cursor makes a const
    const std::shared_ptr<detail::Cursor> cursor = detail::Cursor::open(graph, gone);
    kept = cursor->operand(Statement((*graph)[gone]), replacement).id;
    cursor->close();
  }
  graph->replace_uses(gone, kept);
  if (graph->users(gone).empty() && (*graph)[gone].op != Op::Param) graph->erase(gone);
}

void Program::erase(const Node& unused) {
  const Id id = line_in(*this, unused);
  if (const std::vector<Node> users = unused.users(); !users.empty())
    throw usage_error(kNowhere, "%{} cannot be erased while %{} uses it", unused.name(), users[0].name());
  graph_of(*this)->erase(id);
}

void Program::set_kind(const Node& range, LoopKind kind) {
  const Id id = line_in(*this, range);
  if (!range.is("range")) throw usage_error(kNowhere, "%{} is no range, so it has no kind", range.name());
  graph_of(*this)->set_kind(id, detail::inner(kind));
}

}  // namespace uir::v1
