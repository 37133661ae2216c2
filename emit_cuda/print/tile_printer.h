// Prints the work of one block. Arithmetic and plain accesses are the C printer's; this adds what a GPU
// changes: loops shared out among threads, where allocs live, barriers and wide accesses.
#pragma once

#include "emit_c/printer.h"
#include "emit_cuda/plan/plan.h"

namespace uir::cuda {

inline const char* tile_type(const Layout& layout) {
  return layout.tiles.count > GpuArch::kMostBlocks ? "uint64_t" : "uint32_t";
}

class TilePrinter : public Printer {
 public:
  TilePrinter(const Analysis& analysis, const EmitOptions& options);

  // Adds the statements of the tile function to `code`.
  void print_tile(const PlannedKernel& planned);
  void print_barrier(const Hazards& hazards);

  bool is_shared(Id access) const override;

  // The pointer to the cell in which a value passes from kernel to kernel.
  std::string cell(Id value) const { return "uir_cell_" + name(value); }

  // Of the last tile: whether its code reads a variable or a buffer, the number of its tile, and that of its
  // thread.
  bool needs(Id id) const { return needed_.contains(id); }
  bool needs_number(const Nest& nest) const;
  bool needs_thread = false;

  std::map<Id, int64_t> alignments;  // in bytes, of the buffers that have wide accesses

 private:
  // needs.cpp
  void find_needs();
  void need_address(Id view);

  // matrix_text.cpp
  void print_matrix_loop(const Step& loop, const std::vector<MatrixProduct>& products);

  const char* thread() {
    needs_thread = true;
    return "thread";
  }
  Address own_address(Id view) const;
  std::optional<Address> source_lane(Id id) const;
  std::string element(Id view) override;
  std::string text_of(const Address& address);

  void print_for_all(const Steps& steps);
  void print_for_one(const Steps& steps);
  void print_nest(const Step& outer, const Nest& nest);
  void print_counter(const Nest& nest, size_t k, const char* index);
  void print_leading_steps(const Steps& steps);
  void print_leaf(Id id);
  void open_serial_loop(const Step& loop);
  void declare_alloc(Id alloc);
  void print_wide_part(Id access, const WideAccess& whole, int64_t lane);
  std::string wide_type(DType dtype, int64_t lanes);

  const Kernel* kernel_ = nullptr;
  const Layout* layout_ = nullptr;
  const Barriers* barriers_ = nullptr;
  const WideAccesses* wide_ = nullptr;
  const MatrixLoops* matrices_ = nullptr;
  std::set<Id> needed_;
};

}  // namespace uir::cuda
