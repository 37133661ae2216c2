file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(differential ${sources})
target_link_libraries(differential PRIVATE uirc_tools)
target_compile_options(differential PRIVATE -O0)

# A quick share of the seeds; `differential KIND FIRST COUNT [COMPILER...]` runs any others.
foreach(kind loops tensors schedules)
  if(UIRC_SANITIZE)
    add_test(NAME random.${kind}.oracle COMMAND differential ${kind} 1000 20)
  else()
    add_test(NAME random.${kind}.oracle COMMAND differential ${kind} 1000 150)
    add_test(NAME random.${kind}.c COMMAND differential ${kind} 0 20 clang gcc)
  endif()
endforeach()
