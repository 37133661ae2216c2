// A front end: compiles a string of numpy's einsum to a kernel, with one loop for each letter.
//
//   echo 1 2 3 4  10 1 | einsum 'ij,j->i' 2x2 2
//
// It reads the operands' elements in row-major order, and prints the result's. A scalar's shape is ''.
#include <uir/uir.h>

#include <algorithm>
#include <iostream>
#include <numeric>
#include <regex>
#include <sstream>

using namespace uir;

struct Einsum {
  std::vector<std::string> inputs;  // a letter for each axis
  std::string output;
  std::string summed;
  std::map<char, int64_t> extents;

  Shape shape_of(const std::string& letters) const {
    Shape shape;
    for (const char letter : letters) shape.push_back(extents.at(letter));
    return shape;
  }
};

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

Einsum parse(const std::string& text, const std::vector<Shape>& shapes) {
  std::smatch parts;
  require(std::regex_match(text, parts, std::regex("([a-zA-Z,]*)(->([a-zA-Z]*))?")),
          "write letters, commas and an arrow, as in ij,jk->ik");
  Einsum einsum{{""}, parts[3], "", {}};
  for (const char letter : parts.str(1)) {
    letter == ',' ? einsum.inputs.push_back("") : einsum.inputs.back().push_back(letter);
  }
  require(einsum.inputs.size() == shapes.size(), "give one shape for each operand");
  for (size_t k = 0; k < shapes.size(); k++) {
    const std::string& letters = einsum.inputs[k];
    require(letters.size() == shapes[k].size(), letters + " needs one extent for each letter");
    for (size_t axis = 0; axis < letters.size(); axis++) {
      const int64_t extent = einsum.extents.try_emplace(letters[axis], shapes[k][axis]).first->second;
      require(extent == shapes[k][axis], letters.substr(axis, 1) + " has two different extents");
    }
  }
  for (const auto& [letter, extent] : einsum.extents) {
    // With no arrow, the output has the letters that appear just once.
    if (!parts[2].matched && std::ranges::count(text, letter) == 1) einsum.output += letter;
    if (einsum.output.find(letter) == std::string::npos) einsum.summed += letter;
  }
  for (const char letter : einsum.output)
    require(einsum.extents.contains(letter) && std::ranges::count(einsum.output, letter) == 1,
            "each letter of the output must be an operand's, and appear once");
  return einsum;
}

Program build(const Einsum& einsum) {
  Builder b;
  std::vector<View<double>> inputs;
  inputs.reserve(einsum.inputs.size());
  for (const std::string& letters : einsum.inputs)
    inputs.push_back(
        b.param<double>(std::to_string(inputs.size()).insert(0, "in"), einsum.shape_of(letters)));
  const View<double> output = b.param<double>("out", einsum.shape_of(einsum.output));

  std::map<char, Value<int32_t>> counters;
  const auto element = [&](View<double> view, const std::string& letters) {
    for (const char letter : letters) view = view[counters.at(letter)];
    return view;
  };
  // The output's loops are outermost. Within them, its element is reset, and the other loops add to it.
  const std::string order = einsum.output + einsum.summed;
  const std::function<void(size_t)> nest = [&](size_t depth) {
    if (depth == einsum.output.size()) element(output, einsum.output).store(0);
    if (depth < order.size()) {
      const Loop loop(b, einsum.extents.at(order[depth]));
      counters[order[depth]] = loop.named(order.substr(depth, 1));
      return nest(depth + 1);
    }
    Value<double> product = element(inputs[0], einsum.inputs[0]).load();
    for (size_t k = 1; k < inputs.size(); k++)
      product = product * element(inputs[k], einsum.inputs[k]).load();
    element(output, einsum.output) += product;
  };
  nest(0);
  return b.finish();
}

Shape read_shape(const std::string& text) {
  require(std::regex_match(text, std::regex(R"((\d{1,9}(x\d{1,9})*)?)")), text + " is no shape, such as 2x3");
  std::istringstream stream(text);
  Shape shape;
  for (std::string extent; std::getline(stream, extent, 'x');) shape.push_back(std::stoll(extent));
  return shape;
}

int main(int argc, char** argv) try {
  require(argc > 2, "usage: einsum STRING SHAPE... < NUMBERS");
  std::vector<Shape> shapes(argc - 2);
  std::transform(argv + 2, argv + argc, shapes.begin(), read_shape);
  const Program program = build(parse(argv[1], shapes));

  std::vector<std::vector<double>> data;
  for (const Node& param : program.params()) {
    const Shape shape = param.shape();
    data.emplace_back(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
    if (param.name() == "out") break;
    for (double& number : data.back()) require(!!(std::cin >> number), "the input has too few numbers");
  }
  Kernel(program, {.optimize = true}).launch(std::vector<Array>(data.begin(), data.end()));
  std::cout.precision(17);
  for (const double number : data.back()) std::cout << number << "\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
