# The one example that nvcc compiles, which is slow.
option(KEEL_EXAMPLE_THRUST "Build the example that mixes Keel with Thrust, if nvcc is present" ON)
set(KEEL_EXAMPLE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the Thrust example is built for; 90 is the H100")
get_property(has_cuda GLOBAL PROPERTY KEEL_HAS_CUDA)
if(NOT KEEL_EXAMPLE_THRUST OR NOT has_cuda)
  return()
endif()

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  return()
endif()
enable_language(CUDA)
# Keel's headers need C++20, which came with CUDA 12.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  return()
endif()

add_executable(thrust_interop thrust_interop.cu)
set_target_properties(thrust_interop PROPERTIES CUDA_ARCHITECTURES "${KEEL_EXAMPLE_CUDA_ARCHITECTURES}")
target_compile_options(thrust_interop PRIVATE -std=c++20)  # CUDA_STANDARD 20 would need CMake 3.25.2.
target_link_libraries(thrust_interop PRIVATE keel::keel)
if(KEEL_BUILD_TESTS)
  add_test(NAME example.thrust_interop.cuda COMMAND thrust_interop)
  set_tests_properties(example.thrust_interop.cuda PROPERTIES SKIP_RETURN_CODE 77 LABELS "example;cuda;full")
endif()
