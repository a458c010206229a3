// Right answers for many steps of a stencil, from a simulation of only those cells that can reach a few chosen ones.
//
// A patch treats its own edges as the grid's. Where they are not, the error spreads inwards by the stencil's radius at
// each step, and the patch is just wide enough that it never arrives.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

enum class Edges : std::uint8_t { clamp, wrap };

template <std::size_t R>
std::int64_t cells_of(const Shape<R>& shape) {
  std::int64_t cells = 1;
  for (const std::int64_t extent : shape) cells *= extent;
  return cells;
}

/// The row-major index of `position + offset`, brought back inside `shape`.
template <std::size_t R>
std::int64_t index_of(const Shape<R>& position, const Shape<R>& offset, const Shape<R>& shape, Edges edges) {
  std::int64_t index = 0;
  for (std::size_t k = 0; k < R; ++k) {
    std::int64_t i = position[k] + offset[k];
    if (i < 0 || i >= shape[k]) {
      i = edges == Edges::clamp ? std::clamp<std::int64_t>(i, 0, shape[k] - 1) : (i % shape[k] + shape[k]) % shape[k];
    }
    index = index * shape[k] + i;
  }
  return index;
}

/// One step on the host, cell by cell in row-major order. `rule(at)` reads its neighbours as a function given to Keel's
/// `stencil` does.
template <class Cell, std::size_t R>
auto host_stencil(const std::vector<Cell>& cells, const Shape<R>& shape, Edges edges, const auto& rule) {
  Shape<R> position{};
  const auto at = [&](auto... offsets) { return cells[index_of<R>(position, {offsets...}, shape, edges)]; };
  std::vector<decltype(rule(at))> next(cells.size());
  for (auto& cell : next) {
    cell = rule(at);
    for (std::size_t k = R; k-- > 0 && ++position[k] == shape[k];) position[k] = 0;
  }
  return next;
}

template <std::size_t R>
struct Simulation {
  Shape<R> shape;
  Edges edges = Edges::clamp;
  int steps = 1;
  int radius = 1;
  int block = 2;  // The side of each block of cells to find.

  /// Blocks at both ends of the grid and one between, by their cells' row-major indices. `initial` takes such an index.
  auto sample(const auto& initial, const auto& rule) const {
    using Cell = decltype(initial(std::int64_t{}));
    std::map<std::int64_t, Cell> found;
    for (const std::int64_t chosen : sample_indices(cells_of(shape), 1)) {
      const auto [origin, extents, corner] = patch_around(position_of(chosen, shape));
      std::vector<Cell> cells(cells_of(extents));
      for (std::int64_t k = 0; k < std::ssize(cells); ++k)
        cells[k] = initial(index_of(position_of(k, extents), origin, shape, edges));
      for (int step = 0; step < steps; ++step) cells = host_stencil(cells, extents, edges, rule);

      Shape<R> sides{};
      sides.fill(block);
      for (std::int64_t k = 0; k < cells_of(sides); ++k) {
        const std::int64_t cell = index_of(corner, position_of(k, sides), extents, edges);
        found[index_of(position_of(cell, extents), origin, shape, edges)] = cells[cell];
      }
    }
    return found;
  }

  /// Where the patch starts in the grid, its extents, and where `position` is in it.
  [[nodiscard]] std::array<Shape<R>, 3> patch_around(const Shape<R>& position) const {
    const std::int64_t reach = std::int64_t{steps} * radius;
    Shape<R> origin{}, extents{}, corner{};
    for (std::size_t k = 0; k < R; ++k) {
      extents[k] = std::min(2 * reach + block, shape[k]);
      origin[k] = position[k] - reach;
      if (edges == Edges::clamp || extents[k] == shape[k])
        origin[k] = std::clamp<std::int64_t>(origin[k], 0, shape[k] - extents[k]);
      corner[k] = position[k] - origin[k];
    }
    return {origin, extents, corner};
  }
};

}  // namespace keel::bench
