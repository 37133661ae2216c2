// A fuzz target gives arbitrary bytes to one parser. The parser may refuse them with a message, but what it
// accepts must keep its promises, such as reading back once printed. A target throws if one is broken.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace uir::fuzz {

using Target = void (*)(const std::string& bytes);

// By the name of its folder in inputs/. Throws if there is none.
Target target_named(std::string_view name);

void program(const std::string& bytes);
void schedule(const std::string& bytes);
void literal(const std::string& bytes);
void table(const std::string& bytes);
void npy(const std::string& bytes);
void pnm(const std::string& bytes);
void framing(const std::string& bytes);
void bundle(const std::string& bytes);
void sparse(const std::string& bytes);
void manifest(const std::string& bytes);
void family(const std::string& bytes);
void cases(const std::string& bytes);
void sheet(const std::string& bytes);
void stage(const std::string& bytes);
void folder(const std::string& bytes);
void lesson(const std::string& bytes);
void records(const std::string& bytes);
void homework(const std::string& bytes);
void course_list(const std::string& bytes);
void times(const std::string& bytes);
void download(const std::string& bytes);

inline void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("it is not true that " + promise);
}

}  // namespace uir::fuzz
