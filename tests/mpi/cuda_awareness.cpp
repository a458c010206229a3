// Whether MPI is handed device memory.
#include "mpi/communicator.hpp"
#include "mpi/ranks.hpp"
#include "support/environment.hpp"

/// As in an Open MPI 4 that was built with CUDA, whatever its settings. It holds for all tests of this program.
extern "C" int MPIX_Query_cuda_support() { return 1; }  // NOLINT(readability-identifier-naming): Open MPI's name

namespace keel::test {
namespace {

TEST_CASE("an MPI that was built with CUDA gets device memory only if that is switched on") {
  const bool is_on = detail::environment("OMPI_MCA_opal_cuda_support") == "1";
  CHECK(detail::mpi::ranks_of(context())->takes_cuda_memory() == is_on);
}

}  // namespace
}  // namespace keel::test
