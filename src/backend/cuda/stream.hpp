// One GPU's primary context, which Keel shares with other CUDA code in the process, and the stream that Keel works on.
#pragma once

#include <atomic>
#include <optional>

#include "backend/cuda/driver.hpp"

namespace keel::detail::cuda {

class Stream {
 public:
  /// Works on the caller's stream if there is one. One that Keel cannot use is a `UsageError`.
  Stream(CUdevice device, std::optional<CUstream> callers);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] CUstream handle() const { return stream_; }

  /// Works on a stream of Keel's own from now on.
  void leave_callers() { stream_ = own_; }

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
  explicit Stream(CUdevice device);

  CUdevice device_;
  CUcontext context_ = nullptr;
  CUstream own_ = nullptr;
  std::atomic<CUstream> stream_ = nullptr;
};

}  // namespace keel::detail::cuda
