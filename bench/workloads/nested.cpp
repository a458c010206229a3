// Folds inside maps.
#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

Workload nbody_forces(std::int64_t n) {
  constexpr float softening = 0.01F;
  using Numbers = ArrayExpr<float>;
  const auto program = [=](const Numbers& xs, const Numbers& ys, const Numbers& zs, const Numbers& masses) {
    return unzip(map(xs, ys, zs, [&](auto x, auto y, auto z) {
      const auto dx = xs - x, dy = ys - y, dz = zs - z;
      const auto nearness = rsqrt(softening + dx * dx + dy * dy + dz * dz);
      const auto strength = masses * nearness * nearness * nearness;
      return std::tuple{sum(strength * dx), sum(strength * dy), sum(strength * dz)};
    }));
  };

  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(n)) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto pull = [&](std::int64_t j) {
        const auto d = [&](int k) { return double{noise(k, j)} - noise(k, i); };
        return noise(3, j) * d(axis) * std::pow(softening + d(0) * d(0) + d(1) * d(1) + d(2) * d(2), -1.5);
      };
      expected.push_back({{axis, i}, host_sum(0, n, pull), sum_tolerance(n)});
    }
  }
  return {{"nbody", 1, n},
          expected,
          compiled(program, noise_array(0, n), noise_array(1, n), noise_array(2, n), noise_array(3, n))};
}

}  // namespace keel::bench
