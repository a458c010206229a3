// An update of an array that nothing else needs makes no second array of its size.
#include "support/costs.hpp"

namespace keel::test {
namespace {

constexpr int64_t n = 1 << 20;

/// How many arrays of `n` elements were there at once, while `body` ran on one as a loop's state.
template <class Body>
int64_t arrays_needed(const Body& body) {
  return cost_of(for_loop(1, 4, iota(n), body)).peak_bytes / (8 * n);
}

TEST_CASE("a loop's state is updated in place, even by values that read it") {
  CHECK(arrays_needed([](auto i, auto xs) { return update(xs, i, 7); }) == 1);
  CHECK(arrays_needed([](auto i, auto xs) { return update(xs, i, xs(i - 1) + 1); }) == 1);
  CHECK(arrays_needed([](auto i, auto xs) { return update(xs, Range{i, i + 9}, slice(xs, Range{0, 9})); }) == 1);
  CHECK(arrays_needed([](auto, auto xs) { return scatter(xs, slice(xs, Range{0, 9}), 1, std::plus<>{}); }) == 1);
  CHECK(arrays_needed([](auto i, auto xs) { return update(update(xs, 0, xs(i)), i, xs(0)); }) == 1);
}

TEST_CASE("a state is updated in place through a reshape, a branch and an inner loop") {
  CHECK(arrays_needed([](auto i, auto xs) {
          return flatten(update(reshape(xs, {n / 8, 8}), i, Range{}, xs(i)));
        }) == 1);
  CHECK(arrays_needed([](auto i, auto xs) {
          return cond(
              i % 2 == 0, [&] { return update(xs, i, xs(0)); }, [&] { return xs; });
        }) == 1);
  CHECK(arrays_needed([](auto i, auto xs) {
          return for_loop(0, i, xs, [](auto k, auto ys) { return update(ys, k, ys(k + 1)); });
        }) == 1);
}

TEST_CASE("an inner loop updates in place though it uses an element of the array it started from") {
  const auto add_pivot = [](auto i, auto xs) {
    const auto pivot = xs(i);
    return for_loop(0, 3, xs, [&](auto k, auto ys) { return update(ys, k, ys(k) + pivot); });
  };
  CHECK(arrays_needed(add_pivot) == 1);
}

TEST_CASE("two states are updated in place as one zipped array") {
  const auto swap = [](auto i, auto state) {
    const auto& [a, b] = state;
    return unzip(update(zip(a, b), i, std::tuple{b(i), a(i)}));
  };
  CHECK(cost_of(for_loop(0, 3, std::tuple{iota(n), -iota(n)}, swap)).peak_bytes / (8 * n) == 2);
}

TEST_CASE("a branch that reads a state goes before one that updates it") {
  const auto step = [](auto i, auto state) {
    const auto& xs = get<0>(state);
    const auto ys = cond(
        i > 0, [&] { return update(xs, i, 7); }, [&] { return xs; });
    return std::tuple{ys, cond(
                              i > 1,
                              [&] {
                                return sum(slice(xs, Range{0, 5}));
                              },
                              [&] { return get<1>(state); })};
  };
  CHECK(cost_of(for_loop(0, 3, std::tuple{iota(n), int64_t{0}}, step)).peak_bytes / (8 * n) == 1);
}

TEST_CASE("an array that is needed after its update is copied") {
  CHECK(arrays_needed([](auto i, auto xs) { return update(xs, i, 7) + reverse(xs); }) > 1);
}

TEST_CASE("other readers of a state go before its update") {
  const auto swap = [](auto i, auto state) {
    const auto& [a, b, seen] = state;
    return std::tuple{update(a, i, b(i)), update(b, i, a(i)), seen + sum(slice(a, Range{0, 9}))};
  };
  CHECK(cost_of(for_loop(0, 3, std::tuple{iota(n), -iota(n), int64_t{0}}, swap)).peak_bytes / (8 * n) == 2);
}

}  // namespace
}  // namespace keel::test
