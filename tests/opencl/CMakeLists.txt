# The tests of the OpenCL back end, on the best OpenCL device and under Oclgrind.
get_property(has_opencl GLOBAL PROPERTY KEEL_HAS_OPENCL)
if(NOT has_opencl)
  return()
endif()

add_executable(keel_opencl_leaving leaving.cpp)
keel_enable_warnings(keel_opencl_leaving)
target_link_libraries(keel_opencl_leaving PRIVATE keel::keel Threads::Threads)

add_executable(keel_opencl_tests exits.cpp limits.cpp optimiser.cpp)
keel_enable_warnings(keel_opencl_tests)
target_include_directories(keel_opencl_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(keel_opencl_tests SYSTEM PRIVATE ${KEEL_OPENCL_INCLUDE_DIR})
target_link_libraries(keel_opencl_tests PRIVATE keel_test_device_main)
add_dependencies(keel_opencl_tests keel_opencl_leaving)
set_source_files_properties(exits.cpp PROPERTIES
  COMPILE_DEFINITIONS KEEL_LEAVING_PROGRAM="$<TARGET_FILE:keel_opencl_leaving>")

# PoCL would compile every kernel a second time for its group size, and optimising takes it three times as long.
set(pocl_quick POCL_WORK_GROUP_SPECIALIZATION=0 POCL_EXTRA_BUILD_FLAGS=-cl-opt-disable)
set(driver_defaults "")

function(keel_test_on_opencl name labels settings)
  set(cache ${PROJECT_BINARY_DIR}/tests/kernel-cache)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" SKIP_RETURN_CODE 77 TIMEOUT 7200
    ENVIRONMENT "KEEL_DEVICE=opencl;KEEL_CACHE_DIR=${cache};POCL_CACHE_DIR=${cache}/pocl/${settings};${${settings}}")
endfunction()

keel_test_on_opencl(limits.opencl opencl pocl_quick keel_opencl_tests "~[optimiser]")
keel_test_on_opencl(optimiser.opencl opencl driver_defaults keel_opencl_tests "[optimiser]")
keel_test_on_opencl(conformance.sample.opencl opencl pocl_quick keel_conformance_tests "[skeleton],[guard],[process]")
keel_test_on_opencl(controls.opencl "opencl;full" pocl_quick keel_controls_tests "~[forced_include]")
keel_test_on_opencl(saved.opencl "opencl;full" pocl_quick keel_saved_tests "a program of format*")
keel_test_on_opencl(conformance.opencl "opencl;full" pocl_quick keel_conformance_tests "~[large]~[gpu]")
keel_test_on_opencl(conformance.optimised.opencl "opencl;full" driver_defaults keel_conformance_tests "[skeleton]")
keel_test_on_opencl(faults.opencl "opencl;full" pocl_quick keel_faults_tests "~[compile]")
keel_test_on_opencl(threads.opencl "opencl;full" pocl_quick keel_threads_tests "~[planned]")
keel_test_on_opencl(fusion.opencl "opencl;full" pocl_quick keel_fusion_tests)

# The `oclgrind` command preloads its runtime, which a loader opened by name bypasses. So Oclgrind is made the only driver.
find_library(KEEL_OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(NOT KEEL_OCLGRIND_DRIVER)
  message(STATUS "Keel: no Oclgrind, so no race check of the OpenCL kernels")
  return()
endif()
# It crashes if two threads build programs in one context, though OpenCL allows that.
set(race_check OCL_ICD_VENDORS=${KEEL_OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1 OCLGRIND_MAX_ERRORS=10
  KEEL_STRATEGIES=compile=serial)
# Oclgrind cannot run the 128-bit integers that its usual optimisation makes, nor the alias marks left with none.
set(oclgrind ${race_check} OCLGRIND_BUILD_OPTIONS=-O1)
set(oclgrind_without_barriers ${race_check} OCLGRIND_BUILD_OPTIONS=-Dbarrier=mem_fence)

# Its findings do not change the exit status. Each of them names its kernel, on a line that starts with a tab.
set(finding "\tKernel: ")
keel_test_on_opencl(races.oclgrind "opencl;full" oclgrind keel_conformance_tests "[skeleton]")
set_tests_properties(races.oclgrind PROPERTIES PASS_REGULAR_EXPRESSION "Oclgrind Simulator.*All tests passed"
  FAIL_REGULAR_EXPRESSION "${finding};OCLGRIND FATAL")

keel_test_on_opencl(finds_missing_barriers.oclgrind "opencl;full" oclgrind_without_barriers
  keel_conformance_tests "a whole fold spans several blocks")
set_tests_properties(finds_missing_barriers.oclgrind PROPERTIES PASS_REGULAR_EXPRESSION "data race[^\n]*\n${finding}")
