// The caller's memory as a session sees it: checked, borrowed, and filled with results.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "keel/memory.hpp"
#include "runtime/execute/executor.hpp"
#include "runtime/memory/live_use.hpp"

namespace keel::detail {

class Session;

/// CUDA memory as a buffer of the session's device. If that cannot use it, a `UsageError` that says why.
runtime::BufferPtr borrow_cuda(Session& session, const Foreign& memory, Location source);

/// The CUDA GPU that holds an array. Null if the array is elsewhere.
runtime::Sharing* gpu_of(const runtime::Storage& storage);

/// Gets the results of one run into their places. It holds their owners until that work has been queued.
class Delivery {
 public:
  /// Throws if a place is read-only, is of no use to the device, or overlaps another.
  Delivery(Session& session, std::span<const Foreign> places, Location source);

  /// The places that kernels may write while they read these arguments.
  [[nodiscard]] std::vector<runtime::Destination> destinations(std::span<const runtime::Argument> arguments) const;

  /// Copies the results that were made elsewhere, and waits for those that go to the host.
  void finish(std::span<const runtime::Result> results) const;

 private:
  struct Output {
    const Foreign* memory = nullptr;
    std::int64_t bytes = 0;
    runtime::BufferPtr buffer;  // If it is CUDA memory.
  };

  std::vector<Output> outputs_;
  runtime::LiveUse live_use_;
  bool device_uses_host_memory_;
  Location source_;
};

}  // namespace keel::detail
