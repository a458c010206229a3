// Folds of whole arrays, and along an axis, and the maps that go with them.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

Workload total(Extent n) {
  return {{"sum", 1, n.size},
          {{{}, noise_sum(n.skip, n.skip + n.size), sum_tolerance(n.size)}},
          compiled([=](const ArrayExpr<float>& xs) { return unit(sum(used(xs, n))); }, noise_array(0, n))};
}

Workload total_of_doubles(std::int64_t n) {
  return {{"sum_doubles", 1, n},
          {{{}, noise_sum(0, n), 1e-9}},
          compiled([](const ArrayExpr<double>& xs) { return unit(sum(xs)); }, cast<double>(noise_array(0, n)))};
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

Workload layer_norm(std::int64_t rows, std::int64_t columns) {
  constexpr double epsilon = 1e-5;
  const auto program = [=](const ArrayExpr<double, 2>& xs, const ArrayExpr<double>& gains,
                           const ArrayExpr<double>& biases) {
    const auto centred = xs - replicate(mean(xs, Axis{1}), Axis{1}, xs.extent(1));
    const auto scales = replicate(rsqrt(mean(centred * centred, Axis{1}) + epsilon), Axis{1}, xs.extent(1));
    return centred * scales * broadcast_to(gains, xs.shape()) + broadcast_to(biases, xs.shape());
  };
  const auto normalised = [&](std::int64_t k) {
    const std::int64_t j = k % columns;
    const auto row_mean = [&](const auto& f) {
      return host_sum(k - j, k - j + columns, f) / static_cast<double>(columns);
    };
    const double middle = row_mean([](auto i) { return noise(0, i); });
    const double spread = row_mean([&](auto i) { return std::pow(noise(0, i) - middle, 2); });
    return (noise(0, k) - middle) / std::sqrt(spread + epsilon) * noise(1, j) + noise(2, j);
  };
  return {{"layer_norm", rows, columns},
          expect_each(rows * columns, 1e-12, normalised),
          compiled(program, cast<double>(noise_grid(rows, columns)), cast<double>(noise_array(1, columns)),
                   cast<double>(noise_array(2, columns)))};
}

Workload siblings(std::int64_t n) {
  const auto produce = [](const auto& x) {  // From 0.13 to just under 1.
    using std::exp, std::sin;
    return exp(sin(3 * x) - 1);
  };
  const auto program = [=](const ArrayExpr<float>& xs) {
    const auto ys = map(xs, produce);
    return std::tuple{histogram(cast<int>(ys * 256), 256), histogram(cast<int>(ys * ys * 1000), 1000), unit(sum(ys)),
                      1 - ys};
  };

  // One pass on the host gives a bin of each histogram, and the sum.
  using Totals = std::array<double, 3>;
  constexpr int first_bin = 40, second_bin = 20;
  const auto share = [&](std::int64_t i) {
    const float y = produce(noise(0, i));
    return Totals{static_cast<int>(y * 256) == first_bin ? 1.0 : 0.0,
                  static_cast<int>(y * y * 1000) == second_bin ? 1.0 : 0.0, y};
  };
  const Totals totals = host_fold(0, n, Totals{}, share, [](const Totals& a, const Totals& b) {
    return Totals{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
  });
  const double on_the_edge = 1 + 4e-6 * static_cast<double>(n);  // Another math library may put these in the next bin.
  std::vector<Expected> expected{{{0, first_bin}, totals[0], on_the_edge},
                                 {{1, second_bin}, totals[1], on_the_edge},
                                 {{2}, totals[2], 1e-5 * totals[2]}};
  for (const std::int64_t i : sample_indices(n)) expected.push_back({{3, i}, 1 - produce(double{noise(0, i)}), 1e-6});
  return {{"siblings", 1, n}, expected, compiled(program, noise_array(0, n))};
}

}  // namespace keel::bench
