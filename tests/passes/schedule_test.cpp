#include <doctest/doctest.h>

#include "backends/backends.h"
#include "tests/support/programs.h"
#include "uir/printer.h"
#include "verifier/at_sizes.h"

namespace uir::test {
namespace {

// x[i+1, j] += x[i, j+1]: rows depend on each other, and so does the order of the two loops.
constexpr const char* kSkewed = R"(%x = param slot=0 dtype=i32 shape=[7, 11]
%i = range 6
%j = range 10
%i1 = add %i 1
%j1 = add %j 1
%from = shrink %x %i %j1 shape=[]
%to = shrink %x %i1 %j shape=[]
%a = load %from
%b = load %to
%sum = add %a %b
%s = store %to %sum
%row = end %s %j
%all = end %row %i)";

// x[i] += 1, which shows an iteration that runs twice.
constexpr const char* kIncrement = R"(%x = param slot=0 dtype=i32 shape=[23]
%i = range 23
%v = shrink %x %i shape=[]
%old = load %v
%new = add %old 1
%s = store %v %new
%all = end %s %i)";

constexpr const char* kOverwrite =
    "%x = param slot=0 dtype=i32 shape=[]\n%i = range 8\n%s = store %x %i\n%all = end %s %i";

constexpr const char* kWeightedMean = R"(%x = param slot=0 dtype=f32 shape=[6, 9]
%y = param slot=1 dtype=f32 shape=[6]
%t = load %x
%squares = mul %t %t
%sum = reduce %squares op=add axes=[1]
%weight = reduce %t op=add axes=[1]
%mean = div %sum %weight
%done = store %y %mean)";

std::string blur(int height = 13) { return workload("blur3", {{"h", height}, {"w", 21}}); }
std::string matmul() { return workload("matmul", {{"m", 7}, {"k", 9}, {"n", 19}}); }

Analysis apply_schedule(const Analysis& original, const std::string& directives, bool relaxed = false) {
  Diagnostics diagnostics;
  const Schedule schedule = parse_schedule("uir-schedule 1\n" + directives, diagnostics);
  REQUIRE(diagnostics.error_count() == 0);
  const Lowered lowered = compile(original, &schedule, {target_named("avx2"), relaxed});
  CHECK(lowered.unproved.empty());
  return verified(program_text(lowered.analysis.program));
}

// The scheduled program as read back from its text. It must give the bits of the original.
Analysis scheduled(const std::string& text, const std::string& directives) {
  INFO(directives);
  const Analysis original = verified(text);
  Analysis loops = apply_schedule(original, directives);
  CHECK(same_bits(results_of(loops), results_of(original)));
  return loops;
}

// The refusal's line, message and notes. The first directive is on line 2.
std::string refusal_of(const std::string& text, const std::string& directives) {
  try {
    apply_schedule(verified(text), directives);
  } catch (const ScheduleError& error) {
    std::string reason = fmt::format("line {}: {}", error.diagnostic.where.line, error.diagnostic.message);
    for (const std::string& note : error.diagnostic.notes) reason += "\n" + note;
    return reason;
  }
  return "accepted";
}

std::string syntax_faults(const std::string& text) {
  Diagnostics diagnostics;
  parse_schedule(text, diagnostics);
  std::string list;
  for (const Diagnostic& fault : diagnostics.all())
    list += fmt::format("{}: {}\n", fault.where.line, fault.message);
  return list;
}

int loops_of_kind(const Analysis& analysis, LoopKind kind) {
  return static_cast<int>(std::ranges::count_if(analysis.program.ids(), [&](Id id) {
    return analysis[id].op == Op::Range && analysis[id].kind() == kind;
  }));
}

uint64_t stores_to(const Analysis& analysis, const std::string& buffer) {
  uint64_t stores = 0;
  for (const Count& count : counted_run(analysis).by_buffer)
    stores += analysis[count.id].name == buffer ? count.stores : 0;
  return stores;
}

Shape shape_of(const Analysis& analysis, const std::string& buffer) {
  return analysis.shape(id_named(analysis, buffer));
}

TEST_CASE("a schedule's text reads back as itself") {
  const std::string text =
      "uir-schedule 1\nsplit %i o n 4 tail=guard part=init\nstage %b in %done as %panel\nvectorize n\n";
  Diagnostics diagnostics;
  CHECK(schedule_text(parse_schedule(text, diagnostics)) == text);
}

