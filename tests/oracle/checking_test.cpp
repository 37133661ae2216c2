// The verifier is right, so these tests falsify its findings by hand.
#include "oracle/checking.h"

#include <doctest/doctest.h>

#include "tests/support/programs.h"

namespace uir::test {
namespace {

// With every loop parallel, whatever the verifier would say to that.
std::string checked_in_parallel(const std::string& text, const std::function<void(Analysis&)>& falsify = {}) {
  Analysis analysis = verified(text);
  for (Id id : analysis.program.ids()) {
    if (analysis[id].op == Op::Range)
      analysis.program[id].attributes = {Attribute::choice(Attr::Kind, LoopKind::Parallel)};
  }
  if (falsify) falsify(analysis);
  std::vector<Tensor> slots = zeroed_slots(analysis);
  try {
    interpret_checking(analysis, slots);
    return "ok";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string loop_of_four(const std::string& body) {
  return "%y = param slot=0 dtype=i32 shape=[8]\n%i = range 4\n" + body + "%loop = end %write %i\n";
}

}  // namespace

TEST_CASE("the checking oracle notices a value outside its interval") {
  const std::string text = loop_of_four(
      "%t = iota shape=[2] axis=0\n%u = add %t %i\n%o = mul %i 2\n%at = shrink %y %o shape=[2]\n%write = "
      "store %at %u\n");
  CHECK(checked_in_parallel(text) == "ok");
  CHECK(checked_in_parallel(text, [](Analysis& a) { a.facts[id_named(a, "u")].interval.hi = 3; }) ==
        "%u (line 4) is 4, outside its interval [0, 3]");
  CHECK(checked_in_parallel(text, [](Analysis& a) { a.facts[id_named(a, "o")].interval.lo = 1; }) ==
        "%o (line 5) is 0, outside its interval [1, 6]");
}

TEST_CASE("the checking oracle stops a view before it is used outside its buffer") {
  const auto longer = [](Analysis& a) {
    const Id range = id_named(a, "i");
    a.constants[a.facts[a[range].operand(0)].constant_at] = 9;
    a.facts[range].interval.hi = 8;
    a.facts[a[range].operand(0)].interval = Interval::point(9);
  };
  CHECK(checked_in_parallel(loop_of_four("%at = shrink %y %i shape=[]\n%write = store %at 1\n"), longer) ==
        "%at (line 3) reaches position 8, outside %y (line 1)");
}

// To look at every position of %now and %flat in every iteration would take 2^37 steps.
TEST_CASE("the checking oracle finishes a loop that reshapes a whole buffer in each iteration") {
  CHECK(checked_in_parallel(R"(%y = param slot=0 dtype=i32 shape=[512, 512]
%rows = reshape %y shape=[262144]
%i = range 262144
%at = shrink %rows %i shape=[]
%first = store %at 1
%now = after %y %first
%flat = reshape %now shape=[262144]
%again = shrink %flat %i shape=[]
%second = store %again 2
%loop = end %second %i
)") == "ok");
}

TEST_CASE("the checking oracle notices conflicts between iterations") {
  CHECK(checked_in_parallel(loop_of_four("%at = shrink %y %i shape=[2]\n%write = store %at 1\n")) ==
        "iterations 0 and 1 of %i (line 2) conflict: %write (line 4) and %write (line 4) both touch y[1]");
  const std::string copy = "%next = add %i 1\n%a = shrink %y %i shape=[]\n%b = shrink %y %next shape=[]\n";
  CHECK_HAS(checked_in_parallel(loop_of_four(copy + "%v = load %a\n%write = store %b %v\n")),
            "%write (line 7) and %v (line 6)");
  CHECK_HAS(checked_in_parallel(loop_of_four(copy + "%v = load %b\n%write = store %a %v\n")),
            "%v (line 6) and %write (line 7)");
}

TEST_CASE("a shut gate, or an iteration's own alloc, makes no conflict") {
  CHECK(checked_in_parallel(loop_of_four(
            "%gate = const [true, false]\n%at = shrink %y %i shape=[2]\n%write = store %at 1 %gate\n")) ==
        "ok");
  CHECK(checked_in_parallel(loop_of_four("%own = alloc %i dtype=i32 shape=[]\n%write = store %own 1\n")) ==
        "ok");
}

}  // namespace uir::test
