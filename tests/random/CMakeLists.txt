# Random programs and edge values, on a device and on the interpreter.
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|edges).cpp$")
add_library(keel_random STATIC ${sources})
keel_enable_warnings(keel_random)
target_link_libraries(keel_random PUBLIC keel_test_intercepted fmt::fmt)

add_library(keel_random_main OBJECT main.cpp)
keel_enable_warnings(keel_random_main)
target_link_libraries(keel_random_main PRIVATE keel_random CLI11::CLI11)

add_executable(keel_random_programs)
target_link_libraries(keel_random_programs PRIVATE keel_random_main keel_random)

add_executable(keel_edges_tests edges.cpp)
keel_enable_warnings(keel_edges_tests)
target_link_libraries(keel_edges_tests PRIVATE keel_random keel_test_device_main)

set(cache ${PROJECT_BINARY_DIR}/tests/kernel-cache)
set(settings KEEL_CACHE_DIR=${cache} POCL_CACHE_DIR=${cache}/pocl POCL_WORK_GROUP_SPECIALIZATION=0)

function(keel_test_at_random name device labels)
  add_test(NAME ${name}.${device} COMMAND ${ARGN})
  set_tests_properties(${name}.${device} PROPERTIES LABELS "${device};${labels}" SKIP_RETURN_CODE 77 TIMEOUT 3600
    ENVIRONMENT "KEEL_DEVICE=${device};${settings}")
endfunction()

keel_test_at_random(random cpu "" keel_random_programs --count 80)
keel_test_at_random(random cuda "" keel_random_programs --count 150)
keel_test_at_random(random opencl full keel_random_programs --first 1000 --count 30)
keel_test_at_random(random emulator full keel_random_programs --first 2000 --count 50)
keel_test_at_random(random_nests cpu "" keel_random_programs --nests --count 20)
keel_test_at_random(random_nests cuda "" keel_random_programs --nests --count 40)
keel_test_at_random(random_nests emulator full keel_random_programs --nests --first 2000 --count 15)
keel_test_at_random(edges cpu "" keel_edges_tests)
keel_test_at_random(edges cuda "" keel_edges_tests)
keel_test_at_random(edges opencl full keel_edges_tests)

include(planted.cmake)
