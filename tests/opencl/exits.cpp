// The end of a process that has used OpenCL. With empty caches, the driver's compiler is still at work then.
#include <cstdlib>

#include "support/cache_folder.hpp"
#include "support/catch.hpp"

namespace keel::test {
namespace {

TEST_CASE("a process ends with status 0, whatever the driver is doing", "[exit]") {
  const std::string way = GENERATE("return", "exit_on_a_thread", "static_destructor", "fork");
  CAPTURE(way);
  const CacheFolder cache;
  const Variable drivers_cache("POCL_CACHE_DIR", cache.path());
  // NOLINTNEXTLINE(bugprone-command-processor): the command is made of constants.
  CHECK(std::system(("'" KEEL_LEAVING_PROGRAM "' " + way).c_str()) == 0);
}

}  // namespace
}  // namespace keel::test
