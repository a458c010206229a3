// Breadth-first search, from the Rodinia suite. A round costs as much as the edges that leave its frontier.
#pragma once

#include <keel/keel.hpp>

namespace examples {

/// The fewest edges from vertex 0 to each vertex, or -1. Vertex u has `degree(u)` edges, from `target(start(u))` on.
inline keel::ArrayExpr<int> bfs(const keel::ArrayExpr<int>& start, const keel::ArrayExpr<int>& degree,
                                const keel::ArrayExpr<int>& target) {
  using namespace keel;
  const auto advance = [&](const auto& state) {
    const auto& [known, frontier, depth] = state;
    const ArrayExpr<int> levels = scatter(known, frontier, depth);
    const auto neighbours = expand(frontier, degree, [&](auto u, auto k) { return target(start(u) + k); });
    return std::tuple{levels, unique(sort(filter(neighbours, [&](auto v) { return levels(v) < 0; }))), depth + 1};
  };
  const auto has_frontier = [](const auto& state) { return get<1>(state).size() > 0; };
  return get<0>(while_loop(std::tuple{fill(start.size(), -1), Array{0}, 0}, has_frontier, advance));
}

}  // namespace examples
