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

// PoCL let every thread store a result, beyond the end of the array: see REJOIN in the prelude. The threads that
// have no elements would index the table with -1.
TEST_CASE("only one thread finishes a short fold that trusts an earlier kernel", "[optimiser]") {
  const Context& device = context();
  const auto table = device.run(generate(3, [](const auto& i) { return cast<double>(i) * 10.0 + 1.0; }));
  const auto places = device.run(iota(2) + 1);
  const auto top = fold(gather(table, places), 0.0, [](const auto& a, const auto& b) { return max(a, b); });
  const auto [total, found] = device.run(sum(table), table(cast<int>(top) / 10 - 1));
  CHECK(total == 33.0);
  CHECK(found == 11.0);
}

// PoCL merged a thread's own branch with the test of the loop over the stencils, which then did not end: see REJOIN.
TEST_CASE("a chain of stencils in one tile ends", "[optimiser]") {
  const Context device = make_context({.sizes = {{"sweep_tiles.group_size", 32}, {"sweep_tiles.shared_memory", 2048}}});
  const auto ramp = device.run(cast<double>(iota(2100)));
  const auto pairs = stencil(ramp, Boundary::clamp, [](const auto& at) { return at(-3) / 7.0 + at(0); });
  const auto chain = stencil(pairs, Boundary::clamp, [](const auto& at) { return at(-1) + at(1) + at(-3); });
  REQUIRE(device.explain(chain).find("sweep") != std::string::npos);
  CHECK(device.run(chain).to_vector() == Context({.device = "interpreter"}).run(chain).to_vector());
}

}  // namespace
}  // namespace keel::test
