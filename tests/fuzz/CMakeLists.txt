# The framing is compiled here, so that a fuzzing build needs neither lsp/ nor inspect/.
add_library(fuzz_targets STATIC targets.cpp support.cpp program.cpp schedule.cpp data.cpp framing.cpp exercises.cpp
                                learning.cpp class.cpp ../support/programs.cpp ${PROJECT_SOURCE_DIR}/lsp/framing.cpp)
target_link_libraries(fuzz_targets PUBLIC uirc_course)
target_compile_definitions(fuzz_targets PRIVATE UIRC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

if(UIRC_FUZZ)
  add_executable(fuzzer fuzzer.cpp mutator.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_targets PUBLIC -O0)
endif()

add_executable(fuzz_replay replay.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzz_targets)
file(GLOB folders CONFIGURE_DEPENDS inputs/*)
foreach(folder IN LISTS folders)
  get_filename_component(name ${folder} NAME)
  add_test(NAME fuzz.${name} COMMAND fuzz_replay ${folder})
endforeach()
