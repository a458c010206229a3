// Launches that are merged into one kernel, how `explain` shows them, and the strategies that keep them apart.
#include <algorithm>

#include "support/costs.hpp"

namespace keel::test {
namespace {

struct RunStatus {
  std::string plan;
  Kernels kernels;
  int64_t launches;
};

/// What a new context with this choice plans for the expression, and launches for it.
template <class X>
RunStatus outcome_with(const char* strategy, const char* choice, const X& expression) {
  const Context own = make_context({.strategies = {{strategy, choice}}});
  const std::string plan = own.explain(expression);
  read_back(own.run(expression));
  return {plan, kernels_in(plan), own.stats().kernels_launched};
}

bool is_cpu() { return context().device().backend == "cpu"; }

Array<float, 2> grid() {
  return by_position(Shape<2>{40, 100}, [](int64_t i) { return static_cast<float>(noise_below(8, i)); });
}

ArrayExpr<float, 2> blurred(const ArrayExpr<float, 2>& xs) {
  return stencil(xs, Boundary::clamp, [](auto at) { return (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4; });
}

TEST_CASE("rounds of a stencil are a sweep, unless time_tiles is off") {
  const auto loop = for_loop(0, 12, grid(), [](auto, const auto& xs) { return blurred(xs); });
  const RunStatus merged = outcome_with("time_tiles", "on", loop);
  CHECK(merged.kernels == Kernels{"sweep"});
  CHECK_THAT(merged.plan, contains("rounds at once"));
  CHECK(merged.launches <= 12 / 2);

  const RunStatus apart = outcome_with("time_tiles", "off", loop);
  CHECK(apart.kernels == Kernels{"stencil"});
  CHECK(apart.launches == 12);
}

TEST_CASE("a chain of stencils is a sweep, unless stencil_chains is off") {
  const auto chain = blurred(blurred(blurred(grid())));
  const RunStatus merged = outcome_with("stencil_chains", "on", chain);
  CHECK(merged.kernels == Kernels{"sweep"});
  CHECK(merged.launches == 1);
  const auto of_any_grid =
      context().compile([](const ArrayExpr<float, 2>& xs) { return blurred(blurred(blurred(xs))); });
  if (light_sweeps_pay()) CHECK(kernels_in(of_any_grid.explain()) == Kernels{"sweep"});

  const RunStatus apart = outcome_with("stencil_chains", "off", chain);
  CHECK(apart.kernels == Kernels(3, "stencil"));
  CHECK(apart.launches == 3);
}

TEST_CASE("a stencil that may fail or that reaches far is not swept") {
  const auto kernels_with = [](const auto& step) {
    const auto loop =
        for_loop(0, 12, fill(100, 1), [&](auto, const auto& xs) { return stencil(xs, Boundary::clamp, step); });
    return kernels_in(make_context({.strategies = {{"time_tiles", "on"}}}).explain(loop));
  };
  CHECK(kernels_with([](auto at) { return at(-16) + at(1); }) == Kernels{"map", "sweep"});
  CHECK(kernels_with([](auto at) { return at(-17) + at(1); }) == Kernels{"map", "stencil"});
  CHECK(kernels_with([](auto at) { return at(-4) / at(1); }) == Kernels{"map", "stencil"});
}

TEST_CASE("softmax is one tile program, unless tiles is off") {
  const auto xs = grid();
  const auto weights = exp(xs - replicate(max(xs, Axis{1}), Axis{1}, xs.extent(1)));
  const auto softmax = weights / replicate(sum(weights, Axis{1}), Axis{1}, xs.extent(1));
  const RunStatus merged = outcome_with("tiles", "auto", softmax);
  CHECK(merged.kernels == Kernels{"tile"});
  CHECK(merged.launches == 1);

  const RunStatus apart = outcome_with("tiles", "off", softmax);
  CHECK(apart.kernels == Kernels{"fold", "fold", "map"});
  CHECK(apart.launches >= 3);
}

TEST_CASE("a step of gradient descent reads its matrix once") {
  const Array<float, 2> xs = context().run(fill({10'000, 600}, 0.5f));
  const Array<float> weights = context().run(fill(600, 0.25f));
  CHECK(kernels_of(matmul(tanh(matmul(xs, weights)), xs)) == Kernels{"tile", "fold"});
}

TEST_CASE("a merged kernel lists its parts if its sizes depend on data") {
  const auto kept = filter(flatten(grid()), [](auto x) { return x > 2; });
  const auto smoothed = [](const auto& xs) {
    return stencil(xs, Boundary::clamp, [](auto at) { return at(-1) + at(0) + at(1); });
  };
  CHECK_THAT(context().explain(smoothed(smoothed(smoothed(kept)))), contains("sweep") && contains("part 2: stencil"));
}

TEST_CASE("histograms of one array are one kernel on a GPU, unless sibling_fusion is off") {
  const auto xs = tabulate(5000, [](int64_t i) { return noise_below(1000, i); });
  const std::tuple histograms{histogram(xs % 10, 10), histogram(xs / 50, 20), histogram(xs % 7, 7)};
  const RunStatus merged = outcome_with("sibling_fusion", "auto", histograms);
  const RunStatus apart = outcome_with("sibling_fusion", "off", histograms);
  CAPTURE(merged.plan, apart.plan);
  CHECK(std::ranges::count(apart.kernels, "permute") == 3);
  CHECK(std::ranges::count(merged.kernels, "permute") == (is_cpu() ? 3 : 1));
  CHECK(apart.launches - merged.launches == (is_cpu() ? 0 : 2));
}

TEST_CASE("with sibling_fusion off, folds and maps of one array are kernels of their own") {
  const auto xs = grid();
  const std::tuple folds{sum(xs * xs), max(abs(xs))};
  CHECK(outcome_with("sibling_fusion", "auto", folds).kernels == Kernels{"fold"});
  CHECK(outcome_with("sibling_fusion", "off", folds).kernels == Kernels{"fold", "fold"});

  const std::tuple maps{xs + 1, xs * 2};
  CHECK(outcome_with("sibling_fusion", "auto", maps).launches == 1);
  CHECK(outcome_with("sibling_fusion", "off", maps).launches == 2);
}

TEST_CASE("a transpose goes tile by tile, and on a GPU not if it is told to be direct") {
  const auto is_tiled = [](const char* choice, const auto& expression) {
    const Context own = make_context({.strategies = {{"transpose", choice}}});
    return own.explain(expression).find("tile by tile") != std::string::npos;
  };
  CHECK(is_tiled("auto", transpose(grid()) + 1));
  CHECK_FALSE(is_tiled("auto", grid() + 1));
  if (!is_cpu()) CHECK_FALSE(is_tiled("direct", transpose(grid()) + 1));
}

TEST_CASE("a loop's rounds are alike unless the host needs its index") {
  const auto plan_of = [](const auto& step) { return context().explain(for_loop(0, 100, grid(), step)); };
  CHECK_THAT(plan_of([](auto, const auto& xs) { return reverse(xs) + 1; }), contains("rounds are alike"));
  CHECK_THAT(plan_of([](auto i, const auto& xs) {
               return xs + sum(sort(slice(flatten(grid()), Range{0, i})));
             }),
             !contains("rounds are alike"));
}

}  // namespace
}  // namespace keel::test
