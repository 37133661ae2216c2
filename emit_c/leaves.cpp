#include "emit_c/leaves.h"

#include <fmt/format.h>

#include "emit_c/embedded.h"
#include "emit_c/names.h"
#include "emit_c/printer.h"
#include "text/strings.h"

namespace uir {
namespace {

constexpr std::string_view kDropOnCpu = R"(#define UIR_DEVICE UIR_HELPER
#define UIR_CHILD uir_child
UIR_HELPER void UIR_DROP(const uir_layout *layout, void **slot, int level) {
  void *node = UIR_GET(slot);
  if (!node) return;
  UIR_SET(slot, NULL);
  uir_free_node(layout, node, level);
}
)";

constexpr std::string_view kDropOnGpu = R"(#define UIR_DEVICE static __device__ inline
#define UIR_CHILD uir_pool_child
#define UIR_DROP(layout, slot, level) (void)(uir_pool_child(slot, 0) && atomicExch((unsigned long long *)(slot), 0ull))
)";

bool is_for_gpu(const Prelude& prelude) { return prelude.dialect == Dialect::Cuda; }

// Which pointer of a node at this level leads to the leaf whose indices are i0, i1 and so on.
std::string child_index(const Analysis& analysis, Id buffer, size_t level) {
  const std::vector<Shape> blocks = analysis.blocks(buffer);
  const Shape& node = level == 0 ? analysis.shape(buffer) : blocks[level - 1];
  std::vector<std::string> terms;
  int64_t stride = 1;
  for (size_t axis = node.size(); axis-- > 0;) {
    const auto children = static_cast<int64_t>(ceil_div(node[axis], blocks[level][axis]));
    const int64_t leaves = blocks[level][axis] / blocks.back()[axis];
    terms.insert(terms.begin(), fmt::format("i{}{}{}{}", axis, leaves > 1 ? fmt::format(" / {}", leaves) : "",
                                            level > 0 ? fmt::format(" % {}", children) : "",
                                            stride > 1 ? fmt::format(" * {}", stride) : ""));
    stride *= children;
  }
  return join(terms, " + ");
}

// A call of the function that walks down to a leaf, or that makes the nodes on the way.
std::string walk_to(Printer& printer, Id leaf, bool grows) {
  const Analysis& analysis = printer.analysis;
  const Id buffer = analysis.facts[leaf].buffer;
  const bool gpu = is_for_gpu(printer.prelude);
  const std::string layout = layout_name(printer.prelude, analysis, buffer);
  const std::string name = fmt::format("{}_{}", layout, grows ? "activate" : "lookup");
  printer.prelude.define(name, [&] {
    const std::vector<Shape> blocks = analysis.blocks(buffer);
    const std::string type = c_type(analysis.dtype(buffer));
    const char* tree = gpu ? "pool->tree." : "tree->";
    std::string indices;
    for (size_t axis = 0; axis < blocks[0].size(); axis++) indices += fmt::format(", uint32_t i{}", axis);
    CodeText code;
    code.open("static {} {} *{}({}{}{}{})", gpu ? "__device__ inline" : "inline", type, name,
              grows ? "" : "const ", gpu ? "uir_pool_head *pool" : "uir_sparse *tree", indices,
              grows && !gpu ? ", int *status" : "");
    code.line("void *node = {}root;", tree);
    for (size_t level = 0; level < blocks.size(); level++) {
      const bool is_last = level + 1 == blocks.size();
      const int64_t bytes = is_last ? element_count(blocks[level]) * bytes_of(analysis.dtype(buffer))
                                    : element_count(blocks[level]) / element_count(blocks[level + 1]) * 8;
      const std::string index = child_index(analysis, buffer, level);
      !grows ? code.line("node = uir_{}child(node, {});", gpu ? "pool_" : "", index)
      : gpu  ? code.line("node = uir_pool_grow(pool, node, {}, {}, {:d});", index, bytes, is_last)
             : code.line("node = uir_grow(node, {}, {});", index, bytes);
    }
    if (grows && !gpu) code.line("if (!node) UIR_SET(status, 1);");
    code.line("return ({} *)(node ? node : {}zeros);", type, tree);
    code.close();
    return code.text();
  });
  std::vector<std::string> arguments = {printer.value(buffer)};
  for (const Operand& index : std::span(analysis[leaf].operands).subspan(1))
    arguments.push_back(printer.value(index.id));
  if (grows && !gpu) arguments.emplace_back("&uir_status");
  return fmt::format("{}({})", name, join(arguments, ", "));
}

