cmake_minimum_required(VERSION 3.22)
project(uirc LANGUAGES CXX)
set(PROJECT_VERSION 0.2.0) # project(VERSION) would also give it to a parent project that has none

option(UIRC_TESTS "Build the tests, the C++ examples and bench/launch" ON)
option(UIRC_PYTHON_PACKAGE "Build the Python package; needs a Python that has nanobind" OFF)
option(UIRC_WERROR "Treat compiler warnings as errors" OFF)
option(UIRC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(UIRC_FUZZ "Measure coverage for libFuzzer, and build tests/fuzz/fuzzer; needs Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "The flags of a release build" FORCE)
  set(UIRC_LIGHT_OPTIMIZATION -Og CACHE STRING "The flags of the folders whose speed does not matter")
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET default) # api/exports.map says what is exported
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER "")
  endif()
endif()

# Each folder is compiled as one file, which is several times quicker. So names in anonymous namespaces must differ
# within a folder. With -DCMAKE_UNITY_BUILD=OFF the first build is slow, and a build after a small edit is quick.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(EMSCRIPTEN)
  include(cmake/Site.cmake)
  return()
endif()

include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)
include(cmake/Emitters.cmake)
include(cmake/Parser.cmake)
include(cmake/Simulator.cmake)
include(cmake/Standard.cmake)

# One library a folder. Each may use only those above it.
uirc_folder(text USES fmt::fmt utf8cpp)
uirc_folder(uir USES uirc_text)
uirc_folder(parser USES uirc_uir GENERATED ${UIRC_PARSER_SOURCES} ${UIRC_STANDARD_SOURCES})
add_dependencies(uirc_parser uirc_parser_sources)
uirc_folder(interval USES uirc_uir)
uirc_folder(verifier USES uirc_interval PkgConfig::ISL)
uirc_folder(oracle USES uirc_verifier)
uirc_folder(emit_c USES uirc_verifier GENERATED ${UIRC_EMITTER_SOURCES})
uirc_folder(emit_cuda USES uirc_emit_c)
uirc_folder(passes USES uirc_verifier)
uirc_folder(system USES uirc_uir)
uirc_folder(runtime USES uirc_system uirc_verifier ${CMAKE_DL_LIBS})
uirc_folder(simulator USES uirc_runtime Boost::context GENERATED ${UIRC_SIMULATOR_SOURCES})
uirc_folder(backends USES uirc_oracle uirc_passes uirc_emit_cuda uirc_simulator)
set(UIRC_API_USES uirc_backends uirc_parser)
uirc_folder(api USES ${UIRC_API_USES})
target_include_directories(uirc_api PUBLIC api/include)
include(cmake/Library.cmake)

# A project that includes this one, as FetchContent does, gets the library and nothing else.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(GNUInstallDirs)
include(cmake/Sandbox.cmake)
uirc_folder(formats USES uirc_uir nlohmann_json::nlohmann_json ${CSV_LIBRARY})
uirc_folder(data USES uirc_oracle uirc_parser uirc_runtime PNG::PNG JPEG::JPEG PkgConfig::EXIF PkgConfig::ARCHIVE
            nlohmann_json::nlohmann_json)
uirc_folder(generator USES uirc_verifier uirc_parser)
uirc_folder(course USES uirc_generator uirc_backends uirc_formats uirc_data PkgConfig::TOML PkgConfig::ARCHIVE PkgConfig::SECCOMP
            PkgConfig::MD4C GENERATED ${UIRC_SANDBOX_SOURCES})
file(RELATIVE_PATH library_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libuir.so)
target_compile_definitions(uirc_course PRIVATE UIRC_LIBRARY_FROM_BIN="${library_from_bin}")
uirc_folder(tuner USES uirc_backends)
uirc_folder(inspect USES uirc_course)
uirc_folder(lsp USES uirc_inspect)
uirc_folder(lab USES uirc_inspect PkgConfig::MD4C_HTML WITHOUT http)
uirc_folder(site USES uirc_lab) # here only for the linters; cmake/Site.cmake builds it
set_target_properties(uirc_site PROPERTIES EXCLUDE_FROM_ALL ON)

file(GLOB_RECURSE command_line CONFIGURE_DEPENDS uirc/*.cpp)
file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/uirc)
add_executable(uirc ${command_line})
target_link_libraries(uirc PRIVATE uirc_api uirc_tuner uirc_lsp uirc_lab CLI11::CLI11 PkgConfig::EDIT)
target_compile_definitions(uirc PRIVATE UIRC_VERSION="${PROJECT_VERSION}" UIRC_DATA_FROM_BIN="${data_from_bin}")
include(cmake/Server.cmake)

# No time is spent in these but in waiting for the user, a file or the folders above.
foreach(target IN ITEMS uirc_generator uirc_course uirc_inspect uirc_lsp uirc_lab uirc_server uirc)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${UIRC_LIGHT_OPTIMIZATION}>)
endforeach()

# A built uirc finds its course beside it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/uirc)
foreach(folder IN ITEMS lessons exercises families std templates)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/uirc/${folder} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lab/pages ${PROJECT_BINARY_DIR}/share/uirc/pages SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/api/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

include(cmake/Install.cmake)
if(UIRC_PYTHON_PACKAGE)
  include(cmake/Python.cmake)
endif()

if(UIRC_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  link_libraries(uirc_options) # for the examples, whose CMakeLists.txt is written as a user's
  add_subdirectory(examples/library)
endif()
