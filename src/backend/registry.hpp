// The back ends that this build has, and the choice of a device among theirs.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "runtime/device.hpp"

namespace keel::detail::backend {

struct Backend {
  /// The devices present, numbered from 0. If its driver is missing or broken, a `DeviceError` that says so.
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<runtime::Device> (*open)(std::size_t number, const Config& config);
};

struct Opened {
  DeviceInfo info;
  std::shared_ptr<runtime::Device> device;  // Null for the interpreter.
};

/// The device that `config` names, or else the best one.
Opened open_device(const Config& config);

}  // namespace keel::detail::backend
