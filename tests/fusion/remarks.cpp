// What `explain` says of each fusion or tiling that it misses: the reason, and the user's line.
#include "support/costs.hpp"

namespace keel::test {
namespace {

using Grid = ArrayExpr<float, 2>;

Grid blurred(const Grid& u) {
  return stencil(u, Boundary::clamp, [](auto at) { return (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4; });
}

std::string plan_of_loop(const auto& step) {
  return context().compile([&](const Grid& first) { return for_loop(0, 50, first, step); }).explain();
}

std::string at_line(int line) { return ", at remarks.cpp:" + std::to_string(line); }

TEST_CASE("explain says why a loop is not tiled in time") {
  const int line = __LINE__;
  const auto normalised = [](auto, const Grid& u) { return blurred(u) / max(u); };
  const auto turned = [](auto, const Grid& u) { return blurred(u) + reverse(u); };
  const auto checked = [](auto, const Grid& u) { return blurred(u) + cast<float>(1 / cast<int>(u)); };
  CHECK_THAT(plan_of_loop(normalised),
             contains("not tiled in time: a fold's result feeds back into the arrays" + at_line(line + 1)) &&
                 !contains("sweep"));
  CHECK_THAT(plan_of_loop(turned), contains("is not the element's own plus a small constant" + at_line(line + 2)));
  CHECK_THAT(plan_of_loop(checked),
             contains("a check may fail, and cannot be proved from the sizes" + at_line(line + 3)));
}

TEST_CASE("explain names a sweep only at sizes at which one runs") {
  const Context own = make_context();
  const auto loop = own.compile([](const Grid& first, const Expr<int>& rounds) {
    return for_loop(0, rounds, first, [](auto, const Grid& u) { return blurred(u); });
  });
  const Array<float, 2> grid = own.run(fill({1500, 1500}, 1.F));
  for (const int rounds : {1, 24}) {
    const std::string plan = loop.explain(grid, rounds);
    read_back(loop(grid, rounds));
    CAPTURE(rounds, plan);
    const bool has_swept = own.report().find("sweep") != std::string::npos;
    CHECK((plan.find("sweep") != std::string::npos) == has_swept);
    if (rounds == 1 || light_sweeps_pay()) CHECK(has_swept == (rounds > 1));
  }
}

TEST_CASE("explain says why an array is stored") {
  const Grid expensive = exp(sin(context().run(fill({50, 50}, 1.F))));
  const int line = __LINE__ - 1;
  const auto distance = [&](auto i, auto j) {
    return max(slice(expensive, i, Range{}) - slice(expensive, j, Range{}));
  };
  CHECK_THAT(context().explain(generate({50, 50}, distance)), contains("too much to compute at each" + at_line(line)));
}

}  // namespace
}  // namespace keel::test
