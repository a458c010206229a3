# keel-bench. Each peer is built only where its compiler is present.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

set(untimed_sources main.cpp harness/report.cpp harness/rows.cpp peers/python.cpp
  rows/host.cpp rows/named.cpp rows/others.cpp rows/primitives.cpp rows/programs.cpp)
add_executable(keel-bench ${untimed_sources} harness/measure.cpp
  workloads/copies.cpp workloads/example_folds.cpp workloads/example_grids.cpp workloads/folds.cpp workloads/grids.cpp
  workloads/irregular.cpp workloads/latency.cpp workloads/loops.cpp workloads/maps.cpp workloads/nested.cpp
  workloads/products.cpp
  workloads/permutes.cpp workloads/scans.cpp workloads/selection.cpp workloads/stencils.cpp)
keel_enable_warnings(keel-bench)
target_include_directories(keel-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples)
target_compile_definitions(keel-bench PRIVATE
  KEEL_BENCH_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(keel-bench PRIVATE keel::keel CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# Nothing in these is timed, and their headers are slow to optimise.
set_source_files_properties(${untimed_sources} PROPERTIES COMPILE_OPTIONS -O0)
foreach(module IN ITEMS frameworks irregular named peer primitives programs)
  configure_file(peers/python/${module}.py python/${module}.py COPYONLY)
endforeach()

add_executable(keel-bench-tools tools.cpp)
keel_enable_warnings(keel-bench-tools)
target_compile_options(keel-bench-tools PRIVATE -O0)
target_include_directories(keel-bench-tools PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(keel-bench-tools PRIVATE keel::keel CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(keel-bench-spellings spellings/main.cpp spellings/equal_spellings.cpp spellings/time_loops.cpp)
keel_enable_warnings(keel-bench-spellings)
target_compile_options(keel-bench-spellings PRIVATE -O0)
target_include_directories(keel-bench-spellings PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel-bench-spellings PRIVATE keel::keel CLI11::CLI11)

if(TARGET keel::mpi)
  add_executable(keel-bench-ranks ranks.cpp)
  keel_enable_warnings(keel-bench-ranks)
  target_compile_options(keel-bench-ranks PRIVATE -O0)
  target_link_libraries(keel-bench-ranks PRIVATE keel::mpi CLI11::CLI11)
endif()

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_library(keel_bench_openmp SHARED peers/openmp.cpp)
  keel_enable_warnings(keel_bench_openmp)
  target_compile_features(keel_bench_openmp PRIVATE cxx_std_20)
  target_compile_options(keel_bench_openmp PRIVATE -O3 -march=native)
  target_link_libraries(keel_bench_openmp PRIVATE OpenMP::OpenMP_CXX)
  target_link_libraries(keel-bench PRIVATE keel_bench_openmp)
  target_compile_definitions(keel-bench PRIVATE KEEL_BENCH_HAS_OPENMP)
endif()

option(KEEL_BENCH_CUB "Build the benchmark's peers on CUDA, if nvcc is present" ON)
option(KEEL_BENCH_CUSPARSE "Build the cuSPARSE peer with them, if that library is present" ON)
set(KEEL_BENCH_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the CUB peers are built for; 90 is the H100")
if(KEEL_BENCH_CUB)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(KEEL_BENCH_CUB AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # cub::DeviceTransform came with CUDA 12.9.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    add_library(keel_bench_cub STATIC
      peers/cuda/cub.cu peers/cuda/cub_irregular.cu peers/cuda/pinned.cu peers/cuda/thrust.cu)
    target_include_directories(keel_bench_cub PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    set_target_properties(keel_bench_cub PROPERTIES CUDA_STANDARD 17
      CUDA_ARCHITECTURES "${KEEL_BENCH_CUDA_ARCHITECTURES}")
    target_compile_options(keel_bench_cub PRIVATE --extended-lambda --expt-relaxed-constexpr)
    target_link_libraries(keel-bench PRIVATE keel_bench_cub)
    target_compile_definitions(keel-bench PRIVATE KEEL_BENCH_HAS_CUB)

    find_package(CUDAToolkit QUIET)
    find_file(KEEL_BENCH_CUSPARSE_HEADER cusparse.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
    if(KEEL_BENCH_CUSPARSE AND KEEL_BENCH_CUSPARSE_HEADER AND TARGET CUDA::cusparse)
      target_sources(keel_bench_cub PRIVATE peers/cuda/cusparse.cu)
      target_link_libraries(keel_bench_cub PRIVATE CUDA::cusparse)
      target_compile_definitions(keel-bench PRIVATE KEEL_BENCH_HAS_CUSPARSE)
    endif()
  endif()
endif()

if(KEEL_BUILD_TESTS)
  # Every row checks all sides' results, so a small run tests them. The times are not looked at.
  function(keel_bench_test name device)
    add_test(NAME bench.${name} COMMAND keel-bench --device ${device} --log2-size 10 --rounds 1 --batch-seconds 0
      --no-python --json ${name}.json ${ARGN})
    set_tests_properties(bench.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "bench;${device}")
  endfunction()
  # The smallest class of NAS CG is too much for the interpreter.
  keel_bench_test(interpreter interpreter --exclude NAS)
  keel_bench_test(cpu cpu --exclude other:)  # Those rows compile every kernel twice.
  keel_bench_test(programs cpu --table cuda --filter 24)
  keel_bench_test(opencl opencl)
  keel_bench_test(cuda cuda)
  set_property(TEST bench.programs bench.opencl bench.cuda APPEND PROPERTY LABELS full)

  if(TARGET keel::mpi)
    foreach(workload IN ITEMS heat dot)
      keel_test_on_ranks(bench.${workload} cpu 2 full $<TARGET_FILE:keel-bench-ranks> ${workload} --log2-size 16)
    endforeach()
  endif()

  find_package(Python3 3.10 COMPONENTS Interpreter)
  if(Python3_FOUND)
    add_test(NAME bench.tables
      COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/present/present.py tables interpreter.json)
    set_tests_properties(bench.interpreter PROPERTIES FIXTURES_SETUP bench_results)
    set_tests_properties(bench.tables PROPERTIES FIXTURES_REQUIRED bench_results LABELS bench
      PASS_REGULAR_EXPRESSION "[|] saxpy [|]")
  endif()
endif()
