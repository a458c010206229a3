// Results whose length depends on the data: filter, partition, expand, unique and reduce_by_key.
#include <algorithm>

#include "support/checks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

template <class T, class Keep>
Array<T> kept(std::vector<T> values, const Keep& keep) {
  std::erase_if(values, [&](const T& x) { return !keep(x); });
  return Array(std::move(values));
}

TEST_CASE("filter keeps its elements in order, at every length and share", "[filter]") {
  for (const auto& [name, own] : strategies("filter")) {
    const auto f = own.compile([](ArrayExpr<uint32_t> xs, Expr<uint32_t> below) {
      return filter(xs, [&](auto x) { return x % 100 < below; });
    });
    for (const int64_t n : lengths()) {
      for (const uint32_t below : {0, 1, 50, 100}) {
        CAPTURE(name, n, below);
        const auto xs = values_of(n, noise);
        CHECK(compare(f(Array(xs), below), kept(xs, [&](uint32_t x) { return x % 100 < below; })));
      }
    }
  }
}

TEST_CASE("partition gives the kept and the rest, of elements with fields of several widths", "[filter]") {
  using Element = std::tuple<int8_t, double, bool>;
  for (const auto& [name, own] : strategies("filter")) {
    const auto f = own.compile([](ArrayExpr<Element> xs) { return partition(xs, [](auto x) { return get<2>(x); }); });
    for (const int64_t n : lengths()) {
      CAPTURE(name, n);
      const auto xs = values_of(n, [](int64_t i) { return Element{noise(i), i, noise_below(3, i) == 0}; });
      CHECK(compare(f(Array(xs)),
                    {kept(xs, [](auto x) { return get<2>(x); }), kept(xs, [](auto x) { return !get<2>(x); })}));
    }
  }
}

TEST_CASE("a partition spans several tiles", "[filter][skeleton]") {
  for (const auto& [name, own] : strategies("filter")) {
    const auto xs = values_of(17'000, [](int64_t i) { return static_cast<uint8_t>(noise(i)); });
    const auto result = own.run(partition(Array(xs), [](auto x) { return x < 99; }));
    CHECK(compare(result, {kept(xs, [](int x) { return x < 99; }), kept(xs, [](int x) { return x >= 99; })}));
  }
}

TEST_CASE("filter takes a mask, and elements of hundreds of bytes", "[filter]") {
  CHECK(gives(filter(Array{1, 2, 3}, Array{true, false, true}), {1, 3}));
  const auto wide = [](auto i) { return make_array<40>([&](int k) { return i * k; }); };
  const auto even = filter(generate(1001, wide), iota(1001) % 2 == 0);
  CHECK(compare(context().run(even), context().run(map(iota(501) * 2, wide))));
  CHECK_FAILS_HERE(ShapeError, filter(Array{1, 2, 3}, Array{true, false}));
  CHECK_FAILS_HERE(ArithmeticError, filter(Array{1, 0}, [](auto x) { return 1 / x > 0; }));
}

TEST_CASE("a filter's length, or one side or field of it, can be used alone", "[filter]") {
  const Array<int> xs{5, -1, 7, -3, -4};
  const auto is_positive = [](auto x) { return x > 0; };
  CHECK(gives(filter(xs, is_positive).size(), 2));
  CHECK(gives(sum(get<1>(partition(xs, is_positive))), -8));
  CHECK(gives(get<1>(unzip(filter(zip(xs, iota(5)), [](auto pair) { return get<0>(pair) < 0; }))), {1, 3, 4}));
}

TEST_CASE("a loop's state may shrink by a filter each round", "[filter]") {
  const auto strike = [](auto, auto xs) {
    const auto prime = xs(0);
    return filter(xs, [&](auto x) { return x % prime != 0; });
  };
  CHECK(gives(for_loop(0, 3, iota(28) + 2, strike), {7, 11, 13, 17, 19, 23, 29}));
}

TEST_CASE("expand gives each element its count of results, however they are skewed", "[filter]") {
  const auto f = context().compile([](ArrayExpr<int> counts) {
    return expand(
        zip(counts, iota(counts.size())), [](auto x) { return get<0>(x); },
        [](auto x, auto k) {
          return std::pair{get<1>(x), k};
        });
  });
  for (const std::vector<int>& counts : segment_lengths()) {
    CAPTURE(counts.size());
    std::vector<std::pair<int64_t, int64_t>> expected;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      for (int k = 0; k < counts[i]; ++k) expected.emplace_back(i, k);
    }
    CHECK(compare(f(Array(counts)), Array(expected)));
  }
}

