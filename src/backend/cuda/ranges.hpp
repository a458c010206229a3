// NVTX ranges, which give each kernel its user's line in Nsight. With no such tool attached, one costs two tests.
#pragma once

#include "runtime/device.hpp"

namespace keel::detail::cuda {

runtime::LauncherPtr in_named_range(const plan::Kernel& kernel, runtime::LauncherPtr launcher);

}  // namespace keel::detail::cuda
