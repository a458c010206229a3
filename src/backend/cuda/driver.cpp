#include "backend/cuda/driver.hpp"

#include <fmt/format.h>

#include "keel/error.hpp"
#include "support/shared_library.hpp"

namespace keel::detail::cuda {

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
    static const auto* const library = new SharedLibrary("libcuda.so.1");
    Driver api;
#define KEEL_CUDA_TEXT(name) #name
#define KEEL_CUDA_BIND(name) library->bind(api.name, KEEL_CUDA_TEXT(name));
    KEEL_CUDA_FUNCTIONS(KEEL_CUDA_BIND)
    api.check(api.cuInit(0), "starting");
    api.check(api.cuDriverGetVersion(&api.version), "starting");
    if (api.version >= KEEL_CUDA_RECENT_VERSION) {
      KEEL_CUDA_RECENT_FUNCTIONS(KEEL_CUDA_BIND)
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

}  // namespace keel::detail::cuda
