find_package(doctest REQUIRED)
find_program(UIRC_PYTHON python3 HINTS /usr/bin DOC "A Python that has numpy, SciPy and Pillow")

# Unit tests: one executable, and one ctest test a folder.
set(folders uir parser interval verifier oracle emit_cuda passes course)
add_executable(unit_tests support/main.cpp support/programs.cpp)
target_link_libraries(unit_tests PRIVATE uirc_course doctest::doctest)
target_compile_definitions(unit_tests PRIVATE UIRC_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                              DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(unit_tests PRIVATE -O0)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(unit_tests PRIVATE ${sources})
  if(folder MATCHES "^(uir|interval)$" AND NOT UIRC_SANITIZE) # the only ones with hot loops
    set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2)
  endif()
  add_test(NAME unit.${folder} COMMAND unit_tests --source-file=*tests/${folder}/*)
  set_tests_properties(unit.${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()

# A Python script that is given the path of uirc, and then ARGS. The label "slow" is for those that spend their
# time in the C compiler, a browser or numpy, and keeps them out of ./dev sanitize.
function(uirc_script_test name script)
  cmake_parse_arguments(TEST "" "" "ARGS;LABELS;ENVIRONMENT;CONFIGURATIONS" ${ARGN})
  add_test(NAME ${name} COMMAND ${UIRC_PYTHON} -B ${script} $<TARGET_FILE:uirc> ${TEST_ARGS}
           CONFIGURATIONS ${TEST_CONFIGURATIONS} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  list(APPEND TEST_ENVIRONMENT UIRC_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache/${name} CMAKE=${CMAKE_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS "${TEST_LABELS}" ENVIRONMENT "${TEST_ENVIRONMENT}")
endfunction()

uirc_script_test(cases.oracle cases/run_cases.py)
uirc_script_test(cases.clang cases/run_cases.py ARGS --backend c ENVIRONMENT CC=clang LABELS slow)
uirc_script_test(cases.clang.optimized cases/run_cases.py ARGS --backend c -O ENVIRONMENT CC=clang)
uirc_script_test(cases.gcc cases/run_cases.py ARGS --backend c ENVIRONMENT CC=gcc LABELS slow)
uirc_script_test(cases.gcc.optimized cases/run_cases.py ARGS --backend c -O ENVIRONMENT CC=gcc LABELS slow)
uirc_script_test(cases.cuda_sim cases/run_cases.py ARGS --backend cuda-sim LABELS slow)
uirc_script_test(cases.cuda_sim.optimized cases/run_cases.py ARGS --backend cuda-sim -O LABELS slow)
uirc_script_test(golden golden/run_golden.py)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
list(FILTER scripts EXCLUDE REGEX "^(python|site)/")
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "/test_(.*)\\.py" ".\\1" name ${script})
  if(name MATCHES "^(workloads|docs|layouts|lessons)\\.|^gradient\\.(random|optimized)$|^serve\\.schedule_view$|^uirc\\.(emitted_c|exercises|families|faults|fields|limits|pack|project|homework|handouts|leaderboard|confinement)$|^cuda\\.(nvcc|kit)$|^package\\.")
    uirc_script_test(${name} ${script} LABELS slow)
  else()
    uirc_script_test(${name} ${script})
  endif()
endforeach()
set_tests_properties(unit.interval serve.browser serve.links serve.stepper PROPERTIES LABELS slow)

# ./dev sanitize runs these too, but they would double the time of CI's sanitized stage and more.
set_tests_properties(
  unit.course unit.oracle unit.passes unit.uir cuda_sim.kinds emit_cuda.block_programs gradient.programs
  gradient.rules lsp.features serve.saving serve.server serve.steps uirc.arrivals uirc.authoring uirc.completions uirc.grade_class
  uirc.judging uirc.similarity uirc.tolerance uirc.long_sums uirc.result_formats uirc.sandbox PROPERTIES LABELS long)

# These run only under ctest -C Site, as ./dev test-site does once it has built the site. Those of the lab's pages then
# take the site in the server's place.
foreach(script IN ITEMS site/test_site site/test_same_answers site/test_accessibility serve/test_browser
                        serve/test_saving serve/test_schedule_view serve/test_stepper serve/test_links)
  string(REGEX REPLACE ".*/test_" "site." name ${script})
  uirc_script_test(${name} ${script}.py CONFIGURATIONS Site ENVIRONMENT PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/serve)
endforeach()
set_tests_properties(site.browser site.saving site.schedule_view site.links PROPERTIES LABELS long)

if(UIRC_PYTHON_PACKAGE)
  set(UIRC_PYTHON ${Python_EXECUTABLE})
  file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/test_*.py)
  foreach(script IN LISTS scripts)
    string(REGEX REPLACE "/test_(.*)\\.py" ".\\1" name ${script})
    uirc_script_test(${name} ${script} LABELS slow
                     ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1)
  endforeach()
  unset(UIRC_PYTHON) # back to the cached one
endif()

add_subdirectory(api)
add_subdirectory(fuzz)
add_subdirectory(compat)
add_subdirectory(random)
