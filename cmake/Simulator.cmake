# Writes the source that defines runtime/cuda_sim/embedded.h's files.
file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/runtime/cuda_sim/embedded/*.[ch])
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(entries "")
foreach(file IN LISTS files)
  get_filename_component(name ${file} NAME)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()

set(UIRC_SIMULATOR_SOURCES ${PROJECT_BINARY_DIR}/generated/cuda_sim_embedded.cpp)
file(CONFIGURE OUTPUT ${UIRC_SIMULATOR_SOURCES} @ONLY CONTENT [[
#include "runtime/cuda_sim/embedded.h"

const std::vector<uir::sim::EmbeddedFile>& uir::sim::embedded_files() {
  static const std::vector<EmbeddedFile> files = {@entries@};
  return files;
}
]])
