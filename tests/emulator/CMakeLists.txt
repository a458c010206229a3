# The device that KEEL_DEVICE=emulator names in tests: CUDA kernels on the host.
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)

# The text that goes in front of every kernel, as a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS link.hpp builtins.h)
file(READ link.hpp link)
file(READ builtins.h builtins)
file(CONFIGURE OUTPUT builtins.inc CONTENT "R\"builtins(@link@@builtins@)builtins\"\n" @ONLY)

add_library(keel_test_emulator STATIC emulator.cpp host_compiler.cpp scheduler.cpp)
keel_enable_warnings(keel_test_emulator)
target_include_directories(keel_test_emulator
  PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(keel_test_emulator PRIVATE KEEL_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
target_link_libraries(keel_test_emulator PUBLIC keel::keel PRIVATE Boost::context fmt::fmt)
get_property(has_cuda GLOBAL PROPERTY KEEL_HAS_CUDA)
if(has_cuda)
  target_compile_definitions(keel_test_emulator PRIVATE KEEL_HAS_CUDA)
endif()
# The scheduler runs at every shuffle of every thread, and AddressSanitizer cannot follow it from stack to stack.
set_source_files_properties(scheduler.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(keel_test_device PRIVATE keel_test_emulator)

add_executable(keel_planted_bugs_tests planted_bugs.cpp)
keel_enable_warnings(keel_planted_bugs_tests)
target_link_libraries(keel_planted_bugs_tests PRIVATE keel_test_emulator keel_test_main)

# Tests in this folder share the kernels of those above it.
function(keel_test_on_emulator name labels)
  add_test(NAME ${name}.emulator COMMAND ${ARGN})
  set_tests_properties(${name}.emulator PROPERTIES LABELS "${labels}" TIMEOUT 7200
    ENVIRONMENT "KEEL_DEVICE=emulator;KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache")
endfunction()

keel_test_on_emulator(planted_bugs emulator keel_planted_bugs_tests)
keel_test_on_emulator(faults emulator keel_faults_tests "~[compile]")
keel_test_on_emulator(fusion emulator keel_fusion_tests)
keel_test_on_emulator(conformance.sample emulator keel_conformance_tests "[skeleton],[planned]~[large]")
keel_test_on_emulator(conformance.wide "emulator;full" keel_conformance_tests "[skeleton]")
set_property(TEST conformance.wide.emulator APPEND PROPERTY ENVIRONMENT KEEL_STRATEGIES=index=wide)
keel_test_on_emulator(conformance "emulator;full" keel_conformance_tests "~[large]~[gpu]")
