// Work that several results need: repeated if it is cheap, stored if it is expensive, and done in one pass if it can
// be.
#include <algorithm>

#include "support/costs.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 1 << 18;
constexpr int64_t array_bytes = n * sizeof(float);
const std::plus<> add;

Array<float> line() { return Array(std::vector<float>(n, 1)); }

Expr<float> expensive(const Expr<float>& x) {
  return for_loop(0, 8, x, [](auto, auto y) { return exp(sin(y)) + log(y + 2); });
}

TEST_CASE("maps over one index space are one kernel with several outputs") {
  const auto xs = line();
  const auto shared = map(xs, expensive);
  CHECK(kernels_of(xs + 1, xs * 2) == Kernels{"map"});
  CHECK(kernels_of(shared, shared + 1, shared * shared) == Kernels{"map"});
}

TEST_CASE("folds of one array are one kernel") {
  const auto xs = line();
  CHECK(kernels_of(sum(xs * xs), max(abs(xs)), count(xs > 0)) == Kernels{"fold"});
}

TEST_CASE("a collective that two results use runs once") {
  const auto scanned = inclusive_scan(line(), add);
  CHECK(std::ranges::count(kernels_of(reverse(scanned), sum(scanned)), "scan") == 1);
}

TEST_CASE("a cheap producer of two kernels is repeated, not stored") {
  const auto ys = line() * 2;
  const auto spread = max(ys - min(ys));
  CHECK(kernels_of(spread) == Kernels{"fold", "fold"});
  CHECK(cost_of(spread).peak_bytes < array_bytes * 3 / 2);
}

TEST_CASE("an expensive producer is stored, not repeated for each neighbour or each row") {
  const auto ys = map(line(), expensive);
  const auto smoothed = stencil(ys, Boundary::clamp, [](auto at) { return at(-2) + at(-1) + at(0) + at(1) + at(2); });
  CHECK(kernels_of(smoothed) == Kernels{"map", "stencil"});
  CHECK(kernels_of(replicate(ys, Axis{0}, 100) * 2) == Kernels{"map", "map"});
}

TEST_CASE("a fold's result goes straight to the kernel that uses it") {
  const auto xs = line();
  CHECK(kernels_of(xs / sum(xs * xs)) == Kernels{"fold", "map"});
}

TEST_CASE("a value squared 100 times is one kernel") {
  ArrayExpr<float> e = line();
  for (int k = 0; k < 100; ++k) e = e * e;
  CHECK(kernels_of(e) == Kernels{"map"});
}

TEST_CASE("a loop's body is planned once, and launches at most one kernel a round") {
  const auto step = [](auto, auto u) { return stencil(u, Boundary::wrap, [](auto at) { return at(-1) + at(1); }) / 2; };
  const auto looped = for_loop(0, 10, line(), step);
  CHECK(kernels_of(looped).size() == 1);
  CHECK(cost_of(looped).kernels_launched <= 10);
}

TEST_CASE("a chain of stencils has no more kernels than stencils") {
  ArrayExpr<float> u = line();
  for (int k = 0; k < 30; ++k) u = stencil(u, Boundary::clamp, [](auto at) { return at(-1) + at(1); });
  const Kernels kernels = kernels_of(u);
  CHECK(!kernels.empty());
  CHECK(kernels.size() <= 30);
}

TEST_CASE("a scatter into an array that nothing else needs does not copy it") {
  const auto written = scatter(inclusive_scan(line(), add), Array<int>{3}, Array<float>{0});
  CHECK(cost_of(written).peak_bytes < array_bytes * 5 / 2);
}

TEST_CASE("explain names the source lines of what was fused, and runs nothing") {
  const Context own = make_context();
  const auto [squares, first_line] = std::pair{line() * line(), __LINE__};
  const auto [total, second_line] = std::pair{sum(squares), __LINE__};
  const std::string plan = own.explain(total);
  CHECK_THAT(plan, contains("sharing.cpp:" + std::to_string(first_line)));
  CHECK_THAT(plan, contains("sharing.cpp:" + std::to_string(second_line)));
  CHECK(own.stats().kernels_launched == 0);
}

}  // namespace
}  // namespace keel::test
