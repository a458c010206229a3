// Tells a device that this machine lacks, which skips a test, from one that does not open, which fails it.
#pragma once

#include <algorithm>
#include <keel/config.hpp>
#include <string_view>

namespace examples {

/// Whether `wanted`, a value of `Config::device`, asks for a back end that has no device here.
inline bool lacks_device(std::string_view wanted) {
  const auto is_wanted = [&](const keel::DeviceInfo& device) { return wanted.starts_with(device.backend); };
  return !wanted.empty() && std::ranges::none_of(keel::devices(), is_wanted);
}

}  // namespace examples
