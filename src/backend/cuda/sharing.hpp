// Sharing a GPU with other CUDA code: what the driver knows of a pointer, and events between streams.
#pragma once

#include <memory>

#include "backend/cuda/stream.hpp"
#include "runtime/sharing.hpp"

namespace keel::detail::cuda {

/// Whether the driver has allocated or registered this memory. A context must be current.
bool is_known_to_driver(const void* data);

class Sharing final : public runtime::Sharing {
 public:
  Sharing(int number, std::shared_ptr<Stream> stream) : number_(number), stream_(std::move(stream)) {}

  [[nodiscard]] int number() const override { return number_; }
  [[nodiscard]] CudaStream stream() const override { return stream_->handle(); }
  [[nodiscard]] std::optional<std::string> objection_to(const void* data, std::int64_t bytes) const override;
  void order_before(CudaStream other) override;
  void order_after(CudaStream other) override;
  void synchronize_all_streams() override;
  std::unique_ptr<runtime::Fence> fence() noexcept override;
  std::shared_ptr<void> allocate_pinned(std::int64_t bytes) override;
  void call_out(const std::function<void()>& code) override;
  void leave_stream() noexcept override { stream_->leave_callers(); }

 private:
  int number_;
  std::shared_ptr<Stream> stream_;
};

}  // namespace keel::detail::cuda
