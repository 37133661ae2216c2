#include "backends/backends.h"

namespace uir {

std::string emitted_text(const Analysis& loops, const BackendOptions& options, const EmitOptions& form) {
  if (!options.arch) return emit_c(loops, form);
  CudaSource source = emit_cuda(loops, {form, *options.arch, options.relaxed_math});
  for (const std::string& text : source.notes) {
    if (options.remark) options.remark("note: " + text);
  }
  return std::move(source.text);
}

}  // namespace uir
