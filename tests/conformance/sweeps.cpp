// Stencils give the same bits whether or not several of them, or several rounds of a loop, run on one tile.
#include "conformance/sweeps.hpp"

namespace keel::test {
namespace {

TEST_CASE("rounds of a stencil agree at every boundary", "[sweep][planned]") {
  const auto step = [](auto at) { return lopsided(at); };
  for (const Boundary& boundary : {Boundary::clamp, Boundary::mirror, Boundary::wrap, Boundary::constant(0.5)}) {
    check_rounds<float>(grids, [&](auto, auto u) { return stencil(u, boundary, step); });
  }
  const auto slope = Boundary::function([](auto i, auto j) { return cast<float>(i - j); });
  check_rounds<float>(grids, [&](auto, auto u) { return stencil(u, slope, step); });
}

TEST_CASE("rounds of a stencil may use the round, the index and other arrays", "[sweep][planned][skeleton]") {
  check_merged<double, 1>({{1}, {1500}}, [](const auto& first, const auto& rounds) {
    const auto weights = sqrt(first) / 3;
    return for_loop(3, 3 + rounds, first, [&](auto round, auto u) {
      return stencil(u, Boundary::clamp, weights, Boundary::mirror,
                     [&](auto at, auto w) { return min(at(-1), at(1)) + w(2) * cast<double>(round ^ at.index()[0]); });
    });
  });
}

TEST_CASE("rounds of a stencil of rank 3 agree", "[sweep][planned]") {
  check_rounds<float, 3>({{1, 2, 3}, {19, 9, 21}, {14, 64, 256}}, [](auto, auto u) {
    return stencil(u, Boundary::wrap, [](auto at) {
      return (at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)) / 8 +
             at(0, 0, 0) / 4;
    });
  });
}

TEST_CASE("rounds of Life on bytes agree", "[sweep][planned]") {
  check_rounds<uint8_t>(grids, [](auto, auto cells) {
    return stencil(cells, Boundary::wrap, [](auto at) {
      const auto around = at(-1, -1) + at(-1, 0) + at(-1, 1) + at(0, -1) + at(0, 1) + at(1, -1) + at(1, 0) + at(1, 1);
      return cast<uint8_t>(around == 3 || (around == 2 && at(0, 0) == 1));
    });
  });
}

TEST_CASE("a loop may carry several fields, and pass one on to another", "[sweep][planned]") {
  check_merged<float>(grids, [](const auto& first, const auto& rounds) {
    return for_loop(0, rounds, std::tuple{first, first * 0.5F}, [](auto, const auto& state) {
      const auto& [now, before] = state;
      return std::tuple{stencil(now, Boundary::mirror, [](auto at) { return lopsided(at); }) - 0.25F * before, now};
    });
  });
  check_merged<float>(grids, [](const auto& first, const auto& rounds) {
    return for_loop(0, rounds, std::tuple{first, first * 0.5F}, [](auto, const auto& state) {
      const auto& [e, h] = state;
      const auto next_h = h + stencil(e, Boundary::clamp, [](auto at) { return (at(0, 1) - at(1, 0)) / 3; });
      return std::tuple{e + stencil(next_h, Boundary::wrap, [](auto at) { return (at(0, -1) - at(-1, 0)) / 3; }),
                        next_h};
    });
  });
}

TEST_CASE("an expensive producer and a chain of stencils run as one kernel", "[sweep][planned]") {
  check_merged<float>(grids, [](const auto& xs, const auto& scale) {
    const auto expensive = sqrt(xs + 1) / (xs + cast<float>(scale));
    const auto blurred = stencil(expensive, Boundary::mirror, [](auto at) { return lopsided(at); });
    return std::tuple{blurred, stencil(blurred, Boundary::constant(2), xs, Boundary::wrap, [](auto at, auto x) {
                        return cast<double>(at(-1, 0) - at(0, 1)) * cast<double>(x(1, 0));
                      })};
  });
}

TEST_CASE("a loop's arrays may depend on a scalar that it carries", "[sweep][planned]") {
  const auto fading = for_loop(0, 9, std::tuple{speckled<float>(grids.back()), 1.0F}, [](auto, const auto& state) {
    const auto& [u, rate] = state;
    const auto scale = rate;
    return std::tuple{stencil(u, Boundary::clamp, [&](auto at) { return scale * lopsided(at); }), rate * 0.5F};
  });
  CHECK(compare_with_interpreter(merged()[0], fading));
}

TEST_CASE("large grids agree with the choices that the cost rules make", "[sweep][planned][large]") {
  const auto step = [](auto, auto u) { return stencil(u, Boundary::clamp, [](auto at) { return lopsided(at); }); };
  const auto program = for_loop(0, 45, speckled<float>(Shape<2>{2501, 4000}), step);
  CHECK(compare(context().run(program), stepwise().run(program)));
}

}  // namespace
}  // namespace keel::test
