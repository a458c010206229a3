// How work is cut into tasks. It depends on the kernel and on sizes, never on the number of threads, so floating
// results do not either.
#pragma once

#include <cstdint>

#include "backend/geometry.hpp"
#include "plan/kernel.hpp"
#include "tuning/sizes.hpp"

namespace keel::detail::cpu {

using backend::Geometry;

/// How many blocks wide a strip of columns is.
inline constexpr std::int64_t strip_blocks = 8;

struct Chunking {
  Chunking(const plan::Kernel& kernel, const tuning::Sizes& sizes);

  /// The elements of one task, when there are `size` in all: enough to repay waking a thread. A power of two.
  [[nodiscard]] std::int64_t grain(std::int64_t size) const;

  /// How many of `units` pieces of work, with `each` elements, make a task.
  [[nodiscard]] std::int64_t per_task(std::int64_t units, std::int64_t each) const;

  std::int64_t value_bytes;
  std::int64_t block;  // The values that a stage hands over at once. A power of two.
  std::int64_t max_grain, min_grain;
};

/// Columns cut into the panels of kernels/cpu/columns.h.
struct Panels {
  /// Columns no longer than `uncut_length` stay whole if there are enough of them to keep all threads busy.
  Panels(const Geometry& geometry, const Chunking& chunking, std::int64_t uncut_length);

  std::int64_t chunks, chunk_length, count, per_task;
};

}  // namespace keel::detail::cpu
