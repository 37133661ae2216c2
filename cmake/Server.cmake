# lab/http/ as a plug-in; its server.h says why. It calls back into uirc, so uirc exports its functions,
# and keeps even those of lab/ that it does not call itself.
file(GLOB server_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lab/http/*.cpp)
add_library(uirc_server MODULE ${server_sources})
target_link_libraries(uirc_server PRIVATE uirc_flags fmt::fmt PkgConfig::HTTPLIB)
set_target_properties(uirc_server PROPERTIES PREFIX "")

add_dependencies(uirc uirc_server)
set_target_properties(uirc PROPERTIES ENABLE_EXPORTS ON)
target_sources(uirc PRIVATE $<TARGET_OBJECTS:uirc_lab>)
file(RELATIVE_PATH server_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/uirc/uirc_server.so)
target_compile_definitions(uirc PRIVATE UIRC_SERVER_FROM_BIN="${server_from_bin}")
