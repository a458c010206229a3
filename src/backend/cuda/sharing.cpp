#include "backend/cuda/sharing.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "backend/cuda/event.hpp"
#include "backend/cuda/graphs.hpp"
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

void Sharing::order_before(CudaStream other) { order_streams(stream_, stream_->handle(), other); }
void Sharing::order_after(CudaStream other) { order_streams(stream_, other, stream_->handle()); }

void Sharing::synchronize_all_streams() {
  const std::scoped_lock none_records(capture_mutex(stream_->device()));
  const Stream::Current current(*stream_);
  driver().check(driver().cuCtxSynchronize(), "waiting for all streams of the GPU");
}

std::shared_ptr<void> Sharing::allocate_pinned(std::int64_t bytes) {
  const Stream::Current current(*stream_);
  void* memory = nullptr;
  driver().check(driver().cuMemHostAlloc(&memory, static_cast<std::size_t>(bytes), 0), "allocating pinned memory");
  return {memory, [stream = stream_](void* pinned) {
            const Stream::Current again(*stream);
            driver().cuMemFreeHost(pinned);
          }};
}

void Sharing::call_out(const std::function<void()>& code) {
  const Stream::Current current(*stream_);
  code();
}

std::unique_ptr<runtime::Fence> Sharing::fence() noexcept {
  const Stream::Current current(*stream_);
  if (driver().cuStreamQuery(stream_->handle()) != CUDA_ERROR_NOT_READY) return nullptr;
  try {
    return std::make_unique<Event>(stream_, stream_->handle(), false);
  } catch (const DeviceError&) {
    driver().cuStreamSynchronize(stream_->handle());
    return nullptr;
  }
}

}  // namespace keel::detail::cuda
