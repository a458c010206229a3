// SRAD, from the Rodinia suite: removes speckle from an ultrasound image by diffusion that stops at edges.
#pragma once

#include <cstdint>
#include <keel/keel.hpp>

namespace examples {

/// How freely each pixel diffuses: 1 where the image is as rough as speckle alone makes it, and near 0 at an edge.
inline keel::ArrayExpr<float, 2> diffusivity(const keel::ArrayExpr<float, 2>& image) {
  using namespace keel;
  const auto average = mean(image);
  const auto speckle = variance(image) / (average * average);
  return stencil(image, Boundary::clamp, [&](const auto& at) {
    const auto centre = at(0, 0);
    const auto n = at(-1, 0) - centre, s = at(1, 0) - centre, w = at(0, -1) - centre, e = at(0, 1) - centre;
    const auto gradient = n * n + s * s + w * w + e * e, laplacian = n + s + w + e;
    // The roughness is `spread / level`. Multiplying through by `level` leaves one division.
    const auto spread = gradient / 2 - laplacian * laplacian / 16;
    const auto level = (centre + laplacian / 4) * (centre + laplacian / 4);
    return clamp(speckle * (1 + speckle) * level / (speckle * speckle * level + spread), 0, 1);
  });
}

inline keel::ArrayExpr<float, 2> srad(const keel::ArrayExpr<std::uint8_t, 2>& pixels, const keel::Expr<int>& rounds) {
  using namespace keel;
  const auto diffuse = [](const auto& /*round*/, const auto& image) {
    return stencil(image, Boundary::clamp, diffusivity(image), Boundary::clamp, [](const auto& at, const auto& c) {
      const auto centre = at(0, 0);
      return centre + 0.125F * (c(0, 0) * (at(-1, 0) - centre) + c(1, 0) * (at(1, 0) - centre) +
                                c(0, 0) * (at(0, -1) - centre) + c(0, 1) * (at(0, 1) - centre));
    });
  };
  return 255 * log(for_loop(0, rounds, exp(cast<float>(pixels) / 255), diffuse));
}

}  // namespace examples
