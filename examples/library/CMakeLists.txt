# Copy this folder to start a project of your own:  cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(uir_examples LANGUAGES CXX)

if(NOT TARGET uir::uir)
  find_package(uir 0.1 REQUIRED)
endif()

foreach(example IN ITEMS padded_conv einsum shift_pass learn_kernel)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE uir::uir)
endforeach()
