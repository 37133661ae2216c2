// A random script of loops, conditionals, loads and stores is played twice: by the builder, and directly in
// C++.
#include <random>

#include "support.h"

namespace api_test {
namespace {

constexpr uint32_t kCells = 4;
using Cells = std::vector<uint32_t>;

// Its numbers choose among the buffers and values that are in scope, modulo how many there are.
struct Step {
  enum Kind : uint8_t {
    Load,
    Store,
    GatedStore,
    Add,
    Fill,
    Mix,
    Alloc,
    Repeat,
    LoadedRepeat,
    Branch,
    kKinds
  };

  Kind kind;
  uint32_t buffer, a, b, c;
  std::vector<Step> body = {}, other = {};
};

std::vector<Step> random_script(std::mt19937& random, int depth) {
  std::vector<Step> steps(random() % 7);
  for (Step& step : steps) {
    const auto next = [&] { return static_cast<uint32_t>(random()); };
    step = {static_cast<Step::Kind>(next() % (depth < 3 ? Step::kKinds : Step::Repeat)), next(), next(),
            next(), next()};
    if (step.kind >= Step::Repeat) step.body = random_script(random, depth + 1);
    if (step.kind == Step::Branch) step.other = random_script(random, depth + 1);
  }
  return steps;
}

void play(const std::vector<Step>& steps, std::vector<std::shared_ptr<Cells>> buffers, Cells values) {
  for (const Step& step : steps) {
    Cells& cells = *buffers[step.buffer % buffers.size()];
    const uint32_t a = values[step.a % values.size()];
    const uint32_t b = values[step.b % values.size()];
    switch (step.kind) {
      case Step::Load: values.push_back(cells[a % kCells]); break;
      case Step::Store: cells[a % kCells] = b; break;
      case Step::GatedStore: cells[a % kCells] = a < b ? b : cells[a % kCells]; break;
      case Step::Add: cells[step.c % kCells] += a; break;
      case Step::Fill: cells = {cells[3] + a, cells[2] + a, cells[1] + a, cells[0] + a}; break;
      case Step::Mix: values.push_back((a * 31 + b) ^ step.c); break;
      case Step::Alloc: buffers.push_back(std::make_shared<Cells>(kCells)); break;
      case Step::Branch: play(a % 2 == 0 ? step.body : step.other, buffers, values); break;
      default:
        for (uint32_t i = 0; i < (step.kind == Step::Repeat ? step.c : a) % 4; i++) {
          Cells inner = values;
          inner.push_back(i);
          play(step.body, buffers, inner);
        }
    }
  }
}

void build(Builder& builder, const std::vector<Step>& steps, std::vector<View<uint32_t>> buffers,
           std::vector<Value<uint32_t>> values) {
  for (const Step& step : steps) {
    const View<uint32_t> cells = buffers[step.buffer % buffers.size()];
    const Value<uint32_t> a = values[step.a % values.size()];
    const Value<uint32_t> b = values[step.b % values.size()];
    switch (step.kind) {
      case Step::Load: values.push_back(cells[a % kCells].load()); break;
      case Step::Store: cells[a % kCells].store(b); break;
      case Step::GatedStore: cells[a % kCells].store(b, a < b); break;
      case Step::Add: cells[step.c % kCells] += a; break;
      case Step::Fill: cells.store(cells.load().flip({0}) + a); break;
      case Step::Mix: values.push_back((a * 31 + b) ^ step.c); break;
      case Step::Alloc: buffers.push_back(builder.alloc<uint32_t>("scratch", {kCells})); break;
      case Step::Branch: {
        If branch(builder, a % 2 == 0);
        build(builder, step.body, buffers, values);
        branch.otherwise();
        build(builder, step.other, buffers, values);
        break;
      }
      default: {
        const Loop i(builder, step.kind == Step::Repeat ? Operand<int32_t>(step.c % 4)
                                                        : Operand<int32_t>((a % 4).cast<int32_t>()));
        std::vector<Value<uint32_t>> inner = values;
        inner.push_back(i.cast<uint32_t>());
        build(builder, step.body, buffers, inner);
      }
    }
  }
}

}  // namespace

TEST_CASE("seeded random sequences of builder calls behave as the same C++ would") {
  int changed = 0;
  for (uint32_t seed = 0; seed < 600; seed++) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::vector<Step> script = random_script(random, 0);
    const Cells first = {seed, 7, seed * seed, 2};
    const Cells second = {1, seed + 3, 0, UINT32_MAX};
    const auto wanted_x = std::make_shared<Cells>(first);
    const auto wanted_y = std::make_shared<Cells>(second);
    play(script, {wanted_x, wanted_y}, {seed, 5});
    changed += *wanted_x != first || *wanted_y != second ? 1 : 0;

    Builder b;
    const std::vector<View<uint32_t>> params = {b.param<uint32_t>("x", {kCells}),
                                                b.param<uint32_t>("y", {kCells})};
    build(b, script, params, {b.constant(seed), b.constant(5U)});
    const Program program = b.finish();
    const Program reparsed = Program::parse(program.text());
    REQUIRE(reparsed.text() == program.text());
    const Config config = seed % 50 == 0 ? Config{.optimize = seed % 100 == 0} : kOracle;
    Cells x = first, y = second;
    Kernel(seed % 2 == 0 ? program : reparsed, config)(x, y);
    REQUIRE_MESSAGE(std::pair(x, y) == std::pair(*wanted_x, *wanted_y), program.text());
  }
  CHECK(changed > 300);
}

}  // namespace api_test
