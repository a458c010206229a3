// Hotspot, from the Rodinia suite: heat spreading through a chip.
#pragma once

#include <keel/keel.hpp>

namespace examples {

/// The temperature of each cell after `steps`, given the power that each cell gives off.
inline keel::ArrayExpr<float, 2> hotspot(const keel::Expr<int>& steps, const keel::ArrayExpr<float, 2>& temperature,
                                         const keel::ArrayExpr<float, 2>& power) {
  using namespace keel;
  constexpr float side = 0.016F, thickness = 0.0005F;  // Metres.
  constexpr float conductivity = 100, specific_heat = 1.75e6F, ambient = 80;
  constexpr float time_step = 0.001F * (0.5F * thickness * specific_heat) / 3e6F;

  const auto height = side / cast<float>(temperature.extent(0));
  const auto width = side / cast<float>(temperature.extent(1));
  const auto rate = time_step / (0.5F * specific_heat * thickness * width * height);
  const auto across = 2 * conductivity * thickness * height / width;  // Conductances to the neighbours and the air.
  const auto down = 2 * conductivity * thickness * width / height;
  const auto out = conductivity * height * width / thickness;

  return for_loop(0, steps, temperature, [&](const auto& /*step*/, const auto& now) {
    return stencil(now, Boundary::clamp, power, Boundary::clamp, [&](const auto& t, const auto& p) {
      return t(0, 0) + rate * (p(0, 0) + across * (t(0, 1) + t(0, -1) - 2 * t(0, 0)) +
                               down * (t(1, 0) + t(-1, 0) - 2 * t(0, 0)) + out * (ambient - t(0, 0)));
    });
  });
}

}  // namespace examples
