# The flags that all of the project's code is built with.
add_library(uirc_options INTERFACE)
# The oracle's floats must not be fused either.
target_compile_options(uirc_options INTERFACE -Wall -Wextra -Wpedantic -ffp-contract=off)
if(UIRC_WERROR)
  target_compile_options(uirc_options INTERFACE -Werror)
endif()
if(UIRC_SANITIZE)
  target_compile_options(uirc_options INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_definitions(uirc_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(uirc_options INTERFACE -fsanitize=address,undefined)
endif()
if(UIRC_FUZZ)
  target_compile_options(uirc_options INTERFACE -fsanitize=fuzzer-no-link)
endif()

# The same, and the private headers.
add_library(uirc_flags INTERFACE)
target_link_libraries(uirc_flags INTERFACE uirc_options)
target_include_directories(uirc_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(uirc_flags SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)

# Makes the library uirc_NAME of all the sources under the folder NAME, or of ONLY some of its files, and WITHOUT
# some files or subfolders.
function(uirc_folder name)
  cmake_parse_arguments(FOLDER "" "" "ONLY;WITHOUT;USES;GENERATED" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/${name}/*.cpp)
  if(FOLDER_ONLY)
    list(JOIN FOLDER_ONLY | only)
    list(FILTER sources INCLUDE REGEX "^${name}/(${only})[./]")
  endif()
  foreach(part IN LISTS FOLDER_WITHOUT)
    list(FILTER sources EXCLUDE REGEX "^${name}/${part}[./]")
  endforeach()
  add_library(uirc_${name} STATIC ${sources} ${FOLDER_GENERATED})
  target_link_libraries(uirc_${name} PUBLIC uirc_flags ${FOLDER_USES})
  # The folders also go into a shared library, in which nothing replaces their functions.
  set_target_properties(uirc_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(uirc_${name} PRIVATE -fno-semantic-interposition)
endfunction()

# Sets RESULT to a C++ list of {name, text}, for each file that matches.
function(uirc_embed pattern result)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME)
    file(READ ${file} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(${result} "${entries}" PARENT_SCOPE)
endfunction()
