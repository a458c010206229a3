// Histograms, folds and maps of one producer give the same values in one pass and in several.
#include "support/checks.hpp"

namespace keel::test {
namespace {

template <class T>
auto summary(const ArrayExpr<int>& xs, const Expr<int>& bins) {
  const auto expensive = cast<int>(sqrt(cast<double>(xs)) * 1000);
  const auto greatest =
      scatter(fill(7, T{-1}), select(expensive % 3 == 0, skip, cast<int64_t>(expensive % 7)), cast<T>(xs), maximum{});
  return std::tuple{histogram(expensive % bins, bins),
                    sum(expensive) + 1,
                    greatest,
                    expensive + 1,
                    histogram(xs % bins, bins),
                    max(xs)};
}

template <class T>
void check_summaries(const std::vector<int64_t>& sizes, const std::vector<int>& bin_counts) {
  const auto expected = Context({.device = "interpreter"}).compile(summary<T>);
  for (const Strategy& strategy : strategies("sibling_fusion")) {
    const auto function = strategy.context.compile(summary<T>);
    for (const int64_t size : sizes) {
      for (const int bins : bin_counts) {
        CAPTURE(strategy.name, size, bins);
        const auto xs = tabulate(size, [](int64_t i) { return noise_below(30000, i); });
        CHECK(compare(function(xs, bins), expected(xs, bins)));
      }
    }
  }
}

// With native atomics, since a race checker reports the harmless read that starts a compare-and-swap loop.
TEST_CASE("siblings share a pass", "[siblings][planned][skeleton]") { check_summaries<int>({1500}, {10}); }

TEST_CASE("siblings are right with few and many elements and targets", "[siblings][planned]") {
  check_summaries<int16_t>({1, 255, 4097, 13001}, {1, 300, 20000});
}

TEST_CASE("a sibling that fails names its line", "[siblings][planned]") {
  const Array<int> xs{0, 1, 5};
  CHECK_FAILS_HERE(IndexError, std::tuple{histogram(xs, 6), histogram(xs, 5)});
}

TEST_CASE("a fold's operator never sees the values of a scatter beside it", "[siblings][planned]") {
  const Array<int> xs{60, 4, 6};
  const auto add_up_to_100 = [](auto a, auto b) { return require(a + b <= 100, a + b, "too much"); };
  CHECK(gives(
      std::tuple{scatter(fill(2, int16_t{-1}), xs % 4 / 2, cast<int16_t>(xs), maximum{}), fold(xs, 0, add_up_to_100)},
      {Array<int16_t>{60, 6}, 70}));
}

TEST_CASE("a scatter stays before whatever uses it, though a sibling comes later", "[siblings][planned]") {
  const auto xs = tabulate(700, [](int64_t i) { return noise_below(100, i); });
  auto first = histogram(xs % 10, 10);
  auto grown = for_loop(0, 2, first, [](auto /*round*/, auto counts) { return counts * 2; });
  const auto chosen = cond(
      sum(xs) > 5, [&] { return first; }, [&] { return grown; });
  CHECK(compare_with_interpreter(context(),
                                 std::tuple{chosen, histogram(xs / 5, 20), max(xs), histogram(xs, max(first) + 100)}));
}

TEST_CASE("a histogram may start from another, or use a fold of the same array", "[siblings][planned]") {
  const auto xs = tabulate(999, [](int64_t i) { return noise_below(50, i); });
  CHECK(compare_with_interpreter(context(), scatter(histogram(xs, 50), xs / 2, cast<int64_t>(xs), std::plus<>{})));
  CHECK(compare_with_interpreter(context(), std::tuple{histogram(xs, 50), histogram(max(xs) - xs, 50)}));
}

TEST_CASE("a histogram is right on both sides of what shared memory holds", "[permute][planned]") {
  const Context& forced = strategies("permute").at(1).context;
  for (const int bins : {12288, 12289, 24000, 58000, 58200}) {
    const auto counts = tabulate(bins, [&](int64_t bin) { return int64_t{bin < 5 ? 3 : 2}; });
    CHECK(compare(forced.run(histogram(iota(2 * bins + 5) % bins, bins)), counts));
  }
}

}  // namespace
}  // namespace keel::test
