// Sorting beside std::stable_sort, and lower_bound beside the standard one.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/checks.hpp"

namespace keel::test {
namespace {

/// For each row of `length` keys, the positions within it in sorted order.
template <class T>
std::vector<int64_t> order_of(const std::vector<T>& keys, int64_t length) {
  std::vector<int64_t> order(keys.size());
  for (int64_t row = 0; row < std::ssize(keys); row += length) {
    std::iota(order.begin() + row, order.begin() + row + length, 0);
    std::stable_sort(order.begin() + row, order.begin() + row + length,
                     [&](int64_t i, int64_t j) { return keys[row + i] < keys[row + j]; });
  }
  return order;
}

template <class T>
Array<T> sorted(std::vector<T> keys) {
  std::stable_sort(keys.begin(), keys.end());
  return Array(std::move(keys));
}

TEST_CASE("sort and sort_by_key are stable at every length", "[sort]") {
  for (const auto& [name, own] : strategies("sort")) {
    const auto f = own.compile([](ArrayExpr<uint32_t> keys) {
      return std::tuple{sort(keys), sort_by_key(keys, cast<int>(iota(keys.size())))};
    });
    for (const int64_t n : lengths()) {
      CAPTURE(name, n);
      const auto keys = values_of(n, [&](int64_t i) { return noise(noise_below(n / 2 + 1, i)); });
      const auto order = order_of(keys, n);
      CHECK(
          compare(f(Array(keys)), {sorted(keys), {sorted(keys), Array(std::vector<int>(order.begin(), order.end()))}}));
    }
  }
}

TEST_CASE("a sort spans several tiles", "[sort][skeleton]") {
  const auto keys = values_of(4000, [](int64_t i) { return static_cast<int8_t>(noise(i)); });
  CHECK(compare(strategies("sort").back().context.run(argsort(Array(keys))), Array(order_of(keys, 4000))));
}

TEMPLATE_TEST_CASE("keys of every type are sorted over their whole range", "[sort]", bool, int8_t, uint16_t, int32_t,
                   int64_t, uint64_t, half, bfloat16, float, double) {
  using Limits = std::numeric_limits<TestType>;
  auto keys = values_of(3000, [](int64_t i) {
    const auto bits = static_cast<int64_t>(uint64_t{noise(i)} << 32 | noise(i + 5000)) >> noise_below(64, i);
    return static_cast<TestType>(std::is_same_v<TestType, bool> ? bits & 1 : bits);
  });
  keys.insert(keys.end(), {Limits::max(), Limits::lowest(), Limits::min()});
  for (const auto& [name, own] : strategies("sort")) {
    CAPTURE(name);
    CHECK(compare(own.run(sort(Array(keys)), argsort(Array(keys))),
                  {sorted(keys), Array(order_of(keys, std::ssize(keys)))}));
  }
}

TEMPLATE_TEST_CASE("the zeros are equal in a sort, and every NaN comes last", "[sort]", half, float, double) {
  const Array<TestType> keys{-not_a_number, 0.0F, infinity, -0.0F, not_a_number, -infinity, 0.0F, -not_a_number, -1};
  for (const auto& [name, own] : strategies("sort")) {
    CAPTURE(name);
    CHECK(compare(own.run(argsort(keys)), {5, 8, 1, 3, 6, 2, 0, 4, 7}));
    CHECK(compare(own.run(sort(keys)),
                  {-infinity, -1, 0.0F, -0.0F, 0.0F, infinity, not_a_number, not_a_number, not_a_number}));
  }
}

TEST_CASE("each row is sorted by itself, by keys that are tuples", "[sort]") {
  using Key = std::pair<int8_t, float>;
  const auto f = context().compile([](ArrayExpr<Key, 2> keys) { return argsort(keys); });
  for (const Shape<2>& shape : matrix_shapes()) {
    CAPTURE(shape[0], shape[1]);
    const auto keys = values_of(size_of(shape), [](int64_t i) {
      return Key{noise_below(5, i) - 2, noise_below(9, -i) - 4.5F};
    });
    CHECK(compare(f({shape, keys}), {shape, order_of(keys, shape[1])}));
  }
}

TEST_CASE("long rows are sorted stably, on the chip, as two halves and by the whole device", "[sort][large]") {
  for (const int64_t length : {16'000, 16'385, 32'768, 40'001}) {
    CAPTURE(length);
    const auto keys = by_position(Shape<2>{3, length}, [](int64_t i) {
      return i % 1001 == 0 ? std::numeric_limits<float>::quiet_NaN() : static_cast<float>(noise_below(999, i) - 500);
    });
    CHECK(compare_with_interpreter(context(), sort(keys)));
    CHECK(compare_with_interpreter(context(), argsort(keys)));
  }
}

TEST_CASE("sort_by_key carries values of any kind", "[sort]") {
  const Array<int> keys{3, 1, 2, 1};
  CHECK(gives(get<1>(sort_by_key(keys, Array{true, false, true, true})), {false, true, true, true}));
  CHECK(gives(get<1>(sort_by_key(-keys, zip(keys, iota(4)))), {{3, 0}, {2, 2}, {1, 1}, {1, 3}}));
  CHECK(gives(sort(Array<int, 3>({2, 1, 2}, {4, 3, 1, 2})), {{{3, 4}}, {{1, 2}}}));
  CHECK_FAILS_HERE(ShapeError, sort_by_key(keys, Array{1, 2}));
}

TEST_CASE("lower_bound finds the position that the standard one does", "[sort]") {
  const auto f =
      context().compile([](ArrayExpr<int> in_order, ArrayExpr<int> xs) { return lower_bound(in_order, xs); });
  for (const int64_t n : lengths()) {
    CAPTURE(n);
    const auto in_order = values_of(n, [](int64_t i) { return static_cast<int>(i / 3 * 2); });
    const auto sought = [&](int64_t i) { return noise_below(n + 3, i) - 1; };
    CHECK(compare(f(Array(in_order), tabulate(100, sought)), tabulate(100, [&](int64_t i) -> int64_t {
                    return std::ranges::lower_bound(in_order, sought(i)) - in_order.begin();
                  })));
  }
}

TEST_CASE("lower_bound uses the order of a sort, in which NaN comes last", "[sort]") {
  const Array<float> xs{1, not_a_number, infinity, -0.0F, not_a_number};
  CHECK(gives(lower_bound(sort(xs), xs), {1, 3, 2, 0, 3}));
  CHECK(gives(lower_bound(sort(cast<half>(xs)), cast<half>(xs)), {1, 3, 2, 0, 3}));
  CHECK(gives(lower_bound(sort(zip(xs, -iota(5))), zip(xs, -iota(5))), {1, 4, 2, 0, 3}));
}

TEST_CASE("lower_bound takes a scalar, a tuple, or a row that depends on an element", "[sort]") {
  CHECK(gives(lower_bound(Array{1.0F, 2.0F, 4.0F}, 2.5), 2));
  CHECK(gives(lower_bound(Array<std::pair<int, int>>{{1, 5}, {2, 1}, {2, 3}}, std::pair{2, 2}), 2));
  const Array<int, 2> rows({2, 3}, {1, 2, 3, 3, 4, 5});
  CHECK(gives(generate(2, [&](auto i) { return lower_bound(slice(rows, i, Range{}), 3); }), {2, 0}));
}

TEST_CASE("sorting undoes a shuffle of millions", "[sort][large]") {
  constexpr int64_t n = 5'000'011;
  const auto shuffled = cast<int>(iota(n) * 2'654'435'761 % n);
  for (const auto& [name, own] : strategies("sort")) {
    CAPTURE(name);
    CHECK(own.run(all(sort(shuffled) == iota(n)) && all(gather(shuffled, argsort(shuffled)) == iota(n))));
  }
}

}  // namespace
}  // namespace keel::test