std::string zeros_of(Printer& printer, Id buffer) {
  return fmt::format("{}->{}zeros", printer.value(buffer), is_for_gpu(printer.prelude) ? "tree." : "");
}

}  // namespace

std::string layout_name(Prelude& prelude, const Analysis& analysis, Id buffer) {
  prelude.precede(embedded_text("sparse.h"));
  if (is_for_gpu(prelude)) prelude.precede(embedded_text("pool.h"));
  const std::string name = fmt::format("uir_sparse{}", index_of(buffer));
  return prelude.define(name, [&] {
    std::vector<Shape> levels = analysis.blocks(buffer);
    levels.insert(levels.begin(), analysis.shape(buffer));
    std::vector<std::string> rows;
    rows.reserve(levels.size());
    for (const Shape& level : levels) rows.push_back(fmt::format("{{{}}}", fmt::join(level, ", ")));
    return fmt::format("static const uir_layout {} = {{{}, {}, {}, {{{}}}}};\n", name,
                       bytes_of(analysis.dtype(buffer)), levels[0].size(), levels.size() - 1,
                       join(rows, ", "));
  });
}

void print_leaf(Printer& printer, Id leaf) {
  printer.code.line("{} *{} = {};", c_type(printer.analysis.dtype(leaf)), printer.name(leaf),
                    walk_to(printer, leaf, false));
}

void print_origin(Printer& printer, Id origin) {
  const Analysis& analysis = printer.analysis;
  const Id list = analysis[origin].operand(1);
  const Id buffer = analysis.subject_of(origin);
  const size_t axis = analysis.axis(origin);
  const Shape counts = analysis.leaf_counts(buffer);
  printer.code.line(
      "int32_t {0} = (uint32_t){1} < (uint32_t){2} ? (int32_t)((uint64_t)uir_leaves_{2}[{1}].key / {3} % "
      "{4}) * {5} : 0;",
      printer.name(origin), printer.value(analysis[origin].operand(0)), printer.value(list),
      strides_of(counts)[axis], counts[axis], analysis.leaf_shape(buffer)[axis]);
}

void print_deactivate(Printer& printer, Id store) {
  const Analysis& analysis = printer.analysis;
  const Id buffer = analysis.facts[store].buffer;
  const bool gpu = is_for_gpu(printer.prelude);
  layout_name(printer.prelude, analysis, buffer);
  printer.prelude.define("uir_deactivate", [&] {
    return fmt::format("{}\n{}#undef UIR_DEVICE\n#undef UIR_CHILD\n#undef UIR_DROP\n",
                       gpu ? kDropOnGpu : kDropOnCpu, embedded_text("deactivate.h"));
  });
  const Place place = place_of(analysis, analysis[store].operand(0));
  const Extents box = analysis.shape(buffer).size() == 1
                          ? Extents{analysis.extents(analysis[store].operand(0)).product()}
                          : Extents();
  std::vector<std::string> firsts;
  std::vector<std::string> lasts;
  for (const IndexSum& axis : place.axes) {
    const std::string first =
        printer.position_text({buffer, axis.values}, [&](Id id) { return printer.value(id); });
    firsts.push_back(fmt::format("(int32_t)({})", first));
    lasts.push_back(
        fmt::format("(int32_t)({} + {})", first,
                    printer.arguments().text(box.empty() ? spread_of(place, axis).hi() : box[0] - 1)));
  }
  printer.code.open("");
  printer.code.line("const int32_t uir_first[] = {{{}}}, uir_last[] = {{{}}};", join(firsts, ", "),
                    join(lasts, ", "));
  printer.code.line("uir_deactivate({}{}{}, uir_first, uir_last, {:d});", gpu ? "&" : "",
                    printer.value(buffer), gpu ? "->tree" : "", !printer.is_shared(store));
  printer.code.close();
}