TEST_CASE("each unreadable line of a schedule is reported") {
  CHECK(syntax_faults("split %i o n 4") == "1: a schedule starts with its version\n");
  CHECK(syntax_faults("uir-schedule 2") == "1: this schedule has version 2, and this uirc reads version 1\n");
  CHECK(syntax_faults("uir-schedule 1\nvectorise %i\nsplit %i o n\nunroll %i\nsplit %i o n 0") ==
        "2: there is no directive 'vectorise'\n3: split needs more words\n5: expected a number from 1 to "
        "2^30, but found '0'\n");
}

TEST_CASE("split, with each tail") {
  CHECK(stores_to(scheduled(blur(), "split %done.1 o n 8 tail=peel"), "out") == 13 * 21);
  CHECK(stores_to(scheduled(blur(), "split %done.1 o n 8 tail=guard"), "out") == 13 * 21);
  CHECK(stores_to(scheduled(blur(), "split %done.1 o n 8 tail=shift"), "out") == 13 * 24);
}

TEST_CASE("a split loop reads its bound once, though its body overwrites it") {
  const std::string text = R"(%n = param slot=0 dtype=i32 shape=[]
%seven = store %n 7
%now = after %n %seven
%bound = load %now
%i = range %bound
%s = store %now %i
%all = end %s %i)";
  for (const char* tail : {"peel", "guard"})
    CHECK(results_of(scheduled(text, fmt::format("split %i o n 4 tail={}", tail)))[0].text() == "6");
}

TEST_CASE("an unrolled sum of negative zeros is a positive zero") {
  const std::string text = R"(%x = param slot=0 dtype=f32 shape=[3]
%y = param slot=1 dtype=f32 shape=[]
%t = load %x
%size = abs %t
%zeros = mul %size -0.0
%sum = reduce %zeros op=add axes=[0]
%done = store %y %sum)";
  CHECK(results_of(scheduled(text, "unroll %sum.r0"))[1].text() == "0.0");
}

TEST_CASE("a split by 4, and then of the inner loop by 6, updates each element once") {
  for (const std::string tail : {"peel", "guard"}) {
    CHECK(
        stores_to(scheduled(kIncrement, fmt::format("split %i o n 4 tail={0}\nsplit n a b 6 tail={0}", tail)),
                  "x") == 23);
  }
}

TEST_CASE("a shifted tail is refused for an update, and in a parallel loop") {
  CHECK_HAS(refusal_of(kIncrement, "split %i o n 4 tail=shift"),
            "line 2: a shifted tail would run some iterations of %i twice");
  CHECK_HAS(refusal_of(blur(), "split %done.1 o n 8 tail=shift\nparallel o"),
            "line 3: the iterations of o depend on each other");
}

TEST_CASE("tile, reorder and fuse") {
  CHECK(stores_to(scheduled(matmul(), "tile %done.0 %done.1 io jo ii ji 4 8"), "out") == 7 * 19);
  CHECK(stores_to(scheduled(matmul(), "reorder %done.0 %product.r1 %done.1"), "out") == 7 * 19);
  CHECK(count_of(scheduled(kSkewed, "fuse %i %j both"), Op::Range) == 1);
}

TEST_CASE("unroll, vectorize and parallel") {
  CHECK(count_of(scheduled(kIncrement, "unroll %i"), Op::Store) == 23);
  CHECK(loops_of_kind(scheduled(kSkewed, "vectorize %j 8"), LoopKind::Vector) >= 1);
  CHECK(stores_to(scheduled(kIncrement, "vectorize %i 8"), "x") == 23);
  CHECK(loops_of_kind(scheduled(kSkewed, "parallel %j"), LoopKind::Parallel) == 1);
  CHECK(loops_of_kind(scheduled(kIncrement, "parallel %i 4"), LoopKind::Parallel) == 1);
}

TEST_CASE("a reduction's start is scheduled apart from its update") {
  const std::string order = "reorder %done.0 %product.r1 %done.1\n";
  CHECK(loops_of_kind(scheduled(matmul(), order + "parallel %done.1 part=init"), LoopKind::Parallel) == 1);
  CHECK(loops_of_kind(scheduled(matmul(), order + "parallel %done.1"), LoopKind::Parallel) == 3);
}

