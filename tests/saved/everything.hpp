// A program with every kind of node, and of branch and loop in scalar code, and what it gives.
#pragma once

#include "support/checks.hpp"

struct Point {
  float x;
  int tag;
};
KEEL_STRUCT(Point, x, tag);

namespace keel::test {

using EverythingResult = std::tuple<Array<int>, Array<int, 2>, Array<Point>, int64_t, float>;
using Everything = EverythingResult(Array<Point>, Array<int, 2>, int);

inline auto everything(const ArrayExpr<Point>& points, const ArrayExpr<int, 2>& grid, const Expr<int>& rounds) {
  const Array<int> weights{10, 20, 30};
  const auto tags = map(points, [](auto p) { return require(p.tag >= 0, p.tag, "tag {} is negative", p.tag); });
  const auto odd = sort(filter(tags, [](auto tag) { return tag % 2 == 1; }));
  const auto sums =
      fold(inclusive_scan_right(odd, std::plus<>{}), Segments::from_lengths(Array<int>{1, 0, 2}), 100, std::plus<>{});
  const auto counts = scatter(weights, tags % 3, tags, std::plus<>{});

  const auto spread = for_loop(0, rounds, transpose(grid), [](auto, auto u) {
    return stencil(u, Boundary::constant(1), [](auto at) { return at(0, 0) + at(1, 0); });
  });
  const auto doubled = while_loop(
      spread, [](auto u) { return max(u) < 100; }, [](auto u) { return u * 2; });
  const auto chosen = cond(
      rounds > 0,
      [&] {
        return reshape(doubled, {2, 3});
      },
      [&] { return grid; });

  const auto moved = map(points, [&](auto p) {
    const auto halvings = while_loop(
        std::tuple{p.tag, 0}, [](auto s) { return get<0>(s) > 0; },
        [](auto s) {
          return std::tuple{get<0>(s) / 2, get<1>(s) + 1};
        });
    const auto x = for_loop(0, 2, p.x, [](auto, auto y) { return cast<float>(cast<half>(y + y)); });
    const auto before = cond(
        p.tag > 2,
        [&] {
          return cast<int>(sum(slice(weights, Range{0, p.tag % 4})));
        },
        [] { return -1; });
    return Expr<Point>{x, get<1>(halvings) + before};
  });
  return std::tuple{sums + counts, chosen, moved, sum(tags), bit_cast<float>(rounds << 29)};
}

inline void check_everything(const Function<Everything>& function) {
  const Array<Point> points{{0.5F, 5}, {1, 2}, {-2, 1}, {3, 7}};
  const Array<int, 2> grid({2, 3}, {1, 2, 3, 4, 5, 6});
  // The odd tags scan to [13, 12, 7], and the stencil leaves [[8, 20], [9, 18], [5, 8]].
  CHECK(compare(function(points, grid, 2), EverythingResult{{113 + 10, 100 + 28, 119 + 37},
                                                            Array<int, 2>({2, 3}, {64, 160, 72, 144, 40, 64}),
                                                            {{2, 3 + 10}, {4, 2 - 1}, {-8, 1 - 1}, {12, 3 + 60}},
                                                            15,
                                                            2.0F}));
  const auto negative = [&] { read_back(function(Array<Point>{{0, 1}, {0, 3}, {0, 5}, {0, -4}}, grid, 2)); };
  CHECK_THAT(message_of<RequirementError>(negative), contains("everything.hpp:") && contains("tag -4 is negative"));
}

}  // namespace keel::test
