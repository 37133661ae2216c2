add_executable(launch launch.cpp)
target_link_libraries(launch PRIVATE uir::uir uirc_options)
