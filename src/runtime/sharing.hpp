// What a device does to share memory and streams with other CUDA code in the process.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "keel/config.hpp"

namespace keel::detail::runtime {

/// A point in a device's work.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Whether all work before it has ended. Does not wait.
  [[nodiscard]] virtual bool is_passed() const noexcept = 0;
};

class Sharing {
 public:
  virtual ~Sharing() = default;

  /// As CUDA counts GPUs.
  [[nodiscard]] virtual int number() const = 0;
  [[nodiscard]] virtual CudaStream stream() const = 0;

  /// Whether the user knows the stream, having given it or asked for it, and so orders other work by it.
  [[nodiscard]] bool is_named() const { return is_named_; }
  void set_named(bool is_named) { is_named_ = is_named; }

  [[nodiscard]] bool is_named_stream(CudaStream other) const {
    // CUDA's default stream has two handles: null, and cudaStreamLegacy, which is 1.
    const auto is_default = [](CudaStream handle) { return std::bit_cast<std::uintptr_t>(handle) <= 1; };
    return is_named() && (other == stream() || (is_default(other) && is_default(stream())));
  }

  /// Why kernels cannot use this memory, if they cannot, as the rest of a sentence about it. `bytes` is above 0.
  [[nodiscard]] virtual std::optional<std::string> objection_to(const void* data, std::int64_t bytes) const = 0;

  /// Makes later work on `other` wait for the work so far. The host does not wait.
  virtual void order_before(CudaStream other) = 0;

  /// Makes later work wait for the work so far on `other`. The host does not wait.
  virtual void order_after(CudaStream other) = 0;

  /// Waits for the work so far on every stream of the GPU. The calling thread must not be recording.
  virtual void synchronize_all_streams() = 0;

  /// After the work so far. Null if that has ended.
  virtual std::unique_ptr<Fence> fence() noexcept = 0;

  /// Host memory that the GPU copies to and from at full speed.
  virtual std::shared_ptr<void> allocate_pinned(std::int64_t bytes) = 0;

  /// Calls other CUDA code, with the GPU's context current.
  virtual void call_out(const std::function<void()>& code) = 0;

  /// Stops using the caller's stream, which may be destroyed once the context is. No work is queued.
  virtual void leave_stream() noexcept = 0;

 private:
  std::atomic<bool> is_named_ = false;
};

}  // namespace keel::detail::runtime
