#include "data/bindings.h"

#include <algorithm>
#include <charconv>

#include "data/sparse.h"
#include "text/strings.h"
#include "uir/error.h"
#include "verifier/types/typer.h"

namespace uir {
namespace {

std::map<std::string, std::string> bundled(const Setting& input, const Program& program) {
  std::vector<std::string> params;
  for (const Id id : program.ids()) {
    if (program[id].op == Op::Param) params.push_back(program[id].name);
  }
  try {
    return sources_in_bundle(input.value, params);
  } catch (const Error& error) {
    throw Error(error.cause(), fmt::format("{} {}: {}", input.flag, excerpt(input.value, 200), error.what()));
  }
}

}  // namespace

Bindings::Bindings(Program& program, const std::vector<Setting>& sizes, const std::vector<Setting>& inputs) {
  for (const Setting& size : sizes) {
    const Id id = size_named(program, size);
    int32_t value = 0;
    const char* last = size.value.data() + size.value.size();
    if (const auto [end, error] = std::from_chars(size.value.data(), last, value);
        end != last || error != std::errc()) {
      throw input_error("{}: a size is an integer that fits in i32", size.text());
    }
    set_size(program, id, value, size);
    resize(program, id, value);
  }
  if (inputs.empty()) return;
  Analysis declared{program};
  Diagnostics ignored;  // the verifier reports these once the sizes are final
  infer_types(declared, ignored);
  for (const Setting& input : inputs) {
    if (!input.name.empty()) read_input(program, declared, input);
  }
  const std::set<Id> named = given();  // these go before a bundle's
  for (const Setting& input : inputs) {
    if (!input.name.empty()) continue;
    for (const auto& [name, source] : bundled(input, program)) {
      const Setting one{input.flag, name, source};
      if (!named.contains(param_named(declared, one))) read_input(program, declared, one);
    }
  }
}

std::set<Id> Bindings::given() const {
  std::set<Id> params;
  for (const auto& [param, input] : inputs_) params.insert(param);
  return params;
}

void Bindings::set_size(Program& program, Id size, int64_t value, const Setting& by) {
  const auto& [earlier, setting] = sizes_.try_emplace(size, value, by).first->second;
  if (earlier != value)
    throw input_error("{} makes {} {}, but {} makes it {}", setting.text(), program.spelling(size), earlier,
                      by.text(), value);
  try {
    check_size_value(program, size, value);
  } catch (const Error& error) {
    throw input_error("{}: {}", by.text(), error.what());
  }
  if (program[size].op == Op::Size) resize(program, size, value);
}

SizeChoice Bindings::free_sizes(const Analysis& analysis) const {
  SizeChoice values;
  for (const FreeSize& size : analysis.free_sizes)
    values.push_back(sizes_.contains(size.id) ? sizes_.at(size.id).first : size.typical);
  return values;
}

void Bindings::read_input(Program& program, const Analysis& declared, const Setting& input) {
  const Id param = param_named(declared, input);
  if (inputs_.contains(param))
    throw input_error("{} is given twice: {} and {}", program.spelling(param),
                      inputs_.at(param).second.text(), input.text());
  const std::vector<Operand>& extents = declared[param].find(Attr::Shape)->items;
  Wanted wanted{declared[param].choice<DType>(Attr::DType), declared.extents(param).typical(), {}};
  wanted.shape.resize(extents.size(), kMaxExtent);  // if its declaration is faulty as yet
  for (const Operand& extent : extents) wanted.adjustable.push_back(is_size(program[extent.id].op));
  wanted.fixed = !declared.facts[param].faulty && std::ranges::all_of(extents, [&](const Operand& extent) {
    return program[extent.id].op == Op::Literal || program[extent.id].op == Op::Const;
  });
  try {
    inputs_.try_emplace(
        param,
        (program[param].is_sparse() ? read_sparse : read_data)(input.value, wanted, program[param].name),
        input);
  } catch (const Error& error) {
    throw Error(error.cause(), fmt::format("{} {}: {}", input.flag, excerpt(input.name), error.what()));
  }
  const Data& data = inputs_.at(param).first;
  const Shape shape = data.flat ? Shape{data.tensor.size()} : data.tensor.shape();
  for (size_t axis = 0; !data.table && shape.size() == extents.size() && axis < shape.size(); axis++) {
    if (wanted.adjustable[axis]) set_size(program, extents[axis].id, shape[axis], input);
  }
}

std::vector<bool> Bindings::fill(const Analysis& analysis, std::vector<Tensor>& slots) {
  std::vector<bool> given(slots.size());
  for (auto& [param, input] : inputs_) {
    Data& data = input.first;
    const Shape& shape = analysis.shape(param);
    if (!data.table && !data.flat && data.tensor.shape().size() != shape.size()) {
      throw input_error("{}: it has shape {}, of rank {}, but {} has shape {}, of rank {}",
                        input.second.text(), list_text(data.tensor.shape()), data.tensor.shape().size(),
                        analysis.program.spelling(param), list_text(shape), shape.size());
    }
    if (!data.table &&
        (data.flat ? data.tensor.size() != element_count(shape) : data.tensor.shape() != shape)) {
      throw input_error(
          "{}: it has {}, but {} has shape {}{}", input.second.text(),
          data.flat ? counted(data.tensor.size(), "element") : "shape " + list_text(data.tensor.shape()),
          analysis.program.spelling(param), list_text(shape),
          data.flat && shape.size() != 1 ? ", which is " + counted(element_count(shape), "element") : "");
    }
    const int64_t slot = analysis.integers(param, Attr::Slot)[0];
    given[slot] = true;
    if (!analysis.is_sparse(param)) {
      data.tensor.reshape(shape);
      slots[slot] = std::move(data.tensor);
      continue;
    }
    try {
      fill_sparse(slots[slot], data);
    } catch (const Error& error) {
      throw Error(error.cause(), fmt::format("{}: {}", input.second.text(), error.what()));
    }
  }
  return given;
}

}  // namespace uir
