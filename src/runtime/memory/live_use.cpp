#include "runtime/memory/live_use.hpp"

namespace keel::detail::runtime {

LiveUse::~LiveUse() {
  try {
    if (device_ != nullptr) device_->synchronize();
  } catch (const Error&) {
    // The device is lost. Reading a result will say so.
  }
}

void LiveUse::add(const Buffer& buffer) {
  if (!buffer.is_live()) return;
  Device& device = buffer.pool().device();
  Sharing* const sharing = device.sharing();
  if (sharing == nullptr) return;
  if (buffer.is_on_other_streams()) {
    // Whoever took an export may be writing to it on any stream.
    if (!std::exchange(follows_all_streams_, true)) sharing->synchronize_all_streams();
  } else if (sharing->is_named()) {
    return;
  } else if (device_ == nullptr) {
    sharing->order_after(nullptr);  // As in DLPack, memory that comes with no stream is ready on the default one.
  }
  device_ = &device;
}

}  // namespace keel::detail::runtime
