// Launch configurations, as pure functions of a device's limits, a kernel's element sizes and the sizes of a run.
//
// The numbers were chosen on an H100, where about 64 bytes of loads in flight for each thread saturate the memory.
#pragma once

#include <cstdint>

#include "backend/geometry.hpp"
#include "backend/gpu/device.hpp"

namespace keel::detail::gpu {

using backend::Geometry;

/// What a kernel moves for each element.
struct Traffic {
  int widest_field = 4;
  std::int64_t loaded_bytes = 4;  // Ahead of the arithmetic, into registers.
  std::int64_t value_bytes = 4;

  /// That a thread may take at once. Each has a copy of the kernel's scalar code, and copies make the compiler slow.
  /// It is 1 for a lone scalar, and for code so long that memory is not what it waits for.
  int max_elements = 256;

  [[nodiscard]] bool pays_to_unroll() const { return max_elements > 1; }
};

/// `by_rows` is for a skeleton whose runs lie in one row of the interior.
Traffic traffic_of(const plan::Kernel& kernel, bool by_rows = false);

/// What a kernel is compiled for.
struct Tiling {
  int threads = 256;
  int run = 4;              // Consecutive elements in one access.
  int runs = 4;             // That a thread has in flight.
  int resident_groups = 1;  // On one processor, which the compiler must leave registers for.

  /// What tuning must respect: the shared memory for each thread and for each element of a tile, and the range of runs.
  /// If that has one value, the runs are no size.
  std::int64_t thread_bytes = 1, element_bytes = 0;
  int min_runs = 1, max_runs = 1;

  [[nodiscard]] std::int64_t tile() const { return std::int64_t{threads} * run * runs; }
};

/// With the `group_size` and `register_tile_size` that the user has set for that family of sizes.
Tiling tuned(Tiling usual, std::string_view family, const Limits& limits, const tuning::Sizes& sizes);

Tiling map_tiling(const Traffic& traffic, const Limits& limits);
Tiling stencil_tiling(const Traffic& traffic, const Limits& limits);
Tiling fold_tiling(const Traffic& traffic, const Limits& limits);
Tiling segment_tiling(const Traffic& traffic, const Limits& limits);
Tiling segment_warp_tiling(const Traffic& traffic, const Limits& limits);
Tiling look_back_tiling(const Traffic& traffic, const Limits& limits);
Tiling filter_tiling(const Traffic& traffic, const Limits& limits, bool looks_back);

/// How much shared memory a permute takes for its targets: none, what several groups can have at once, or all.
enum class Privacy : std::uint8_t { none, few_bins, many_bins };
Tiling permute_tiling(const Traffic& traffic, const Limits& limits, Privacy privacy, bool retries);

/// A length cut into `count` pieces of `length`, of which the last may be shorter.
struct Chunks {
  std::int64_t count = 1, length = 0;
};

/// About `wanted` chunks, each a multiple of `unit`.
Chunks cut_into(std::int64_t length, std::int64_t wanted, std::int64_t unit);

/// The logarithm of how many threads share `items`, so that each has `each` of them.
int width_log(std::int64_t items, std::int64_t each, int threads);

struct RowFold {
  int width_log = 0;
  Chunks chunks;
};
RowFold configure_rows(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_groups);

struct ColumnFold {
  int across_log = 0, down_log = 0;
  Chunks chunks;
  std::int64_t groups = 0;
};
ColumnFold configure_columns(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_groups);

Chunks configure_column_scan(const Geometry& geometry, const Tiling& tiling, std::int64_t wanted_threads);

}  // namespace keel::detail::gpu
