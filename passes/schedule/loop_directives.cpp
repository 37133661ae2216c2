#include "passes/schedule/loop_directives.h"

#include "passes/gpu/gpu.h"
#include "passes/loops/blocked_sums.h"
#include "passes/refusal.h"
#include "passes/schedule/pieces.h"
#include "passes/stages/stages.h"
#include "text/strings.h"
#include "uir/gpu.h"

namespace uir {
namespace {

constexpr int64_t kMostUnrolled = 256;
constexpr size_t kLargestTree = 200'000;
constexpr size_t kLargeSplit = 500;  // a smaller one is not worth measuring the whole tree for

std::vector<LoopId> ids_of(Exprs& exprs, const std::vector<std::string>& names) {
  std::vector<LoopId> ids(names.size());
  std::ranges::transform(names, ids.begin(), [&](const std::string& name) { return exprs.loop(name); });
  return ids;
}

// Those that it names or makes.
std::vector<LoopId> loops_of(Exprs& exprs, const Directive& directive) {
  std::vector<std::string> names = directive.names();
  if (directive.as<verb::Rfactor>()) names.push_back(merge_of(directive.subject()));
  return ids_of(exprs, names);
}

class LoopEditor {
 public:
  LoopEditor(const LoopContext& context, Pieces& pieces, const Directive& directive)
      : context_(context),
        pieces_(pieces),
        directive_(directive),
        exprs_(*context.tree.exprs),
        subject_(id(directive.subject())),
        body_(pieces.holding(loops_of(exprs_, directive))) {}

  bool run() {
    if (!any_node(body_, copies_of(subject_))) return false;
    std::visit([this](const auto& action) { this->apply(action); }, directive_.action);
    return true;
  }

 private:
  void apply(const verb::Split& split) {
    split_all(subject_, {id(split.outer), id(split.inner), split.factor}, split.tail);
  }

  void apply(const verb::Tile& tile) {
    require(id(tile.columns));
    split_all(id(tile.rows), {id(tile.outer_rows), id(tile.inner_rows), tile.height}, tile.tail);
    split_all(id(tile.columns), {id(tile.outer_columns), id(tile.inner_columns), tile.width}, tile.tail);
    apply(verb::Reorder{{tile.outer_rows, tile.outer_columns, tile.inner_rows, tile.inner_columns}});
  }

  void apply(const verb::Unroll& unroll) {
    set_kind(LoopKind::Unroll, unroll.factor, unroll.tail.value_or(Tail::Peel));
  }
  void apply(const verb::Vectorize& lanes) {
    set_kind(LoopKind::Vector, lanes.factor, lanes.tail.value_or(Tail::Peel));
  }
  void apply(const verb::Parallel& threads) {
    set_kind(LoopKind::Parallel, threads.factor, threads.tail.value_or(Tail::Guard));
  }
  void apply(const verb::Rfactor& /*unused*/) {
    regroup([&] { rfactor(exprs_, body_, copies_of(subject_), context_.relaxed_math); });
  }
  void apply(const verb::Partition& owners) {
    replace_loops(body_, copies_of(subject_),
                  [&](Node loop) { return block_of(partition(exprs_, std::move(loop), owners.rows)); });
  }
  void apply(const verb::Pack& panels) {
    size_t made = 0;
    replace_loops(body_, copies_of(subject_), [&](Node loop) {
      Block packed = pack(exprs_, std::move(loop));
      made += packed.size() - 1;
      return packed;
    });
    if (made == 0) throw refusal("no fold in {} has an operand that all its iterations share", panels.loop);
  }
  void apply(const verb::Pair& /*unused*/) {
    replace_loops(body_, copies_of(subject_),
                  [&](Node loop) { return block_of(pair_terms(exprs_, std::move(loop))); });
  }
  void apply(const verb::GpuBlocks& blocks) { set_kinds(blocks.loops, LoopKind::Block); }
  void apply(const verb::GpuThreads& threads) { set_kinds(threads.loops, LoopKind::Thread); }

  // From the innermost name outwards, each loop sinks below those that are named before it.
  void apply(const verb::Reorder& reorder) {
    const std::vector<LoopId> order = ids_of(exprs_, reorder.loops);
    for (const LoopId loop : order) {
      require(loop);
      if (std::ranges::count(order, loop) > 1) throw refusal("{} is named twice", loop.name());
    }
    for (size_t k = order.size(); k-- > 1;) {
      const auto goes_outside = [&](const Node& node) {
        return node.loop.stage == context_.stage &&
               std::ranges::count(std::span(order).first(k), node.loop.id) > 0;
      };
      replace_loops(body_, copies_of(order[k]), [&](Node loop) {
        return sink(exprs_, context_.conflicts, std::move(loop), goes_outside);
      });
    }
  }

  void apply(const verb::Fuse& both) {
    require(id(both.inner));
    require_unused(id(both.fused));
    replace_loops(body_, copies_of(subject_), [&](const Node& outer) {
      if (outer.body.size() != 1 || outer.body[0].loop.id != id(both.inner))
        throw refusal("{} is not the one statement of {}'s body", both.inner, both.outer);
      return block_of(fuse(exprs_, outer, id(both.fused)));
    });
  }

