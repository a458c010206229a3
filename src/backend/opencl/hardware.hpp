// The OpenCL devices of all platforms, and what each says it can do.
#pragma once

#include <vector>

#include "backend/gpu/device.hpp"
#include "backend/opencl/api.hpp"

namespace keel::detail::opencl {

struct Hardware {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  DeviceInfo info{};
  gpu::Limits limits{};
  std::string driver_version{};
  std::int64_t largest_buffer = 0;

  // What OpenCL leaves optional.
  bool rounds_division = false;
  bool has_doubles = false;
  bool has_wide_atomics = false;

  bool has_ptx_atomics = false;  // Whether inline assembly can add floats and doubles, as on NVIDIA's since Pascal.
};

/// Those that can compile OpenCL C 1.2 with 64-bit integers, numbered across platforms. Throws `NotInstalled` if there
/// is none.
const std::vector<Hardware>& hardware();

/// In words, what some programs need and the device lacks. Empty if it runs them all.
std::string missing_features(const Hardware& hardware);

}  // namespace keel::detail::opencl
