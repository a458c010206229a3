#include "backend/cuda/driver.hpp"

#include <fmt/format.h>

#include "keel/error.hpp"
#include "support/shared_library.hpp"

namespace keel::detail::cuda {
namespace {

/// A driver runs the code of every toolkit of its own major version, and of earlier ones.
void check_version(int version) {
  const int needed = CUDA_VERSION / 1000;
  if (version / 1000 >= needed) return;
  throw DeviceError(
      fmt::format("the driver supports CUDA {}.{}, and Keel was built with CUDA {}; update the driver, or "
                  "build Keel with a toolkit that it supports",
                  version / 1000, version % 1000 / 10, needed));
}

}  // namespace

void Driver::check(CUresult result, std::string_view doing) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  throw DeviceError(fmt::format("CUDA failed while {}: {} ({})", doing, text != nullptr ? text : "an unknown error",
                                name != nullptr ? name : std::to_string(result)));
}

const Driver& driver() {
  static const Driver opened = [] {
    // Never closed: its threads and exit handlers outlive everything of ours.
    static const SharedLibrary& library = *new SharedLibrary("libcuda.so.1");
    Driver api;
    // The version comes first, since an old driver also lacks some of the functions.
    KEEL_LIBRARY_BIND(cuDriverGetVersion)
    if (api.cuDriverGetVersion(&api.version) == CUDA_SUCCESS) check_version(api.version);
    KEEL_CUDA_FUNCTIONS(KEEL_LIBRARY_BIND)
    const CUresult started = api.cuInit(0);
    if (started == CUDA_ERROR_NO_DEVICE) throw NotInstalled("CUDA's driver finds no GPU");
    api.check(started, "starting");
    if (api.version >= KEEL_CUDA_RECENT_VERSION) {
      KEEL_CUDA_RECENT_FUNCTIONS(KEEL_LIBRARY_BIND)
    }
    return api;
  }();
  return opened;
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  driver().check(driver().cuDeviceGetAttribute(&value, which, device), "asking about a GPU");
  return value;
}

int capability_of(CUdevice device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

}  // namespace keel::detail::cuda
