cmake_minimum_required(VERSION 3.22)
project(uirc VERSION 0.1.0 LANGUAGES CXX)

option(UIRC_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(UIRC_WERROR "Treat compiler warnings as errors" OFF)
option(UIRC_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "The flags of a release build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Folder.cmake)
include(cmake/Parser.cmake)

# One library a folder. Each may use only those above it.
uirc_folder(uir USES fmt::fmt)
uirc_folder(parser USES uirc_uir GENERATED ${UIRC_PARSER_SOURCES})
uirc_folder(interval USES uirc_uir)
uirc_folder(verifier USES uirc_interval PkgConfig::ISL)
uirc_folder(oracle USES uirc_verifier)
