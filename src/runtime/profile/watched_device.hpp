// A device that shows all its work to a monitor, so that no back end needs to know of one.
#pragma once

#include <memory>

#include "runtime/profile/monitor.hpp"

namespace keel::detail::runtime {

/// It records no loops, since their launches could be neither logged nor timed.
std::shared_ptr<Device> watched(std::shared_ptr<Device> device, std::shared_ptr<Monitor> monitor);

}  // namespace keel::detail::runtime
