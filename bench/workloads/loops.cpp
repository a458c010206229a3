// Loops of many rounds over arrays so small that launching the kernels is most of the time.
#include <numeric>

#include "workloads/patch.hpp"

namespace keel::bench {

/// A round has a scan, a fold, and a map that needs both. The elements drift all the while, so a lost round shows.
Workload small_rounds(std::int64_t n, int rounds) {
  constexpr double rate = 1e-4;
  std::vector<double> now(n), prefixes(n);
  for (std::int64_t i = 0; i < n; ++i) now[i] = noise(0, i);
  for (int round = 0; round < rounds; ++round) {
    std::inclusive_scan(now.begin(), now.end(), prefixes.begin());
    const double peak = std::ranges::max(now);
    for (std::int64_t i = 0; i < n; ++i)
      now[i] += rate * (prefixes[n - 1 - i] / static_cast<double>(n) - peak * now[i]);
  }

  const auto program = [=](const ArrayExpr<double>& first) {
    return for_loop(0, rounds, first, [&](const auto& /*round*/, const auto& xs) {
      return xs + rate * (reverse(inclusive_scan(xs, std::plus<>{})) / cast<double>(xs.size()) - max(xs) * xs);
    });
  };
  return {{"small_rounds", 1, n, rounds},
          expect_each(n, 1e-10, [&](auto i) { return now[i]; }),
          compiled(program, cast<double>(noise_array(0, n)))};
}

/// Relaxes a screened Poisson equation until no cell moves, which takes some hundreds of rounds.
Workload jacobi(std::int64_t side) {
  constexpr double settled = 1e-6;
  const auto relax = [](const auto& at, const auto& source) {
    return (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) + source) / 4.04;
  };

  const Shape<2> shape{side, side};
  std::vector<double> now(side * side);
  int rounds = 0;
  for (double change = 1; change > settled; ++rounds) {
    std::int64_t k = 0;
    const auto before = std::exchange(
        now, host_stencil(now, shape, Edges::clamp, [&](const auto& at) { return relax(at, noise(0, k++)); }));
    change = host_fold(
        0, side * side, 0.0, [&](auto i) { return std::abs(now[i] - before[i]); }, std::ranges::max);
  }
  std::vector<Expected> expected = expect_each(side * side, 1e-10, [&](auto k) { return now[k]; });
  expected.push_back({{1, 0}, static_cast<double>(rounds)});

  const auto program = [=](const ArrayExpr<double, 2>& sources) {
    const auto moves = [&](const auto& state) { return max(abs(get<0>(state) - get<1>(state))) > settled; };
    const auto round = [&](const auto& state) {
      const auto next =
          stencil(get<0>(state), Boundary::clamp, [&](const auto& at) { return relax(at, sources(at.index())); });
      return std::tuple{next, get<0>(state), get<2>(state) + 1};
    };
    const auto last = while_loop(std::tuple{fill(sources.shape(), 0.0), fill(sources.shape(), 1.0), 0}, moves, round);
    return std::tuple{get<0>(last), unit(get<2>(last))};
  };
  return {{"jacobi", side, side}, expected, compiled(program, cast<double>(noise_grid(side, side)))};
}

}  // namespace keel::bench
