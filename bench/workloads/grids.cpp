// Grids: the heat equation, and transposes.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {
namespace {

ArrayExpr<float, 2> heat_step(const ArrayExpr<float, 2>& grid) {
  return stencil(grid, Boundary::clamp, [](const auto& at) {
    return at(0, 0) + 0.2F * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0));
  });
}

/// One cell after `steps`, from a simulation of only those cells that can reach it in that time.
double heated_cell(Extent side, int steps, std::int64_t row, std::int64_t column) {
  const std::int64_t top = std::max<std::int64_t>(row - steps, 0), left = std::max<std::int64_t>(column - steps, 0);
  const std::int64_t rows = std::min(row + steps + 1, side.size) - top;
  const std::int64_t columns = std::min(column + steps + 1, side.size) - left;
  std::vector<double> now(rows * columns), next(now.size());
  for (std::int64_t k = 0; k < rows * columns; ++k) {
    now[k] = noise(0, (side.skip + top + k / columns) * (side.skip + side.size) + side.skip + left + k % columns);
  }
  for (int step = 0; step < steps; ++step) {
    for (std::int64_t i = 0, k = 0; i < rows; ++i) {
      for (std::int64_t j = 0; j < columns; ++j, ++k) {
        const double around = now[i > 0 ? k - columns : k] + now[i + 1 < rows ? k + columns : k] +
                              now[j > 0 ? k - 1 : k] + now[j + 1 < columns ? k + 1 : k];
        next[k] = now[k] + 0.2 * (around - 4 * now[k]);
      }
    }
    now.swap(next);
  }
  return now[(row - top) * columns + column - left];
}

}  // namespace

Workload heat(Extent side, int steps) {
  const auto program = [=](const ArrayExpr<float, 2>& stored) {
    const Range inner{side.skip, stored.extent(0)};
    const auto grid = side.skip == 0 ? stored : slice(stored, inner, inner);
    if (steps == 1) return heat_step(grid);
    return for_loop(0, steps, grid, [](const auto& /*step*/, const auto& now) { return heat_step(now); });
  };
  std::vector<Expected> expected;
  for (const std::int64_t k : sample_indices(side.size * side.size, steps == 1 ? 12 : 2)) {
    expected.push_back({{0, k}, heated_cell(side, steps, k / side.size, k % side.size), 2e-6});
  }
  return {{"heat", side.size, side.size, steps},
          expected,
          compiled(program, noise_grid(side.skip + side.size, side.skip + side.size))};
}

Workload transposed(std::int64_t side) {
  return {{"transpose", side, side},
          expect_each(side * side, 0, [&](auto k) { return noise(0, k % side * side + k / side); }),
          compiled([](const ArrayExpr<float, 2>& xs) { return transpose(xs); }, noise_grid(side, side))};
}

Workload transposed_sum(std::int64_t rows, std::int64_t columns) {
  const auto program = [](const ArrayExpr<double, 2>& xs, const ArrayExpr<double, 2>& ys) {
    return transpose(xs) + ys;
  };
  return {{"transposed_sum", rows, columns},
          expect_each(rows * columns, 0,
                      [&](auto k) { return double{noise(0, k % rows * columns + k / rows)} + noise(1, k); }),
          compiled(program, cast<double>(noise_grid(rows, columns)), cast<double>(noise_grid(columns, rows, 1)))};
}

}  // namespace keel::bench
