# The CUDA back end needs only the toolkit's headers to build. With nvcc it also has CUB's kernels.
find_package(CUDAToolkit QUIET)
if(NOT CUDAToolkit_FOUND)
  message(STATUS "Keel: no CUDA toolkit, so no cuda device")
  return()
endif()
if(CUDAToolkit_VERSION VERSION_LESS 12.0)
  message(WARNING "Keel: the CUDA toolkit is ${CUDAToolkit_VERSION} and Keel needs 12.0 or later, so there is no cuda "
    "device. CUDAToolkit_ROOT names another toolkit.")
  return()
endif()
find_path(nvrtc_folder nvrtc.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(NOT nvrtc_folder)
  message(WARNING "Keel: the CUDA toolkit lacks nvrtc.h, so there is no cuda device. Install its NVRTC package.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(keel PRIVATE ${sources})
target_include_directories(keel SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(keel PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(keel PRIVATE KEEL_HAS_CUDA KEEL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
set_property(GLOBAL PROPERTY KEEL_HAS_CUDA TRUE)

# The libraries themselves are opened at run time.
foreach(library IN ITEMS "CUBLAS;cublasLt.h" "CUFFT;cufftXt.h" "CUSOLVER;cusolverDn.h")
  list(POP_FRONT library name header)
  find_path(${name}_folder ${header} PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
  if(${name}_folder)
    target_compile_definitions(keel PRIVATE KEEL_HAS_${name})
  else()
    message(STATUS "Keel: the CUDA toolkit lacks ${header}, so Keel's own slower kernels take that library's place")
  endif()
endforeach()

option(KEEL_WITH_CUB "Precompile CUB's reductions and sorts, if nvcc is there" ON)
set(KEEL_CUB_ARCHITECTURES "" CACHE STRING
  "The compute capabilities to precompile CUB for, such as 80;90. If empty, every generation that nvcc knows.")
if(NOT KEEL_WITH_CUB)
  return()
endif()

# nvcc refuses a host compiler that is newer than itself, and some toolkits come without CUB.
set(cub_folder ${PROJECT_SOURCE_DIR}/kernels/cuda)
set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/kernels)
execute_process(COMMAND ${nvcc} -E ${cub_folder}/cub_reduce.cu RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE reason)
if(NOT status EQUAL 0)
  message(WARNING "Keel: nvcc is missing or cannot compile CUB, so sorts on CUDA will be slower.\n${reason}")
  return()
endif()

# Machine code also runs on the later GPUs of its generation, which share all but the last digit.
set(architectures ${KEEL_CUB_ARCHITECTURES})
if(NOT architectures)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(SORT known COMPARE NATURAL)
  set(next_generation 70)
  foreach(capability IN LISTS known)
    if(capability GREATER_EQUAL next_generation)
      list(APPEND architectures ${capability})
      math(EXPR next_generation "(${capability} / 10 + 1) * 10")
    endif()
  endforeach()
endif()
list(SORT architectures COMPARE NATURAL)
list(TRANSFORM architectures REPLACE "^(.+)$" "-gencode=arch=compute_\\1,code=sm_\\1" OUTPUT_VARIABLE targets)
# For a later generation, the driver compiles the PTX of the newest.
list(GET architectures -1 newest)
list(APPEND targets -gencode=arch=compute_${newest},code=compute_${newest})
message(STATUS "Keel: CUB for compute capabilities ${architectures}, and as PTX for later ones")

# Plain objects need no CUDA language in the user's project, which enable_language would force on it.
set(cub_objects)
foreach(name IN ITEMS cub_sort cub_reduce)
  list(APPEND cub_objects ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${nvcc} -O2 --fmad=false ${targets} -Xcompiler=-fPIC -Xfatbin=-compress-all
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
