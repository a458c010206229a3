# keel-bench. Each peer is built only where its compiler is present.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_executable(keel-bench main.cpp harness/measure.cpp harness/report.cpp harness/rows.cpp peers/python.cpp
  workloads/folds.cpp workloads/grids.cpp workloads/irregular.cpp workloads/latency.cpp workloads/maps.cpp
  workloads/nested.cpp workloads/scans.cpp workloads/selection.cpp)
keel_enable_warnings(keel-bench)
target_include_directories(keel-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(keel-bench PRIVATE keel::keel CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# Nothing in these is timed, and their headers are slow to optimise.
set_source_files_properties(main.cpp harness/report.cpp harness/rows.cpp peers/python.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
configure_file(peers/python_peer.py python_peer.py COPYONLY)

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

option(KEEL_BENCH_CUB "Build the benchmark's CUB peers, if nvcc is present" ON)
set(KEEL_BENCH_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the CUB peers are built for; 90 is the H100")
if(KEEL_BENCH_CUB)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(KEEL_BENCH_CUB AND CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  # cub::DeviceTransform came with CUDA 12.9.
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.9)
    add_library(keel_bench_cub STATIC peers/cub.cu)
    set_target_properties(keel_bench_cub PROPERTIES CUDA_STANDARD 17
      CUDA_ARCHITECTURES "${KEEL_BENCH_CUDA_ARCHITECTURES}")
    target_compile_options(keel_bench_cub PRIVATE --extended-lambda --expt-relaxed-constexpr)
    target_link_libraries(keel-bench PRIVATE keel_bench_cub)
    target_compile_definitions(keel-bench PRIVATE KEEL_BENCH_HAS_CUB)
  endif()
endif()

if(KEEL_BUILD_TESTS)
  # Every row checks both sides' results, so a small run tests them. The times are not looked at.
  foreach(device IN ITEMS interpreter cpu opencl cuda)
    add_test(NAME bench.${device} COMMAND keel-bench --device ${device} --log2-size 10 --rounds 1 --batch-seconds 0
      --no-python --json ${device}.json)
    set_tests_properties(bench.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS "bench;${device}")
  endforeach()
  set_property(TEST bench.opencl bench.cuda APPEND PROPERTY LABELS full)
endif()
