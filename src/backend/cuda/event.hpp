// Points in a stream's work: to wait for, to order another stream by, or to take the time at.
#pragma once

#include <memory>

#include "backend/cuda/stream.hpp"
#include "runtime/device.hpp"

namespace keel::detail::cuda {

class Event final : public runtime::Fence, public runtime::Stamp {
 public:
  /// After the work so far of `on`, which is a stream of the same context. Only one that `is_timed` is a stamp.
  Event(std::shared_ptr<const Stream> stream, CUstream on, bool is_timed);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() override;

  [[nodiscard]] CUevent handle() const { return event_; }
  [[nodiscard]] bool is_passed() const noexcept override;
  [[nodiscard]] double seconds_since(const Stamp& earlier) const override;

 private:
  std::shared_ptr<const Stream> stream_;
  CUevent event_ = nullptr;
};

/// Makes later work on `second` wait for the work so far on `first`. The host does not wait.
void order_streams(const std::shared_ptr<const Stream>& stream, CUstream first, CUstream second);

}  // namespace keel::detail::cuda
