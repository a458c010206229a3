// Element by element.
#include "peers/black_scholes.hpp"
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

Workload copy(std::int64_t n) {
  // Returning the input itself would move nothing, so it is stored negated and negated back.
  return {{"copy", 1, n},
          expect_each(n, 0, [](auto i) { return noise(0, i); }),
          compiled([](const ArrayExpr<float>& xs) { return -xs; }, -noise_array(0, n))};
}

Workload saxpy(Extent n) {
  const auto program = [=](const ArrayExpr<float>& xs, const ArrayExpr<float>& ys) {
    return 2.5F * used(xs, n) + used(ys, n);
  };
  return {{"saxpy", 1, n.size},
          expect_each(n.size, 1e-6, [&](auto i) { return 2.5 * noise(0, n.skip + i) + noise(1, n.skip + i); }),
          compiled(program, noise_array(0, n), noise_array(1, n))};
}

Workload black_scholes(std::int64_t n) {
  const auto program = [](const ArrayExpr<float>& spot, const ArrayExpr<float>& strike, const ArrayExpr<float>& years) {
    return unzip(map(spot, strike, years, option_prices<Expr<float>>));
  };
  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(n)) {
    const auto [call, put] = option_prices<double>(1 + uniform(0, i), 1 + uniform(1, i), 1 + uniform(2, i));
    expected.push_back({{0, i}, call, 2e-5});
    expected.push_back({{1, i}, put, 2e-5});
  }
  return {{"black_scholes", 1, n},
          expected,
          compiled(program, 1 + uniform_array(0, n), 1 + uniform_array(1, n), 1 + uniform_array(2, n))};
}

}  // namespace keel::bench
