#include <set>

#include "support.h"

namespace api_test {
namespace {

// y[i] = x[i] * 8 + 1
constexpr const char* kScaled = R"(%x = param slot=0 dtype=i32 shape=[8]
%y = param slot=1 dtype=i32 shape=[8]
%i = range 4
%from = shrink %x %i shape=[]
%value = load %from
%scaled = mul %value 8
%result = add %scaled 1
%to = shrink %y %i shape=[]
%write = store %to %result
%loop = end %write %i
)";

Ints scaled_by(const Program& program) {
  Ints y(8);
  Kernel(program, kOracle)(Ints{1, 2, 3, 4, 5, 6, 7, 8}, y);
  return y;
}

std::array<int, 3> computed(const Analyses& analyses) {
  const Analyses::Counts counts = analyses.computed();
  return {counts.types, counts.placement, counts.dependences};
}

}  // namespace

TEST_CASE("an analysis is computed when it is asked for, and not twice") {
  Program program = Program::parse(kScaled);
  Analyses analyses(program);
  const Node i = program.find("i");
  CHECK(computed(analyses) == std::array{0, 0, 0});
  CHECK(analyses.interval(i).value().hi == 3);
  CHECK(computed(analyses) == std::array{1, 0, 0});
  for (int round = 0; round < 2; round++) {
    CHECK(analyses.is_independent(i));
    CHECK(analyses.loop_of(program.find("value")).value().id() == i.id());
    CHECK_FALSE(analyses.loop_of(i));
    CHECK(program.find("to").dtype() == DType::I32);
    program.set_kind(i, LoopKind::Parallel);  // none of them rests on a kind
  }
  CHECK(computed(analyses) == std::array{1, 1, 1});
  program.verify();
  program.verify();
  CHECK(analyses.computed().proofs == 1);
}

TEST_CASE("an analysis that a pass makes stale is computed again, and no other") {
  Program program = Program::parse(kScaled);
  Analyses analyses(program);
  const Node i = program.find("i");
  CHECK(analyses.is_independent(i));
  {
    const Builder builder(program.find("scaled"));
    program.replace(program.find("scaled"), Value<>(program.find("value"))
                                                << 3);  // of the same type and interval
  }
  CHECK(analyses.is_independent(i));
  CHECK(computed(analyses) == std::array{1, 2, 2});
  CHECK(scaled_by(program) == Ints{9, 17, 25, 33, 0, 0, 0, 0});

  {
    const Builder builder(program.find("to"));
    program.replace(program.find("to"), View<>(program.find("y"))[Value<>(i) / 2]);
  }
  CHECK_FALSE(analyses.is_independent(i));
  CHECK(computed(analyses) == std::array{2, 3, 3});
  CHECK(scaled_by(program) == Ints{17, 33, 0, 0, 0, 0, 0, 0});
}

TEST_CASE("intervals follow an edit") {
  Program program = Program::parse("%n = size 4\n%m = add %n 1\n");
  Analyses analyses(program);
  CHECK(analyses.interval(program.find("m")).value().lo == 5);
  program.replace(program.find("n"), program.find("m").operand(1));
  CHECK(analyses.interval(program.find("m")).value().lo == 2);
}

TEST_CASE("no pass is trusted, and its fault is blamed on its own line") {
  int line = 0;
  const Pass careless = [&](Program& program, const Config&, Analyses&) {
    const Builder builder(program.find("to"));
    line = __LINE__;
    program.replace(program.find("to"), View<>(program.find("y"))[Value<>(program.find("i")) + 5]);
  };
  const Diagnostic error =
      error_of([&] { const Kernel kernel(Program::parse(kScaled), {}, careless); }).diagnostics()[0];
  CHECK(error.code == "bounds");
  CHECK(error.line == line + 1);
}

TEST_CASE("a pass can replace a store with a loop of its own") {
  Program program = Program::parse(kScaled);
  Analyses analyses(program);
  {
    Builder builder(program.find("write"));
    {
      const Loop k(builder, 2);
      View<>(program.find("y"))[Value<int32_t>(program.find("i")) * 2 + k].store(program.find("result"));
    }
    program.replace(program.find("write"), builder.effect());
  }
  CHECK_FALSE(analyses.runs(program.find("to")));
  remove_dead_values(program, {}, analyses);
  CHECK(program.verify().empty());
  CHECK(count_of(program, "shrink") == 2);
  CHECK(scaled_by(program) == Ints{9, 9, 17, 17, 25, 25, 33, 33});
}

