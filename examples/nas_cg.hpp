// CG, from the NAS Parallel Benchmarks: inverse iteration for an eigenvalue of a sparse matrix, by conjugate gradients.
#pragma once

#include <cstdint>
#include <keel/keel.hpp>

namespace examples {

using Vector = keel::ArrayExpr<double>;

/// 25 steps towards the `y` for which `times(y)` is `x`.
inline Vector solve(const auto& times, const Vector& x) {
  using namespace keel;
  const auto step = [&](const auto& /*k*/, const auto& state) {
    const auto& [y, r, p, rho] = state;
    const auto q = times(p);
    const auto alpha = rho / dot(p, q);
    const auto rest = r - alpha * q;
    const auto next_rho = dot(rest, rest);
    return std::tuple{y + alpha * p, rest, rest + next_rho / rho * p, next_rho};
  };
  return get<0>(for_loop(0, 25, std::tuple{fill(x.size(), 0.0), x, x, dot(x, x)}, step));
}

/// The estimate after 15 rounds, for a matrix in compressed rows whose diagonal was lowered by `shift`.
inline keel::Expr<double> nas_cg(const keel::ArrayExpr<std::int64_t>& offsets, const keel::ArrayExpr<int>& columns,
                                 const Vector& values, const keel::Expr<double>& shift) {
  using namespace keel;
  const auto times = [&](const Vector& x) { return sum(values * gather(x, columns), Segments::from_offsets(offsets)); };
  const auto round = [&](const auto& /*k*/, const auto& state) {
    const auto& x = get<0>(state);
    const auto y = solve(times, x);
    return std::tuple{y / sqrt(dot(y, y)), shift + 1 / dot(x, y)};
  };
  return get<1>(for_loop(0, 15, std::tuple{fill(offsets.size() - 1, 1.0), 0.0}, round));
}

}  // namespace examples
