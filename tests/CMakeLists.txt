find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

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

# The device under test, which KEEL_DEVICE names.
add_library(keel_test_device STATIC support/device.cpp support/opening.cpp)
keel_enable_warnings(keel_test_device)
target_include_directories(keel_test_device PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(keel_test_device PUBLIC keel::keel)

# The same device with a test between it and the runtime. What links this can include Keel's internal headers.
add_library(keel_test_intercepted STATIC support/intercepted.cpp)
keel_enable_warnings(keel_test_intercepted)
target_include_directories(keel_test_intercepted PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_test_intercepted PUBLIC keel_test_device)

# The same as keel_test_main, for a program that runs on that device and is skipped where it is absent.
add_library(keel_test_device_main STATIC support/device_main.cpp support/checks.cpp support/data.cpp)
keel_enable_warnings(keel_test_device_main)
target_link_libraries(keel_test_device_main PUBLIC keel_test_catch keel_test_device Threads::Threads)

# A program of all sources in a folder.
function(keel_add_test_program folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(keel_${folder}_tests ${sources})
  keel_enable_warnings(keel_${folder}_tests)
  target_link_libraries(keel_${folder}_tests PRIVATE ${ARGN})
endfunction()

# Runs a folder's program on a device. Further arguments select test cases.
function(keel_test_on_device folder device)
  add_test(NAME ${folder}.${device} COMMAND keel_${folder}_tests ${ARGN})
  set_tests_properties(${folder}.${device} PROPERTIES LABELS ${device} SKIP_RETURN_CODE 77 TIMEOUT 3600
    ENVIRONMENT "KEEL_DEVICE=${device};KEEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
endfunction()

add_executable(keel_small_program support/small_program.cpp)
keel_enable_warnings(keel_small_program)
target_link_libraries(keel_small_program PRIVATE keel_test_device)

# Tags: [large] has more than 2^22 elements, [gpu] needs all of a GPU's memory, [planned] needs a planner, and
# [skeleton] is one small case of each kind of kernel, for compute-sanitizer and Oclgrind.
keel_add_test_program(conformance keel_test_device_main)
add_dependencies(keel_conformance_tests keel_small_program)
set_source_files_properties(conformance/processes.cpp PROPERTIES
  COMPILE_DEFINITIONS KEEL_SMALL_PROGRAM="$<TARGET_FILE:keel_small_program>")
keel_test_on_device(conformance interpreter "~[large]~[planned]")
keel_test_on_device(conformance cpu "~[gpu]")
keel_test_on_device(conformance cuda)

keel_add_test_program(fusion keel_test_device_main)
keel_test_on_device(fusion cpu)
keel_test_on_device(fusion cuda)

# The programs that keel-bench-spellings times.
keel_add_test_program(spellings keel_test_device_main)
target_sources(keel_spellings_tests PRIVATE
  ${PROJECT_SOURCE_DIR}/bench/spellings/equal_spellings.cpp ${PROJECT_SOURCE_DIR}/bench/spellings/time_loops.cpp)
target_include_directories(keel_spellings_tests PRIVATE ${PROJECT_SOURCE_DIR}/bench)
keel_test_on_device(spellings cpu)
keel_test_on_device(spellings cuda)

keel_add_test_program(cpu keel_test_device_main)
keel_test_on_device(cpu cpu)

keel_add_test_program(faults keel_test_device_main keel_test_intercepted)
keel_add_test_program(threads keel_test_device_main keel_test_intercepted)
foreach(device IN ITEMS cpu cuda)
  keel_test_on_device(faults ${device})
  keel_test_on_device(threads ${device})
endforeach()
keel_test_on_device(threads interpreter "~[planned]")

# The conformance suite with every optimisation off that has a switch. A case that forces one still gets it.
string(JOIN "," unoptimised time_tiles=off stencil_chains=off tiles=off sibling_fusion=off register_tiles=off
  libraries=off graphs=off segments=merge_path fold_finish=separate
  compile=serial copies=direct transpose=direct)
function(keel_test_unoptimised device)
  add_test(NAME conformance.unoptimised.${device} COMMAND keel_conformance_tests ${ARGN})
  set_tests_properties(conformance.unoptimised.${device} PROPERTIES LABELS "${device};full" SKIP_RETURN_CODE 77
    TIMEOUT 3600 ENVIRONMENT
    "KEEL_DEVICE=${device};KEEL_STRATEGIES=${unoptimised};KEEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
endfunction()
keel_test_unoptimised(cpu "~[gpu]")
keel_test_unoptimised(cuda)

# The CPU's matrix products with shorter vectors than this processor's.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  foreach(lacking IN ITEMS avx avx512f)
    add_test(NAME conformance.no_${lacking}.cpu COMMAND keel_conformance_tests "[contract]")
    set_tests_properties(conformance.no_${lacking}.cpu PROPERTIES LABELS "cpu;full" ENVIRONMENT
      "KEEL_DEVICE=cpu;KEEL_CXX_OPTIONS=-mno-${lacking};KEEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
  endforeach()
endif()

# One case of each skeleton, with all sizes as small and as large as they go.
set(smallest_sizes group_size=0,register_tile_size=0,num_groups=0,tile_size=0,shared_memory=0,threshold=0)
string(REPLACE 0 1000000000 largest_sizes ${smallest_sizes})
string(APPEND smallest_sizes ,sweep.most_rounds=2,sweep_tiles.shared_memory=8192) # With less, no rounds are merged.
foreach(end IN ITEMS smallest largest)
  foreach(device IN ITEMS cpu cuda emulator)
    add_test(NAME conformance.${end}.${device} COMMAND keel_conformance_tests "[skeleton]")
    set_tests_properties(conformance.${end}.${device} PROPERTIES LABELS "${device};full" SKIP_RETURN_CODE 77 ENVIRONMENT
      "KEEL_DEVICE=${device};KEEL_SIZES=${${end}_sizes};KEEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
  endforeach()
endforeach()

# The CPU's tests again, with kernels that clang compiles.
find_program(KEEL_CLANG NAMES clang++ clang++-16)
if(KEEL_CLANG)
  add_test(NAME cpu.clang COMMAND keel_cpu_tests)
  add_test(NAME conformance.clang COMMAND keel_conformance_tests "~[gpu]")
  set_tests_properties(cpu.clang conformance.clang PROPERTIES LABELS cpu SKIP_RETURN_CODE 77 TIMEOUT 3600
    ENVIRONMENT "KEEL_DEVICE=cpu;KEEL_CXX=${KEEL_CLANG};KEEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/kernel-cache")
  set_property(TEST conformance.clang APPEND PROPERTY LABELS full)
endif()

keel_add_test_program(testing keel_test_main keel::keel)
keel_test_on_device(testing interpreter)

add_test(NAME structure.includes_point_one_way
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/structure/includes.cmake)

# The first python3 on the path is often not the system's, which is the one that has its packages.
find_program(KEEL_PATH_PYTHON python3)
foreach(python IN ITEMS ${KEEL_PATH_PYTHON} /usr/bin/python3)
  execute_process(COMMAND ${python} -c "import numpy, scipy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(KEEL_NUMPY_PYTHON ${python})
    break()
  endif()
endforeach()

foreach(folder IN ITEMS emulator misuse controls saved opencl interop cuda drivers hosts io fuzz unit random mpi docs)
  add_subdirectory(${folder})
endforeach()
