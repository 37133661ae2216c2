// From a sketch to a program. Liveness starts at the params: a load needs the stores that it may see, and a
// statement needs its operands and its loop. What is left is written out with each access after the last
// store to its buffer.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "passes/gradient/sketch.h"

namespace uir::autodiff {
namespace {

class Liveness {
 public:
  explicit Liveness(const Sketch& sketch) : sketch_(sketch), live_(sketch.count()), time_(sketch.count()) {
    size_t time = 0;
    for (Id id : sketch.order()) {
      time_[id] = sketch[id].depth == 0 || (op(id) == Op::Range && sketch[id].depth == 1) ? ++time : time;
      if (op(id) == Op::Store) stores_[sketch[id].buffer].push_back(id);
    }
    for (Id id : sketch.order()) {
      if (op(id) != Op::Param && op(id) != Op::Free) continue;
      need(id);
      need_stores(id, time);
    }
    while (!work_.empty()) {
      const Id id = work_.back();
      work_.pop_back();
      const Sketch::Line& line = sketch[id];
      for_each_use(line.statement, [&](Id used) { need(used); });
      if (line.loop != Id::None) need(line.loop);
      if (op(id) == Op::Load) need_stores(line.buffer, time_[id]);
    }
  }

  bool operator[](Id id) const { return live_[op(id) == Op::End ? sketch_[id].loop : id]; }

 private:
  Op op(Id id) const { return sketch_[id].statement.op; }

  void need(Id id) {
    if (!live_[id]) work_.push_back(id);
    live_[id] = true;
  }

  // Back to the last store that replaced the whole buffer.
  void need_stores(Id buffer, size_t time) {
    const std::vector<Id>& stores = stores_[buffer];
    auto next = std::ranges::upper_bound(stores, time, {}, [&](Id id) { return time_[id]; });
    while (next != stores.begin() && !live_[*--next]) {
      need(*next);
      const Sketch::Line& store = sketch_[*next];
      if (store.depth == 0 && store.statement.operands.size() == 2 && store.statement.operand(0) == buffer)
        break;
    }
  }

  const Sketch& sketch_;
  IdMap<bool> live_;
  IdMap<size_t> time_;  // shared by everything in one outermost loop
  std::map<Id, std::vector<Id>> stores_;
  std::vector<Id> work_;
};

class SketchWriter {
 public:
  explicit SketchWriter(const Sketch& sketch) : sketch_(sketch), written_(sketch.count(), Id::None) {}

  Program run() {
    // The sizes and the params head the program, with whatever their shapes need.
    std::vector<Id> order = sketch_.order();
    IdMap<bool> heads(sketch_.count(), false);
    for (auto id = order.rbegin(); id != order.rend(); ++id) {
      const Statement& statement = sketch_[*id].statement;
      if (keeps_its_name(statement)) taken_.insert(statement.name);
      heads[*id] = heads[*id] || keeps_its_name(statement);
      if (heads[*id]) for_each_use(statement, [&](Id used) { heads[used] = true; });
    }
    std::stable_partition(order.begin(), order.end(), [&](Id id) -> bool { return heads[id]; });

    const Liveness live(sketch_);
    for (Id id : order) {
      if (live[id]) write(id);
    }
    return writer_.finish();
  }

 private:
  static bool keeps_its_name(const Statement& statement) {
    return statement.op == Op::Param || is_size(statement.op);
  }

  std::string free_name(std::string stem) {
    std::ranges::replace(stem, '.', '_');
    std::string name = stem;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", stem, ++last_suffix_[stem] + 1);
    return name;
  }

  Id written(Id id) {
    const Sketch::Line& line = sketch_[id];
    if (line.statement.op != Op::Literal) return written_[id];
    return writer_.literal(line.dtype, line.statement.literals[0].as(line.dtype).value());
  }

  void write(Id id) {
    Statement statement = sketch_[id].statement;
    const Op op = statement.op;
    if (op == Op::End) return writer_.leave_loop();
    for_each_use(statement, [&](Id& used) { used = written(used); });
    for (Operand& operand : statement.operands) operand.where = statement.where;
    for (Attribute& attribute : statement.attributes) attribute.where = statement.where;
    const Id buffer = sketch_[id].buffer;
    if (op == Op::Store) statement.name = std::string("set_").append(sketch_[buffer].statement.name);
    if (!keeps_its_name(statement)) statement.name = free_name(statement.name);
    if (op == Op::Load || op == Op::Store)
      statement.operands[0].id = writer_.current(statement.operand(0), written_[buffer], statement.where);
    written_[id] = op == Op::Range   ? writer_.open_loop(std::move(statement))
                   : op == Op::Store ? writer_.store(std::move(statement), written_[buffer])
                                     : writer_.add(std::move(statement), sketch_[id].depth);
  }

  const Sketch& sketch_;
  ProgramWriter writer_;
  IdMap<Id> written_;
  std::set<std::string> taken_;
  std::map<std::string, int> last_suffix_;
};

}  // namespace

Program finished(const Sketch& sketch) { return SketchWriter(sketch).run(); }

}  // namespace uir::autodiff
