// The colours in which `save_png` shows floating numbers.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

namespace keel::detail {

using Rgb = std::array<std::uint8_t, 3>;

/// Stretches a ramp from dark blue through teal to pale yellow over the finite numbers that it has been shown. The
/// ramp gets brighter all the way, so it also reads in grey.
class ColourMap {
 public:
  /// Widens the range to include `x`, if that is finite.
  void include(double x);

  /// Infinities have the colours of the ends, and NaN is magenta. A range of one number has the middle colour.
  [[nodiscard]] Rgb operator()(double x) const;

 private:
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

}  // namespace keel::detail
