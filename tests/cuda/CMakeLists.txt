# Tests that call CUDA's driver themselves.
get_property(has_cuda GLOBAL PROPERTY KEEL_HAS_CUDA)
if(NOT has_cuda)
  return()
endif()
find_package(CUDAToolkit REQUIRED)
find_package(dlpack REQUIRED)

add_executable(keel_cuda_tests recording.cpp sharing.cpp user_kernels.cpp)
keel_enable_warnings(keel_cuda_tests)
target_include_directories(keel_cuda_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(keel_cuda_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(keel_cuda_tests PRIVATE keel_test_device_main dlpack::dlpack)
keel_test_on_device(cuda cuda)
