# The public library, uir::uir. It is shared, so that its users need none of our dependencies' headers or
# libraries to build, and it exports nothing but uir::v1.
add_library(uir SHARED ${PROJECT_SOURCE_DIR}/api/exports.map)
add_library(uir::uir ALIAS uir)
set_target_properties(uir PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION}
                                     LINK_DEPENDS ${PROJECT_SOURCE_DIR}/api/exports.map)
target_sources(uir PRIVATE $<TARGET_OBJECTS:uirc_api>)
target_link_libraries(uir PRIVATE ${UIRC_API_USES})
target_link_options(uir PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/api/exports.map)
target_compile_features(uir PUBLIC cxx_std_20)
target_include_directories(uir INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api/include>)
