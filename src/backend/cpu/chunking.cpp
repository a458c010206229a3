#include "backend/cpu/chunking.hpp"

#include <algorithm>
#include <bit>

#include "codegen/declarations.hpp"
#include "support/utility.hpp"

namespace keel::detail::cpu {
namespace {

constexpr std::int64_t enough_tasks = 64;

/// The greatest power of two up to `n`, within limits that are powers of two.
std::int64_t power_of_two(std::int64_t n, std::int64_t least, std::int64_t most) {
  return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::clamp(n, least, most))));
}

std::int64_t min_grain_of(const plan::Kernel& kernel, std::int64_t max_grain) {
  std::int64_t cost = 1;
  for (const ir::Function* function : kernel.functions()) {
    // Nothing says how long a loop runs, so a few elements may be much work.
    if (function->has_loop()) return 32;
    cost = std::max<std::int64_t>(cost, ir::cost_of(*function));
  }
  return power_of_two((1 << 20) / cost, 1024, max_grain);
}

}  // namespace

Chunking::Chunking(const plan::Kernel& kernel, const tuning::Sizes& sizes)
    : value_bytes(std::max<std::int64_t>(codegen::value_bytes(kernel.value_types), 4)),
      block(sizes.get("cpu_block.register_tile_size", power_of_two(4096 / value_bytes, 16, 256),
                      tuning::powers_of_two(16, std::min<std::int64_t>(8192 / value_bytes, 512)))),
      max_grain(sizes.get("cpu_task.tile_size", 1 << 15, tuning::powers_of_two(1024, 1 << 18))),
      min_grain(min_grain_of(kernel, max_grain)) {}

std::int64_t Chunking::grain(std::int64_t size) const { return power_of_two(size / 512, min_grain, max_grain); }

std::int64_t Chunking::per_task(std::int64_t units, std::int64_t each) const {
  return ceil_div(grain(units * each), std::max<std::int64_t>(each, 1));
}

Panels::Panels(const Geometry& geometry, const Chunking& chunking, std::int64_t uncut_length) {
  const std::int64_t width = std::min(geometry.inner, strip_blocks * chunking.block);
  const std::int64_t strips = geometry.outer * ceil_div(geometry.inner, width);
  // With at least 128 rows, the totals of the chunks are under 1% of the array. More are better while tasks are many.
  chunk_length = std::max(power_of_two(strips * geometry.length / enough_tasks, 128, 512),
                          power_of_two(chunking.grain(geometry.size()) / width, 1, chunking.max_grain));
  if (strips >= enough_tasks && geometry.length <= uncut_length) chunk_length = geometry.length;
  chunks = ceil_div(geometry.length, chunk_length);
  count = strips * chunks;
  per_task = chunking.per_task(count, std::min(chunk_length, geometry.length) * width);
}

}  // namespace keel::detail::cpu
