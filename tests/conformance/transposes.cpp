// Maps that read across rows give the same values whether or not they go tile by tile.
#include "support/checks.hpp"

namespace keel::test {
namespace {

/// A GPU's tiles have a side of 32, and serve extents from 8. The CPU's have one of 64, 128 or 256.
const std::vector<Shape<2>> shapes{{0, 9},   {1, 1},   {7, 40},  {8, 8},   {40, 7},    {9, 31},    {32, 32},
                                   {31, 33}, {33, 64}, {65, 63}, {1, 300}, {129, 127}, {255, 257}, {256, 513}};

/// Differs between neighbours, and in every byte of a wide type.
template <class T>
T element(int64_t i, int64_t j) {
  const int64_t place = i * 1000 + j;
  return static_cast<T>(uint64_t{noise(place)} << 32 | noise(~place));
}

template <class T>
void check_transposes(const std::vector<Shape<2>>& sizes) {
  for (const Strategy& strategy : strategies("transpose")) {
    const auto f = strategy.context.compile([](const ArrayExpr<T, 2>& xs) { return transpose(xs); });
    for (const Shape<2>& shape : sizes) {
      CAPTURE(strategy.name, shape[0], shape[1]);
      const auto expected = tabulate(Shape<2>{shape[1], shape[0]}, [](auto i, auto j) { return element<T>(j, i); });
      CHECK(compare(f(tabulate(shape, element<T>)), expected));
    }
  }
}

TEST_CASE("a transpose fills whole and partial tiles", "[transpose][planned][skeleton]") {
  check_transposes<float>({{33, 40}});
}

TEMPLATE_TEST_CASE("a transpose is right on both sides of every tile's edge", "[transpose][planned]", uint8_t, int16_t,
                   float, uint64_t) {
  check_transposes<TestType>(shapes);
}

TEST_CASE("a map may read some arrays across rows and others along them", "[transpose][planned]") {
  const auto mix = [](const ArrayExpr<uint8_t, 2>& bytes, const ArrayExpr<double, 2>& reals,
                      const ArrayExpr<int16_t, 2>& along) {
    const auto rows = generate(along.shape(), [](auto i, auto) { return cast<int>(i); });
    return std::tuple{cast<int>(transpose(bytes)) * cast<int>(along) + rows, transpose(reals * 2)};
  };
  for (const Strategy& strategy : strategies("transpose")) {
    const auto f = strategy.context.compile(mix);
    for (const Shape<2>& shape : shapes) {
      CAPTURE(strategy.name, shape[0], shape[1]);
      const Shape<2> turned{shape[1], shape[0]};
      const auto [products, doubled] =
          f(tabulate(turned, element<uint8_t>), tabulate(turned, element<double>), tabulate(shape, element<int16_t>));
      CHECK(compare(products, tabulate(shape, [](auto i, auto j) {
                      return element<uint8_t>(j, i) * element<int16_t>(i, j) + static_cast<int>(i);
                    })));
      CHECK(compare(doubled, tabulate(shape, [](auto i, auto j) { return element<double>(j, i) * 2; })));
    }
  }
}

TEST_CASE("a map may transpose more arrays than there are tiles for", "[transpose][planned]") {
  constexpr int arrays = 6;
  ArrayExpr<uint64_t, 2> mixed = fill({35, 67}, uint64_t{0});
  for (int k = 0; k < arrays; ++k)
    mixed =
        mixed * 3 + transpose(tabulate(Shape<2>{67, 35}, [&](auto i, auto j) { return element<uint64_t>(i + k, j); }));
  const auto expected = tabulate(Shape<2>{35, 67}, [](auto i, auto j) {
    uint64_t total = 0;
    for (int k = 0; k < arrays; ++k) total = total * 3 + element<uint64_t>(j + k, i);
    return total;
  });
  for (const Strategy& strategy : strategies("transpose")) {
    CAPTURE(strategy.name);
    CHECK(compare(strategy.context.run(mixed), expected));
  }
}

TEST_CASE("every plane of a volume is transposed, whichever axes it lies on", "[transpose][planned]") {
  const auto code = [](int64_t i, int64_t j, int64_t k) { return static_cast<int>((i * 1000 + j) * 1000 + k); };
  for (const Strategy& strategy : strategies("transpose")) {
    const auto planes = strategy.context.compile([](const ArrayExpr<int, 3>& xs) {
      return transpose(xs, {0, 2, 1}) + 1;
    });
    const auto turned = strategy.context.compile([](const ArrayExpr<int, 3>& xs) {
      return transpose(xs, {1, 2, 0}) + 1;
    });
    for (const auto& [a, b, c] :
         std::vector<Shape<3>>{{1, 32, 32}, {3, 33, 9}, {9, 3, 65}, {35, 8, 31}, {2, 257, 40}}) {
      CAPTURE(strategy.name, a, b, c);
      const auto xs = tabulate(Shape<3>{a, b, c}, code);
      CHECK(
          compare(planes(xs), tabulate(Shape<3>{a, c, b}, [&](auto i, auto k, auto j) { return code(i, j, k) + 1; })));
      CHECK(
          compare(turned(xs), tabulate(Shape<3>{b, c, a}, [&](auto j, auto k, auto i) { return code(i, j, k) + 1; })));
    }
  }
}

}  // namespace
}  // namespace keel::test
