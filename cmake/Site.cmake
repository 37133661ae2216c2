# The lab's routes as WebAssembly: uirc.wasm, and uirc.js, which loads it. ./dev site builds this with Emscripten.

# With MEMORY64=2, pointers and longs have 64 bits, as they do natively, so no size and none of isl's numbers is cut
# short. The linker then lowers them to the 32-bit memory that every browser has.
add_compile_options(-sMEMORY64=2 -fwasm-exceptions)
add_link_options(-sMEMORY64=2 -fwasm-exceptions)

include(cmake/SiteDependencies.cmake)
include(cmake/Folder.cmake)
include(cmake/Emitters.cmake)
include(cmake/Parser.cmake)
include(cmake/Standard.cmake)
target_link_libraries(uirc_flags INTERFACE uirc_dependencies)

# All that needs no other process. site/absent.cpp stands in for the rest.
foreach(folder IN ITEMS text uir interval verifier oracle emit_cuda passes inspect)
  uirc_folder(${folder})
  list(APPEND folders uirc_${folder})
endforeach()
uirc_folder(parser GENERATED ${UIRC_PARSER_SOURCES} ${UIRC_STANDARD_SOURCES})
uirc_folder(emit_c GENERATED ${UIRC_EMITTER_SOURCES})
uirc_folder(system ONLY io leftovers)
uirc_folder(runtime ONLY call settings)
uirc_folder(simulator ONLY counts warp_log)
uirc_folder(backends ONLY emitted_text gpu_counts)
uirc_folder(formats ONLY base64)
uirc_folder(data WITHOUT bundle jpeg orientation)
uirc_folder(course WITHOUT check class formats pack sandbox stages family handout judges/builder_judge judges/c_judge
            judges/rehearsal judges/stage_judge)
uirc_folder(lab WITHOUT browser files http publish worker routes/race)
foreach(folder IN ITEMS parser emit_c system runtime simulator backends formats data course lab)
  list(APPEND folders uirc_${folder})
endforeach()
foreach(folder IN LISTS folders)
  set_target_properties(${folder} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${folder} PRIVATE -Wno-unused-command-line-argument)
endforeach()

add_executable(uirc site/absent.cpp site/entry.cpp site/routes.cpp)
target_link_libraries(uirc PRIVATE ${folders})
target_link_options(uirc PRIVATE --no-entry -sEXPORT_ES6 -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0
                    -sEXPORTED_FUNCTIONS=_uirc_start,_uirc_answer -sEXPORTED_RUNTIME_METHODS=FS,HEAPU8
                    -sSTACK_SIZE=8MB -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=1GB -Wno-version-check)
