// Launch configurations at sizes that no test can afford to run.
#include <cstdint>
#include <vector>

#include "backend/gpu/tiling.hpp"
#include "codegen/gpu_preamble.hpp"
#include "support/catch.hpp"

namespace {

namespace gpu = keel::detail::gpu;
using std::int64_t;

constexpr gpu::Limits large_gpu{132, 1024, 48 << 10, true};
constexpr gpu::Limits small_gpu{2, 64, 16 << 10, false};

TEST_CASE("a reciprocal divides every 32-bit index exactly") {
  constexpr int64_t largest = (int64_t{1} << 31) - 1;
  for (const int64_t extent :
       std::vector<int64_t>{1, 2, 3, 7, 641, 4096, 4097, 16383, (1 << 30) - 1, (1 << 30) + 1, largest}) {
    const std::uint64_t reciprocal = keel::detail::codegen::reciprocal(extent);
    const int64_t last_multiple = largest / extent * extent;
    for (const int64_t index : {int64_t{0}, extent - 1, extent, last_multiple - 1, last_multiple, largest}) {
      CAPTURE(extent, index);
      CHECK(static_cast<int64_t>(index * (reciprocal & 0xffffffff) >> (reciprocal >> 32)) == index / extent);
    }
  }
}

TEST_CASE("the chunks of a row cover it, and no thread adds more than 4096 runs in a chain") {
  for (const gpu::Limits& limits : {large_gpu, small_gpu}) {
    const gpu::Tiling tiling = gpu::fold_tiling({}, limits);
    for (const int64_t rows : {1, 70000}) {
      for (const int64_t length : std::vector<int64_t>{1, 129, 16385, 1 << 25, (int64_t{1} << 36) + 5}) {
        const auto [width_log, chunks] =
            gpu::configure_rows({std::vector{rows, length}, 1, 2}, tiling, limits.processors * 32);
        CAPTURE(limits.processors, rows, length);
        CHECK((chunks.count - 1) * chunks.length < length);
        CHECK(chunks.count * chunks.length >= length);
        CHECK(chunks.length <= (int64_t{4096} * tiling.run << width_log));
      }
    }
  }
}

TEST_CASE("wide elements get groups that fit shared memory") {
  for (const gpu::Limits& limits : {large_gpu, small_gpu}) {
    for (const int64_t bytes : {4, 40, 200, 1600}) {
      const gpu::Traffic traffic{4, bytes, bytes};
      const gpu::Tiling segments = gpu::segment_tiling(traffic, limits);
      CAPTURE(limits.processors, bytes);
      CHECK(int64_t{2} * gpu::fold_tiling(traffic, limits).threads * bytes <= limits.shared_bytes);
      CHECK((segments.tile() + segments.threads) * bytes + 2 * segments.tile() <= limits.shared_bytes);
      CHECK(segments.threads <= limits.max_threads);
    }
  }
}

}  // namespace
