// Whether MPI is handed device memory.
#include "mpi/communicator.hpp"
#include "mpi/ranks.hpp"
#include "support/environment.hpp"

// All tests of this program run as if Open MPI 4 had been built with CUDA, and started for any use of threads.
// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" int MPIX_Query_cuda_support() { return 1; }

extern "C" int MPI_Init_thread(int* argc, char*** argv, int /*required*/, int* provided) {
  return PMPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, provided);
}
// NOLINTEND(readability-identifier-naming)

namespace keel::test {
namespace {

TEST_CASE("an MPI that was built with CUDA gets device memory only if that is switched on") {
  const bool is_on = detail::environment("OMPI_MCA_opal_cuda_support") == "1";
  CHECK(detail::mpi::ranks_of(context())->takes_cuda_memory() == is_on);

  int level = 0;
  MPI_Query_thread(&level);
  CHECK(level == MPI_THREAD_MULTIPLE);
}

}  // namespace
}  // namespace keel::test