void refresh_leaf(Printer& printer, Id access) {
  const Analysis& analysis = printer.analysis;
  const Placement& placement = analysis.placement;
  if (!analysis.is_sparse(access)) return;
  const Id leaf = analysis.leaf_of(analysis[access].operand(0));
  const Id buffer = analysis.facts[leaf].buffer;

  // A loop that holds the access and not the lookup brings its later stores before the access too.
  Id last = access;
  while (!placement.runs_in(placement.loop_of[last], leaf)) last = placement.end_of[placement.loop_of[last]];
  bool may_be_new = false;
  bool may_be_gone = false;
  for (uint32_t k = placement.position[leaf]; k < placement.position[last]; k++) {
    const Id id = placement.order[k];
    if (analysis[id].op == Op::Store && analysis.facts[id].buffer == buffer)
      (analysis[id].deactivates ? may_be_gone : may_be_new) = true;
  }
  if (may_be_gone) {
    printer.code.line("{} = {};", printer.value(leaf), walk_to(printer, leaf, false));
  } else if (may_be_new && analysis[access].op == Op::Load) {
    printer.code.line("if ({0} == {1}) {0} = {2};", printer.value(leaf), zeros_of(printer, buffer),
                      walk_to(printer, leaf, false));
  }
}

std::string activation_test(Printer& printer, Id store) {
  const Id leaf = printer.analysis.leaf_of(printer.analysis[store].operand(0));
  return fmt::format("({0} != {1} || ({0} = {2}) != {1})", printer.value(leaf),
                     zeros_of(printer, printer.analysis.facts[leaf].buffer), walk_to(printer, leaf, true));
}

std::string handle_functions(Prelude& prelude, const Analysis& analysis, const std::string& function,
                             bool defines) {
  const IdMap<std::string> names = c_names(analysis, true);
  std::string text;
  for (const Id param : analysis.params) {
    if (!analysis.is_sparse(param)) continue;
    const std::string stem = fmt::format("{}_{}", function, names[param]);
    const std::string type = c_type(analysis.dtype(param));
    const std::string layout = layout_name(prelude, analysis, param);
    const auto add = [&](std::string_view comment, const std::string& head, const std::string& body) {
      text += fmt::format("\n/* {} */\n{}{}{}\n", comment, is_for_gpu(prelude) ? "extern \"C\" " : "", head,
                          defines ? " {\n  " + body + "\n}" : ";");
    };
    add("A handle with no active leaves, or null if there is no memory.",
        fmt::format("uir_sparse *{}_make(void)", stem),
        fmt::format("return uir_sparse_make(&{});", prelude.scope + layout));
    add("It may be null.", fmt::format("void {}_free(uir_sparse *handle)", stem), "uir_sparse_free(handle);");
    add("Stores each value at its coordinates. Returns 1 if memory runs out, and 2 if some coordinate is "
        "outside.",
        fmt::format(
            "int {}_fill(uir_sparse *handle, int64_t count, const int32_t *coordinates, const {} *values)",
            stem, type),
        "return uir_sparse_fill(handle, count, coordinates, values);");
    add("Returns the number of active leaves, or -1 if memory runs out, and copies out the first `room` and "
        "their origins.",
        fmt::format("int64_t {}_list(const uir_sparse *handle, int64_t room, int32_t *origins, {} *leaves)",
                    stem, type),
        "return uir_sparse_list(handle, room, origins, leaves);");
    if (!is_for_gpu(prelude)) continue;
    add("Copies a handle to a new pool on the device, with `room` bytes for leaves. It gives no pool on an "
        "error.",
        fmt::format("cudaError_t {}_upload(const uir_sparse *handle, size_t room, uir_pool **pool)", stem),
        fmt::format("if (!uir_has_layout(handle, &{})) return cudaErrorInvalidValue;\n  *pool = (uir_pool "
                    "*)calloc(1, sizeof **pool);\n"
                    "  cudaError_t status = *pool ? (*pool)->make(&handle->layout, room) : "
                    "cudaErrorMemoryAllocation;\n"
                    "  if (status == cudaSuccess) status = (*pool)->upload(handle, nullptr);\n"
                    "  if (status != cudaSuccess) *pool = uir_pool_free(*pool);\n  return status;",
                    prelude.scope + layout));
    add("Makes the handle hold what the pool does.",
        fmt::format("cudaError_t {}_download(const uir_pool *pool, uir_sparse *handle)", stem),
        "return uir_has_layout(handle, pool->layout()) ? pool->download(handle, nullptr) : "
        "cudaErrorInvalidValue;");
    add("It may be null.", fmt::format("void {}_free_pool(uir_pool *pool)", stem), "uir_pool_free(pool);");
  }
  return text;
}

}  // namespace uir
