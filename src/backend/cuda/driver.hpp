// The CUDA driver API, opened at run time.
#pragma once

#include <cuda.h>

#include <string_view>

#include "support/shared_library.hpp"

namespace keel::detail::cuda {

// cuda.h makes many of these names macros for versioned ones, such as cuMemAlloc_v2. They expand alike where a member
// is declared, looked up and called, so the library's symbol always matches the header's type.
// clang-format off
#define KEEL_CUDA_FUNCTIONS(X)                                                                                    \
  X(cuInit) X(cuGetErrorName) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)           \
  X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)            \
  X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuMemAlloc) \
  X(cuMemFree) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync) X(cuMemsetD8Async)                  \
  X(cuModuleLoadDataEx) X(cuModuleUnload) X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuLaunchKernelEx)        \
  X(cuStreamGetCtx) X(cuStreamQuery) X(cuStreamWaitEvent) X(cuEventCreate) X(cuEventRecord) X(cuEventQuery)       \
  X(cuEventDestroy) X(cuPointerGetAttributes) X(cuFuncSetAttribute) X(cuMemHostAlloc) X(cuMemFreeHost)            \
  X(cuEventSynchronize) X(cuEventElapsedTime) X(cuDriverGetVersion) X(cuFuncSetCacheConfig)                       \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) X(cuCtxSynchronize)

#define KEEL_CUDA_RECENT_VERSION 12040
#define KEEL_CUDA_IS_RECENT (CUDA_VERSION >= KEEL_CUDA_RECENT_VERSION)
#if KEEL_CUDA_IS_RECENT
#define KEEL_CUDA_RECENT_FUNCTIONS(X)                                                                             \
  X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphConditionalHandleCreate) X(cuGraphAddNode_v2)                       \
  X(cuStreamBeginCaptureToGraph) X(cuStreamEndCapture) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch)            \
  X(cuGraphExecDestroy) X(cuFuncGetParamInfo)
#else
#define KEEL_CUDA_RECENT_FUNCTIONS(X)
#endif
// clang-format on

struct Driver {
  KEEL_CUDA_FUNCTIONS(KEEL_LIBRARY_MEMBER)
  KEEL_CUDA_RECENT_FUNCTIONS(KEEL_LIBRARY_MEMBER)  // Null if the driver is too old for them.

  int version = 0;  // The latest CUDA that it supports, written as CUDA_VERSION is.

  /// Throws a `DeviceError` that says what Keel was `doing`, unless `result` is a success.
  void check(CUresult result, std::string_view doing) const;
};

/// Opens and initialises the driver on first use. Throws `NotInstalled` if it is missing or finds no GPU, and another
/// `DeviceError` if it is too old or fails.
const Driver& driver();

int attribute(CUdevice device, CUdevice_attribute which);

/// Such as 90, for compute capability 9.0.
int capability_of(CUdevice device);

}  // namespace keel::detail::cuda