  void apply(const verb::ComputeWith& both) {
    require(id(both.other));
    if (subject_ == id(both.other)) throw refusal("{} is named twice", both.loop);
    size_t joined = 0;
    for_each_block(body_, [&](Block& block) {
      const size_t a = std::ranges::find_if(block, copies_of(subject_)) - block.begin();
      const size_t b = std::ranges::find_if(block, copies_of(id(both.other))) - block.begin();
      if (std::max(a, b) == block.size()) return;
      compute_with(exprs_, context_.conflicts, block, std::min(a, b), std::max(a, b));
      block[std::max(a, b) - 1].loop.id = subject_;
      joined++;
    });
    if (joined == 0) throw refusal("{} and {} do not stand side by side in one loop", both.loop, both.other);
  }

  void apply(const verb::GpuBlockSize& size) {
    if (size.threads > GpuArch::kMostThreads)
      throw refusal("a block has at most {} threads", GpuArch::kMostThreads);
    replace_loops(body_, copies_of(subject_), [&](Node loop) {
      if (!has_block_size(loop.loop.kind))
        throw Refusal(fmt::format("{} is not a block loop", size.loop),
                      {"help: give it to gpu_blocks first"});
      loop.loop.threads = size.threads;
      return block_of(std::move(loop));
    });
  }

  void apply(const verb::GpuFold& fold) {
    regroup([&] {
      replace_loops(body_, copies_of(subject_), [&](const Node& loop) {
        return spread_fold(exprs_, loop, fold.blocks, context_.relaxed_math);
      });
    });
    mark_regrouped_sums(exprs_, body_);
  }

  void apply(const verb::GpuRows& /*unused*/) {
    replace_loops(body_, copies_of(subject_), [&](const Node& loop) {
      check_kind(loop, LoopKind::Thread, 0);
      return spread_rows(exprs_, context_.conflicts, loop, context_.relaxed_math);
    });
    mark_regrouped_sums(exprs_, body_);
  }

  void apply(const verb::GpuScan& scan) {
    spread_scans(exprs_, context_.conflicts, body_, copies_of(subject_), scan.terms);
  }

  void apply(const verb::GpuAtomic& /*unused*/) {
    replace_loops(body_, copies_of(subject_),
                  [&](Node loop) { return block_of(fold_atomically(exprs_, std::move(loop))); });
  }

  void apply(const verb::GpuSort& /*unused*/) {
    regroup([&] {
      replace_loops(body_, copies_of(subject_),
                    [&](const Node& loop) { return sort_terms(exprs_, context_.conflicts, loop); });
    });
  }

  void apply(const verb::GpuShare& /*unused*/) { share(false); }
  void apply(const verb::GpuMatrix& /*unused*/) { share(true); }

  void share(bool for_matrices) {
    std::set<Buffer*> near;
    for_each_node(body_, [&](const Node& node) {
      if (is_block(node)) near.merge(buffer_use(node.body).allocated);
    });
    replace_loops(body_, copies_of(subject_),
                  [&](Node loop) { return share_operands(exprs_, std::move(loop), for_matrices, near); });
  }

  template <class Verb>
  void apply(const Verb& /*unused*/) {
    static_assert(Verb::kInfo.about != verb::Info::Loops);
  }

  LoopId id(const std::string& name) const { return exprs_.loop(name); }

  std::function<bool(const Node&)> copies_of(LoopId loop) const {
    return [this, loop](const Node& node) {
      return node.loop.id == loop && !node.is_stage() && node.loop.stage == context_.stage &&
             (!directive_.part || directive_.part == node.loop.part);
    };
  }

  void require(LoopId loop) const {
    if (!any_node(body_, copies_of(loop))) throw MissingLoop{subject_, loop};
  }

  void require_unused(LoopId loop) const {
    if (any_node(body_, copies_of(loop))) throw refusal("there is a loop {} already", loop.name());
  }

  void split_all(LoopId whole, Split how, verb::MaybeTail tail) {
    if (how.outer == how.inner) throw refusal("the two new loops need different names");
    for (const LoopId made : {how.outer, how.inner}) {
      if (made != whole) require_unused(made);
    }
    how.tail = tail.value_or(Tail::Peel);
    size_t made = 0;
    replace_loops(body_, copies_of(whole), [&](Node loop) {
      Block loops = split(exprs_, context_.conflicts, std::move(loop), how);
      made += size_of(loops);
      return loops;
    });
    if (made > kLargeSplit && context_.size_elsewhere + pieces_.size() > kLargestTree)
      throw refusal("the peeled tails have made the program too large; use tail=guard");
  }

