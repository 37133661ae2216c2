#include "course/cases.h"

#include <cmath>

#include "oracle/oracle.h"
#include "uir/math/evaluate.h"
#include "uir/random.h"
#include "uir/text/strings.h"

namespace uir {
namespace {

constexpr double kPlainJunk = 99;

std::vector<bool> slots_named(const Exercise& exercise, const Analysis& solution,
                              const std::vector<std::string>& names) {
  std::vector<bool> named(solution.params.size());
  for (const std::string& name : names) {
    const auto param = std::ranges::find(solution.params, name, [&](Id id) { return solution[id].name; });
    if (param == solution.params.end())
      throw input_error("the manifest of {} names '{}', which is no param of its solution", exercise.id,
                        excerpt(name));
    named[param - solution.params.begin()] = true;
  }
  return named;
}

// From the plainest on, ending with the element itself.
std::vector<Word> plainer_than(DType dtype, Word word) {
  std::vector<Word> choices = {0, from_double(dtype, 1), from_double(dtype, 2)};
  if (is_float(dtype)) {
    const double value = to_double(dtype, word);
    for (const double unit : {1.0, 10.0, 100.0})
      choices.push_back(from_double(dtype, std::round(value * unit) / unit));
  }
  choices.push_back(word);
  return choices;
}

}  // namespace

std::vector<bool> output_slots(const Exercise& exercise, const Analysis& solution) {
  return slots_named(exercise, solution, exercise.outputs);
}

std::vector<Case> make_cases(const Exercise& exercise, const Analysis& solution, uint64_t seed) {
  const std::vector<bool> is_output = output_slots(exercise, solution);
  const std::vector<bool> is_finite = slots_named(exercise, solution, exercise.finite);
  Random random(seed);
  std::vector<Case> cases;
  for (int64_t number = 0; number < exercise.groups[0].cases; number++) {
    Case& slots = cases.emplace_back(zeroed_slots(solution));
    for (size_t slot = 0; slot < slots.size(); slot++) {
      random.fill(slots[slot], [&](DType dtype) {
        if (is_output[slot])
          return dtype == DType::Bool ? number % 2
                                      : from_double(dtype, static_cast<double>(random.between(50, 120)));
        switch (number % 5) {
          case 0: return random.small(dtype);
          case 3: return random.one_in(3) ? random.edge(dtype, is_finite[slot]) : random.small(dtype);
          case 4:
            return number % 10 == 4 ? random.edge(dtype, is_finite[slot])
                   : slot % 2 == 0  ? evaluate(Op::Cast, DType::F64, dtype, to_word(-0.0))
                                    : from_double(dtype, 1);
          default: return random.varied(dtype);
        }
      });
    }
  }
  return cases;
}

Case simplest(Case failing, const std::vector<bool>& is_output,
              const std::function<bool(const Case&)>& fails) {
  int tries_left = 300;
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t slot = 0; slot < failing.size(); slot++) {
      Tensor& tensor = failing[slot];
      for (int64_t k = tensor.size(); k-- > 0 && tries_left > 0;) {
        const Word original = tensor.get(k);
        const Word junk = from_double(tensor.dtype(), kPlainJunk);
        for (const Word choice :
             is_output[slot] ? std::vector{junk, original} : plainer_than(tensor.dtype(), original)) {
          tensor.set(k, choice);
          if (choice == original || (tries_left-- > 0 && fails(failing))) break;
        }
        changed |= tensor.get(k) != original;
      }
    }
  }
  return failing;
}

}  // namespace uir
