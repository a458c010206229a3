#include "runtime/execute/pacer.hpp"

#include <algorithm>
#include <limits>

#include "support/stop.hpp"

namespace keel::detail::runtime {
namespace {

constexpr std::chrono::duration<double> batch_time = std::chrono::milliseconds(50);
constexpr double max_growth = 16;

/// A user who has named the stream wants calls that do not wait, so there only long loops do.
std::int64_t first_batch(Device& device) {
  return device.sharing() != nullptr && device.sharing()->is_named() ? 1024 : 16;
}

}  // namespace

Pacer::Pacer(Device& device)
    : device_(device),
      is_active_(can_be_stopped()),
      batch_(is_active_ ? first_batch(device) : std::numeric_limits<std::int64_t>::max()),
      left_(batch_) {
  if (is_active_) start_ = std::chrono::steady_clock::now();
}

void Pacer::count(std::int64_t trips) {
  if (!is_active_) return;
  throw_if_stopped();
  left_ -= trips;
  if (left_ > 0) return;
  device_.synchronize();
  const auto now = std::chrono::steady_clock::now();
  const double growth = std::min(max_growth, batch_time / (now - std::exchange(start_, now)));
  left_ = batch_ = std::max<std::int64_t>(1, static_cast<std::int64_t>(static_cast<double>(batch_) * growth));
}

}  // namespace keel::detail::runtime
