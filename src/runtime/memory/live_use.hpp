// Orders one call's use of live CUDA memory with the work of the other code that shares it.
//
// The call starts after that code's earlier work, and has finished with the memory when it returns. A user who has
// named the context's stream orders their own work by it, and nothing waits.
#pragma once

#include "runtime/memory/pool.hpp"

namespace keel::detail::runtime {

class LiveUse {
 public:
  LiveUse() = default;
  LiveUse(const LiveUse&) = delete;
  LiveUse& operator=(const LiveUse&) = delete;

  /// Waits for the device if need be, also when the call has thrown with work still queued.
  ~LiveUse();

  /// Comes before any work on the buffer is queued. All buffers are of one device, which outlives this.
  void add(const Buffer& buffer);

 private:
  Device* device_ = nullptr;  // Null while there is nothing to wait for.
  bool follows_all_streams_ = false;
};

}  // namespace keel::detail::runtime
