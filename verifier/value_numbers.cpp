#include "verifier/value_numbers.h"

#include <string>
#include <unordered_map>

#include "uir/key.h"

namespace uir {

IdMap<Id> value_numbers(const Analysis& analysis, SizesAre sizes) {
  IdMap<Id> first(analysis.program.size(), Id::None);
  std::unordered_map<std::string, Id> seen;
  for (Id id : analysis.program.ids()) {
    const Statement& statement = analysis[id];
    first[id] = statement.op == Op::After ? first[statement.operand(0)] : id;
    std::string key;
    const bool is_known = sizes == SizesAre::AsSet ? is_constant(statement.op) || analysis.is_static(id)
                                                   : is_constant(statement.op) && statement.op != Op::Size;
    if (analysis.is_scalar(id) && is_known) {
      add_to_key(key, Op::Literal);
      add_to_key(key, analysis.dtype(id));
      add_to_key(key, is_float(analysis.dtype(id)) ? analysis.elements(id)[0]
                                                   : static_cast<Word>(analysis.interval(id).lo));
    } else if (is_arithmetic(statement.op) || info(statement.op).op_class == OpClass::Movement) {
      add_to_key(key, statement.op);
      for (const Operand& operand : statement.operands) add_to_key(key, first[operand.id]);
      for (const Attribute& attribute : statement.attributes) {
        add_to_key(key, Id::None);
        add_to_key(key, attribute.key);
        add_to_key(key, attribute.word);
        add_to_key(key, attribute.rest.value_or(SIZE_MAX));
        for (const Operand& item : attribute.items) add_to_key(key, first[item.id]);
      }
    } else {
      continue;
    }
    first[id] = seen.try_emplace(std::move(key), id).first->second;
  }
  return first;
}

}  // namespace uir
