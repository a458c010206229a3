// Element-wise work and rearrangements are computed inside the kernel that reads them.
#include <algorithm>

#include "support/costs.hpp"

namespace keel::test {
namespace {

constexpr int64_t side = 512;
constexpr int64_t n = side * side;
constexpr int64_t array_bytes = n * sizeof(float);
const std::plus<> add;

Array<float> line() { return Array(std::vector<float>(n, 1)); }
Array<float, 2> square() { return {{side, side}, std::vector<float>(n, 1)}; }

/// Whether a run stores less than one array more than the `arrays` that its inputs and results amount to.
template <class X>
bool stores_only(int64_t arrays, const X& expression) {
  const int64_t peak = cost_of(expression).peak_bytes;
  UNSCOPED_INFO("the peak is " << peak << " bytes, and one array has " << array_bytes);
  return peak < arrays * array_bytes + array_bytes / 2;
}

TEST_CASE("a chain of maps is one kernel and one launch") {
  const auto xs = line();
  const auto chain = select(xs > 0, sqrt(xs * 2 + line()), cast<float>(iota(n)));
  CHECK(kernels_of(chain) == Kernels{"map"});
  CHECK(cost_of(chain).kernels_launched == 1);
  CHECK(stores_only(3, chain));
}

TEST_CASE("rearrangements fuse into the map that reads them") {
  const auto xs = line();
  const auto row = slice(xs, Range{0, n, side});
  CHECK(kernels_of(reverse(xs * 2) + 1) == Kernels{"map"});
  CHECK(kernels_of(roll(xs + 1, 3) * 2) == Kernels{"stencil"});
  CHECK(kernels_of(transpose(reshape(xs + 1, {side, side})) * replicate(row, Axis{0}, side)) == Kernels{"map"});
  CHECK(kernels_of(concatenate(xs + 1, pad(row, 1, 1, Boundary::wrap)) * 2) == Kernels{"map"});
  CHECK(kernels_of(gather(xs, iota(n) / 2) + 1) == Kernels{"map"});
  CHECK(kernels_of(zip_with(xs + 1, row, add)) == Kernels{"map"});
}

TEST_CASE("a view of a stored array needs no kernel") {
  const auto xs = line();
  CHECK(kernels_of(reshape(xs, {side, side})).empty());
  CHECK(kernels_of(unzip(zip(xs, xs))).empty());
  CHECK(cost_of(flatten(square())).kernels_launched == 0);
}

TEST_CASE("a producer fuses into a fold") {
  const auto xs = square();
  CHECK(kernels_of(sum(xs * square())) == Kernels{"fold"});
  CHECK(kernels_of(max(abs(xs), Axis{1})) == Kernels{"fold"});
  CHECK(kernels_of(argmin(xs * xs, Axis{0})) == Kernels{"fold"});
  CHECK(kernels_of(variance(xs + 1)) == Kernels{"fold"});
  CHECK(stores_only(1, sum(xs * xs, Axis{0})));
}

TEST_CASE("a product of a matrix and a replicated vector stores neither") {
  const auto product = sum(square() * replicate(Array(std::vector<float>(side, 1)), Axis{0}, side), Axis{1});
  CHECK(kernels_of(product) == Kernels{"fold"});
  CHECK(stores_only(1, product));
}

TEST_CASE("a gather fuses into a segmented fold") {
  const auto offsets = tabulate(side + 1, [](int64_t k) { return k * side; });
  const auto indices = Array(std::vector<int>(n, 1));
  const auto product = sum(line() * gather(Array<float>{1, 2}, indices), Segments::from_offsets(offsets));
  CHECK(std::ranges::count(kernels_of(product), "segmented fold") == 1);
  CHECK(stores_only(2, product));
}

TEST_CASE("a producer fuses into a scan") {
  const auto scanned = inclusive_scan(reverse(line()) * 2, add);
  CHECK(kernels_of(scanned) == Kernels{"scan"});
  CHECK(stores_only(2, scanned));
}

TEST_CASE("targets and values fuse into a permute") {
  const auto xs = line();
  const auto counts = histogram(cast<int>(xs * 3), 16);
  const auto sums = permute(
      Array<float>{0, 0}, xs * xs, [](auto i) { return i % 2; }, add);
  CHECK(std::ranges::count(kernels_of(counts), "permute") == 1);
  CHECK(std::ranges::count(kernels_of(sums), "permute") == 1);
  CHECK(stores_only(1, counts));
  CHECK(stores_only(1, sums));
}

TEST_CASE("a cheap producer fuses into a stencil") {
  const auto slopes = stencil(square() * 2, Boundary::clamp, [](auto at) { return at(0, 1) - at(0, -1); });
  CHECK(kernels_of(slopes) == Kernels{"stencil"});
  CHECK(stores_only(2, slopes));
}

TEST_CASE("a field that no result needs is not computed") {
  const auto xs = line();
  const auto pairs = zip(xs + 1, inclusive_scan(xs, add));
  CHECK(kernels_of(get<0>(unzip(pairs))) == Kernels{"map"});
}

TEST_CASE("a map fuses onto the result of a fold, a scan or a stencil") {
  const auto xs = square();
  CHECK(kernels_of(sqrt(sum(xs * xs, Axis{1})) + 1) == Kernels{"fold"});
  CHECK(kernels_of(unit(sqrt(sum(xs * xs)))) == Kernels{"fold"});
  CHECK(kernels_of(mean(xs, Axis{0})) == Kernels{"fold"});
  CHECK(kernels_of(inclusive_scan(xs, Axis{0}, add) / xs) == Kernels{"scan"});
  CHECK(kernels_of(inclusive_scan(xs, add) / xs).size() == 1);
  CHECK(kernels_of(stencil(xs, Boundary::wrap, [](auto at) { return at(1, 0); }) * xs) == Kernels{"stencil"});
  CHECK(stores_only(2, inclusive_scan(xs, add) / xs));
}

}  // namespace
}  // namespace keel::test
