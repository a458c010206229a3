// Keeps the loops of a call that can be stopped from running far ahead of the device.
//
// Queued work cannot be taken back. So the host waits for the device after each batch of trips, and sizes the next
// batch by the time that this one took. A call that cannot be stopped never waits here.
#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/device.hpp"

namespace keel::detail::runtime {

class Pacer {
 public:
  explicit Pacer(Device& device);

  /// How many more trips may be queued before the next wait. At least 1.
  [[nodiscard]] std::int64_t trips_left() const { return left_; }

  /// That many trips have been queued. Throws `Stopped` if the call is to stop.
  void count(std::int64_t trips);

 private:
  Device& device_;
  bool is_active_;
  std::int64_t batch_, left_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace keel::detail::runtime
