// One GPU's primary context, which Keel shares with other CUDA code in the process, and a stream of Keel's own in it.
#pragma once

#include "backend/cuda/driver.hpp"

namespace keel::detail::cuda {

class Stream {
 public:
  explicit Stream(CUdevice device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] CUstream handle() const { return stream_; }

  /// Makes the context current on this thread while it lives, and then puts back any other that was.
  class Current {
   public:
    explicit Current(const Stream& stream) noexcept;
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();

   private:
    CUcontext displaced_ = nullptr;
  };

 private:
  CUdevice device_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
};

}  // namespace keel::detail::cuda
