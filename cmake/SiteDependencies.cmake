# The libraries of the WebAssembly build. Those that are only headers come from the system, as they do natively.
# The others are compiled from the sources in UIRC_SOURCES, which ./dev site takes from the system's packages.
# Their own build scripts would spend minutes on asking what Emscripten has.
enable_language(C)
find_package(BISON 3.8 REQUIRED)
find_program(RE2C re2c REQUIRED)
set(UIRC_SOURCES ${PROJECT_BINARY_DIR}/sources CACHE PATH "Holds the sources isl, md4c, libpng1.6 and zlib")

# /usr/include itself would hide Emscripten's C library.
set(headers ${PROJECT_BINARY_DIR}/headers)
file(MAKE_DIRECTORY ${headers}/isl)
foreach(name IN ITEMS fmt nlohmann toml++ utf8cpp/utf8.h utf8cpp/utf8)
  find_file(found NAMES ${name} PATHS /usr/include /usr/local/include NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
  get_filename_component(link ${name} NAME)
  file(CREATE_LINK ${found} ${headers}/${link} SYMBOLIC)
  unset(found)
endforeach()

file(READ ${UIRC_SOURCES}/isl/Makefile.am recipe)
string(REPLACE "\\\n" " " recipe "${recipe}")
string(REGEX MATCH "libisl_la_SOURCES =[^\n]*" recipe "${recipe}")
string(REGEX MATCHALL "[a-z0-9_]+\\.c" isl "${recipe}")
list(APPEND isl isl_imath.c isl_int_sioimath.c isl_val_sioimath.c imath_wrap/gmp_compat.c imath_wrap/imath.c
     imath_wrap/imrat.c)
list(TRANSFORM isl PREPEND ${UIRC_SOURCES}/isl/)
file(CONFIGURE OUTPUT ${headers}/isl/stdint.h CONTENT "#include <stdint.h>\n")
file(CONFIGURE OUTPUT ${headers}/gitversion.h CONTENT "#define GIT_HEAD_ID \"isl\"\n")
file(CONFIGURE OUTPUT ${headers}/isl_config.h CONTENT [[
#define USE_IMATH_FOR_MP
#define USE_SMALL_INT_OPT
#define HAVE___ATTRIBUTE__ 1
#define HAVE_DECL_FFS 1
#include <isl_config_post.h>
]])

file(GLOB md4c ${UIRC_SOURCES}/md4c/src/*.c)
file(GLOB png ${UIRC_SOURCES}/libpng1.6/png*.c ${UIRC_SOURCES}/zlib/*.c)
list(FILTER png EXCLUDE REGEX "/(pngtest|gz[a-z]*)\\.c$")
configure_file(${UIRC_SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt ${headers}/pnglibconf.h COPYONLY)

add_library(uirc_dependencies STATIC ${isl} ${md4c} ${png})
set_target_properties(uirc_dependencies PROPERTIES UNITY_BUILD OFF)
target_compile_options(uirc_dependencies PRIVATE -w)
target_compile_definitions(uirc_dependencies INTERFACE FMT_HEADER_ONLY)
target_include_directories(uirc_dependencies PRIVATE ${UIRC_SOURCES}/isl ${UIRC_SOURCES}/isl/imath_wrap)
target_include_directories(uirc_dependencies SYSTEM PUBLIC ${headers} ${UIRC_SOURCES}/isl/include
                           ${UIRC_SOURCES}/md4c/src ${UIRC_SOURCES}/libpng1.6 ${UIRC_SOURCES}/zlib)
