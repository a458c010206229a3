#include "backend/cuda/sharing.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "keel/error.hpp"

namespace keel::detail::cuda {
namespace {

struct PointerFacts {
  unsigned memory_type = 0;  // Stays 0 for memory that the driver does not know.
  unsigned is_managed = 0;
  int device = 0;
};

PointerFacts facts_of(const void* data) {
  PointerFacts facts;
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, asked.size()> answers{&facts.memory_type, &facts.is_managed, &facts.device};
  const CUresult result =
      driver().cuPointerGetAttributes(asked.size(), asked.data(), answers.data(), std::bit_cast<CUdeviceptr>(data));
  if (result == CUDA_ERROR_INVALID_VALUE) return {};
  driver().check(result, "asking about a pointer");
  return facts;
}

/// Recorded after the work that the stream has when it is made.
class Event final : public runtime::Fence {
 public:
  explicit Event(std::shared_ptr<const Stream> stream) : stream_(std::move(stream)) {
    const Stream::Current current(*stream_);
    driver().check(driver().cuEventCreate(&event_, CU_EVENT_DISABLE_TIMING), "creating an event");
    const CUresult result = driver().cuEventRecord(event_, stream_->handle());
    if (result != CUDA_SUCCESS) driver().cuEventDestroy(event_);
    driver().check(result, "recording an event");
  }

  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;

  ~Event() override {
    const Stream::Current current(*stream_);
    driver().cuEventDestroy(event_);
  }

  [[nodiscard]] CUevent handle() const { return event_; }

  // After any other error the GPU runs nothing more.
  [[nodiscard]] bool is_passed() const noexcept override {
    const Stream::Current current(*stream_);
    return driver().cuEventQuery(event_) != CUDA_ERROR_NOT_READY;
  }

 private:
  std::shared_ptr<const Stream> stream_;
  CUevent event_ = nullptr;
};

}  // namespace

bool is_known_to_driver(const void* data) { return facts_of(data).memory_type != 0; }

std::optional<std::string> Sharing::objection_to(const void* data, std::int64_t bytes) const {
  const Stream::Current current(*stream_);
  const PointerFacts facts = facts_of(data);
  if (facts.is_managed == 0) {
    if (facts.memory_type != CU_MEMORYTYPE_DEVICE) return "they are not on a GPU. For the host's, call host_memory.";
    if (facts.device != number_) return fmt::format("they are on cuda:{}", facts.device);
  }
  // One array may span several mappings, so the size of the first proves nothing.
  if (!is_known_to_driver(static_cast<const char*>(data) + bytes - 1)) return "their allocation ends before they do";
  return std::nullopt;
}

void Sharing::order_before(CudaStream other) {
  if (other == stream_->handle()) return;
  const Event event(stream_);
  const Stream::Current current(*stream_);
  driver().check(driver().cuStreamWaitEvent(other, event.handle(), 0), "making a stream wait");
}

std::unique_ptr<runtime::Fence> Sharing::fence() noexcept {
  const Stream::Current current(*stream_);
  if (driver().cuStreamQuery(stream_->handle()) != CUDA_ERROR_NOT_READY) return nullptr;
  try {
    return std::make_unique<Event>(stream_);
  } catch (const DeviceError&) {
    driver().cuStreamSynchronize(stream_->handle());
    return nullptr;
  }
}

}  // namespace keel::detail::cuda
