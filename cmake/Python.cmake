# The Python package. A wheel has two top-level packages: uir, with the binding, and uirc, which is a prefix that
# holds the command, the course and the shared libraries of both.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/binding/*.cpp)
nanobind_add_module(uir_core NOMINSIZE NB_SUPPRESS_WARNINGS ${binding})
target_link_libraries(uir_core PRIVATE uirc_api)
# Another package may have other versions of our libraries, so nothing but the module's entry is exported.
target_link_options(uir_core PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(uir_core PRIVATE UIRC_VERSION="${PROJECT_VERSION}")
set(packages ${PROJECT_BINARY_DIR}/python)
set_target_properties(uir_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${packages}/uir)

if(NOT SKBUILD)
  # With this folder on PYTHONPATH, Python imports the checkout's sources.
  file(MAKE_DIRECTORY ${packages}/uir ${packages}/uirc/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/uirc ${packages}/uirc/bin/uirc SYMBOLIC)
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python ${PROJECT_SOURCE_DIR}/python/uir*/*)
  list(FILTER entries EXCLUDE REGEX __pycache__)
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/${entry} ${packages}/${entry} SYMBOLIC)
  endforeach()
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wheel)
install(TARGETS uir_core DESTINATION ../uir)
set_target_properties(uir_core PROPERTIES INSTALL_RPATH $ORIGIN/../uirc/lib)
set_target_properties(uirc PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(uirc_server PROPERTIES INSTALL_RPATH $ORIGIN/..)
foreach(target IN ITEMS uir_core uirc uirc_server)
  # A RUNPATH, which is the linker's default, would not serve the libraries' own libraries.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endforeach()

find_path(CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED)
file(REAL_PATH ${CODEMIRROR} codemirror)
install(DIRECTORY ${codemirror}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/uirc/codemirror)

# All but the C and C++ runtimes, which every machine has. A wheel can hold no link.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:uirc>
       MODULES $<TARGET_FILE:uir_core> $<TARGET_FILE:uirc_server> RESOLVED_DEPENDENCIES_VAR libraries
       PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so)")
  foreach(library IN LISTS libraries)
    get_filename_component(name ${library} NAME)
    file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/lib/${name})
  endforeach()
]])
