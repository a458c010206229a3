// Pathfinder, from the Rodinia suite: the cheapest path down a grid, by dynamic programming.
#pragma once

#include <cstdint>
#include <keel/keel.hpp>

namespace examples {

/// The cost of a cell, from 0 to 9: the low 30 bits of its number's Gray code, reversed, modulo 10.
inline keel::Expr<int> cell_cost(const keel::Expr<std::int64_t>& cell) {
  auto bits = keel::cast<std::uint32_t>((cell + 1) ^ ((cell + 1) >> 1));
  bits = (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
  bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
  bits = (bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU);
  bits = (bits & 0x00ff00ffU) << 8 | (bits >> 8 & 0x00ff00ffU);
  return keel::cast<int>((rotl(bits, 16) >> 2) % 10);
}

/// The least cost of reaching each cell of the last row, moving straight or diagonally down. The grid is never stored.
inline keel::ArrayExpr<int> pathfinder(const keel::Expr<std::int64_t>& columns, const keel::Expr<std::int64_t>& rows) {
  using namespace keel;
  return for_loop(1, rows, generate(columns, cell_cost), [&](const auto& row, const auto& best) {
    return stencil(best, Boundary::clamp, [&](const auto& above) {
      return cell_cost(row * columns + above.index()[0]) + min(min(above(-1), above(0)), above(1));
    });
  });
}

}  // namespace examples
