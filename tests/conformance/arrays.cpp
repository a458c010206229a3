// Arrays on the host: making them, reading them, and how long their values live.
#include <span>
#include <sstream>

#include "support/checks.hpp"

namespace keel::test {
namespace {

TEST_CASE("an array holds its values in row-major order", "[arrays]") {
  const Array<int, 2> stored({2, 3}, {1, 2, 3, 4, 5, 6});
  for (const Array<int, 2>& xs : {stored, context().run(stored), context().run(stored * 1)}) {
    CHECK(xs.shape() == Shape<2>{2, 3});
    CHECK(xs.extent(0) == 2);
    CHECK(xs.extent(-1) == 3);
    CHECK(xs.size() == 6);
    CHECK(xs.at(1, 0) == 4);
    CHECK(xs.to_vector() == std::vector{1, 2, 3, 4, 5, 6});
  }
}

TEST_CASE("the outer braces of an array are its axes", "[arrays]") {
  CHECK(compare(Array<int, 2>{{1, 2}, {3, 4}}, Array<int, 2>({2, 2}, {1, 2, 3, 4})));
  CHECK(compare(Array<float, 3>{{{1, 2}}, {{3, 4}}}, Array<float, 3>({2, 1, 2}, {1, 2, 3, 4})));
  CHECK(Array<std::pair<int, bool>, 2>{{{1, true}, {2, false}}}.at(0, 1) == std::pair{2, false});
  CHECK(Array<int, 3>{{}, {}}.shape() == Shape<3>{2, 0, 0});
  CHECK_FAILS_HERE(ShapeError, Array<int, 2>{{2, 2}, {1, 2, 3, 4}});
  CHECK_FAILS_HERE(ShapeError, Array<int, 3>{{{1}, {2}}, {{3}, {4, 5}}});
}

TEST_CASE("a default array is empty", "[arrays]") {
  CHECK(Array<float, 2>().shape() == Shape<2>{0, 0});
  CHECK(gives(sum(Array<float>()), 0.0F));
}

TEST_CASE("an array prints as nested lists", "[arrays]") {
  std::ostringstream out;
  out << context().run(reshape(iota(4), {2, 2})) << " " << Array<int8_t>{-1, 65} << " " << Array<int>{};
  CHECK(out.str() == "[[0, 1], [2, 3]] [-1, 65] []");
}

TEST_CASE("an array copies a span, and a vector that is not an rvalue", "[arrays]") {
  std::vector<int> values{1, 2};
  const Array<int> from_span{std::span<const int>(values)};
  const Array<int> from_vector(values);
  const Array<int, 2> shaped({2, 1}, std::span<const int>(values));
  values.assign({0, 0});
  CHECK(gives(from_span + from_vector + flatten(shaped), {3, 6}));
}

TEST_CASE("an array made from a temporary keeps its values until the device has them", "[arrays]") {
  constexpr int64_t n = 300'001;
  std::vector<Array<int>> results;
  results.reserve(8);
  for (int k = 0; k < 8; ++k) results.push_back(context().run(Array<int>(std::vector<int>(n, k)) + 1));
  for (int k = 0; k < 8; ++k) CHECK(compare(results[k], Array<int>(std::vector<int>(n, k + 1))));
}

TEST_CASE("an array is not changed by what is computed from it", "[arrays]") {
  const Array<int> xs = context().run(Array<int>{1, 2, 3} + 1);
  CHECK(gives(scatter(xs, Array<int>{0}, Array<int>{9}), {9, 3, 4}));
  CHECK(gives(for_loop(0, 3, xs, [](auto, auto u) { return u + 1; }), {5, 6, 7}));
  CHECK(xs.to_vector() == std::vector{2, 3, 4});
}

TEST_CASE("any integer type indexes an array from scalar code", "[arrays]") {
  const Array<int, 2> xs({2, 3}, {1, 2, 3, 4, 5, 6});
  const Index<2> index{1, 2};
  CHECK(
      gives(std::tuple{xs(uint8_t{1}, std::size_t{0}), xs(Expr<int16_t>(0), Expr<uint64_t>(2)), xs(index)}, {4, 3, 6}));
}

TEST_CASE("an expression knows its shape", "[arrays]") {
  const auto xs = fill({2, 5}, 0.0);
  CHECK(gives(std::tuple{xs.shape(), xs.extent(0), xs.extent(-1), xs.size()}, {Shape<2>{2, 5}, 2, 5, 10}));
}

TEST_CASE("an array of rank 0 holds one element", "[arrays]") {
  const Array<int64_t, 0> total = context().run(unit(sum(Array<int>{1, 2, 3})));
  CHECK(total.size() == 1);
  CHECK(total.at() == 6);
  CHECK(gives(iota(2) + total(), {6, 7}));
  CHECK(context().run(total * total).at() == 36);
}

TEST_CASE("arrays have up to eight axes", "[arrays]") {
  const Shape<8> shape{2, 1, 3, 2, 1, 2, 2, 3};
  const auto digits = [](auto... index) {
    std::common_type_t<decltype(index)...> number = 0;
    ((number = number * 10 + index), ...);
    return number;
  };
  CHECK(gives(generate(shape, digits), tabulate(shape, digits)));
}

}  // namespace
}  // namespace keel::test
