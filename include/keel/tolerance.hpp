// How far two results may differ and still agree.
#pragma once

namespace keel {

/// Two finite floating numbers agree if `|actual - expected| <= absolute + relative * |expected|`. With both zero,
/// their bits must be the same, so -0 is not +0. Any NaN agrees with any NaN. Integers are always compared exactly.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

}  // namespace keel