TEST_CASE("a directive that breaks a dependence is refused at its line, with two iterations") {
  for (const std::string directive :
       {"parallel %i", "vectorize %i", "reorder %j %i", "tile %i %j io jo ii ji 2 2"}) {
    const std::string reason = refusal_of(kSkewed, "# the line is counted\n" + directive);
    INFO(reason);
    CHECK(reason.starts_with("line 3: "));
    CHECK(has(reason, " %x["));
    CHECK(has(reason, "the same element"));
  }
  // Of two rows and two columns, only these iterations conflict.
  std::string small = kSkewed;
  small.replace(small.find("range 6"), 7, "range 2");
  small.replace(small.find("range 10"), 8, "range 2");
  CHECK_HAS(refusal_of(small, "reorder %j %i"), "%i = 0 and %j = 1");
  CHECK_HAS(refusal_of(small, "reorder %j %i"), "%i = 1 and %j = 0");
  CHECK_HAS(refusal_of(small, "reorder %j %i"), " %x[1, 1]\nwith ");
  CHECK_HAS(refusal_of(matmul(), "vectorize %product.r1"),
            "line 2: the iterations of %product.r1 depend on each other");
}

TEST_CASE("a directive that cannot be done is refused with the reason") {
  const std::vector<std::pair<const char*, const char*>> refused = {
      {"unroll %nothing", "line 2: there is no loop %nothing"},
      {"split %done.0 a a 2", "line 2: the two new loops need different names"},
      {"fuse %done.1 %done.0 f", "line 2: %done.0 is not the one statement of %done.1's body"},
      {"split %done.0 o n 4 tail=guard\nunroll n", "line 3: the bound of n is not static"},
      {"inline %blur_z", "line 2: the program needs no value %blur_z"},
      {"inline %blur_x\ncompute_root %blur_x", "line 3: %blur_x is placed twice"},
      {"store_at %blur_x %done.0", "line 2: %blur_x needs a compute_at"},
      {"compute_at %blur_x %done.0\nstore_at %blur_x %done.1", "%done.1 is not a loop around %done.0"},
      {"compute_with %done.0 %blur_x.0", "line 2: "},
      {"stage %out in %done as %copy", "line 2: "},
      {"clone %a in %blur_x as %copy", "line 2: "},
      {"reorder_storage %a 1 0", "the layout of a param is the caller's"},
      {"align_storage %blur_x 2 8", "line 2: %blur_x has no axis 2"},
      {"split_storage %blur_x 2 8", "line 2: %blur_x has no axis 2"},
      {"stream %a", "line 2: %a is not a param that the program stores to"},
  };
  for (const auto& row : refused) CHECK_HAS(refusal_of(blur(), row.first), row.second);
}

TEST_CASE("rfactor gives private histograms") {
  const Analysis loops = scheduled(workload("histeq", {{"h", 16}, {"w", 9}}),
                                   "split %histogram.r0 strip row 4\nrfactor strip\nparallel strip");
  CHECK(loops_of_kind(loops, LoopKind::Parallel) >= 1);
  CHECK(loops.scratch_bytes() >= 4 * 256 * sizeof(int32_t));
}

TEST_CASE("a partial result of a bitwise fold keeps every bit") {
  for (const std::string op : {"and", "or"}) {
    const std::string text = R"(%y = param slot=0 dtype=u64 shape=[]
%i = range 2
%now = after %y %i
%old = load %now
%new = )" + op + R"( %old 65280
%put = store %now %new
%done = end %put %i)";
    for (const char* directive : {"rfactor %i", "gpu_fold %i"})
      CHECK(count_of(scheduled(text, directive), Op::Alloc) >= 1);
  }
}

TEST_CASE("a parallel loop in which a merge of partial results would race becomes serial") {
  // Each %i clears a row and folds into it, but a merge would go through all the rows.
  const char* rows = R"(%x = param slot=0 dtype=i32 shape=[4, 2]
%i = range 4 kind=parallel
%row = shrink %x %i 0 shape=[2]
%cleared = store %row 0
%then = after %x %cleared
%r = range 8
%column = mod %r 2
%v = shrink %then %i %column shape=[]
%old = load %v
%new = add %old %r
%s = store %v %new
%folded = end %s %r
%all = end %folded %i)";
  CHECK_HAS(program_text(scheduled(rows, "").program), "%i = range 4 kind=parallel");
  for (const char* directive : {"rfactor %r", "gpu_fold %r 2"})
    CHECK_HAS(program_text(scheduled(rows, directive).program), "%i = range 4\n");
}

