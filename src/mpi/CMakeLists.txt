# keel::mpi. It is a library of its own, so that only programs that use it need MPI.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
  message(STATUS "Keel: no MPI, so no keel::mpi")
  return()
endif()

add_library(keel_mpi SHARED arrays.cpp communicator.cpp context.cpp cores.cpp cuda_awareness.cpp)
add_library(keel::mpi ALIAS keel_mpi)
keel_enable_warnings(keel_mpi)
set_target_properties(keel_mpi PROPERTIES EXPORT_NAME mpi VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN)
target_include_directories(keel_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(keel_mpi PUBLIC keel::keel MPI::MPI_CXX PRIVATE fmt::fmt)
