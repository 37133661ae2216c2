// A program together with what the verifier has learnt about it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "interval/extents.h"
#include "interval/reach.h"
#include "uir/limits.h"
#include "uir/program.h"

namespace uir {

// Unknown follows from an error, and silences the errors that would follow from it in turn.
enum class Category : uint8_t { Unknown, Value, View, Effect, Declaration };

// How a view of fields reads the words of its buffer.
struct Packing {
  int bits = 0;  // 0 for a view of whole elements
  bool is_signed = false;
  Word scale = 0;  // of fixed point, in the view's dtype

  Interval range() const {
    return is_signed ? Interval{-(Wide{1} << (bits - 1)), (Wide{1} << (bits - 1)) - 1}
                     : Interval{0, (Wide{1} << bits) - 1};
  }
};

struct Fact {
  Category category = Category::Unknown;
  DType dtype = DType::Bool;
  bool faulty = false;     // has an error, or an operand of unknown type
  bool varies = false;     // depends on a range or a load
  bool from_load = false;  // is a load, or a value or view computed from one
  bool may_wrap = false;
  Id buffer = Id::None;      // the param or alloc behind a view, a load or a store
  Id base = Id::None;        // of a view: itself, or what it names through any number of `after`s
  uint32_t constant_at = 0;  // where a constant's elements start in Analysis::constants
  Shape shape = {};          // the most that each extent can be
  Interval interval = {};
  Packing packing = {};  // of a view, or of a field or an unpack of a value

  // Null unless a free size has a say.
  std::shared_ptr<const Extents> free_shape = {};
  std::shared_ptr<const Ends> ends = {};

  Extents extents() const { return free_shape ? *free_shape : shape; }
  Reach reach() const { return {interval, ends}; }
};

// Where and when each statement runs. A loop is known by the Id of its range, and the top level by Id::None.
struct Placement {
  IdMap<Id> end_of;      // of a range
  IdMap<bool> needed;    // by some store
  IdMap<Id> loop_of;     // the loop that a statement runs in; for a range or an end, the one around it
  IdMap<uint8_t> depth;  // of a range: 1 for an outermost loop

  // The needed statements, literals aside, in running order. A range opens a loop and its end closes it.
  std::vector<Id> order;
  IdMap<uint32_t> position;  // in that order

  size_t depth_of(Id loop) const { return loop == Id::None ? 0 : depth[loop]; }

  // Whether `inner` is `outer`, or a loop nested in it.
  bool nests(Id outer, Id inner) const {
    while (depth_of(inner) > depth_of(outer)) inner = loop_of[inner];
    return inner == outer;
  }

  bool runs_in(Id loop, Id statement) const { return nests(loop, loop_of[statement]); }

  // The loops around a statement, outermost first.
  std::vector<Id> loops_around(Id statement) const;

  // What runs between a range and its end, inner loops included.
  std::span<const Id> inside(Id range) const {
    return std::span(order).subspan(position[range] + 1, position[end_of[range]] - position[range] - 1);
  }
};

struct Analysis {
  Program program;
  IdMap<Fact> facts = {};
  std::vector<Word> constants = {};
  std::vector<Id> params = {};  // by slot
  std::vector<FreeSize> free_sizes = {};
  Placement placement = {};

  const Statement& operator[](Id id) const { return program[id]; }
  DType dtype(Id id) const { return facts[id].dtype; }
  const Shape& shape(Id id) const { return facts[id].shape; }
  Interval interval(Id id) const { return facts[id].interval; }
  bool is_scalar(Id id) const { return facts[id].shape.empty(); }
  bool has_interval(Id id) const { return facts[id].category == Category::Value && !is_float(dtype(id)); }
  Extents extents(Id id) const { return facts[id].extents(); }
  Reach reach(Id id) const { return facts[id].reach(); }

  // A scalar i32 that the sizes alone decide; and one on which no free size bears.
  bool is_sized(Id id) const;
  bool is_static(Id id) const { return is_sized(id) && interval(id).is_point(); }

  // The dtype that an arithmetic op works in.
  DType operand_dtype(Id id) const { return dtype(program[id].operands.back().id); }

  // The elements of a literal, a const or a size.
  std::span<const Word> elements(Id id) const;

  // An attribute's integers, with `...` and `like=` spelt out; `absent` many times `count` if it is not
  // given.
  std::vector<int64_t> integers(Id id, Attr key, size_t count = 0, int64_t absent = 0) const;

  // The same for an attribute that may name free sizes.
  Extents sizes(Id id, Attr key, size_t count = 0, int64_t absent = 0) const;

  // Of a param: the axes whose strides the caller gives, in rising order.
  std::vector<size_t> strided_axes(Id param) const;

  // The tensor whose axes a statement names.
  Id subject_of(Id id) const;

  // `axes=` or `axis=`, with negative ones counted from the end.
  std::vector<size_t> axes(Id id) const;
  size_t axis(Id id) const { return axes(id)[0]; }

  Word pad_value(Id pad) const;

  // The shape that a scatter's operands broadcast to.
  Extents scatter_domain(Id scatter) const;

  // How many elements a shrink takes along each axis of its source.
  Extents taken_by(Id shrink) const;

  // Of a sparse buffer: the extents of each level's nodes, down to the leaf's. Empty for a dense one.
  std::vector<Shape> blocks(Id buffer) const;
  Shape leaf_shape(Id buffer) const { return blocks(buffer).back(); }

  // How many leaves it has room for, along each axis.
  Shape leaf_counts(Id buffer) const;

  // For a buffer, or for a view, a load or a store of one.
  bool is_sparse(Id id) const {
    return facts[id].buffer != Id::None && program[facts[id].buffer].is_sparse();
  }

  // The lookup or activate that a view is part of, or Id::None.
  Id leaf_of(Id view) const;

  // The bits in each element of a source of fields.
  int word_bits(Id id) const {
    return facts[id].category == Category::View && facts[id].packing.bits > 0 ? facts[id].packing.bits
                                                                              : bits_of(dtype(id));
  }

  int fields_in_a_word(Id unpack) const {
    return word_bits(program[unpack].operand(0)) / facts[unpack].packing.bits;
  }

  // Whether a load or a store takes only some bits of each word.
  bool is_partial(Id access) const {
    return program[access].mask() != Id::None || facts[program[access].operand(0)].packing.bits > 0;
  }

  // Whether it is a store that leaves nothing of what was there.
  bool overwrites(Id id) const {
    return program[id].op == Op::Store && !program[id].accumulates() && !is_partial(id);
  }

  // Whether it is an accumulate that gives the same in any order with others of its kind.
  bool commutes(Id store) const;

  // The size of a dense buffer, and of all the allocs that are needed.
  double bytes_in(Id buffer) const {
    return is_sparse(buffer) ? 0
                             : static_cast<double>(element_count(shape(buffer))) * bytes_of(dtype(buffer));
  }
  double scratch_bytes() const;

  // For each slot, whether some store writes to it.
  std::vector<bool> stored_slots() const;

  // Whether every needed statement is one that the emitters print; lowering makes any program so.
  bool is_scalar_form() const;
  bool is_tuned() const;
  bool has_sparse() const;

  // Of a range: the threads in a block, or 0 if it leaves them to the emitter.
  int64_t threads(Id range) const { return integers(range, Attr::Threads, 1)[0]; }
};

}  // namespace uir
