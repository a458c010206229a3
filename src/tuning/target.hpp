// What the planner needs to know of a device.
#pragma once

#include <cstdint>

namespace keel::detail::tuning {

struct Target {
  /// Whether a scatter whose elements collide is done by atomic operations on single fields. If not, it handles any
  /// operator, in order.
  bool permutes_with_atomics = true;

  /// The room it has for the targets of a scatter that atomics do not suit. It handles any operator if they fit.
  std::int64_t locked_bytes = 0;

  /// Whether it has `double`s, and atomic operations on 64 bits.
  bool has_wide_numbers = true;

  /// Whether the device can repeat a loop's rounds, and run its test, without the host.
  bool replays_loops = false;
};

}  // namespace keel::detail::tuning
