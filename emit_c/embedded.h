// The files of emit_c/embedded/ and emit_cuda/embedded/, which go into emitted files as they are.
#pragma once

#include <string_view>

namespace uir {

std::string_view embedded_text(std::string_view name);

}  // namespace uir
