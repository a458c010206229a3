find_package(Catch2 REQUIRED)

# Tests spend their time in the library and in kernels, so their own code is built for a quick compile.
add_compile_options(-O0 -g0 -ffp-contract=off)

add_library(keel_test_catch STATIC support/catch.cpp)
keel_enable_warnings(keel_test_catch)
target_compile_features(keel_test_catch PUBLIC cxx_std_20)
target_compile_definitions(keel_test_catch PUBLIC KEEL_CATCH_VERSION=${Catch2_VERSION_MAJOR})
target_include_directories(keel_test_catch PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel_test_catch PUBLIC Catch2::Catch2)

# Link this, and include "support/catch.hpp", to make a test program.
add_library(keel_test_main STATIC support/main.cpp)
keel_enable_warnings(keel_test_main)
target_link_libraries(keel_test_main PUBLIC keel_test_catch)

foreach(folder IN ITEMS io unit)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
