// NVTX ranges, which give each kernel its user's line in Nsight. With no such tool attached, one costs two tests.
#pragma once

#include "runtime/device.hpp"

namespace keel::detail::cuda {

/// Lasts as long as this object.
struct Range {
  explicit Range(const std::string& name);
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range();
};

runtime::LauncherPtr in_named_range(const plan::Kernel& kernel, runtime::LauncherPtr launcher);

}  // namespace keel::detail::cuda
