#include "emit_cuda/print/tile_printer.h"

namespace uir::cuda {
namespace {

constexpr std::string_view kMatrixProduct =
    R"(// A warp multiplies 16 rows by 8 columns on a tensor core. Each lane has the sums for two rows and two columns.
// For the others it fetches a quarter of its rows, and of the column that has its group's number.
static __device__ __forceinline__ void {name}({sum} &s00, {sum} &s01, {sum} &s10, {sum} &s11, const {left} *row0,
    const {left} *row1, const {right} *column0, int to_next_column, int to_next_quad) {{
  const int group = threadIdx.x % 32 / 4, quad = threadIdx.x % 4;
  const uint32_t *a0 = (const uint32_t *)row0 + quad, *a1 = (const uint32_t *)row1 + quad;
  const uint32_t *b = (const uint32_t *)(column0 + (group / 2 - quad) * to_next_quad + group % 2 * to_next_column) + quad;
#ifdef UIR_SIM_MMA
  UIR_SIM_MMA({a}, {b}, s00, s01, s10, s11, a0[0], a1[0], a0[4], a1[4], b[0], b[4]);
#else
  asm volatile("mma.sync.aligned.m16n8k{terms}.row.col.{c}.{a}.{b}.{c} {{%0, %1, %2, %3}}, {{%4, %5, %6, %7}}, {{%8, %9}}, {{%0, %1, %2, %3}};"
               : "+{kind}"(s00), "+{kind}"(s01), "+{kind}"(s10), "+{kind}"(s11)
               : "r"(a0[0]), "r"(a1[0]), "r"(a0[4]), "r"(a1[4]), "r"(b[0]), "r"(b[4]));
#endif
}}
)";

std::string product_function(Prelude& prelude, DType left, DType right) {
  const std::string name = fmt::format("uir_mma_{}_{}", name_of(left), name_of(right));
  const auto in_ptx = [](DType dtype) { return dtype == DType::I8 ? "s8" : std::string(name_of(dtype)); };
  const bool of_halves = is_half(left);
  return prelude.define(name, [&] {
    return fmt::format(kMatrixProduct, fmt::arg("name", name),
                       fmt::arg("sum", of_halves ? "float" : "int32_t"), fmt::arg("left", c_type(left)),
                       fmt::arg("right", c_type(right)), fmt::arg("a", in_ptx(left)),
                       fmt::arg("b", in_ptx(right)), fmt::arg("c", of_halves ? "f32" : "s32"),
                       fmt::arg("terms", of_halves ? 16 : 32), fmt::arg("kind", of_halves ? 'f' : 'r'));
  });
}

}  // namespace

// The loop's first iteration gives the addresses.
void TilePrinter::print_matrix_loop(const Step& loop, const std::vector<MatrixProduct>& products) {
  code.open("");
  annotate(loop.id);
  if (needs(loop.id)) code.line("const int32_t {} = 0;", name(loop.id));
  for (const Step& step : loop.body) print_leaf(step.id);
  const auto place = [&](Id access) { return element(analysis[access].operand(0)); };
  for (const auto& [sums, rows, column, to_next_column, to_next_quad] : products) {
    code.line("{}({}, {}, {}, {}, &{}, &{}, &{}, {}, {});",
              product_function(prelude, analysis.dtype(rows[0]), analysis.dtype(column)), place(sums[0]),
              place(sums[1]), place(sums[2]), place(sums[3]), place(rows[0]), place(rows[1]), place(column),
              to_next_column, to_next_quad);
  }
  code.close();
}

}  // namespace uir::cuda
