#include "mpi/cores.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "mpi/communicator.hpp"
#include "support/environment.hpp"
#include "support/machine.hpp"

namespace keel::detail::mpi {
namespace {

cpu_set_t cores_of(pid_t process) {
  cpu_set_t cores{};
  sched_getaffinity(process, sizeof cores, &cores);
  return cores;
}

/// The nearest ancestor that is not itself a rank, as a script is that starts the program.
pid_t launcher() {
  for (pid_t process = getppid();;) {
    std::ifstream variables(fmt::format("/proc/{}/environ", process)), status(fmt::format("/proc/{}/status", process));
    std::string entry;
    while (std::getline(variables, entry, '\0') && !entry.starts_with("OMPI_COMM_WORLD_RANK=")) continue;
    if (!variables) return process;
    while (status >> entry && entry != "PPid:") continue;
    if (!(status >> process)) return getppid();
  }
}

/// Open MPI passes on to the ranks each option about placement that it was given.
bool is_bound_by_default() {
  return !environment("OMPI_MCA_orte_bound_at_launch").empty() &&
         variables_starting(
             {"OMPI_MCA_hwloc_base_binding_policy=", "OMPI_MCA_hwloc_base_bind_to_", "OMPI_MCA_hwloc_base_cpu_",
              "OMPI_MCA_rmaps_base_cpus_per_",
              "OMPI_MCA_rmaps_base_mapping_policy=", "OMPI_MCA_rmaps_rank_file_path=", "OMPI_MCA_orte_rankfile="})
             .empty();
}

/// The number of cores that any rank of `machine` may use.
int count_cores(MPI_Comm machine) {
  const cpu_set_t own = cores_of(0);
  cpu_set_t all{};
  check(MPI_Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, machine), "counting the cores of a machine");
  return within_quota(CPU_COUNT(&all));
}

}  // namespace

CoreShare share_cores(MPI_Comm communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  check(MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine),
        "finding the ranks of a machine");
  const std::unique_ptr<MPI_Comm, int (*)(MPI_Comm*)> frees(&machine, MPI_Comm_free);
  CoreShare share;
  int ranks = 1, members = 1, all_members = 1;
  MPI_Comm_rank(machine, &share.rank);
  MPI_Comm_size(machine, &ranks);
  MPI_Comm_size(communicator, &members);
  MPI_Comm_size(MPI_COMM_WORLD, &all_members);

  // Only a communicator of all ranks can tell that a core has none.
  const cpu_set_t of_launcher = cores_of(launcher());
  const int offered = members == all_members ? within_quota(CPU_COUNT(&of_launcher)) : 0;
  if (count_cores(machine) < offered && is_bound_by_default()) sched_setaffinity(0, sizeof of_launcher, &of_launcher);
  const int used = count_cores(machine);
  share.cores = std::clamp(used / ranks, 1, usable_cores());
  share.idle_cores = members > 1 ? std::max(offered - used, 0) : 0;
  return share;
}

}  // namespace keel::detail::mpi
