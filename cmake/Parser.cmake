# Generates the lexer and the parser, and lists their sources in UIRC_PARSER_SOURCES.
set(generated ${PROJECT_BINARY_DIR}/generated/parser)
file(MAKE_DIRECTORY ${generated})

bison_target(grammar ${PROJECT_SOURCE_DIR}/parser/grammar.y ${generated}/grammar.cpp
             DEFINES_FILE ${generated}/grammar.h)
add_custom_command(
  OUTPUT ${generated}/tokens.cpp
  COMMAND ${RE2C} -W --no-generation-date -o ${generated}/tokens.cpp ${PROJECT_SOURCE_DIR}/parser/lexer.re
  DEPENDS ${PROJECT_SOURCE_DIR}/parser/lexer.re
  VERBATIM)

set(UIRC_PARSER_SOURCES ${generated}/grammar.cpp ${generated}/grammar.h ${generated}/tokens.cpp)
set_source_files_properties(${generated}/grammar.cpp PROPERTIES COMPILE_OPTIONS -w)

# Lets the linters see the generated header without a build.
add_custom_target(uirc_parser_sources DEPENDS ${UIRC_PARSER_SOURCES})
set_source_files_properties(${UIRC_PARSER_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
