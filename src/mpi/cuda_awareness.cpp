#include "mpi/cuda_awareness.hpp"

#include <mpi.h>

#include <cstdint>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace keel::detail::mpi {
namespace {

bool claims_cuda_support() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA)
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

/// Whether this MPI has a control variable of that name, and it is not known to be on.
bool is_switched_off(const char* name) {
  int level = 0, index = 0, count = 0;
  MPI_Query_thread(&level);  // Open MPI 4 makes the level that a tool asks for the whole program's.
  if (MPI_T_init_thread(level, &level) != MPI_SUCCESS) return true;
  const bool exists = MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS;
  std::int64_t value = 0;  // Room for any type that a switch may have.
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (exists && MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count) == MPI_SUCCESS) {
    MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
  }
  MPI_T_finalize();
  return exists && value == 0;
}

}  // namespace

// Open MPI 4 claims support whenever it was built with it, even if that is off, as it is in conda-forge's by default.
bool is_cuda_aware() { return claims_cuda_support() && !is_switched_off("opal_cuda_support"); }

}  // namespace keel::detail::mpi
