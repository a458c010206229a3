#include "io/colour_map.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace keel::detail {
namespace {

constexpr std::array<Rgb, 5> stops{{{10, 10, 50}, {40, 75, 160}, {30, 150, 150}, {170, 200, 80}, {255, 245, 190}}};
constexpr Rgb magenta{255, 0, 255};

/// The colour at `t` from 0 to 1, with the stops evenly spaced.
Rgb ramp(double t) {
  const double position = t * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  const double share = position - static_cast<double>(below);
  Rgb colour{};
  for (std::size_t k = 0; k < colour.size(); ++k)
    colour[k] =
        static_cast<std::uint8_t>(std::lround(stops[below][k] + share * (stops[below + 1][k] - stops[below][k])));
  return colour;
}

}  // namespace

void ColourMap::include(double x) {
  if (!std::isfinite(x)) return;
  low_ = std::min(low_, x);
  high_ = std::max(high_, x);
}

Rgb ColourMap::operator()(double x) const {
  if (std::isnan(x)) return magenta;
  if (std::isinf(x)) return x < 0 ? stops.front() : stops.back();
  if (low_ == high_) return ramp(0.5);
  const double scale = std::isfinite(high_ - low_) ? 1 : 0.5;  // The width of a range can exceed the largest double.
  return ramp((scale * x - scale * low_) / (scale * high_ - scale * low_));
}

}  // namespace keel::detail