TEST_CASE("expand refuses a negative count, and a total that no memory holds", "[filter]") {
  const auto own = [](auto x) { return x; };
  const auto number = [](auto, auto k) { return k; };
  CHECK_FAILS_HERE(ShapeError, expand(Array{2, -1, 3}, own, number));
  CHECK_FAILS_HERE(OutOfMemory, expand(fill(64, int64_t{1} << 58), own, number));
}

TEST_CASE("unique and reduce_by_key go over runs of equal keys, in order", "[filter]") {
  const auto f = context().compile([](ArrayExpr<int> keys, ArrayExpr<Affine> values) {
    return std::tuple{unique(keys), reduce_by_key(keys, values, Compose{})};
  });
  for (const std::vector<int>& runs : segment_lengths()) {
    CAPTURE(runs.size());
    std::vector<int> keys;
    std::vector<int> firsts;
    std::vector<Affine> folds;
    for (const int length : runs) {
      if (length == 0) continue;
      firsts.push_back(static_cast<int>(firsts.size() % 3));
      Affine& total = folds.emplace_back(Affine{1, 0});
      for (int k = 0; k < length; ++k) {
        total = Compose{}(total, affine_at(std::ssize(keys)));
        keys.push_back(firsts.back());
      }
    }
    CHECK(
        compare(f(Array(keys), tabulate(std::ssize(keys), affine_at)), {Array(firsts), {Array(firsts), Array(folds)}}));
  }
}

TEST_CASE("keys are equal as == says", "[filter]") {
  CHECK(gives(unique(Array{0.0F, -0.0F, not_a_number, not_a_number}), {0.0F, not_a_number, not_a_number}));
  CHECK(gives(unique(Array<std::pair<int, int>>{{1, 1}, {1, 1}, {1, 2}}), {{1, 1}, {1, 2}}));
  CHECK_FAILS_HERE(ShapeError, reduce_by_key(Array{1, 1, 2}, Array{1, 2}, std::plus<>{}));
}

TEST_CASE("filter, expand and reduce_by_key of millions follow their formulas", "[filter][large]") {
  constexpr int64_t n = 9'000'000;
  const auto thirds = filter(cast<int>(iota(n)), [](auto i) { return i % 3 == 0; });
  CHECK(gives(all(thirds == 3 * iota(n / 3)), true));
  const auto keys = expand(
      iota(n / 3), [](auto) { return 3; }, [](auto i, auto) { return i; });
  CHECK(gives(all(keys == iota(n) / 3), true));
  CHECK(gives(all(get<1>(reduce_by_key(keys, iota(n), std::plus<>{})) == 9 * iota(n / 3) + 3), true));
}

TEST_CASE("a small result of a filter does not hold a buffer of its input's size", "[filter][planned][alone]") {
  const Context own = make_context();
  const auto numbers = iota(1'000'000);
  const auto few = own.run(filter(numbers, numbers % 100'000 == 7)), runs = own.run(unique(numbers / 250'000));
  const auto none = own.run(get<1>(partition(numbers, numbers >= 0)));
  CHECK(own.stats().bytes_in_use < 4096);
  CHECK(compare(few, tabulate(10, [](int64_t i) { return i * 100'000 + 7; })));
  CHECK(compare(runs, {0, 1, 2, 3}));
  CHECK(none.size() == 0);
}

TEST_CASE("a filter needs room only for what it keeps", "[filter][planned][alone]") {
  for (const char* strategy : {"single_pass", "multi_pass"}) {
    CAPTURE(strategy);
    const Context tight = make_context({.strategies = {{"filter", strategy}}, .memory_limit = 1 << 20});
    const auto numbers = iota(300'000);
    CHECK(compare(tight.run(filter(zip(numbers, -numbers), numbers == 277'777)), {{277'777, -277'777}}));
    const auto [thirds, others] = tight.run(partition(iota(90'000), iota(90'000) % 3 == 0));
    CHECK(compare(thirds, tabulate(30'000, [](int64_t i) { return 3 * i; })));
    CHECK(compare(others, tabulate(60'000, [](int64_t i) { return i + i / 2 + 1; })));
    CHECK_THROWS_AS(tight.run(filter(numbers, numbers > 0)), OutOfMemory);
    CHECK_THROWS_AS(tight.run(filter(numbers, 1 / (numbers - 5) > 1)), ArithmeticError);
  }
}

}  // namespace
}  // namespace keel::test
