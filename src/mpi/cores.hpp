// How the ranks of a machine share out its cores.
#pragma once

#include <mpi.h>

namespace keel::detail::mpi {

struct CoreShare {
  int rank = 0;        // Among the ranks of this machine.
  int cores = 1;       // An even share of those that any of them may use.
  int idle_cores = 0;  // Those that the launcher had, and has bound no rank to.
};

/// All ranks of the communicator call it. Open MPI binds each of one or two ranks to a single core unless it is told
/// otherwise, which suits programs without threads. That default binding is lifted here if it leaves cores idle.
CoreShare share_cores(MPI_Comm communicator);

}  // namespace keel::detail::mpi
