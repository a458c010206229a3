// The elements of arrays: counting them without overflow, and host memory for them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "keel/detail/location.hpp"

namespace keel::detail {

/// The product of `shape`. One too large for any memory, or for 64 bits, is `OutOfMemory`.
std::int64_t element_count(std::span<const std::int64_t> shape, Location source);

/// The most elements an array may have: their bytes can still be counted in an `int64`.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 59;

/// Whether two stretches of memory have a byte in common.
bool overlap(const void* a, std::int64_t a_bytes, const void* b, std::int64_t b_bytes);

/// Keeps host memory that it has claimed and does not need, as a pool does.
class Reclaimable {
 public:
  virtual ~Reclaimable() = default;

  /// Returns that memory, unless it would have to wait for another thread.
  virtual void reclaim() noexcept = 0;
};

/// For as long as it lives, it is asked before any claim is refused.
void add_reclaimable(std::weak_ptr<Reclaimable> holder);

/// Linux grants more memory than it has, and kills the process that then uses it. So all contexts count what they take
/// of the host's against `usable_memory`. This gives false, and counts nothing, if there is not that much left.
[[nodiscard]] bool claim_host_bytes(std::int64_t bytes) noexcept;
void return_host_bytes(std::int64_t bytes) noexcept;

/// Uninitialised memory, or `OutOfMemory`.
std::shared_ptr<void> allocate_host(std::int64_t bytes, Location source);

}  // namespace keel::detail
