# Writes the source that defines course/sandbox/toolchain.h's embedded_sources().
uirc_embed("${PROJECT_SOURCE_DIR}/course/sandbox/embedded/*.[ch]" entries)
set(UIRC_SANDBOX_SOURCES ${PROJECT_BINARY_DIR}/generated/sandbox_embedded.cpp)
file(CONFIGURE OUTPUT ${UIRC_SANDBOX_SOURCES} @ONLY CONTENT [[
#include "course/sandbox/toolchain.h"

const std::map<std::string, std::string>& uir::sandbox::embedded_sources() {
  static const std::map<std::string, std::string> files = {@entries@};
  return files;
}
]])
