// One GPU's primary context, which Keel shares with other CUDA code in the process, and the stream that Keel works on.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "backend/cuda/driver.hpp"

namespace keel::detail::cuda {

class Stream {
 public:
  /// Works on the caller's stream if there is one. One that Keel cannot use is a `UsageError`.
  Stream(CUdevice device, std::optional<CUstream> callers);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  [[nodiscard]] CUdevice device() const { return device_; }
  [[nodiscard]] CUstream handle() const {
    return diverted_ == std::this_thread::get_id() ? diversion_ : stream_.load();
  }

  /// Works on a stream of Keel's own from now on.
  void leave_callers() { stream_ = own_; }

  /// Makes the context current on this thread while it lives, and then puts back the one that was, or none.
  class Current {
   public:
    explicit Current(const Stream& stream) noexcept;
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();

   private:
    std::optional<CUcontext> displaced_;
  };

  /// While it lives, this thread's work goes to another stream. There is one at a time.
  class Diversion {
   public:
    Diversion(Stream& stream, CUstream other) : stream_(stream) {
      stream.diversion_ = other;
      stream.diverted_ = std::this_thread::get_id();
    }
    Diversion(const Diversion&) = delete;
    Diversion& operator=(const Diversion&) = delete;
    ~Diversion() { stream_.diverted_ = std::thread::id{}; }

   private:
    Stream& stream_;
  };

 private:
  explicit Stream(CUdevice device);

  CUdevice device_;
  CUcontext context_ = nullptr;
  CUstream own_ = nullptr;
  std::atomic<CUstream> stream_ = nullptr;
  CUstream diversion_ = nullptr;
  std::atomic<std::thread::id> diverted_;
};

}  // namespace keel::detail::cuda
