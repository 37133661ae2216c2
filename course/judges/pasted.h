// Slides and word processors swap characters for look-alikes. These are swapped back, outside comments and
// strings, so that pasted code earns what typed code does.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace uir {

enum class Comments : uint8_t { Hash, C };

struct MendedText {
  std::string text;
  std::string code;                // the same lines, with comments and strings left out
  std::vector<std::string> notes;  // the first place of each character that is not ASCII
};

// The text is UTF-8.
MendedText mend_pasted(std::string_view text, Comments comments);

}  // namespace uir
