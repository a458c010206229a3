# Every build compiles all of the fuzzer and tests its targets on their seeds. Only the preset `fuzz` links it.
option(KEEL_BUILD_FUZZER "Link the fuzzer, which needs clang's libFuzzer" OFF)

add_library(keel_fuzz_targets STATIC data_files.cpp programs.cpp)
keel_enable_warnings(keel_fuzz_targets)
target_compile_definitions(keel_fuzz_targets PRIVATE KEEL_FIXTURES="${PROJECT_SOURCE_DIR}/tests/saved")
target_include_directories(keel_fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_fuzz_targets PUBLIC keel::keel)

add_library(keel_fuzzer_entries OBJECT fuzzer.cpp json_mutation.cpp)
keel_enable_warnings(keel_fuzzer_entries)
target_link_libraries(keel_fuzzer_entries PUBLIC keel_fuzz_targets)

if(KEEL_BUILD_FUZZER)
  add_executable(keel_fuzzer $<TARGET_OBJECTS:keel_fuzzer_entries>)
  target_link_libraries(keel_fuzzer PRIVATE keel_fuzz_targets)
  target_link_options(keel_fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_executable(keel_fuzz_tests seeds_test.cpp)
keel_enable_warnings(keel_fuzz_tests)
target_link_libraries(keel_fuzz_tests PRIVATE keel_fuzz_targets keel_test_main)
add_test(NAME fuzz.seeds COMMAND keel_fuzz_tests)
set_tests_properties(fuzz.seeds PROPERTIES
  ENVIRONMENT "KEEL_CXX_OPTIONS=-O0;KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache")
