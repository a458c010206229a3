// The example programs whose work is in folds.
#include <kmeans.hpp>
#include <mri_q.hpp>
#include <nas_cg.hpp>
#include <nas_cg_matrix.hpp>

#include "workloads/keel_side.hpp"
#include "workloads/oracle.hpp"

namespace keel::bench {

/// The points lie in clusters so far apart that rounding changes no label, and the first points are one of each. So
/// the centres are the clusters' means. A threshold below zero makes every round run all the same.
Workload kmeans(std::int64_t points, std::int64_t features, int rounds) {
  constexpr int clusters = 16;
  const auto centre = [&](std::int64_t k) {
    const auto is_member = [&](std::int64_t p) { return (p < clusters ? p : bits(2, p) % clusters) == k / features; };
    const auto deviation = [&](std::int64_t p) { return is_member(p) ? noise(0, p * features + k % features) : 0; };
    return 4 * noise(1, k) + host_sum(0, points, deviation) / host_sum(0, points, is_member);
  };
  std::vector<Expected> expected = expect_each(clusters * features, 5e-5, centre);
  expected.push_back({{1, 0}, static_cast<double>(rounds)});

  const auto middles = noise_grid(clusters, features, 1), deviations = noise_grid(points, features);
  const auto data = generate({points, features}, [&](const auto& p, const auto& j) {
    const auto cluster = select(p < clusters, p, cast<std::int64_t>(random_word(2, cast<std::uint32_t>(p)) % clusters));
    return 4 * middles(cluster, j) + deviations(p, j);
  });
  return {{"kmeans", points, features, rounds}, expected, compiled(examples::kmeans, data, clusters, -1, rounds)};
}

Workload mri_q(std::int64_t voxels, std::int64_t samples) {
  constexpr float frequencies = 64;
  std::vector<Expected> expected;
  for (const std::int64_t i : sample_indices(voxels)) {
    const auto term = [&](std::int64_t k) {
      const double turns =
          frequencies * host_sum(0, 3, [&](auto axis) { return double{noise(axis, k)} * noise(3 + axis, i); });
      return std::polar(std::norm(std::complex<double>(noise(6, k), noise(7, k))), 2 * std::numbers::pi * turns);
    };
    const auto q = host_fold(0, samples, std::complex<double>{}, term, std::plus<>{});
    expected.push_back({{0, i}, q.real(), 0.02});
    expected.push_back({{1, i}, q.imag(), 0.02});
  }
  const auto positions = [](std::uint32_t input, std::int64_t n, float scale) {
    return zip(scale * noise_array(input, n), scale * noise_array(input + 1, n), scale * noise_array(input + 2, n));
  };
  const auto phi = map(noise_array(6, samples), noise_array(7, samples), [](const auto& re, const auto& im) {
    return Expr<std::complex<float>>{re, im};
  });
  return {{"mri_q", voxels, samples},
          expected,
          compiled(examples::mri_q, positions(0, samples, frequencies), positions(3, voxels, 1), phi)};
}

Workload nas_cg(char problem_class) {
  const examples::NasClass problem =
      *std::ranges::find(examples::nas_classes, problem_class, &examples::NasClass::name);
  const SparseMatrix<double> matrix = examples::nas_matrix(problem);
  const std::vector<std::int64_t> offsets = matrix.offsets.to_vector();
  const auto program = [](const ArrayExpr<std::int64_t>& rows, const ArrayExpr<int>& columns,
                          const ArrayExpr<double>& values,
                          const Expr<double>& shift) { return unit(examples::nas_cg(rows, columns, values, shift)); };
  // The peers get the shift, a whole number, as the count.
  return {{"nas_cg",
           matrix.rows,
           matrix.columns,
           static_cast<std::int64_t>(problem.shift),
           {offsets.begin(), offsets.end()},
           matrix.indices.to_vector(),
           matrix.values.to_vector()},
          {{{}, problem.published, 1e-10 * problem.published}},
          compiled(program, matrix.offsets, matrix.indices, matrix.values, problem.shift)};
}

}  // namespace keel::bench
