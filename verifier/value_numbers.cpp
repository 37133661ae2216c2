#include "verifier/value_numbers.h"

#include <string>
#include <unordered_map>

namespace uir {

IdMap<Id> value_numbers(const Analysis& analysis) {
  IdMap<Id> first(analysis.program.size(), Id::None);
  std::unordered_map<std::string, Id> seen;
  for (Id id : analysis.program.ids()) {
    const Statement& statement = analysis[id];
    first[id] = statement.op == Op::After ? first[statement.operand(0)] : id;
    std::string key;
    const auto append = [&](auto item) { key.append(reinterpret_cast<const char*>(&item), sizeof item); };
    if (analysis.is_scalar(id) && (is_constant(statement.op) || analysis.is_static(id))) {
      append(Op::Literal);
      append(analysis.dtype(id));
      append(is_float(analysis.dtype(id)) ? analysis.elements(id)[0]
                                          : static_cast<Word>(analysis.interval(id).lo));
    } else if (is_arithmetic(statement.op) || info(statement.op).op_class == OpClass::Movement) {
      append(statement.op);
      for (const Operand& operand : statement.operands) append(first[operand.id]);
      for (const Attribute& attribute : statement.attributes) {
        append(Id::None);
        append(attribute.key);
        append(attribute.word);
        for (const Operand& item : attribute.items) append(first[item.id]);
      }
    } else {
      continue;
    }
    first[id] = seen.try_emplace(std::move(key), id).first->second;
  }
  return first;
}

}  // namespace uir
