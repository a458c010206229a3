// Whether the MPI in use can be handed CUDA memory.
#pragma once

namespace keel::detail::mpi {

/// MPI must be running. In doubt the answer is no, which only costs copies, where a wrong yes would crash.
bool is_cuda_aware();

}  // namespace keel::detail::mpi
