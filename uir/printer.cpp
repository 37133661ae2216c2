#include "uir/printer.h"

#include <fmt/core.h>

#include "text/strings.h"

namespace uir {
namespace {

std::string attribute_text(const Program& program, const Attribute& attribute) {
  const AttrInfo& about = info(attribute.key);
  if (about.form == AttrForm::Word) return fmt::format("{}={}", about.name, about.words[attribute.word]);
  std::vector<std::string> items;
  items.reserve(attribute.items.size());
  for (const Operand& item : attribute.items) items.push_back(program.spelling(item.id));
  if (attribute.rest) items.insert(items.begin() + static_cast<int64_t>(*attribute.rest), "...");
  if (about.form == AttrForm::Integers) return fmt::format("{}=[{}]", about.name, join(items, ", "));
  if (about.form == AttrForm::Lists)
    return fmt::format("{}={}", about.name,
                       nested_text({std::ssize(items) / attribute.word, attribute.word},
                                   [&](int64_t k) { return items[k]; }));
  return fmt::format("{}={}", about.name, items[0]);
}

}  // namespace

std::string statement_text(const Program& program, Id id) {
  const Statement& statement = program[id];
  std::string text = fmt::format("%{} = {}", statement.name, name_of(statement.written_op()));
  if (!statement.literals.empty()) {
    text += " " + nested_text(statement.literal_shape, [&](int64_t k) { return statement.literals[k].text; });
  }
  const size_t unwritten = statement.deactivates || statement.find(Attr::Mask) ? 1 : 0;
  for (size_t k = 0; k + unwritten < statement.operands.size(); k++)
    text += " " + program.spelling(statement.operand(k));
  for (const Attribute& attribute : statement.attributes) {
    const bool is_operand = statement.op == Op::Extent && attribute.key == Attr::Like;
    text += " " + (is_operand                    ? program.spelling(statement.model())
                   : attribute.key == Attr::Mask ? "mask=" + program.spelling(statement.mask())
                                                 : attribute_text(program, attribute));
  }
  return text;
}

std::string program_text(const Program& program) {
  std::string text;
  int depth = 0;
  for (Id id : program.ids()) {
    const Op op = program[id].op;
    if (op == Op::Literal) continue;
    if (op == Op::Range && depth++ == 0 && !text.empty()) text += '\n';
    if (op == Op::End) depth--;
    text += statement_text(program, id) + '\n';
  }
  return text;
}

std::string nested_text(const Shape& shape, const std::function<std::string(int64_t)>& element) {
  std::string text(shape.size(), '[');
  const int64_t count = element_count(shape);
  for (int64_t position = 0; position < count; position++) {
    if (position > 0) {
      size_t closed = 0;  // axes that start again here
      for (int64_t rest = position; rest % shape[shape.size() - 1 - closed] == 0; closed++) {
        rest /= shape[shape.size() - 1 - closed];
      }
      text.append(closed, ']').append(", ").append(closed, '[');
    }
    text += element(position);
  }
  return text.append(shape.size(), ']');
}

}  // namespace uir
