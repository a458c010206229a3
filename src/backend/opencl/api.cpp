#include "backend/opencl/api.hpp"

#include <fmt/format.h>

#include "backend/opencl/process.hpp"
#include "keel/error.hpp"
#include "support/shared_library.hpp"

namespace keel::detail::opencl {
namespace {

/// OpenCL has no function for this. These are the failures that a user can do something about.
std::string_view explain(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_INVALID_BUFFER_SIZE: return "a buffer is larger than the device allows";
    case CL_INVALID_BINARY: return "the driver does not accept the binary";
    default: return "see CL/cl.h";
  }
}

}  // namespace

const Api& api() {
  if (is_forked()) {
    throw DeviceError(
        "OpenCL does not work in a process that was forked after its driver had started. Fork before the first use of "
        "Keel, or open a context on the cpu device.");
  }
  static const Api opened = [] {
    // Never closed: the drivers' threads and exit handlers outlive everything of ours.
    static const SharedLibrary& library = *new SharedLibrary("libOpenCL.so.1");
    watch_for_forks();
    Api api;
    KEEL_OPENCL_FUNCTIONS(KEEL_LIBRARY_BIND)
    return api;
  }();
  return opened;
}

bool can_release() { return !is_exiting() && !is_forked(); }

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(fmt::format("OpenCL failed while {}: error {} ({})", doing, status, explain(status)));
}

}  // namespace keel::detail::opencl
