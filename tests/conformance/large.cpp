// Arrays too large for the interpreter, checked against formulas.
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
  for (const Strategy& strategy : strategies("scan")) {
    CAPTURE(strategy.name);
    CHECK(compare(strategy.context.run(inclusive_scan(ones, std::plus<>{})).at(two_to_25 - 1), exact,
                  {.relative = 1e-6}));
  }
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

TEST_CASE("a stored array may have more than 2^32 elements", "[large][gpu]") {
  const auto bytes = context().run(cast<uint8_t>(iota(two_to_32 + 5) % 251));
  CHECK(bytes.at(two_to_32 + 4) == (two_to_32 + 4) % 251);
  CHECK(gives(count(cast<int64_t>(bytes) == iota(two_to_32 + 5) % 251), two_to_32 + 5));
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
