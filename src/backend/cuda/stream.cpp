#include "backend/cuda/stream.hpp"

#include <fmt/format.h>

#include "keel/error.hpp"

namespace keel::detail::cuda {

Stream::Stream(CUdevice device) : device_(device) {
  driver().check(driver().cuDevicePrimaryCtxRetain(&context_, device), "opening the GPU");
  const Current current(*this);
  const CUresult result = driver().cuStreamCreate(&own_, CU_STREAM_NON_BLOCKING);
  if (result != CUDA_SUCCESS) driver().cuDevicePrimaryCtxRelease(device);
  driver().check(result, "creating a stream");
}

Stream::Stream(CUdevice device, std::optional<CUstream> callers) : Stream(device) {
  stream_ = callers.value_or(own_);
  if (!callers) return;
  if (*callers == CU_STREAM_PER_THREAD) {
    throw UsageError("Config::cuda_stream cannot be the per-thread stream: a context needs one order for all threads");
  }
  const Current current(*this);
  CUcontext its_context = nullptr;
  driver().check(driver().cuStreamGetCtx(*callers, &its_context), "asking about Config::cuda_stream");
  if (its_context != context_) {
    throw UsageError(fmt::format("Config::cuda_stream is not a stream of the primary context of cuda:{}", device));
  }
}

// Calls fail while the process shuts down, when there is nothing left to free anyway.
Stream::~Stream() {
  {
    const Current current(*this);
    driver().cuStreamDestroy(own_);
  }
  driver().cuDevicePrimaryCtxRelease(device_);
}

// If this fails, so does the call that it is for, which reports it.
Stream::Current::Current(const Stream& stream) noexcept {
  CUcontext current = nullptr;
  driver().cuCtxGetCurrent(&current);
  if (current == stream.context_) return;
  displaced_ = current;
  driver().cuCtxSetCurrent(stream.context_);
}

Stream::Current::~Current() {
  if (displaced_) driver().cuCtxSetCurrent(*displaced_);
}

}  // namespace keel::detail::cuda
