cmake_minimum_required(VERSION 3.22)
project(keel VERSION 0.1.0 DESCRIPTION "An array language embedded in C++20" LANGUAGES CXX)

option(KEEL_BUILD_TESTS "Build Keel's tests" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_BENCHMARKS "Build Keel's benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_EXAMPLES "Build Keel's examples" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_COMMAND "Build the keel command" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_PYTHON "Build the Python package, with the nanobind that Python_EXECUTABLE has" OFF)
option(KEEL_INSTALL "Install the library, its headers and its CMake package" ON)
option(KEEL_WARNINGS_AS_ERRORS "Stop at a compiler warning in Keel's own code" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# Programs find the library by a relative path, so a build folder still works after it has been moved.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
include(cmake/warnings.cmake)

add_subdirectory(src)
if(KEEL_INSTALL)
  include(cmake/install.cmake)
endif()

if(KEEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KEEL_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(KEEL_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
