// What an editor says of an op.
#pragma once

#include <string>

#include "uir/op.h"

namespace uir::lsp {

// "clamp v lo hi"
std::string usage_of(Op op);

// A sentence or two on what the op gives, and the dtypes that it takes.
std::string meaning_of(Op op);

}  // namespace uir::lsp
