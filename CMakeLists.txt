cmake_minimum_required(VERSION 3.22)
project(keel VERSION 0.1.0 DESCRIPTION "An array language embedded in C++20" LANGUAGES CXX)

option(KEEL_BUILD_TESTS "Build Keel's tests" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_BENCHMARKS "Build Keel's benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_BUILD_EXAMPLES "Build Keel's examples" ${PROJECT_IS_TOP_LEVEL})
option(KEEL_WARNINGS_AS_ERRORS "Stop at a compiler warning in Keel's own code" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/warnings.cmake)

add_subdirectory(src)

if(KEEL_BUILD_TESTS)
  enable_testing()
endif()
foreach(part IN ITEMS EXAMPLES:examples BENCHMARKS:bench TESTS:tests)
  string(REPLACE ":" ";" part ${part})
  list(GET part 0 switch)
  list(GET part 1 folder)
  if(KEEL_BUILD_${switch} AND EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