TEST_CASE("a masked tail and a merge may load scratch that nothing has stored") {
  const char* sums = R"(%x = param slot=0 dtype=f32 shape=[4, 2]
%y = param slot=1 dtype=f32 shape=[4]
%t = load %x
%sum = reduce %t op=add axes=[1]
%done = store %y %sum)";
  scheduled(sums, "tile %done.0 %sum.r1 a b c d 3 4 tail=guard\nvectorize c 8 tail=mask");
  const char* greatest = R"(%y = param slot=0 dtype=i32 shape=[]
%all = iota shape=[561] axis=0
%top = reduce %all op=max axes=[0]
%done = store %y %top)";
  scheduled(greatest, "split %top.r0 a b 3\nrfactor b\ngpu_fold a\ngpu_fold b 2");
}

TEST_CASE("rfactor refuses an overwrite, and a float sum without relaxed math") {
  CHECK_HAS(refusal_of(kOverwrite, "rfactor %i"), "line 2: %i does more to %x than fold into it");
  const std::string regroup = "split %product.r1 o n 3\nrfactor o\nparallel o";
  CHECK_HAS(refusal_of(matmul(), regroup), "line 3: regrouping the float add");
  CHECK(loops_of_kind(apply_schedule(verified(matmul()), regroup, true), LoopKind::Parallel) >= 1);
}

TEST_CASE("compute_with runs two reductions in one loop") {
  CHECK(count_of(scheduled(kWeightedMean, ""), Op::Range) == 3);
  CHECK(count_of(scheduled(kWeightedMean, "compute_with %sum.r1 %weight.r1"), Op::Range) == 2);
}

TEST_CASE("inline, compute_root and compute_at trade memory for work") {
  CHECK(scheduled(blur(), "inline %blur_x\ninline %sum_x").scratch_bytes() < 21 * sizeof(float));
  CHECK(stores_to(scheduled(blur(), "compute_root %blur_x"), "blur_x") == (13 + 2) * 21);
  CHECK(stores_to(scheduled(blur(), "compute_root %padded"), "padded") == (13 + 2) * (21 + 2));
  const Analysis by_row = scheduled(blur(), "compute_at %blur_x %done.0");
  CHECK(stores_to(by_row, "blur_x") == 13 * 3 * 21);
  CHECK(shape_of(by_row, "blur_x") == Shape{3, 21});
}

TEST_CASE("a sliding window computes H + 2 rows, into a ring of at most four") {
  const Analysis loops = scheduled(blur(64), "compute_at %blur_x %done.0\nstore_root %blur_x");
  CHECK(stores_to(loops, "blur_x") == (64 + 2) * 21);
  CHECK(element_count(shape_of(loops, "blur_x")) <= 4 * 21);
}

TEST_CASE("a sliding window in parallel strips computes 34 rows for each strip of 32") {
  const Analysis loops = scheduled(
      blur(96), "split %done.0 strip row 32\nparallel strip\ncompute_at %blur_x row\nstore_at %blur_x strip");
  CHECK(stores_to(loops, "blur_x") == 3 * 34 * 21);
  CHECK(element_count(shape_of(loops, "blur_x")) <= 4 * 21);
  CHECK(loops_of_kind(loops, LoopKind::Parallel) >= 1);
}

TEST_CASE("rings in a chain keep what each window needs, also across resampling") {
  const std::string text = R"(%x = param slot=0 dtype=i32 shape=[40, 3]
%y = param slot=1 dtype=i32 shape=[15, 3]
%t = load %x
%wide = window %t shape=[3, 1]
%fine = reduce %wide op=add axes=[2, 3]
%strided = window %fine shape=[4, 1] stride=[2, 1]
%coarse = reduce %strided op=add axes=[2, 3]
%near = window %coarse shape=[4, 1]
%sum = reduce %near op=add axes=[2, 3]
%done = store %y %sum)";
  const Analysis loops = scheduled(
      text, "compute_at %coarse %done.0\nstore_root %coarse\ncompute_at %fine %done.0\nstore_root %fine");
  CHECK(stores_to(loops, "coarse") == 18 * 3);
  CHECK(stores_to(loops, "fine") == 38 * 3);
  CHECK(shape_of(loops, "coarse")[0] < 18);
  CHECK(shape_of(loops, "fine")[0] < 38);
}

