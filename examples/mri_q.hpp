// MRI-Q, from the Parboil suite: a matrix that calibrates the reconstruction of an image from a scanner's samples.
//
// The two sums share one loop, so each angle is computed once, and none is stored.
#pragma once

#include <keel/keel.hpp>
#include <numbers>

namespace examples {

using Positions = keel::ArrayExpr<std::tuple<float, float, float>>;

inline auto mri_q(const Positions& samples, const Positions& voxels, const keel::ArrayExpr<std::complex<float>>& phi) {
  const auto weights = norm(phi);
  return unzip(map(voxels, [&](auto voxel) {
    const auto [kx, ky, kz] = unzip(samples);
    const auto [x, y, z] = voxel;
    const auto angles = 2 * std::numbers::pi * (kx * x + ky * y + kz * z);
    return std::tuple{sum(weights * cos(angles)), sum(weights * sin(angles))};
  }));
}

}  // namespace examples
