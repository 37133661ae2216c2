#include "uir/free_size.h"

#include "text/strings.h"
#include "uir/error.h"

namespace uir {

std::string FreeSize::range_text() const {
  return fmt::format("{}from {} to {}", multiple > 1 ? fmt::format("a multiple of {} ", multiple) : "", least,
                     most);
}

std::optional<FreeSize> free_size(const Program& program, Id id) {
  const Statement& size = program[id];
  bool is_read = true;
  const auto number = [&](const Statement& constant) {
    const std::optional<Word> word =
        constant.op == Op::Literal || &constant == &size ? constant.literals[0].as(DType::I32) : std::nullopt;
    is_read = is_read && word;
    return static_cast<int64_t>(word.value_or(1));
  };
  const auto attribute = [&](Attr key) {
    return size.find(key) ? number(program[size.find(key)->items[0].id]) : 1;
  };
  FreeSize free{id,
                size.name,
                number(size),
                attribute(Attr::Min),
                attribute(Attr::Max),
                attribute(Attr::Multiple),
                size.where.line};
  if (!is_read || free.multiple < 1) return std::nullopt;
  const auto past_multiple = [&](int64_t value) {
    return (value % free.multiple + free.multiple) % free.multiple;
  };
  free.least += past_multiple(-free.least);
  free.most -= past_multiple(free.most);
  return free;
}

void check_size_value(const Program& program, Id size, Wide value) {
  const std::optional<FreeSize> free = program[size].op == Op::Free ? free_size(program, size) : std::nullopt;
  if (free && !free->allows(value))
    throw input_error("%{} cannot be {}: it is {} (line {})", excerpt(free->name), value, free->range_text(),
                      free->line);
}

void resize(Program& program, Id size, int64_t value) {
  check_size_value(program, size, value);
  Statement& statement = program[size];
  if (statement.op == Op::Free && !free_size(program, size))
    return;  // the verifier says what is wrong with it
  statement.op = Op::Size;
  statement.attributes.clear();
  statement.literals = {Literal::of(DType::I32, static_cast<Word>(value))};
}

}  // namespace uir