  void check_kind(const Node& loop, LoopKind kind, int64_t count) const {
    if (kind == LoopKind::Unroll) {
      if (count == 0)
        throw Refusal(fmt::format("the bound of {} is not static, so it cannot be unrolled", loop.name()),
                      {"help: give a factor, or use a peeled tail"});
      if (count > kMostUnrolled)
        throw refusal("unrolling {} iterations is too many: the limit is {}", count, kMostUnrolled);
    } else if ((kind == LoopKind::Block || kind == LoopKind::Thread) &&
               any_node(loop.body, &Node::needs_host)) {
      throw refusal("{} cannot run on a GPU: only the host can make a sparse buffer, or list its leaves",
                    loop.name());
    } else if (const Clash clash = kind == LoopKind::Vector ? context_.conflicts.across(loop)
                                                            : context_.conflicts.at_once(loop)) {
      throw Refusal(fmt::format("the iterations of {} depend on each other, so it cannot be {}", loop.name(),
                                kind == LoopKind::Vector ? "vectorized" : "parallel"),
                    *clash);
    }
  }

  // Merging partial results can touch more than the fold did, and does so whatever guards were in the fold.
  void regroup(const std::function<void()>& change) {
    ExprSet around;
    for_each_node(body_, [&](const Node& loop) {
      if (loop.is_loop() && is_concurrent(loop.loop.kind) && any_node(loop.body, copies_of(subject_)))
        around.insert(loop.variable);
    });
    change();
    for_each_block(body_, [&](Block& block) {
      for (Node& loop : block) {
        if (!loop.is_loop() || !around.contains(loop.variable) || !context_.conflicts.at_once(loop)) continue;
        loop.loop.kind = LoopKind::Serial;
        loop.loop.threads = 0;
        context_.tree.notes.insert(
            fmt::format("%{} runs serially, since merging the partial results of {} would be a race",
                        loop.variable->name, subject_.name()));
      }
    });
  }

  // With a factor, the loop is split first. The outer loop keeps the name, and it is the one that runs in
  // parallel.
  void set_kind(LoopKind kind, std::optional<int64_t> factor, Tail tail) {
    replace_loops(body_, copies_of(subject_), [&](Node loop) {
      // The tail that a free size leaves keeps the kind, and stays a loop.
      const bool is_short_tail =
          loop.value->ends && !loop.value->is_data && loop.most_iterations() <= kMostUnrolled;
      check_kind(loop, kind,
                 factor.value_or(loop.is_static_loop() || is_short_tail ? loop.most_iterations() : 0));
      if (kind == LoopKind::Parallel || !factor) loop.loop.kind = kind;
      if (!factor) return block_of(std::move(loop));
      return split(exprs_, context_.conflicts, std::move(loop),
                   {subject_, {}, *factor, tail, kind == LoopKind::Parallel ? LoopKind::Serial : kind});
    });
  }

  void set_kinds(const std::vector<std::string>& names, LoopKind kind) {
    for (const LoopId each : ids_of(exprs_, names)) {
      require(each);
      replace_loops(body_, copies_of(each), [&](Node loop) {
        check_kind(loop, kind, 0);
        loop.loop.kind = kind;
        return block_of(std::move(loop));
      });
    }
  }

  const LoopContext& context_;
  const Pieces& pieces_;
  const Directive& directive_;
  Exprs& exprs_;
  LoopId subject_;  // the first loop that it names
  Block& body_;
};

}  // namespace

std::vector<const Directive*> apply_to_loops(const LoopContext& context, const DirectivesByLoop& directives,
                                             const std::function<void(const Directive&)>& starting) {
  std::vector<const Directive*> applied;
  if (directives.empty()) return applied;
  Pieces pieces(context.tree.body, context.stage);
  std::set<const Directive*> waiting;
  const auto expect = [&](LoopId loop, const Directive* after) {
    const auto found = directives.find(loop);
    if (found != directives.end())
      waiting.insert(std::ranges::upper_bound(found->second, after), found->second.end());
  };
  for (const LoopId loop : pieces.loops()) expect(loop, nullptr);
  while (!waiting.empty()) {
    const Directive* directive = waiting.extract(waiting.begin()).value();
    starting(*directive);
    if (LoopEditor(context, pieces, *directive).run()) applied.push_back(directive);
    for (const LoopId loop : loops_of(*context.tree.exprs, *directive)) expect(loop, directive);
  }
  return applied;
}

Refusal refusal_for(const MissingLoop& error, const LoopTree& tree) {
  if (!any_node(tree.body, [&](const Node& node) { return node.loop.id == error.missing; }))
    return unknown_loop(tree, error.missing.name());
  return refusal("{} and {} are not in the same stage", error.first.name(), error.missing.name());
}

Refusal unknown_loop(const LoopTree& tree, const std::string& name) {
  std::vector<std::string> known;
  for_each_node(tree.body, [&](const Node& node) {
    if (node.loop.id && !node.is_stage() && known.size() < 40 && std::ranges::count(known, node.name()) == 0)
      known.push_back(node.name());
  });
  std::vector<std::string> notes = {known.empty() ? "the program has no loops"
                                                  : "the loops are " + prose_list(known)};
  if (name.find('.') != std::string::npos)
    notes.emplace_back(
        "only a store or a stored value has loops over its axes, and an axis of extent 1 has none");
  return Refusal("there is no loop " + excerpt(name), notes);
}

}  // namespace uir
