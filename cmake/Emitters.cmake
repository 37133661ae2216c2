# Writes the source that defines emit_c/embedded.h's function.
uirc_embed("${PROJECT_SOURCE_DIR}/emit_c*/embedded/*.h" entries)
set(UIRC_EMITTER_SOURCES ${PROJECT_BINARY_DIR}/generated/emitter_embedded.cpp)
file(CONFIGURE OUTPUT ${UIRC_EMITTER_SOURCES} @ONLY CONTENT [[
#include <map>

#include "emit_c/embedded.h"

std::string_view uir::embedded_text(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {@entries@};
  return files.at(name);
}
]])
