// Which device a context takes when none is named, and what it says of those that it passes over.
#include "keel/keel.hpp"
#include "support/warnings.hpp"

namespace keel::test {
namespace {

/// What two contexts say, as both take the CPU.
std::vector<std::string> warnings_on_the_way_to_the_cpu() {
  return warnings_of([] {
    CHECK(Context().device().id == "cpu:0");
    CHECK(Context().device().id == "cpu:0");
  });
}

void check_cuda_is_refused_for(const std::string& reason) {
  const std::vector<std::string> warnings = warnings_on_the_way_to_the_cpu();
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], contains("not using cuda") && contains(reason));
  CHECK_THROWS_WITH(Context({.device = "cuda"}), contains(reason));
}

TEST_CASE("a machine with no GPU gets no warning", "[no_gpu]") { CHECK(warnings_on_the_way_to_the_cpu().empty()); }

TEST_CASE("a CUDA driver of an earlier major version is warned of once", "[old_driver]") {
  check_cuda_is_refused_for("the driver supports CUDA 11.4");
}

TEST_CASE("a CUDA driver that fails to start is warned of once", "[failing_start]") {
  check_cuda_is_refused_for("a mock failure");
}

TEST_CASE("a GPU that is too old is warned of once", "[old_gpu]") { check_cuda_is_refused_for("capability 61"); }

TEST_CASE("an OpenCL GPU without doubles is used only if it is asked for", "[no_doubles]") {
  CHECK(run(mean(Array<int>{1, 2, 6})) == 3);
  CHECK(devices().at(0).id == "cpu:0");
  CHECK(devices().at(1).id == "opencl:0");
  CHECK(Context({.device = "opencl"}).device().id == "opencl:0");
}

TEST_CASE("an OpenCL GPU that has every feature comes before one that does not", "[second_is_complete]") {
  CHECK(devices().at(0).id == "opencl:1");
  CHECK(Context().device().id == "opencl:1");
  CHECK(Context({.device = "opencl"}).device().id == "opencl:1");
}

}  // namespace
}  // namespace keel::test
