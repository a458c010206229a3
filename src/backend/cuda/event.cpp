#include "backend/cuda/event.hpp"

namespace keel::detail::cuda {

Event::Event(std::shared_ptr<const Stream> stream, CUstream on, bool is_timed) : stream_(std::move(stream)) {
  const Stream::Current current(*stream_);
  driver().check(driver().cuEventCreate(&event_, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
                 "creating an event");
  const CUresult result = driver().cuEventRecord(event_, on);
  if (result != CUDA_SUCCESS) driver().cuEventDestroy(event_);
  driver().check(result, "recording an event");
}

Event::~Event() {
  const Stream::Current current(*stream_);
  driver().cuEventDestroy(event_);
}

// After any other error the GPU runs nothing more.
bool Event::is_passed() const noexcept {
  const Stream::Current current(*stream_);
  return driver().cuEventQuery(event_) != CUDA_ERROR_NOT_READY;
}

double Event::seconds_since(const Stamp& earlier) const {
  const Stream::Current current(*stream_);
  driver().check(driver().cuEventSynchronize(event_), "waiting for the GPU");
  float milliseconds = 0;
  driver().check(driver().cuEventElapsedTime(&milliseconds, static_cast<const Event&>(earlier).event_, event_),
                 "reading an event's time");
  return milliseconds / 1e3;
}

void order_streams(const std::shared_ptr<const Stream>& stream, CUstream first, CUstream second) {
  if (first == second) return;
  const Event event(stream, first, false);
  const Stream::Current current(*stream);
  driver().check(driver().cuStreamWaitEvent(second, event.handle(), 0), "making a stream wait");
}

}  // namespace keel::detail::cuda
