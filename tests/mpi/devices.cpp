// Which device a rank opens, and what it loads to find it.
#include "mpi/ranks.hpp"

namespace keel::test {
namespace {

TEST_CASE("a rank on the CPU loads no other back end's driver", "[.][drivers]") {
  REQUIRE(context().device().backend == "cpu");
  const std::string mapped = content_of("/proc/self/maps");
  CHECK_THAT(mapped, contains("libmpi"));
  for (const char* driver : {"libcuda", "libOpenCL"}) {
    CAPTURE(driver);
    CHECK(mapped.find(driver) == std::string::npos);
  }
}

TEST_CASE("the ranks of a machine take the best devices in turn, unless one is named", "[.][turns]") {
  const DeviceInfo& own = context().device();
  std::vector<DeviceInfo> alike = devices();
  std::erase_if(alike, [&](const DeviceInfo& device) { return device.backend != own.backend; });
  CHECK(own.is_gpu == alike.at(0).is_gpu);
  std::erase_if(alike, [&](const DeviceInfo& device) { return device.is_gpu != own.is_gpu; });
  CHECK(own.id == alike.at(static_cast<std::size_t>(own_rank()) % alike.size()).id);
  CHECK(make_context({.device = alike.back().id}).device().id == alike.back().id);
}

}  // namespace
}  // namespace keel::test
