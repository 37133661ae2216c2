#include <cmath>

#include "support.h"

namespace api_test {

// y[i] = x[i] would only rebind a temporary handle.
static_assert(!std::is_assignable_v<decltype(View<float>()[0]), View<float>>);
static_assert(!std::is_assignable_v<decltype(Value<float>()[0]), Value<float>>);

TEST_CASE("40 + 2 is one line") {
  Builder b;
  b.param<int32_t>("y").store(b.constant(40) + 2);
  Ints y(1);
  Kernel(b.finish(), kOracle)(y);
  CHECK(y == Ints{42});
}

TEST_CASE("a built program prints as text that parses back to it, and draws no warning") {
  for (const Program& program : {padded_convolution(6), tensor_convolution(6)}) {
    CHECK(Program::parse(program.text()).text() == program.text());
    CHECK(program.verify().empty());
  }
}

TEST_CASE("each operator and function is the op that its name says") {
  Builder b;
  const Value<int32_t> p = b.constant(-7);
  const Value<int32_t> q = b.constant(2);
  const Value<double> r = b.constant(2.5);
  const std::vector<Value<int32_t>> whole = {p + q,  p - q,     p * q,     p / q,           p % q, p & q,
                                             p | q,  p ^ q,     p << q,    p >> q,          -p,    ~p,
                                             abs(p), min(p, q), max(p, q), clamp(p, -3, q), 1 - q};
  const std::vector<Value<bool>> tests = {p<q, p <= q, p> q, q >= 2,         p == q,        p != q,
                                          !(p < q),          p < q && q < p, p < q || q < p};
  const std::vector<Value<double>> reals = {sqrt(r), floor(-r), trunc(-r), round(r), fma(r, r, 1),
                                            exp(r),  log(r),    sin(r),    cos(r),   r * 0.1};
  const auto keep = [&]<class T>(const std::string& name, const std::vector<Value<T>>& values) {
    const View<T> out = b.param<T>(name, {std::ssize(values)});
    for (size_t k = 0; k < values.size(); k++) out[k].store(values[k]);
  };
  keep("whole", whole);
  keep("tests", tests);
  keep("reals", reals);
  Ints got_whole(whole.size());
  std::array<bool, 9> got_tests{};
  std::vector<double> got_reals(reals.size());
  Kernel(b.finish(), kOracle)(got_whole, got_tests, got_reals);
  CHECK(got_whole == Ints{-5, -9, -14, -3, -1, 0, -5, -5, -28, -2, 7, 6, 7, -7, 2, -3, -1});
  CHECK(got_tests == std::array{true, true, false, true, false, true, false, false, true});
  const std::vector<double> wanted = {
      std::sqrt(2.5), -3, -2, 2, 7.25, std::exp(2.5), std::log(2.5), std::sin(2.5), std::cos(2.5), 0.25};
  for (size_t k = 0; k < wanted.size(); k++) CHECK(got_reals[k] == doctest::Approx(wanted[k]).epsilon(1e-14));
}

TEST_CASE("tensor members, and any other op through apply_op") {
  Builder b;
  const Value<int32_t> t = b.constant<int32_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  const auto out = [&](const std::string& name, const Value<int32_t>& value) {
    b.param<int32_t>(name, value.shape()).store(value);
  };
  out("a", t.permute({1, 0}).flip({0}).reshape({6}));
  out("b", t.scan("add", 1)[1].pad({1}, {1}, "edge"));
  out("c", Value<int32_t>(apply_op("gather", {t, 2 - b.iota({3}, 0)}, {{"axis", 1}})));
  out("d", Value<int32_t>(
               apply_op("pad", {t.shrink({0, 1}, {2})}, {{"before", {1}}, {"after", {0}}, {"value", 9}}))
               .expand({2, 3}));
  Ints first(6), second(5), third(6), fourth(6);
  Kernel(b.finish(), kOracle)(first, second, third, fourth);
  CHECK(first == Ints{3, 6, 2, 5, 1, 4});
  CHECK(second == Ints{4, 4, 9, 15, 15});
  CHECK(third == Ints{3, 2, 1, 6, 5, 4});
  CHECK(fourth == Ints{9, 2, 3, 9, 2, 3});
}

TEST_CASE("apply_op takes its operands in a std::vector, beside which std::apply is visible") {
  Builder b;
  std::vector<Operand<>> operands = {b.constant(40)};
  operands.emplace_back(2);
  CHECK(apply_op("add", operands).text() == "%add = add %const 2");
}

TEST_CASE("a name that is taken gets the next free number") {
  Builder b;
  const Value<int32_t> one = b.constant(1).named("add_3");
  for (const std::string name : {"add", "add_2", "add_4"}) CHECK((one + one).name() == name);
}

TEST_CASE("a float keeps its bits, in the shortest spelling") {
  Builder b;
  const View<float> y = b.param<float>("y");
  CHECK((y.load() * 0.1F).operand(1).text() == "0.1");
  CHECK((y.load().cast<double>() * 0.1F).operand(1).real() == static_cast<double>(0.1F));
}

TEST_CASE("a type error is thrown at once, and names the caller's line") {
  Builder b;
  const View<uint8_t> x = b.param<uint8_t>("x", {4});
  const View<> f = b.param("f", DType::F32, {3});
  const auto blames = [](int line, const std::string& code, const std::function<void()>& work) {
    const Diagnostic error = error_of(work).diagnostics()[0];
    CHECK(error.code == code);
    CHECK(error.file == __FILE__);
    CHECK(error.line == line);
  };
  blames(__LINE__, "type", [&] { x.load() + 300; });
  blames(__LINE__, "type", [&] { f.load() + x.load(); });
  blames(__LINE__, "shape", [&] { f.store(x.load().cast<float>()); });
  blames(__LINE__, "shape", [&] { x.reshape({5}); });
  blames(__LINE__, "shape", [&] { x[0][0]; });
  blames(__LINE__, "shape", [&] { b.constant<float>({1, 2}, {3}); });
  blames(__LINE__, "type", [&] { const View<double> wrong(f); });
  blames(__LINE__, "name", [&] { b.param<float>("x"); });
  blames(__LINE__, "usage", [&] { b.param<float>("x\n%y"); });
  blames(__LINE__, "usage", [&] { apply_op("sqr", {f.load()}); });
  blames(__LINE__, "usage", [&] { apply_op("add", {f.load()}); });
  blames(__LINE__, "usage", [&] { apply_op("load", {f}); });
  blames(__LINE__, "usage", [&] { f.load().reduce("sum", {0}); });
  blames(__LINE__, "usage", [&] { Value<float>() + 1; });
  x.store(1);
  CHECK(count_of(b.finish(), "store") == 1);  // no error has left anything broken behind
}

TEST_CASE("an error of the verifier points at C++ lines, in its notes too") {
  Builder b;
  const View<float> x = b.param<float>("x", {6});
  int line = 0;
  {
    const Loop i(b, 6);
    line = __LINE__;
    const Value<int32_t> j = i - 1;
    x[i].store(x[j].load());
  }
  const Error error = error_of([&] { b.finish(); });
  CHECK(error.diagnostics()[0].code == "bounds");
  CHECK(error.diagnostics()[0].line == line + 2);
  CHECK(says(error, "the offset is in [-1, 4]"));
  CHECK(says(error, "(builder_test.cpp:" + std::to_string(line + 1) + ")"));
}

TEST_CASE("a parallel loop that races is refused at its line") {
  Builder b;
  const View<int32_t> y = b.param<int32_t>("y");
  {
    const Loop i(b, 6, LoopKind::Parallel);
    y += i;
  }
  CHECK(error_of([&] { b.finish(); }).diagnostics()[0].code == "race");
}

TEST_CASE("misuse of handles and guards is an Error") {
  Builder b;
  const View<int32_t> y = b.param<int32_t>("y");
  Value<int32_t> escaped;
  {
    const Loop i(b, 3);
    escaped = y.load();
    y.store(escaped + 1);
    CHECK(says(error_of([&] { b.finish(); }), "still open"));
  }
  CHECK(says(error_of([&] { y.store(escaped); }), "that has ended"));
  Builder other;
  CHECK(says(error_of([&] { y.store(other.constant(1)); }), "another program"));
  b.finish();
  CHECK(says(error_of([&] { y.store(1); }), "no Builder is open"));
  CHECK(says(error_of([&] { b.constant(1); }), "has finished"));

  auto outer = std::make_unique<Loop>(other, 2);
  auto inner = std::make_unique<Loop>(other, 2);
  outer.reset();
  inner.reset();
  CHECK(says(error_of([&] { other.finish(); }), "destroyed before"));
}

TEST_CASE("text that cannot be parsed names its file and line") {
  CHECK(says(error_of([] { Program::parse("\n%a = frob 1\n", "t.uir"); }),
             "t.uir:2: error[syntax]: there is no op 'frob'"));
  const std::string sized = "%n = size 1\n%x = param slot=0 dtype=f32 shape=[%n]\n";
  CHECK(Program::parse(sized, "t.uir", {{"n", 9}}).params()[0].shape() == Shape{9});
  CHECK(says(error_of([&] { Program::parse(sized, "t.uir", {{"m", 9}}); }), "no size 'm'"));
}

}  // namespace api_test
