// Programs that a driver's optimiser has got wrong. They run with the driver's own settings, as a user's do.
#include "keel/keel.hpp"
#include "support/catch.hpp"
#include "support/device.hpp"

namespace keel::test {
namespace {

// LLVM 15's loop vectoriser dropped the store of an integer from a run of one element: see UNROLL in the prelude.
TEST_CASE("a map stores the elements after its last whole tile", "[optimiser]") {
  const auto tripled = generate(5, [](const Expr<std::int64_t>& i) { return cast<int>(i) * 3 + 1001; });
  CHECK(context().run(tripled).to_vector() == std::vector{1001, 1004, 1007, 1010, 1013});
}

}  // namespace
}  // namespace keel::test
