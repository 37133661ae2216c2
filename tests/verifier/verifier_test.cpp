#include <doctest/doctest.h>

#include "tests/support/programs.h"

namespace uir::test {
namespace {

// The lines of `body` are numbered from 3.
std::string with_params(const std::string& body) {
  return "%x = param slot=0 dtype=i32 shape=[8]\n%n = param slot=1 dtype=i32 shape=[]\n" + body + "\n";
}

std::string found(const std::string& body) { return findings(with_params(body)); }

// A parallel loop that stores to x at %at, which `index` defines from %i.
std::string parallel_store(int count, const std::string& index, const std::string& gate = "") {
  return with_params(fmt::format(
      "%i = range {} kind=parallel\n{}\n%v = shrink %x %at shape=[]\n%s = store %v %i {}\n%e = end %s %i",
      count, index, gate));
}

std::string nested_loops(int depth) {
  std::string ranges;
  std::string names;
  std::string ends;
  for (int k = 0; k < depth; k++) {
    ranges += fmt::format("%r{} = range 1\n", k);
    names += fmt::format(" %r{}", k);
    ends += fmt::format("%e{} = end %e{} %r{}\n", k + 1, k, depth - 1 - k);
  }
  return with_params(ranges + "%v = after %n" + names + "\n%e0 = store %v 1\n" + ends);
}

TEST_CASE("type errors") {
  for (const std::string line :
       {"%a = add %x 1", "%a = load 3", "%a = store %n 0.5", "%a = store %n 2147483648", "%a = mod 1.0 2.0",
        "%a = sqrt true", "%a = where 1 2 3", "%a = shrink %x 0.5 shape=[]", "%a = store %n 1 1",
        "%a = group %x", "%a = bitcast 1.0 dtype=i64"}) {
    CHECK_MESSAGE(found(line) == "type@3", line);
  }
  CHECK(found("%i = range 1.5\n%s = store %n %i\n%e = end %s %i") == "type@3");
  CHECK(found("%a = load %n\n%b = cast %a dtype=i64\n%c = add %a %b") == "type@5");
}

TEST_CASE("shape errors") {
  for (const std::string line :
       {"%a = reshape %t shape=[3, 3]", "%a = permute %t axes=[1]", "%a = expand %t shape=[9]",
        "%a = window %t shape=[9]", "%a = store %n %t", "%a = reduce %t op=add axes=[0, -1]",
        "%a = pad %t before=[-1] after=[0]", "%a = alloc dtype=i32 shape=[0]", "%a = shrink %t 0 0 shape=[]",
        "%a = iota shape=[%t] axis=0"}) {
    CHECK_MESSAGE(found("%t = load %x\n" + line) == "shape@4", line);
  }
}

TEST_CASE("slots run from 0, each once") {
  CHECK(found("%y = param slot=1 dtype=i32 shape=[]") == "slot@3");
  CHECK(found("%y = param slot=3 dtype=i32 shape=[]") == "slot@3");
  CHECK(found("%y = param slot=2 dtype=i32 shape=[]") == "");
}

TEST_CASE("loop errors") {
  const std::string open = "%i = range 4\n%s = store %n %i\n";
  CHECK(found(open + "%e = end %s %i") == "");
  CHECK(found(open) == "loop@3");
  CHECK(found(open + "%e = end %s %i\n%f = end %s %i") == "loop@6");
  CHECK(found(open + "%e = end %s %i\n%late = store %x %i") == "loop@6");
  CHECK(found("%i = range 4\n%s = store %n 1\n%e = end %s %i") == "loop@5");
  CHECK(found("%m = load %n\n%i = range %m kind=unroll\n%s = store %n %i\n%e = end %s %i") == "loop@4");
}

TEST_CASE("a load of a version that is gone is an order error, and after cures it") {
  const auto program = [](const std::string& view) {
    return with_params(
        "%first = store %n 1\n%one = after %n %first\n%second = store %one 2\n%two = after %n %second\n%k = "
        "range 2\n%a = load " +
        view +
        "\n%b = load %two\n%sum = add %a %b\n%at = shrink %x %k shape=[]\n%s = store %at %sum\n%e = end %s "
        "%k");
  };
  CHECK(findings(program("%one")).starts_with("order@"));
  CHECK(findings(program("%two")) == "");
}

TEST_CASE("a view must fit, even under a gate, unless its loop never runs") {
  const auto loop = [](int count, const std::string& shape, const std::string& gate) {
    return found(fmt::format("%i = range {}\n%v = shrink %x %i shape={}\n%s = store %v 1 {}\n%e = end %s %i",
                             count, shape, gate));
  };
  CHECK(loop(8, "[]", "") == "");
  CHECK(loop(9, "[]", "") == "bounds@4");
  CHECK(loop(9, "[]", "false") == "bounds@4");
  CHECK(loop(5, "[2, 2]", "") == "");
  CHECK(loop(6, "[2, 2]", "") == "bounds@4");
  CHECK(found("%i = range 0\n%j = add %i 99\n%v = shrink %x %j shape=[]\n%s = store %v 1\n%e = end %s %i") ==
        "");
}

TEST_CASE("a bounds error gives both intervals, and counters that really leave the buffer") {
  const std::string text = messages(project_file("exercises/conv1d-padded/starter.uir"));
  CHECK_HAS(text, "in [-1, 6], but %x has 6 elements, so it must be in [0, 5]");
  CHECK_HAS(text, "%i = 0 and %k = 0 give -1");
}

TEST_CASE("a bounds error invents no example where no iteration leaves the buffer") {
  const std::string text = with_params(
      "%i = range 8\n%j = sub %i %i\n%v = shrink %x %j shape=[]\n%s = store %v 1\n%e = end %s %i");
  CHECK(findings(text) == "bounds@5");
  CHECK_FALSE(has(messages(text), "for example"));
}

TEST_CASE("the indices of gather and scatter are proved too") {
  const auto with_indices = [](int count, const std::string& op) {
    return found(
        fmt::format("%i = iota shape=[{}] axis=0\n%t = load %x\n%g = {}\n%sum = reduce %g op=add "
                    "axes=[0]\n%s = store %n %sum\n%back = store %x %t",
                    count, op));
  };
  for (const std::string op : {"gather %t %i", "scatter %i 1 shape=[8] op=add"}) {
    CHECK(with_indices(8, op) == "");
    CHECK(with_indices(9, op) == "bounds@5");
  }
}

TEST_CASE("the race proof is exact on what it knows") {
  CHECK(findings(parallel_store(8, "%at = sub 7 %i")) == "");
  CHECK(findings(parallel_store(8, "%t = mul %i 3\n%at = mod %t 8")) == "");
  CHECK(findings(parallel_store(8, "%t = mul %i 2\n%at = mod %t 8")).starts_with("race@"));
  CHECK(findings(parallel_store(9, "%at = min %i 7")).starts_with("race@"));
  CHECK(findings(parallel_store(9, "%at = min %i 7\n%in = cmplt %i 8", "%in")) == "");
  CHECK(findings(parallel_store(1, "%at = mul %i 0")) == "");
}

TEST_CASE("an offset that wraps is not taken to keep rising") {
  const auto times = [](const std::string& factor) {
    return findings(
        "%x = param slot=0 dtype=i32 shape=[256]\n%i = range 3 kind=parallel\n%narrow = cast %i "
        "dtype=u8\n%at = mul %narrow " +
        factor + "\n%v = shrink %x %at shape=[]\n%s = store %v 1\n%e = end %s %i");
  };
  CHECK(times("127") == "");
  CHECK(times("128").starts_with("race@"));
}

TEST_CASE("a clamp is idle only as far as a gate, a guard or a bound keeps it so") {
  const auto program = [](const std::string& lines, const std::string& gate, bool has_loop) {
    return findings(fmt::format(R"(%y = param slot=0 dtype=i32 shape=[8]
%i = range 9 kind=parallel
{}
%place = shrink %y %at shape=[]
%set = store %place {} {}
{}
%done = end %{} %i)",
                                lines, has_loop ? "%j" : "%i", gate, has_loop ? "%inner = end %set %j" : "",
                                has_loop ? "inner" : "set"));
  };
  for (const int limit : {8, 9}) {
    const std::string test = fmt::format("%at = min %i 7\n%open = cmplt %i {}\n", limit);
    const std::string ends_early = fmt::format(
        "%left = sub {} %i\n%n = min %left 1\n%j = range %n\n%sum = add %i %j\n%at = min %sum 7", limit);
    for (const std::string& found :
         {program(test, "%open", false), program(test + "%n = cast %open dtype=i32\n%j = range %n", "", true),
          program(ends_early, "", true)})
      CHECK_MESSAGE((limit == 8 ? found.empty() : found.starts_with("race@")), found);
  }
}

TEST_CASE("a race between only the first iteration and the last is found, either way round") {
  const auto copy = [](int from, int to) {
    return found("%i = range 4 kind=parallel\n%a = add %i " + std::to_string(from) + "\n%b = add %i " +
                 std::to_string(to) +
                 "\n%v = shrink %x %a shape=[]\n%w = shrink %x %b shape=[]\n%t = load %v\n%s = store %w "
                 "%t\n%e = end %s %i");
  };
  CHECK(copy(0, 3).starts_with("race@"));
  CHECK(copy(3, 0).starts_with("race@"));
  CHECK(copy(0, 4) == "");
}

TEST_CASE("an unknown from outside the loop is the same in every iteration") {
  const std::string loop =
      "%i = range 4 kind=vector\n%at = add %base %i\n%v = shrink %x %at shape=[]\n%s = store %v 1\n%e = end "
      "%s %i";
  CHECK(found("%m = load %n\n%base = and %m 3\n" + loop) == "");
}

TEST_CASE("a race names the two iterations") {
  const std::string text = messages(parallel_store(9, "%at = min %i 7"));
  CHECK_HAS(text, "%i = 7");
  CHECK_HAS(text, "%i = 8");
}

TEST_CASE("a race names the element, by the buffer's own axes") {
  const auto meeting = [](const std::string& view) {
    return messages("%x = param slot=0 dtype=i32 shape=[3, 4]\n%i = range 7 kind=parallel\n%at = min %i 5\n" +
                    view + "\n%s = store %v 1\n%e = end %s %i");
  };
  const std::string flat = "%flat = reshape %x shape=[12]\n";
  CHECK_HAS(meeting(flat + "%v = shrink %flat %at shape=[]"), "stores %x[1, 1]");
  CHECK_HAS(meeting(flat + "%back = flip %flat axes=[0]\n%v = shrink %back %at shape=[]"), "stores %x[1, 2]");
  CHECK_HAS(meeting("%row = div %at 2\n%odd = mod %at 2\n%v = shrink %x %row %odd shape=[]"),
            "stores %x[2, 1]");
}

TEST_CASE("the help for a clamped access says what to mask") {
  const auto help = [](const std::string& op) {
    return messages(with_params("%i = iota shape=[9] axis=0\n%t = load %x\n%g = " + op));
  };
  CHECK_HAS(messages(parallel_store(8, "%at = add %i 1")), "clamp it (min %at 7) and give the store a gate");
  CHECK_HAS(help("gather %t %i"), "clamp it (min %i 7) and mask the gathered value with where");
  CHECK_HAS(help("scatter %i 1 shape=[8] op=add"), "use where to scatter 0 in place of the value");
  CHECK_HAS(help("scatter %i 1 shape=[8] op=mul"), "use where to scatter 1 in place of the value");
  CHECK_HAS(help("scatter %i 1 shape=[8] op=max"), "use where to scatter -2147483648 in place of the value");
}

TEST_CASE("an alloc of the loop is private to each iteration") {
  const auto loop = [](const std::string& owner) {
    return found("%i = range 8 kind=parallel\n%t = alloc " + owner +
                 " dtype=i32 shape=[]\n%set = store %t %i\n%now = after %t %set\n%a = load %now\n%v = shrink "
                 "%x %i shape=[]\n%s = store %v %a\n%e = end %s %i");
  };
  CHECK(loop("%i") == "");
  CHECK(loop("").starts_with("race@"));
}

TEST_CASE("each warning") {
  CHECK(
      found(
          "%i = range 8\n%once = store %n 0\n%v = shrink %x %i shape=[]\n%s = store %v 1\n%e = end %s %i") ==
      "runs-outside@4");
  CHECK(found("%old = load %n\n%i = range 8\n%new = add %old %i\n%s = store %n %new\n%e = end %s %i") ==
        "read-once@3");
  CHECK(found("%s = store %n 1\n%a = load %n\n%t = store %x %a") == "old-version@4");
  CHECK(found("%a = load %n\n%q = div 1 %a\n%s = store %n %q") == "zero-divisor@4");
  CHECK(found("%a = add 1 2") == "unused@3");
  CHECK(found("%e = size 2\n%y = param slot=2 dtype=i32 shape=[%e]\n%s = store %n 1\n%later = after %n %s") ==
        "");
}

TEST_CASE("each limit is allowed, and one more is a limit error") {
  const auto ones = [](int rank) {
    std::string shape;
    for (int k = 0; k < rank; k++) shape += " 1";
    return found("%y = param slot=2 dtype=u8 shape=[" + shape + "]");
  };
  CHECK(ones(16) == "");
  CHECK(ones(17) == "limit@3");
  CHECK(findings(nested_loops(64)) == "");
  CHECK(findings(nested_loops(65)).starts_with("limit@"));
  CHECK(found("%y = param slot=2 dtype=u8 shape=[2147483647]") == "");
  CHECK(found("%y = param slot=2 dtype=u8 shape=[65536, 32768]") == "limit@3");
  CHECK(found("%v = iota shape=[1073741824, 1073741824, 4] axis=0") == "unused@3");
  CHECK(found("%v = iota shape=[1073741824, 1073741824, 5] axis=0") == "limit@3");
}

TEST_CASE("a load runs in the loop that uses it, and index arithmetic is hoisted") {
  const Analysis analysis = verified(project_file("exercises/conv1d-padded/solution.uir"));
  const auto loop_of = [&](const std::string& name) {
    return analysis[analysis.placement.loop_of[id_named(analysis, name)]].name;
  };
  CHECK(loop_of("old") == "k");
  CHECK(loop_of("acc") == "i");
  CHECK(loop_of("reset") == "i");
}

TEST_CASE("a chain of 100,000 lines does not exhaust the stack") {
  std::string text = "%v0 = load %n\n";
  for (int k = 0; k < 100'000; k++) text += fmt::format("%v{} = add %v{} 1\n", k + 1, k);
  CHECK(last_slot(with_params(text + "%s = store %n %v100000")) == "100000");
}

}  // namespace
}  // namespace uir::test
