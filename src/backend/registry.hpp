// The back ends that this build has, and the choice of a device among theirs.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "runtime/device.hpp"

namespace keel::detail::backend {

struct Backend {
  /// The devices present, numbered from 0. If there are none, a `DeviceError` that says why, which is a `NotInstalled`
  /// unless something is broken.
  std::vector<DeviceInfo> (*list)();
  std::shared_ptr<runtime::Device> (*open)(std::size_t number, const Config& config);

  /// In words, what some programs need and a device lacks, if anything. Such a device is used only if it is asked for.
  std::string (*missing_features)(std::size_t number) = nullptr;
};

struct Present {
  DeviceInfo info;
  std::string missing_features{};
};

struct Absent {
  std::string_view backend;
  std::string reason;
  bool is_broken = false;  // It is installed, and fails.
};

struct Survey {
  std::vector<Present> present;
  std::vector<Absent> absent;
};

/// The devices of all back ends, best first, and why the other back ends have none.
Survey survey();

struct Opened {
  DeviceInfo info;
  std::shared_ptr<runtime::Device> device;  // Null for the interpreter.
};

/// The device that `config` names, or else the best one. Where several are as good, callers with successive values of
/// `turn` take them in turn. Only the drivers that the choice needs are loaded, since one can take tens of MiB.
Opened open_device(const Config& config, std::size_t turn = 0);

}  // namespace keel::detail::backend
