// The n-body simulation of Accelerate's examples: every body pulls on every other.
#pragma once

#include <keel/keel.hpp>

namespace examples {

struct Body {
  float x, y, z, mass, vx, vy, vz;
};

}  // namespace examples

KEEL_STRUCT(examples::Body, x, y, z, mass, vx, vy, vz);

namespace examples {

/// The pull of all `bodies` at `a`, softened by `epsilon`.
inline auto pull_on(const keel::Expr<Body>& a, const keel::ArrayExpr<Body>& bodies, const keel::Expr<float>& epsilon) {
  return sum(map(bodies, [&](auto b) {
    const auto dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;
    const auto nearness = rsqrt(epsilon * epsilon + dx * dx + dy * dy + dz * dz);
    const auto strength = b.mass * nearness * nearness * nearness;
    return std::array{strength * dx, strength * dy, strength * dz};
  }));
}

inline auto nbody(const keel::ArrayExpr<Body>& initial, const keel::Expr<int>& steps, const keel::Expr<float>& epsilon,
                  const keel::Expr<float>& dt) {
  return unzip(keel::for_loop(0, steps, initial, [&](const auto& /*step*/, const auto& bodies) {
    return map(bodies, [&](auto a) {
      const auto [x, y, z] = pull_on(a, bodies, epsilon);
      const auto kick = dt * a.mass;  // The mass is not physical here, but the published results have it.
      return keel::Expr<Body>{a.x + dt * a.vx, a.y + dt * a.vy, a.z + dt * a.vz, a.mass,
                              a.vx + kick * x, a.vy + kick * y, a.vz + kick * z};
    });
  }));
}

}  // namespace examples
