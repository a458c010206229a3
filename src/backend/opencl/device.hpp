// The OpenCL back end: memory, programs and launches on one in-order queue. An address is a buffer's handle.
#pragma once

#include <memory>

#include "backend/opencl/hardware.hpp"

namespace keel::detail::opencl {

/// Uses no more of the device than `hardware` says it has. Null once the process is exiting.
std::shared_ptr<runtime::Device> open_device(const Hardware& hardware, const Config& config);

}  // namespace keel::detail::opencl
