# The CPU back end. Its threads are the library's, so the compiler that it finds at run time needs no OpenMP.
find_package(OpenMP QUIET COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "Keel: this compiler has no OpenMP, so there is no cpu device. For clang, install libomp-dev.")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(keel PRIVATE ${sources})
target_compile_definitions(keel PRIVATE KEEL_HAS_CPU)
target_link_libraries(keel PRIVATE OpenMP::OpenMP_CXX)
