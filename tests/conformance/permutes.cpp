// permute, scatter and histogram, with few and many collisions, under each strategy.
#include <algorithm>
#include <cmath>

#include "support/checks.hpp"

namespace keel::test {
namespace {

/// How many elements go to how many places.
struct Load {
  int64_t elements, places;
};

const std::vector<Load> every_load{{0, 0},           {0, 5},         {1, 1},       {33, 4},
                                   {1025, 1},        {5, 4097},      {4097, 256},  {12'289, 4096},
                                   {16'385, 12'289}, {9000, 70'000}, {100'001, 31}};
const std::vector<Load> small_load{{3000, 37}};

/// One target in eight is `skip`.
Array<int> targets_of(const Load& load) {
  return tabulate(load.elements,
                  [&](int64_t i) { return noise(~i) % 8 == 0 ? int{skip} : noise_below(load.places, i); });
}

template <class T, class Combine>
Array<T> scattered(const Array<T>& into, const Array<int>& targets, const Array<T>& values, const Combine& combine) {
  std::vector<T> result = into.to_vector();
  const std::vector<int> places = targets.to_vector();
  const std::vector<T> sent = values.to_vector();
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] != skip) result[places[i]] = static_cast<T>(combine(T{result[places[i]]}, T{sent[i]}));
  }
  return Array<T>(result);
}

/// `traced` and `expected` are one operator, in Keel and in C++.
template <class Value, class Traced, class Expected>
void check_scatter(const std::vector<Load>& loads, Value value_at, Traced traced, Expected expected) {
  using T = decltype(value_at(0));
  for (const Strategy& strategy : strategies("permute")) {
    const auto f = strategy.context.compile([&](ArrayExpr<T> into, ArrayExpr<int> targets, ArrayExpr<T> values) {
      return scatter(into, targets, values, traced);
    });
    for (const Load& load : loads) {
      CAPTURE(strategy.name, load.elements, load.places);
      const auto into = tabulate(load.places, [&](int64_t i) { return value_at(i + 1'000'000); });
      const auto targets = targets_of(load);
      const auto values = tabulate(load.elements, value_at);
      CHECK(compare(f(into, targets, values), scattered(into, targets, values, expected)));
    }
  }
}

void check_histogram(const std::vector<Load>& loads) {
  for (const Strategy& strategy : strategies("permute")) {
    const auto f = strategy.context.compile([](ArrayExpr<int> xs, Expr<int> bins) { return histogram(xs, bins); });
    for (const Load& load : loads) {
      CAPTURE(strategy.name, load.elements, load.places);
      const auto targets = targets_of(load);
      const Array<int64_t> zeros(std::vector<int64_t>(load.places, 0));
      const Array<int64_t> ones(std::vector<int64_t>(load.elements, 1));
      CHECK(compare(f(targets, load.places), scattered(zeros, targets, ones, std::plus<>{})));
    }
  }
}

using Best = std::tuple<double, int64_t, int>;

/// The least key with its owner, and a count: too wide for any atomic, and its fields depend on each other.
void check_best(const std::vector<Load>& loads) {
  const auto traced = [](Expr<Best> a, Expr<Best> b) {
    const auto first = get<0>(a) < get<0>(b) || (get<0>(a) == get<0>(b) && get<1>(a) < get<1>(b));
    return std::tuple{min(get<0>(a), get<0>(b)), select(first, get<1>(a), get<1>(b)), get<2>(a) + get<2>(b)};
  };
  const auto expected = [](const Best& a, const Best& b) {
    Best best = std::min(a, b);
    std::get<2>(best) = std::get<2>(a) + std::get<2>(b);
    return best;
  };
  check_scatter(
      loads,
      [](int64_t i) {
        return Best{noise_below(50, i * 3), i, 1};
      },
      traced, expected);
}

const auto host_min = [](auto a, auto b) { return std::min(a, b); };
const auto host_max = [](auto a, auto b) { return std::max(a, b); };

TEST_CASE("a scatter adds colliding values", "[permute][skeleton]") {
  check_scatter(small_load, noise, std::plus<>{}, std::plus<>{});
}

TEST_CASE("a histogram counts each index", "[permute][skeleton]") { check_histogram(small_load); }
TEST_CASE("a scatter combines compound values that no atomic can", "[permute][skeleton]") { check_best(small_load); }

