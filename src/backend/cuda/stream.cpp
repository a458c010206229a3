#include "backend/cuda/stream.hpp"

namespace keel::detail::cuda {

Stream::Stream(CUdevice device) : device_(device) {
  driver().check(driver().cuDevicePrimaryCtxRetain(&context_, device), "opening the GPU");
  const Current current(*this);
  const CUresult result = driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING);
  if (result != CUDA_SUCCESS) driver().cuDevicePrimaryCtxRelease(device);
  driver().check(result, "creating a stream");
}

// Calls fail while the process shuts down, when there is nothing left to free anyway.
Stream::~Stream() {
  {
    const Current current(*this);
    driver().cuStreamDestroy(stream_);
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
  if (displaced_ != nullptr) driver().cuCtxSetCurrent(displaced_);
}

}  // namespace keel::detail::cuda
