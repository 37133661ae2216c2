// Text to Program.
#pragma once

#include <functional>
#include <string>

#include "uir/diagnostic.h"

namespace uir {

// Gives the file that a `use` names, or throws an Error that says why not.
using ReadUsed = std::function<Source(const std::string& path)>;

// Always gives a program, with each call expanded. A line with a fault is reported and becomes an Invalid
// statement, so that the verifier can go on with the others. Paths start from the folder of the source's
// name.
Program parse(const Source& source, Diagnostics& diagnostics, const ReadUsed& read);

// The same for a text that may use only std.
inline Program parse(const std::string& text, Diagnostics& diagnostics) {
  return parse({"", text}, diagnostics, {});
}

// For editors and for help.
struct FunctionSummary {
  std::string name;
  std::string header;   // "softmax %x axis=-1"
  std::string comment;  // the lines just above it
  std::string file;     // empty for the source's own; those of std start with "std/"
  Span where;           // of its name, in that file
  bool is_standard;
};

// Those that the source can call.
std::vector<FunctionSummary> functions_for(const Source& source, const ReadUsed& read);

}  // namespace uir