TEST_CASE("a scatter with no collisions puts each value in its place", "[permute][skeleton]") {
  const auto places = tabulate(1500, [](int64_t i) { return i * 7 % 1500; });
  CHECK(gives(scatter(fill(1500, int64_t{-1}), places, places), tabulate(1500, [](int64_t i) { return i; })));
}

TEST_CASE("a histogram is right for few and for many bins", "[permute]") { check_histogram(every_load); }

TEST_CASE("operators with a native atomic lose no update", "[permute]") {
  check_scatter(every_load, noise, std::plus<>{}, std::plus<>{});
  check_scatter(
      every_load, [](int64_t i) { return float(noise_below(9, i * 3)); }, std::plus<>{}, std::plus<>{});
  check_scatter(
      small_load, [](int64_t i) { return double(noise(i)); }, std::plus<>{}, std::plus<>{});
  check_scatter(
      every_load, [](int64_t i) { return int(noise(i * 3)); }, minimum{}, host_min);
  check_scatter(
      small_load, [](int64_t i) { return uint64_t{noise(i)} << 32; }, maximum{}, host_max);
  check_scatter(small_load, noise, std::bit_xor<>{}, std::bit_xor<>{});
}

TEST_CASE("operators with no native atomic lose no update", "[permute]") {
  check_scatter(
      every_load, [](int64_t i) { return noise(i) | 1U; }, std::multiplies<>{}, std::multiplies<>{});
  check_scatter(
      small_load, [](int64_t i) { return float(noise_below(2001, i * 3) - 1900); }, maximum{}, host_max);
}

TEST_CASE("combining narrow elements leaves their neighbours alone", "[permute]") {
  check_scatter(
      every_load, [](int64_t i) { return uint8_t(noise(i * 3)); }, std::plus<>{}, std::plus<>{});
  check_scatter(
      small_load, [](int64_t i) { return int16_t(noise(i * 3)); }, minimum{}, host_min);
  check_scatter(
      small_load, [](int64_t i) { return noise(i * 3) % 100 == 0; }, std::logical_or<>{}, std::logical_or<>{});
}

TEST_CASE("compound values are combined whole, even when all go to one place", "[permute]") {
  check_best(every_load);

  const auto add_both = [](auto a, auto b) { return std::pair{get<0>(a) + get<0>(b), get<1>(a) + get<1>(b)}; };
  check_scatter(
      every_load,
      [](int64_t i) {
        return std::pair{float(i % 5), i};
      },
      add_both, add_both);

  // Complex numbers over the integers that wrap: two fields that together fit one compare-and-swap.
  const auto multiply = [](auto a, auto b) {
    return std::pair{get<0>(a) * get<0>(b) - get<1>(a) * get<1>(b), get<0>(a) * get<1>(b) + get<1>(a) * get<0>(b)};
  };
  check_scatter(
      small_load,
      [](int64_t i) {
        return std::pair{noise(i) | 1U, noise(~i) & ~1U};
      },
      multiply, multiply);
}

TEST_CASE("a NaN neither hangs a scatter nor gets lost", "[permute]") {
  const auto value_at = [](int64_t i) { return i % 500 == 250 ? not_a_number : 1.0F; };
  const auto nan_wins = [](float a, float b) { return std::isnan(a) || a > b ? a : b; };
  check_scatter({{3000, 1}, {3000, 37}}, value_at, std::multiplies<>{}, std::multiplies<>{});
  check_scatter({{3000, 1}, {3000, 37}}, value_at, maximum{}, nan_wins);
}

TEST_CASE("a place that gets no value keeps its bits, and subnormal values are added", "[permute]") {
  for (const Strategy& strategy : strategies("permute")) {
    CAPTURE(strategy.name);
    const auto result = scatter(Array<float>{-0.0F, 0}, Array<int>{1, 1}, Array<float>{1e-40F, 1e-40F}, std::plus<>{});
    CHECK(compare(strategy.context.run(result), {-0.0F, 1e-40F + 1e-40F}));
  }
}

