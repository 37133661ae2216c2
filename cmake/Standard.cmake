# Writes the source that defines parser/modules.h's standard_files().
uirc_embed("${PROJECT_SOURCE_DIR}/std/*.uir" entries)
set(UIRC_STANDARD_SOURCES ${PROJECT_BINARY_DIR}/generated/std_embedded.cpp)
file(CONFIGURE OUTPUT ${UIRC_STANDARD_SOURCES} @ONLY CONTENT [[
#include "parser/modules.h"

const std::vector<std::pair<std::string, std::string>>& uir::standard_files() {
  static const std::vector<std::pair<std::string, std::string>> files = {@entries@};
  return files;
}
]])
