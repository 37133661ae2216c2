# Writes the source that defines simulator/embedded.h's files.
uirc_embed("${PROJECT_SOURCE_DIR}/simulator/embedded/*.[ch]" entries)
set(UIRC_SIMULATOR_SOURCES ${PROJECT_BINARY_DIR}/generated/cuda_sim_embedded.cpp)
file(CONFIGURE OUTPUT ${UIRC_SIMULATOR_SOURCES} @ONLY CONTENT [[
#include "simulator/embedded.h"

const std::vector<uir::sim::EmbeddedFile>& uir::sim::embedded_files() {
  static const std::vector<EmbeddedFile> files = {@entries@};
  return files;
}
]])
