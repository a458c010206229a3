// Sums that keep their small terms: scatters of floats however they collide, and 16-bit floats added in `float`.
#include <cmath>

#include "support/checks.hpp"

namespace keel::test {
namespace {

constexpr std::plus<> plus;
constexpr Tolerance promised{.relative = 1e-4};

/// Every other element goes to place 0, and the others are spread over all places.
int hot_or_spread(int64_t places, int64_t i) { return i % 2 == 0 ? 0 : noise_below(places, i); }

/// Each term is a little under half a unit in the last place of 1, so a plain sum that starts at 1 drops them all.
void check_small_terms(const Context& on, int64_t elements, int64_t places) {
  CAPTURE(elements, places);
  constexpr float term = 5.9e-8F;
  const auto targets = values_of(elements, [&](int64_t i) { return hot_or_spread(places, i); });
  const auto terms = values_of(elements, [&](int64_t i) { return i % 8192 == 0 && i < elements / 2 ? 1.0F : term; });
  std::vector<double> sums(places, 1.0);
  for (int64_t i = 0; i < elements; ++i) sums[targets[i]] += terms[i];
  const auto expected = tabulate(places, [&](int64_t place) { return static_cast<float>(sums[place]); });
  CHECK(compare(on.run(scatter(fill(places, 1.0F), Array(targets), Array(terms), plus)), expected, promised));
}

TEST_CASE("a scatter keeps terms that are tiny beside their target", "[permute][skeleton]") {
  check_small_terms(context(), 12'000, 3);
  check_small_terms(context(), 12'000, 20'000);
  check_small_terms(context(), 12'000, 70'000);
}

TEST_CASE("a scatter keeps tiny terms under each strategy, for few and for many places", "[permute]") {
  for (const Strategy& strategy : strategies("permute")) {
    CAPTURE(strategy.name);
    for (const int64_t places : {1, 300, 50'000, 700'000}) check_small_terms(strategy.context, 150'000, places);
  }
}

TEST_CASE("25 million ones in one bin of a million add up", "[permute][large]") {
  constexpr int64_t n = 50'000'000;
  const auto total = context().compile([&](Expr<int64_t> bins, Expr<float> term) {
    const auto targets = generate(n, [&](auto i) { return select(i % 2 == 0, 0, 1 + i * 7919 % (bins - 1)); });
    return scatter(fill(bins, 0.0F), targets, term, plus)(0);
  });
  for (const int64_t bins : {2, 1'000'000}) {
    CAPTURE(bins);
    CHECK(compare(total(bins, 1), 25e6F, promised));
    CHECK(compare(total(bins, 0.1F), 25e5F, promised));
  }
}

TEST_CASE("each float field of a scatter keeps its terms, beside other fields and siblings", "[permute]") {
  constexpr int64_t n = 40'000;
  const auto is_hot = [](auto i) { return i % 2 == 0; };
  const auto targets = context().run(generate(n, [&](auto i) { return select(is_hot(i), 1, i); }));
  const auto values = zip(fill(n, 0x1p-25F), iota(n), fill(n, -0x1p-24F));
  const auto combine = [](auto a, auto b) {
    return std::tuple{get<0>(a) + get<0>(b), max(get<1>(a), get<1>(b)), get<2>(a) + get<2>(b)};
  };
  const auto [wide, few, total] =
      context().run(scatter(fill(n, std::tuple{1.0F, int64_t{0}, -2.0F}), targets, values, combine),
                    scatter(fill(2, 1.0F), targets % 2, 0x1p-25F, plus), sum(targets));
  const auto [up, last, down] = wide.at(1);
  CHECK(compare(up, 1 + (n * 0.5F + 1) * 0x1p-25F, promised));
  CHECK(last == n - 2);
  CHECK(compare(down, -2 - (n * 0.5F + 1) * 0x1p-24F, promised));
  CHECK(compare(few, {1, 1 + n * 0x1p-25F}, promised));
  CHECK(total == n / 2 + (n / 2) * (n / 2));
}

TEST_CASE("a float field keeps its terms beside a field that no atomic operation can update", "[permute]") {
  constexpr int64_t n = 400'000;
  const auto combine = [](auto a, auto b) {
    return std::tuple{get<0>(a) + get<0>(b), select(get<1>(b) % 3 == 0, get<1>(b), get<1>(a)), get<2>(a) * get<2>(b)};
  };
  const auto values = zip(fill(n, 0x1p-25F), fill(n, 6), fill(n, -1));
  for (const Strategy& strategy : strategies("permute")) {
    for (const int64_t places : {2, 300'000}) {
      CAPTURE(strategy.name, places);
      const auto targets = generate(n, [&](auto i) { return select(i % 2 == 0, 0, 1 + i % (places - 1)); });
      const auto [total, chosen, sign] =
          strategy.context.run(scatter(fill(places, std::tuple{1.0F, 1, 1}), targets, values, combine)).at(0);
      CHECK(compare(total, 1 + n * 0x1p-26F, promised));
      CHECK(chosen == 6);
      CHECK(sign == 1);
    }
  }
}

TEST_CASE("a target with one term gets the plain sum, and infinities pass through", "[permute]") {
  constexpr int64_t n = 5000;
  const auto old = [](int64_t i) { return i == 7 ? infinity : i == 8 ? 3e38F : 1 + static_cast<float>(i); };
  const auto term = [](int64_t i) {
    return i == 8 ? 3e38F : i == 9 ? not_a_number : 1e-4F / static_cast<float>(i + 1);
  };
  CHECK(gives(scatter(tabulate(n, old), iota(n), tabulate(n, term), plus),
              tabulate(n, [&](int64_t i) { return old(i) + term(i); })));
}

TEMPLATE_TEST_CASE("scans, folds and scatters of 16-bit floats by + round each result once", "[narrow]", half,
                   bfloat16) {
  using T = TestType;
  const auto rounded = [](int64_t count) { return T(static_cast<float>(count)); };
  const auto ones = fill({4096, 3}, T(1.0F));
  CHECK(gives(inclusive_scan(ones, Axis{0}, plus),
              tabulate(Shape<2>{4096, 3}, [&](int64_t i, int64_t) { return rounded(i + 1); })));
  CHECK(gives(exclusive_scan_total(flatten(ones), 2, [](auto a, auto b) { return b + a; }),
              {tabulate(3 * 4096, [&](int64_t i) { return rounded(i + 2); }), rounded(3 * 4096 + 2)}));
  CHECK(gives(fold(ones, Axis{0}, 0, plus), {rounded(4096), rounded(4096), rounded(4096)}));
  CHECK(gives(scatter(fill(2, T(3.0F)), fill(5000, 1), T(1.0F), plus), {rounded(3), rounded(5003)}));

  const auto add_and_keep_greater = [](auto a, auto b) {
    return std::pair{get<0>(a) + get<0>(b), max(get<1>(a), get<1>(b))};
  };
  CHECK(gives(inclusive_scan(fill(5000, std::pair{T(1.0F), T(2.0F)}), add_and_keep_greater)(4999),
              {rounded(5000), rounded(2)}));
}

TEMPLATE_TEST_CASE("the variance of a series that drifts far from zero has its digits", "[reduction]", float, double) {
  using T = TestType;
  constexpr int64_t n = 200'000;
  const double start = sizeof(T) == 4 ? 2e5 : 1e14;
  const auto ramp = values_of(n, [&](int64_t i) { return static_cast<T>(start + static_cast<double>(i) * 3e-5); });
  const auto variance_of = [&](int64_t begin, int64_t end) {
    double sum = 0, squares = 0;
    for (int64_t i = begin; i < end; ++i) sum += ramp[i] - start, squares += std::pow(ramp[i] - start, 2);
    const auto count = static_cast<double>(end - begin);
    return static_cast<T>(squares / count - std::pow(sum / count, 2));
  };
  const Array<T> xs(ramp);
  const Array<T> halves{variance_of(0, n / 2), variance_of(n / 2, n)};
  CHECK(gives(variance(xs), variance_of(0, n), promised));
  CHECK(gives(variance(reshape(xs, {2, n / 2}), Axis{1}), halves, promised));
  CHECK(gives(variance(transpose(reshape(xs, {2, n / 2})), Axis{0}), halves, promised));
  CHECK(gives(variance(xs, Segments::from_offsets(Array<int64_t>{0, n / 2, n})), halves, promised));
  CHECK(gives(generate(2,
                       [&](auto k) {
                         return variance(slice(xs, Range{k * (n / 2), (k + 1) * (n / 2)}));
                       }),
              halves, promised));
}

TEST_CASE("the variance of 64-bit integers has its digits, however far they lie from zero", "[reduction]") {
  constexpr int64_t far = 1'700'000'000'000'000'000, n = 100'000;
  constexpr uint64_t top = std::numeric_limits<uint64_t>::max();
  using Limits = std::numeric_limits<int64_t>;
  const Tolerance close{.relative = 1e-10};
  CHECK(gives(variance(Array<int64_t>{far, far + 100, far + 200}), 20'000.0 / 3, close));
  CHECK(gives(variance(iota(3) + (int64_t{1} << 60)), 2.0 / 3, close));
  CHECK(gives(variance(Array<uint64_t>{top, top - 2, top - 1}), 2.0 / 3, close));
  CHECK(gives(variance(Array<int64_t>{Limits::max(), Limits::min()}), 0x1p126, close));

  // That of k consecutive integers is (k^2 - 1) / 12.
  const auto of_run = [](double k) { return (k * k - 1) / 12; };
  const auto falling = tabulate(n, [](int64_t i) { return -far - i; });
  CHECK(gives(variance(falling), of_run(n), close));
  CHECK(gives(variance(reshape(-falling, {n / 2, 2}), Axis{0}), {4 * of_run(n / 2.0), 4 * of_run(n / 2.0)}, close));
  CHECK(gives(variance(-falling, Segments::from_offsets(Array<int64_t>{0, 1, 1, n})),
              {0, std::numeric_limits<double>::quiet_NaN(), of_run(n - 1)}, close));
  CHECK(gives(generate(2, [&](auto k) { return variance(iota(k + 2) + far); }), {of_run(2), of_run(3)}, close));
}

TEST_CASE("a variance overflows only if the result does", "[reduction]") {
  const auto alternating = [](auto size) {
    return generate(4000, [=](auto i) { return select(i % 2 == 0, size, -size); });
  };
  CHECK(gives(variance(alternating(1e18F)), 1e36F, promised));
  CHECK(gives(variance(alternating(1e153)), 1e306, promised));
  CHECK(gives(variance(alternating(1e-18F)), 1e-36F, promised));
  CHECK(gives(variance(alternating(1e30F)), infinity));
  CHECK(gives(variance(update(fill(10'000, 0.0F), 77, 1e21F)), 0.9999e38F, promised));
  CHECK(gives(variance(fill(1000, -3e38F)), 0));
}

}  // namespace
}  // namespace keel::test
