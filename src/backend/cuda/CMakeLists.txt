# The CUDA back end needs only the toolkit's headers to build. With nvcc it also has CUB's kernels.
find_package(CUDAToolkit QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "Keel: no CUDA toolkit, so no cuda device")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(keel PRIVATE ${sources})
target_include_directories(keel SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(keel PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(keel PRIVATE KEEL_HAS_CUDA KEEL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
set_property(GLOBAL PROPERTY KEEL_HAS_CUDA TRUE)

option(KEEL_WITH_CUB "Precompile CUB's reductions and sorts, if nvcc is there" ON)
set(KEEL_CUB_ARCHITECTURES "80;90" CACHE STRING "The compute capabilities to precompile CUB for")
if(NOT KEEL_WITH_CUB OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  return()
endif()

# Plain objects need no CUDA language in the user's project, which enable_language would force on it.
list(TRANSFORM KEEL_CUB_ARCHITECTURES REPLACE "^(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)
set(cub_folder ${PROJECT_SOURCE_DIR}/kernels/cuda)
set(cub_objects)
foreach(name IN ITEMS cub_sort cub_reduce)
  list(APPEND cub_objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 --fmad=false ${targets}
      -Xcompiler=-fPIC -DKEEL_HAS_CUB -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/kernels
      -c ${cub_folder}/${name}.cu -o ${name}.o
    DEPENDS ${cub_folder}/${name}.cu ${cub_folder}/${name}.hpp ${cub_folder}/cub_reduce.hpp
      ${PROJECT_SOURCE_DIR}/include/keel/detail/op.hpp
    COMMENT "Compiling ${name}" VERBATIM)
endforeach()
add_library(keel_cub STATIC ${cub_objects})
set_target_properties(keel_cub PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(keel PRIVATE keel_cub CUDA::cudart_static)
target_link_options(keel PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(keel PRIVATE KEEL_HAS_CUB)
