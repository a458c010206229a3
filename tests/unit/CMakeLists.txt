# Tests of internals that no program's result would show clearly.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(keel_unit_tests ${sources})
keel_enable_warnings(keel_unit_tests)
target_include_directories(keel_unit_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_unit_tests PRIVATE keel_test_main keel::keel)
add_test(NAME unit COMMAND keel_unit_tests)
