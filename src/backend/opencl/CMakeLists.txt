# The OpenCL back end needs only the headers to build.
find_path(KEEL_OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT KEEL_OPENCL_INCLUDE_DIR)
  message(STATUS "Keel: no OpenCL headers, so no opencl device")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(keel PRIVATE ${sources})
target_include_directories(keel SYSTEM PRIVATE ${KEEL_OPENCL_INCLUDE_DIR})
target_compile_definitions(keel PRIVATE KEEL_HAS_OPENCL)
set_property(GLOBAL PROPERTY KEEL_HAS_OPENCL TRUE)
