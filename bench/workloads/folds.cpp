// Folds of whole arrays, and along an axis.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

Workload total(Extent n) {
  return {{"sum", 1, n.size},
          {{{}, noise_sum(n.skip, n.skip + n.size), sum_tolerance(n.size)}},
          compiled([=](const ArrayExpr<float>& xs) { return unit(sum(used(xs, n))); }, noise_array(0, n))};
}

Workload dot_product(Extent n) {
  const auto program = [=](const ArrayExpr<float>& xs, const ArrayExpr<float>& ys) {
    return unit(sum(used(xs, n) * used(ys, n)));
  };
  const double expected = host_sum(n.skip, n.skip + n.size, [](auto i) { return noise(0, i) * noise(1, i); });
  return {{"dot", 1, n.size},
          {{{}, expected, sum_tolerance(n.size)}},
          compiled(program, noise_array(0, n), noise_array(1, n))};
}

Workload statistics(std::int64_t n) {
  const auto program = [](const ArrayExpr<float>& xs) {
    return std::tuple{unit(sum(xs)), unit(sum(xs * xs)), unit(min(xs)), unit(max(xs))};
  };
  const auto x = [](std::int64_t i) { return noise(0, i); };
  const double squares = host_sum(0, n, [&](auto i) { return x(i) * x(i); });
  return {{"statistics", 1, n},
          {{{0}, noise_sum(0, n), sum_tolerance(n)},
           {{1}, squares, 1e-5 * squares},
           {{2}, host_fold(0, n, 1.0F, x, std::ranges::min)},
           {{3}, host_fold(0, n, -1.0F, x, std::ranges::max)}},
          compiled(program, noise_array(0, n))};
}

Workload row_sums(std::int64_t rows, std::int64_t columns) {
  return {{"row_sums", rows, columns},
          expect_each(rows, sum_tolerance(columns), [&](auto i) { return noise_sum(i * columns, (i + 1) * columns); }),
          compiled([](const ArrayExpr<float, 2>& xs) { return sum(xs, Axis{1}); }, noise_grid(rows, columns))};
}

Workload column_sums(std::int64_t rows, std::int64_t columns) {
  const auto column_sum = [&](auto j) { return host_sum(0, rows, [&](auto i) { return noise(0, i * columns + j); }); };
  return {{"column_sums", rows, columns},
          expect_each(columns, sum_tolerance(rows), column_sum),
          compiled([](const ArrayExpr<float, 2>& xs) { return sum(xs, Axis{0}); }, noise_grid(rows, columns))};
}

Workload softmax(std::int64_t rows, std::int64_t columns) {
  const auto program = [](const ArrayExpr<float, 2>& xs) {
    const auto weights = exp(xs - replicate(max(xs, Axis{1}), Axis{1}, xs.extent(1)));
    return weights / replicate(sum(weights, Axis{1}), Axis{1}, xs.extent(1));
  };
  const auto weight = [](std::int64_t i) { return std::exp(double{noise(0, i)}); };
  const auto share = [&](auto i) { return weight(i) / host_sum(i - i % columns, i - i % columns + columns, weight); };
  return {{"softmax", rows, columns},
          expect_each(rows * columns, 2e-5 / static_cast<double>(columns), share),
          compiled(program, noise_grid(rows, columns))};
}

}  // namespace keel::bench