TEST_CASE("a scatter into a ring adds each term once, also if a directive writes its store anew") {
  const std::string text = R"(%x = param slot=0 dtype=i32 shape=[6, 8]
%y = param slot=1 dtype=i32 shape=[4, 8]
%v = load %x
%row = iota shape=[6, 1] axis=0
%bin = and %v 7
%sums = scatter %row %bin %v shape=[6, 8] op=add
%near = window %sums shape=[3, 1]
%total = reduce %near op=add axes=[2, 3]
%done = store %y %total)";
  for (const std::string verb : {"gpu_sort", "gpu_atomic", "rfactor"})
    scheduled(text, "compute_at %sums %done.0\nstore_root %sums\n" + verb + " %sums.r1");
}

TEST_CASE("a ring that is built up in steps keeps the mask of its tail") {
  const std::string text = R"(%x = param slot=0 dtype=u8 shape=[3, 1]
%y = param slot=1 dtype=u8 shape=[3, 1]
%t = load %x
%padded = pad %t before=[0, 2] after=[2, 0]
%taps = window %padded shape=[3, 3]
%row = iota shape=[3, 1] axis=0
%sums = scatter %row 0 %taps shape=[3, 1] op=add
%longer = pad %sums before=[0, 0] after=[2, 0] mode=edge
%near = window %longer shape=[3, 1]
%total = reduce %near op=add axes=[2, 3]
%done = store %y %total)";
  scheduled(text, "compute_at %sums %done.0\nstore_root %sums\nunroll %sums.0 2 tail=mask");
}

TEST_CASE("a parallel loop between store_at and compute_at is refused") {
  CHECK_HAS(
      refusal_of(blur(96),
                 "split %done.0 strip row 32\nparallel row\ncompute_at %blur_x row\nstore_at %blur_x strip"),
      "the parallel loop row lies between where %blur_x is stored and where it is computed");
}

TEST_CASE("stage copies a buffer for one consumer, and clone computes a value again") {
  CHECK(stores_to(scheduled(matmul(), "stage %b in %done as %panel"), "panel") == 9 * 19);
  CHECK(stores_to(scheduled(blur(), "clone %blur_x in %done as %again"), "again") == 15 * 21);
}

TEST_CASE("layouts") {
  CHECK(shape_of(scheduled(blur(), "reorder_storage %blur_x 1 0"), "blur_x") == Shape{21, 15});
  CHECK(shape_of(scheduled(blur(), "align_storage %blur_x 1 16"), "blur_x") == Shape{15, 32});
  CHECK(element_count(shape_of(scheduled(blur(), "split_storage %blur_x 1 8"), "blur_x")) == 15 * 24);
}

TEST_CASE("stream marks the stores to a param") {
  const auto is_streamed = [](const Analysis& loops) { return loops[id_named(loops, "out")].is_streamed(); };
  CHECK_FALSE(is_streamed(scheduled(blur(), "")));
  CHECK(is_streamed(scheduled(blur(), "stream %out")));
  CHECK(loops_of_kind(scheduled(blur(), "vectorize %done.1 8\nstream %out"), LoopKind::Vector) >= 1);
}

std::string window_fold(const std::string& dtype, const std::string& op) {
  return fmt::format(R"(%x = param slot=0 dtype={0} shape=[9, 12]
%y = param slot=1 dtype={0} shape=[7, 9]
%v = load %x
%w = window %v shape=[3, 4]
%m = reduce %w op={1} axes=[2, 3]
%done = store %y %m)",
                     dtype, op);
}

TEST_CASE("separate makes a stage of a window's rows, unless that would regroup floats") {
  for (const std::string& text : {window_fold("f32", "max"), window_fold("i16", "add")}) {
    CHECK_HAS(program_text(scheduled(text, "separate %m.r2 as %rows").program), "shape=[9, 9]");
    scheduled(text, "separate %m.r2 as %rows\ncompute_at %rows %done.0\nstore_root %rows");
  }
  CHECK_HAS(refusal_of(window_fold("f32", "add"), "separate %m.r2 as %rows"), "whose order is free");
  CHECK_HAS(refusal_of(window_fold("i16", "add"), "separate %m.r3 as %rows"), "not the outer loop");
}