TEST_CASE("a finding outlives a lowering that hides what it was about") {
  struct Taps {
    int64_t count;
  };
  for (const Config& config :
       {Config{}, Config{.schedule = "uir-schedule 1\nsplit %sum.r1 outer inner 2\n"}}) {
    Program program = tensor_convolution(16);
    Analyses analyses(program);
    analyses.leave(program.find("sum"), Taps{program.find("sum").operand(0).shape()[1]});
    analyses.leave(program.find("w"), std::string("weights"));
    standard_pipeline(program, config, analyses);
    CHECK(count_of(program, "reduce") == 0);
    std::set<std::string> marked;
    for (const Node& node : program.statements()) {
      if (analyses.find<Taps>(node).value_or(Taps{}).count == 3) marked.insert(node.op());
    }
    CHECK(marked.contains("store"));
    CHECK_FALSE(marked.contains("param"));
    CHECK(analyses.find<std::string>(program.find("w")) == "weights");
    CHECK_FALSE(analyses.find<std::string>(program.find("x")));
  }
}

TEST_CASE("a user's pass can stand between two of the library's") {
  std::vector<std::string> ran;
  Config config{.optimize = true, .cpu = "sse2"};
  config.after_pass = [&](const std::string& pass, const Program&, double) { ran.push_back(pass); };
  const Pass pipeline = [](Program& program, const Config& settings, Analyses& analyses) {
    auto_schedule(program, settings, analyses);
    for (const Node& node : program.statements()) {
      if (node.is("range")) program.set_kind(node, LoopKind::Serial);
    }
    finish_loops(program, settings, analyses);
  };
  CHECK(emit(tensor_convolution(64), config).find("vector_size") != std::string::npos);
  CHECK(ran.front() == "auto_schedule");
  CHECK(ran.back() == "remove_dead_scratch");
  CHECK(emit(tensor_convolution(64), config, "kernel", pipeline).find("vector_size") == std::string::npos);
  Floats y(4);
  Kernel(tensor_convolution(4), config, pipeline)(Floats{1, 2, 3, 4}, Floats{1, 10, 100}, y);
  CHECK(y == Floats{210, 321, 432, 43});
}

TEST_CASE("handles tell of their statements, and stale ones are refused") {
  Program program = tensor_convolution(4);
  const Program copy = program;
  Analyses analyses(program);
  const Node sum = program.find("%sum");
  CHECK(sum.word("op") == "add");
  CHECK(sum.integers("axes") == Shape{1});
  CHECK(sum.operand(0).op() == "mul");
  CHECK(sum.users().at(0).is("store"));
  CHECK(says(error_of([&] { sum.is("sum"); }), "there is no op 'sum'"));
  CHECK(says(error_of([&] { sum.operand(1); }), "no operand 1"));
  CHECK(says(error_of([&] { program.erase(sum); }), "cannot be erased while %store uses it"));
  lower(program, {}, analyses);
  CHECK(says(error_of([&] { analyses.interval(sum); }), "before a pass rewrote it"));
  CHECK(count_of(copy, "reduce") == 1);
}

TEST_CASE("the gradient of a built program runs as a kernel") {
  for (Program program : {padded_convolution(4), tensor_convolution(4)}) {
    Analyses analyses(program);
    gradient(program, kOracle, analyses, {"w", "x"});
    Floats d_w(3, 99);
    Floats d_x(4, 99);
    Kernel(program, kOracle)(Floats{1, 2, 3, 4}, Floats{1, 10, 100}, Floats(4), Floats{1, 0, 0, 2}, d_w, d_x);
    CHECK(d_w == Floats{6, 9, 2});
    CHECK(d_x == Floats{10, 100, 2, 20});
  }
}

TEST_CASE("a gradient that is refused names the line, and leaves the program as it was") {
  Program program = Program::parse(kScaled, "scaled.uir");
  const std::string before = program.text();
  Analyses analyses(program);
  CHECK(
      says(error_of([&] { gradient(program, kOracle, analyses, {"y"}); }), "scaled.uir:2: error[gradient]"));
  CHECK(says(error_of([&] { gradient(program, kOracle, analyses, {"z"}); }), "no param 'z'"));
  CHECK(program.text() == before);
}

}  // namespace api_test
