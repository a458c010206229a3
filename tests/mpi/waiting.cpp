// Ranks that are late or have left, and ranks that Open MPI has bound. Each case needs a launch of its own.
#include <sched.h>

#include <thread>

#include "mpi/ranks.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

TEST_CASE("a read that waits 30 s for the other ranks says where, and then goes on", "[.][late]") {
  const auto xs = context().run(iota(100'000));
  if (own_rank() != 0) std::this_thread::sleep_for(std::chrono::seconds(33));
  const int line = __LINE__ + 1;
  const auto warnings = warnings_of([&] { CHECK(xs.to_vector().back() == 99'999); });
  REQUIRE(warnings.size() == (own_rank() == 0 ? 1 : 0));
  if (own_rank() == 0) CHECK_THAT(warnings[0], contains(place(__FILE__, line)) && contains("keel::mpi::whole"));
}

TEST_CASE("a rank is told when another has reached the end of its World", "[.][leaving]") {
  if (own_rank() != 0) return;
  CHECK_THAT(message_of<UsageError>([] { evaluate(sum(iota(99))); }), contains("Rank 1 is at the end of its World"));
}

int own_cores() {
  cpu_set_t cores;
  REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
  return CPU_COUNT(&cores);
}

TEST_CASE("a rank that is bound by default gets the cores of its launcher", "[.][default_binding]") {
  REQUIRE(!setting("OMPI_MCA_orte_bound_at_launch").empty());
  CHECK(context().run(sum(iota(100'000))) == 4'999'950'000);
  CHECK(own_cores() == std::stoi(setting("KEEL_TEST_CORES")));
}

TEST_CASE("a binding that was asked for stays", "[.][own_binding]") {
  CHECK(context().run(sum(iota(100'000))) == 4'999'950'000);
  CHECK(own_cores() == 1);
}

}  // namespace
}  // namespace keel::test
