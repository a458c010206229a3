// k-means, from the Rodinia suite: moves k centres to the means of the points nearest to them, until few points change.
#pragma once

#include <cstdint>
#include <keel/keel.hpp>

namespace examples {

using Points = keel::ArrayExpr<float, 2>;

/// For each point, the nearest centre. The last of equals wins, as in the published results.
inline keel::ArrayExpr<std::int64_t> nearest(const Points& points, const Points& centres) {
  using namespace keel;
  return generate(points.extent(0), [&](auto p) {
    const auto distances = generate(centres.extent(0), [&](auto c) {
      const auto d = slice(points, p, Range{}) - slice(centres, c, Range{});
      return sum(d * d);
    });
    return centres.extent(0) - 1 - argmin(reverse(distances));
  });
}

inline Points means(const Points& points, const keel::ArrayExpr<std::int64_t>& labels, const keel::Expr<int>& k) {
  using namespace keel;
  const auto to_centre = [&](auto p, auto j) { return std::pair{labels(p), j}; };
  const auto sums = permute(fill({k, points.extent(1)}, 0.0), points, to_centre, std::plus<>{});
  const auto sizes = replicate(max(histogram(labels, k), 1), Axis{1}, points.extent(1));
  return cast<float>(sums / cast<double>(sizes));
}

/// The centres, and the number of rounds.
inline auto kmeans(const Points& points, const keel::Expr<int>& k, const keel::Expr<int>& threshold,
                   const keel::Expr<int>& most_rounds) {
  using namespace keel;
  const auto goes_on = [&](const auto& state) { return get<2>(state) > threshold && get<3>(state) < most_rounds; };
  const auto round = [&](const auto& state) {
    const auto& [centres, labels, changed, rounds] = state;
    const auto moved = nearest(points, centres);
    return std::tuple{means(points, moved, k), moved, count(moved != labels), rounds + 1};
  };
  const std::tuple first{slice(points, Range{0, k}, Range{}), iota(points.extent(0)) % k, INT64_MAX, 0};
  const auto [centres, labels, changed, rounds] = while_loop(first, goes_on, round);
  return std::tuple{centres, unit(rounds)};
}

}  // namespace examples
