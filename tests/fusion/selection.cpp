// What filters, sorts and nested folds cost.
#include "support/costs.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 1 << 18;

Array<float> line() { return Array(std::vector<float>(n, 1)); }

TEST_CASE("a filter or partition is one kernel with its producer") {
  const auto xs = exp(line());
  const auto is_large = [](auto x) { return x > 2; };
  CHECK(kernels_of(filter(xs, is_large)) == Kernels{"filter"});
  CHECK(kernels_of(partition(xs, is_large)) == Kernels{"filter"});
  CHECK(kernels_of(unique(line())) == Kernels{"filter"});
  CHECK(cost_of(filter(xs, is_large)).peak_bytes < 9 * n);
}

TEST_CASE("what expand gives goes straight into a fold") {
  const auto many = expand(
      iota(4), [](auto) { return 4 * n; }, [](auto i, auto k) { return i + k; });
  CHECK(cost_of(sum(many)).peak_bytes < 8 * n);
}

TEST_CASE("a sort of stored integers is nothing but the sort") {
  const Array<int> keys{2, 1};
  CHECK(kernels_of(sort(keys)) == Kernels{"sort"});
  CHECK(kernels_of(sort_by_key(keys, Array{1.0, 2.0})) == Kernels{"sort"});
}

TEST_CASE("a nested fold stores nothing of the size of both its ranges") {
  const auto xs = Array(std::vector<float>(2000, 1));
  const auto all_pairs = map(xs, [&](auto x) { return sum(sin(xs * x)); });
  CHECK(kernels_of(all_pairs) == Kernels{context().device().backend == "cpu" ? "nested" : "tile"});
  CHECK(cost_of(all_pairs).peak_bytes < 100'000);
}

TEST_CASE("a GPU stages each element's own row, also beside the state of a loop") {
  const ArrayExpr<float, 2> points = context().run(fill({300, 8}, 1.0F));
  const auto moved =
      for_loop(0, 3, slice(points, Range{0, 2}, Range{}), [&](const auto& /*round*/, const auto& centres) {
        const auto distance = [&](auto p) { return sum(abs(slice(points, p, Range{}) - slice(centres, 0, Range{}))); };
        return fill({2, points.extent(1)}, sum(generate(points.extent(0), distance)));
      });
  const bool stages = context().explain(moved).find("load the rows of their elements together") != std::string::npos;
  CHECK(stages == (context().device().backend != "cpu"));
}

TEST_CASE("random numbers are not stored") { CHECK(kernels_of(sum(random_normal<float>(n, 1))) == Kernels{"fold"}); }

}  // namespace
}  // namespace keel::test