TEST_CASE("pair is for products of 16-bit numbers") {
  const auto dots = [](const std::string& dtype) {
    return fmt::format(R"(%x = param slot=0 dtype={} shape=[5, 7]
%y = param slot=1 dtype=i32 shape=[5]
%v = load %x
%wide = cast %v dtype=i32
%other = flip %wide axes=[0]
%terms = mul %wide %other
%sum = reduce %terms op=add axes=[1]
%done = store %y %sum)",
                       dtype);
  };
  CHECK_HAS(program_text(scheduled(dots("i16"), "pair %sum.r1").program), "range 3");
  CHECK_HAS(refusal_of(dots("u16"), "pair %sum.r1"), "products of 16-bit numbers");
}

TEST_CASE("what a mask throws away is not computed") {
  const std::string head = R"(%x = param slot=0 dtype=f32 shape=[20, 40]
%y = param slot=1 dtype=f32 shape=[20]
%v = load %x
%i = iota shape=[20] axis=0
)";
  const Analysis skipped = scheduled(head + R"(%sum = reduce %v op=add axes=[1]
%early = cmplt %i 5
%kept = where %early %sum 1.0
%done = store %y %kept)",
                                     "parallel %done.0");
  CHECK_HAS(program_text(skipped.program), "%if = range");
  const Analysis shortened = scheduled(head + R"(%row = reshape %i shape=[20, 1]
%k = iota shape=[40] axis=0
%before = cmple %k %row
%terms = where %before %v 0.0
%sum = reduce %terms op=add axes=[1]
%done = store %y %sum)",
                                       "");
  for (const Id id : shortened.placement.order) {
    if (shortened[id].op == Op::Range) CHECK(shortened.interval(id).hi < 20);
  }
}

TEST_CASE("indices that are products of free sizes, or quotients beyond i32, still verify") {
  const auto holds = [](const std::string& text, const std::string& directives) {
    const Analysis original = verified(text);
    CHECK(same_bits(results_of(at_typical_sizes(apply_schedule(original, directives))),
                    results_of(at_typical_sizes(original))));
  };
  holds(R"(%n = size 5 min=5 max=7
%few = add %n -4
%x = param slot=0 dtype=f32 shape=[%n, %few, %few]
%done = store %x 0)",
        "fuse %done.1 %done.2 both");
  holds(R"(%n = size 12 min=8 max=16
%x = param slot=0 dtype=i32 shape=[%n, %n]
%y = param slot=1 dtype=i32 shape=[%n, 2]
%v = load %x
%total = reduce %v op=add axes=[1] keep=true
%mean = div %total %n
%some = cast %mean dtype=bool
%done = store %y %mean %some)",
        "");
  holds(R"(%a = size 1 min=1 max=5
%b = size 6 min=2 max=12
%x = param slot=0 dtype=i32 shape=[%b, %a, 6]
%i = iota shape=[%b, 6, %a, 3, 1, 2] axis=0
%each = mul %a 36
%count = mul %b %each
%flat = reshape %i shape=[%count]
%part = shrink %flat 0 shape=[%b, %a, 6]
%done = store %x %part)",
        "vectorize %done.0 8 tail=guard\ncompute_at %i %done.0");
  holds(R"(%a = size 6 min=5 max=9
%b = size 3 min=1 max=4
%y = param slot=0 dtype=i32 shape=[]
%rows = add %a 6
%columns = add %b 7
%i = iota shape=[6, %rows, %columns] axis=1
%turned = reshape %i shape=[%rows, %columns, 6]
%sum = reduce %turned op=add axes=[0, 1, 2]
%done = store %y %sum)",
        "fuse %sum.r0 %sum.r1 both\ncompute_at %i both");
  holds(R"(%n = size 4 max=33
%y = param slot=0 dtype=i32 shape=[%n]
%i = range %n
%k = range 1
%cell = shrink %y %i shape=[]
%each = after %cell %k
%old = load %each
%new = add %old 1
%added = store %each %new true
%inner = end %added %k
%outer = end %inner %i)",
        "tile %i %k a b c d 2 4 tail=peel\nrfactor c");
}

}  // namespace
}  // namespace uir::test
