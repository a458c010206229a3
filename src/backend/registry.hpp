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

/// The device that `config` names, or else the best one. Where several are as good, callers with successive values of
/// `turn` take them in turn. Only the drivers that the choice needs are loaded, since one can take tens of MiB.
Opened open_device(const Config& config, std::size_t turn = 0);

}  // namespace keel::detail::backend
