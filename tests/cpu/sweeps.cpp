// How the rounds of a loop over a stencil are shared among trips through memory.
#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("the rounds between two exchanges of halos make two equal trips, and no short third") {
  const auto grid = by_position(Shape<2>{1024, 1024}, [](int64_t i) { return static_cast<float>(noise_below(8, i)); });
  const auto heated = for_loop(0, 32, grid, [](const auto& /*step*/, const auto& now) {
    return stencil(now, Boundary::clamp, [](const auto& at) {
      return at(0, 0) + 0.125F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0));
    });
  });
  const Context tiled = make_context(), stepwise = make_context({.strategies = {{"time_tiles", "off"}}});
  CHECK(compare(tiled.run(heated), stepwise.run(heated)));
  CHECK(tiled.stats().kernels_launched == 2);
}

}  // namespace
}  // namespace keel::test
