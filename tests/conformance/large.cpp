// Arrays too large for the interpreter, checked against formulas.
#include <algorithm>
#include <ranges>

#include "support/checks.hpp"
#include "support/operators.hpp"

namespace keel::test {
namespace {

constexpr int64_t two_to_25 = int64_t{1} << 25;
constexpr int64_t two_to_32 = int64_t{1} << 32;

TEST_CASE("folds count past 2^32 elements", "[large]") {
  const auto f = context().compile([](Expr<int64_t> n) {
    return std::tuple{sum(cast<uint64_t>(iota(n))), argmax(iota(n))};
  });
  // The same Function must change to wider indices as the size passes 2^31 and 2^32.
  for (const int64_t n : {int64_t{5}, two_to_32 / 2 + 1, two_to_32 + 5}) {
    CAPTURE(n);
    CHECK(compare(f(n), {static_cast<uint64_t>(n) * static_cast<uint64_t>((n - 1) / 2), n - 1}));
  }
  CHECK(gives(argmax(iota(two_to_32)), 4'294'967'295));
}

TEST_CASE("an index space may pass 2^32 while each extent is small", "[large]") {
  constexpr int64_t n = 65'537;
  const auto rows = max(reshape(iota(n * n), {n, n}), Axis{1});
  CHECK(gives(rows, tabulate(n, [](int64_t i) { return i * n + n - 1; })));
}

TEST_CASE("2^25 float ones sum to exactly 2^25, along any axis", "[large]") {
  constexpr auto exact = static_cast<float>(two_to_25);
  const auto ones = context().run(fill(two_to_25, 1.0F));
  for (const Strategy& strategy : strategies("fold")) {
    CAPTURE(strategy.name);
    CHECK(strategy.context.run(sum(ones)) == exact);
  }
  CHECK(gives(sum(replicate(ones, Axis{0}, 2), Axis{1}), {exact, exact}));
  CHECK(gives(sum(replicate(ones, Axis{1}, 2), Axis{0}), {exact, exact}));
  CHECK(gives(sum(ones, Segments::from_offsets(Array<int64_t>{0, 0, two_to_25})), {0, exact}));
  const Tolerance of_scan{.relative = 1e-6};
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    CHECK(compare(strategy.context.run(inclusive_scan(ones, std::plus<>{})).at(two_to_25 - 1), exact, of_scan));
  }
}

TEST_CASE("an array of over 128 MiB comes whole into a vector", "[large]") {
  const std::vector<int> values = context().run(cast<int>(iota(two_to_25 + 1001))).to_vector();
  CHECK(std::ranges::equal(values, std::views::iota(0, static_cast<int>(two_to_25 + 1001))));
}

TEST_CASE("the means of three columns of 50,000,000 floats do not stall", "[large]") {
  const auto xs = generate({50'000'000, 3}, [](auto i, auto j) { return select((i + j) % 2 == 0, 0.47F, 0.49F); });
  CHECK(gives(mean(xs, Axis{0}), {0.48F, 0.48F, 0.48F}, {.relative = 1e-4}));
}

TEST_CASE("a scan of thousands of tiles keeps their order", "[large]") {
  constexpr int64_t n = two_to_25 + 3;
  const auto intervals = map(cast<int>(iota(n)), [](auto i) { return Expr<Interval>{i, i}; });
  const auto is_right = [](auto prefix, auto own) { return prefix.first == 0 && prefix.last == own.last; };
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    CHECK(strategy.context.run(count(map(inclusive_scan(intervals, join_neighbours), intervals, is_right))) == n);
  }
}

TEST_CASE("a float scan of thousands of tiles gives the same bits on 20 runs", "[large]") {
  const auto xs = context().run(sin(cast<float>(iota(two_to_25 / 2) % 1000)));
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    const auto scanned = inclusive_scan(xs, std::plus<>{});
    const auto first = strategy.context.run(scanned);
    for (int again = 1; again < 20; ++again) CHECK(compare(strategy.context.run(scanned), first));
  }
}

TEST_CASE("a histogram of millions of indices loses none", "[large]") {
  constexpr int64_t n = two_to_25 / 4;
  for (const Strategy& strategy : strategies("permute")) {
    const auto f =
        strategy.context.compile([&](Expr<int64_t> bins) { return histogram(iota(n) * 12'345 % bins, bins); });
    for (const int64_t bins : {1, 256, 4096, 1 << 20}) {
      CAPTURE(strategy.name, bins);
      CHECK(compare(f(bins), Array(std::vector<int64_t>(bins, n / bins))));
    }
  }
}

TEST_CASE("maps and stencils cover matrices with millions of rows", "[large]") {
  const auto xs = context().run(generate({3'000'000, 2}, [](auto i, auto) { return i; }));
  const auto slopes = stencil(xs, Boundary::wrap, [](auto at) { return at(1, 1) - at(0, 0); });
  CHECK(gives(count(slopes == 1), 2 * 2'999'999));
  CHECK(context().run(transpose(xs)).at(1, 2'999'999) == 2'999'999);
}

TEST_CASE("a stored array of more than 2^32 elements goes through each kind of kernel", "[large][gpu]") {
  // No period divides 2^32, so an index that has wrapped round gives a wrong value.
  constexpr int64_t period = 251, periods = two_to_32 / period + 1000, n = periods * period;
  const auto places = iota(n);
  const auto bytes = context().run(cast<uint8_t>(places % period));
  const auto check_all = [&](const auto& computed, const auto& expected) {
    const auto stored = context().run(computed);
    CHECK(stored.at(stored.size() - 1) == context().run(expected(expected.size() - 1)));
    CHECK(gives(count(stored != expected), 0));
  };
  const auto phase = [&](int64_t ahead) { return (places + ahead) % period; };

  SECTION("map") { check_all(bytes + 3, cast<uint8_t>(phase(0) + 3)); }
  SECTION("fold") {
    CHECK(gives(sum(bytes), periods * (period * (period - 1) / 2)));
    CHECK(gives(argmax(update(bytes, n - 7, 255)), n - 7));
  }
  SECTION("scan") {
    const auto before = places / period * (period * (period - 1) / 2) + phase(0) * (phase(0) + 1) / 2;
    check_all(inclusive_scan(cast<uint16_t>(bytes), std::plus<>{}), cast<uint16_t>(before));
  }
  SECTION("scatter") {
    const auto backwards = permute(
        fill(n, uint8_t{255}), bytes, [&](auto i) { return n - 1 - i; }, minimum{});
    check_all(backwards, cast<uint8_t>(period - 1 - phase(0)));
    CHECK(gives(histogram(bytes, period), Array(std::vector<int64_t>(period, periods))));
    CHECK(gives(histogram(bytes >> 7, 2), {128 * periods, (period - 128) * periods}));
  }
  SECTION("stencil") {
    const auto neighbours = stencil(bytes, Boundary::wrap, [](auto at) { return at(-1) ^ at(2); });
    check_all(neighbours, cast<uint8_t>(phase(period - 1) ^ phase(2)));
  }
  SECTION("filter") {
    const auto nonzero = context().run(
        filter(update(bytes, Range{0, n - 1000 * period / 2, period}, 251), [](auto x) { return x != 0; }));
    REQUIRE(nonzero.size() == n - 500);
    CHECK(nonzero.at(n - 501) == period - 1);
    const auto in_place = iota(n - 500 * period);
    CHECK(gives(count(slice(nonzero, Range{0, in_place.size()}) != cast<uint8_t>((in_place + period - 1) % period + 1)),
                0));
  }
}

TEST_CASE("unused memory is given back when an allocation would otherwise fail", "[large][gpu]") {
  const Context own = make_context();
  const int64_t memory = own.device().memory_bytes;
  // Each round holds 60% of the device, in pieces larger than those that the round before it left unused.
  for (const int64_t pieces : {6, 3}) {
    const int64_t size = memory * 6 / 10 / pieces;
    const auto held = values_of(pieces, [&](int64_t k) { return own.run(fill(size, static_cast<uint8_t>(k))); });
    CHECK(held.back().at(size - 1) == pieces - 1);
  }
}

}  // namespace
}  // namespace keel::test
