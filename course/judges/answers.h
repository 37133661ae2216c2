// Short answers are compared in a form that forgets their spelling: spaces, case, quotes, and how a number is
// written. So "[0, 0x10]" is "[0,16.0]", and "1/2" is "0.5".
#pragma once

#include <string>
#include <string_view>

namespace uir {

// Lower case, with no spaces, quotes or % signs.
std::string plain_word(std::string_view text);

// The same for all spellings of one answer, and empty for none, which is nothing or "?".
std::string compared_form(std::string_view text);

bool same_answer(std::string_view given, std::string_view wanted);

// How to write the answer, if a number or a list is wanted and `given` is none. Otherwise nothing.
std::string advice_on_form(std::string_view given, std::string_view wanted);

}  // namespace uir
