// Prints scalar statements and loops as C. The CUDA emitter prints its statements with this too.
#pragma once

#include <functional>
#include <span>

#include "emit_c/arguments.h"
#include "emit_c/emit_c.h"
#include "emit_c/scalar_ops.h"
#include "emit_c/scratch.h"

namespace uir {

class Printer {
 public:
  Printer(const Analysis& analysis, const EmitOptions& options);
  virtual ~Printer() = default;

  // A stretch of the running order that holds only whole loops.
  void print(std::span<const Id> statements);

  // Any statement but a range or an end.
  void print_statement(Id id);
  void open_loop(Id range);
  void close_loop(Id range);
  void annotate(Id id);

  // What is printed while the result lives counts as printed for this statement.
  [[nodiscard]] CodeText::Marking printing(Id id);

  const IdMap<std::string>& names() const { return names_; }
  const std::string& name(Id id) const { return names_[id]; }
  std::string value(Id id);
  void spell(Id id, std::string text) { names_[id] = std::move(text); }  // for a value that gets no variable
  Operation operation(Id id) const;
  bool is_displacement(Id id) const;
  bool is_folded_away(Id id) const { return is_displacement(id) && !used_[id]; }

  // The array that a view, or a shrink of a const, is part of, and its position there.
  std::string array_of(Id view);
  std::string position_of(Id view, const std::function<std::string(Id)>& offset);
  std::string position_text(const Address& address, const std::function<std::string(Id)>& offset);
  Address address(Id view) const { return address_of(analysis, view, dense_inside); }
  Arguments arguments() { return {analysis, names_, prelude}; }

  // Whether threads may run the access at once on the same buffer.
  virtual bool is_shared(Id access) const;

  // The same position, with its constant offsets and displacements added to its constant.
  Affine<Id> folded(const Affine<Id>& sum) const;

  const Analysis& analysis;
  const EmitOptions& options;
  const bool tuned;
  const ScratchPlan scratch;
  Prelude prelude;
  CodeText code;
  bool dense_inside = false;  // in the copy that is being printed, the inner strided axes are dense
  bool streams = false;       // whether some store bypasses the cache, which calls for a fence

 protected:
  virtual std::string element(Id view);

 private:
  std::string sum_text(const Affine<Id>& sum, const std::function<std::string(Id)>& offset);
  bool fits_32_bits(const Affine<Id>& sum) const;
  void print_loop(Id range);
  std::string threading_pragma(Id range);
  void print_store(Id id);
  std::string print_resource(Id id);
  void print_alloc(Id id);
  void print_table(Id id);

  IdMap<std::string> names_;
  std::set<Id> mentioned_;  // since the latest threaded loop began
  IdMap<bool> used_;        // a buffer that is loaded, or a displacement that is more than an offset
};

}  // namespace uir