TEST_CASE("without an operator, one whole value wins a collision", "[permute]") {
  constexpr int64_t n = 50'000;
  const auto value_at = [](int64_t i) { return std::array{i, ~i, 3 * i}; };
  const auto targets = tabulate(n, [](int64_t i) { return i % 7; });
  for (const Strategy& strategy : strategies("permute")) {
    const auto winners =
        strategy.context.run(scatter(fill(7, value_at(-1)), targets, tabulate(n, value_at))).to_vector();
    for (int64_t place = 0; place < 7; ++place) {
      CAPTURE(strategy.name, place);
      CHECK(winners[place][0] % 7 == place);
      CHECK(winners[place] == value_at(winners[place][0]));
    }
  }
}

TEST_CASE("in a deterministic context the last value wins", "[permute]") {
  const auto f = make_context({.deterministic = true})
                     .compile([](ArrayExpr<uint32_t> into, ArrayExpr<int> targets, ArrayExpr<uint32_t> values) {
                       return scatter(into, targets, values);
                     });
  for (const Load& load : every_load) {
    CAPTURE(load.elements, load.places);
    const Array<uint32_t> into(std::vector<uint32_t>(load.places, 7));
    const auto targets = targets_of(load);
    const auto values = tabulate(load.elements, [](int64_t i) { return noise(i * 3); });
    CHECK(compare(f(into, targets, values), scattered(into, targets, values, [](auto, auto last) { return last; })));
  }
}

TEST_CASE("in a deterministic context colliding float sums repeat bit for bit", "[permute]") {
  const Context repeatable = make_context({.deterministic = true});
  const auto values = tabulate(100'001, [](int64_t i) { return static_cast<float>(noise(i * 3)) / 1e9F; });
  const auto sums = scatter(fill(31, 0.0F), targets_of({100'001, 31}), values, std::plus<>{});
  const auto first = repeatable.run(sums);
  for (int again = 0; again < 10; ++again) CHECK(compare(repeatable.run(sums), first));
  CHECK(compare_with_interpreter(repeatable, sums, {.relative = 1e-4}));
}

TEST_CASE("permute sends each element where its function says, and skip on any axis drops it", "[permute]") {
  const Array<int, 2> xs({2, 3}, {1, 2, 3, 4, 5, 6});
  const auto target = [](auto i, auto j) {
    return std::tuple{select(j == 1, skip, j / 2), select(i + j == 3, skip, i)};
  };
  for (const Strategy& strategy : strategies("permute")) {
    CAPTURE(strategy.name);
    CHECK(compare(strategy.context.run(permute(fill({2, 2}, 10), xs, target, std::plus<>{})), {{11, 14}, {13, 10}}));
  }
  CHECK(gives(permute(fill(4, 0), xs, std::plus<>{}, std::plus<>{}), {1, 6, 8, 6}));
}

TEST_CASE("the targets of a matrix are tuples", "[permute]") {
  const Array<std::tuple<int, uint8_t>> targets{{1, 0}, {0, 2}, {skip, 1}};
  CHECK(gives(scatter(fill({2, 3}, 0), targets, Array<int>{7, 8, 9}), {{0, 0, 8}, {7, 0, 0}}));
}

TEST_CASE("a histogram counts indices of any rank and type", "[permute]") {
  CHECK(gives(histogram(Array<uint8_t, 2>({2, 2}, {255, 0, 255, 3}), 256),
              tabulate(256, [](int64_t k) -> int64_t { return k == 255 ? 2 : k == 0 || k == 3; })));
  CHECK(gives(histogram(Array<int>{skip, skip}, 0), {}));
}

TEST_CASE("a scatter whose values read its own target sees the old elements", "[permute]") {
  constexpr int64_t n = 20'001;
  const auto into = tabulate(n, [](int64_t i) { return i; }) * 2;
  CHECK(gives(scatter(into, n - 1 - iota(n), into), tabulate(n, [](int64_t i) { return 2 * (n - 1 - i); })));
}

TEST_CASE("an array that is scattered into can still be used afterwards", "[permute]") {
  const auto into = inclusive_scan(Array<int>{1, 2, 3}, std::plus<>{});
  CHECK(
      gives(std::tuple{scatter(into, Array<int>{1}, Array<int>{0}), into}, {Array<int>{1, 0, 6}, Array<int>{1, 3, 6}}));
  CHECK(gives(scatter(into, Array<int>{1}, Array<int>{0}) - into, {0, -3, 0}));
}

}  // namespace
}  // namespace keel::test
