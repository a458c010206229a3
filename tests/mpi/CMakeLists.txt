# The same tests and programs as for one process, on several ranks, and what only ranks have.
if(NOT TARGET keel::mpi)
  return()
endif()

add_library(keel_test_ranks OBJECT opening.cpp)
keel_enable_warnings(keel_test_ranks)
target_link_libraries(keel_test_ranks PUBLIC keel_test_device keel::mpi)

add_executable(keel_mpi_conformance_tests $<TARGET_OBJECTS:keel_conformance_tests>)
add_dependencies(keel_mpi_conformance_tests keel_conformance_tests)
add_executable(keel_mpi_tests arrays.cpp cuda_awareness.cpp devices.cpp errors.cpp exchanges.cpp waiting.cpp)
target_include_directories(keel_mpi_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
keel_enable_warnings(keel_mpi_tests)
foreach(program IN ITEMS keel_mpi_conformance_tests keel_mpi_tests)
  target_link_libraries(${program} PRIVATE keel_test_ranks keel_test_device_main)
endforeach()
add_executable(keel_mpi_random_programs)
target_link_libraries(keel_mpi_random_programs PRIVATE keel_test_ranks keel_random_main keel_random)

# Even the smallest results stay split. Further arguments are the command.
function(keel_test_on_ranks name device ranks labels)
  set(test mpi.${name}.${device}.${ranks})
  add_test(NAME ${test} COMMAND ${PROJECT_SOURCE_DIR}/tests/mpi/launch ${ranks} ${ARGN})
  set(settings KEEL_DEVICE=${device} KEEL_SIZES=mpi.most_gathered_bytes=0
    KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache)
  set_tests_properties(${test} PROPERTIES LABELS "mpi;${device};${labels}" SKIP_RETURN_CODE 77 TIMEOUT 3600
    PROCESSORS 2 ENVIRONMENT "${settings}")
endfunction()

set(conformance $<TARGET_FILE:keel_mpi_conformance_tests> "~[gpu]~[process]~[alone]")
foreach(ranks RANGE 1 4)
  keel_test_on_ranks(conformance cpu ${ranks} full ${conformance})
endforeach()
keel_test_on_ranks(conformance cuda 2 full ${conformance})
keel_test_on_ranks(own cpu 3 "" $<TARGET_FILE:keel_mpi_tests>)
keel_test_on_ranks(own cuda 2 "" $<TARGET_FILE:keel_mpi_tests>)
# These two need processes in which no other test has started a driver.
keel_test_on_ranks(drivers cpu 2 "" $<TARGET_FILE:keel_mpi_tests> "[drivers]")
# Open MPI would load drivers itself, if it is CUDA-aware or hwloc has its plugins.
set_property(TEST mpi.drivers.cpu.2 APPEND PROPERTY ENVIRONMENT OMPI_MCA_opal_cuda_support=0 HWLOC_PLUGINS_PATH=)
keel_test_on_ranks(turns opencl 3 "" env "POCL_DEVICES=pthread pthread" $<TARGET_FILE:keel_mpi_tests> "[turns]")
keel_test_on_ranks(late cpu 2 full $<TARGET_FILE:keel_mpi_tests> "[late]")
keel_test_on_ranks(leaving cpu 2 "" $<TARGET_FILE:keel_mpi_tests> "[leaving]")
foreach(binding IN ITEMS default own)
  keel_test_on_ranks(${binding}_binding cpu 1 "" $<TARGET_FILE:keel_mpi_tests> "[${binding}_binding]")
endforeach()
# A shell that stays between the launcher and the program is bound too.
keel_test_on_ranks(wrapped_binding cpu 1 "" sh -c "$<TARGET_FILE:keel_mpi_tests> [default_binding] || exit")
set_property(TEST mpi.default_binding.cpu.1 mpi.wrapped_binding.cpu.1 APPEND PROPERTY ENVIRONMENT KEEL_TEST_BINDING=)
set_property(TEST mpi.own_binding.cpu.1 APPEND PROPERTY ENVIRONMENT KEEL_TEST_BINDING=hwthread)
keel_test_on_ranks(random cpu 3 full $<TARGET_FILE:keel_mpi_random_programs> --first 3000 --count 60)

if(KEEL_BUILD_COMMAND AND KEEL_NUMPY_PYTHON)
  add_test(NAME mpi.command WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/tests/hosts
    COMMAND ${KEEL_NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/command.py $<TARGET_FILE:keel_command>)
  set_tests_properties(mpi.command PROPERTIES FIXTURES_REQUIRED saved_programs LABELS "mpi;cpu" PROCESSORS 2
    ENVIRONMENT "KEEL_DEVICE=cpu;KEEL_CACHE_DIR=${PROJECT_BINARY_DIR}/tests/kernel-cache")
endif()
