file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(differential ${sources})
target_link_libraries(differential PRIVATE uirc_tools)

# A quick share of the seeds; `differential KIND FIRST COUNT` runs any others.
foreach(kind loops tensors schedules)
  add_test(NAME random.${kind}.oracle COMMAND differential ${kind} 1000 300)
  add_test(NAME random.${kind}.c COMMAND differential ${kind} 0 40 clang gcc)
  set_tests_properties(random.${kind}.c PROPERTIES LABELS compiles)
endforeach()
