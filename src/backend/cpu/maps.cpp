// Launching maps: plain ones, transposing ones, and those with nested folds.
#include "backend/cpu/launchers.hpp"
#include "codegen/cpu_preamble.hpp"
#include "codegen/streams.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::Invocation;

/// Its tasks take consecutive elements.
class RangeLauncher final : public runtime::Launcher {
 public:
  explicit RangeLauncher(const Job& job) : chunking_(job.chunking), variant_(job, {{"cpu/map.h"}, {"map_range"}}) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::int64_t grain = chunking_.grain(size);
    variant_.launch(0, ceil_div(size, grain), invocation, {size, grain});
  }

  [[nodiscard]] std::string describe() const override { return "row by row"; }

 private:
  Chunking chunking_;
  Variant variant_;
};

class TileLauncher final : public runtime::Launcher {
 public:
  explicit TileLauncher(const Job& job)
      : chunking_(job.chunking),
        side_(side_for(job)),
        variant_(job, {{"cpu/map_tiles.h"}, {"map_tiles"}, {{"TILE_SIDE", side_}}}) {}

  void run(const Invocation& invocation) override {
    const std::size_t rank = invocation.space.size();
    const auto [planes, rows, columns] = Geometry(invocation.space, rank - 2, rank - 1);
    const std::int64_t tiles = planes * ceil_div(rows, side_) * ceil_div(columns, side_);
    const std::int64_t per_task = chunking_.per_task(tiles, std::min(rows, side_) * std::min(columns, side_));
    variant_.launch(0, ceil_div(tiles, per_task), invocation, {rows, columns, tiles, per_task});
  }

  [[nodiscard]] std::string describe() const override { return "tile by tile"; }

 private:
  /// Long sides give long runs of memory. The tiles lie on the stack, and in the second-level cache.
  static std::int64_t side_for(const Job& job) {
    const int bytes = codegen::gathered_bytes(job.kernel);
    const std::int64_t usual = bytes <= 4 ? 256 : bytes <= 16 ? 128 : 64;
    return job.size("transpose.tile_size", usual, tuning::powers_of_two(16, 2 * usual));
  }

  Chunking chunking_;
  std::int64_t side_;
  Variant variant_;
};

class NestedLauncher final : public runtime::Launcher {
 public:
  NestedLauncher(const Job& job, const plan::NestedSkeleton& skeleton)
      : skeleton_(skeleton),
        lanes_from_(job.lanes_from()),
        work_per_task_(job.size("cpu_nested.tile_size", 1 << 14, {1, 1 << 30})),
        variant_(job, {{"cpu/map.h"}, {"map_range"}}) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    // Where lengths vary a few elements may be all the work, so small arrays are cut finely too.
    std::int64_t length = skeleton_.fixed_length;
    for (const ir::Id argument : skeleton_.length_arguments)
      length = std::max(length, ir::from_word<std::int64_t>(invocation.arguments[argument].word));
    if (skeleton_.lengths_vary) length = std::max<std::int64_t>(work_per_task_ * 256 / size, 64);
    const std::int64_t per_task = ceil_div(work_per_task_, std::max<std::int64_t>(length, 1));
    variant_.launch(0, ceil_div(size, per_task), invocation, {size, per_task});
  }

  [[nodiscard]] std::string describe() const override {
    return "vector lanes for folds that reach " + std::to_string(lanes_from_) + ", else in turn";
  }

 private:
  plan::NestedSkeleton skeleton_;
  std::int64_t lanes_from_, work_per_task_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton) {
  return std::make_unique<NestedLauncher>(job, skeleton);
}

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& /*skeleton*/) {
  if (codegen::is_tiled(job.kernel)) return std::make_unique<TileLauncher>(job);
  return std::make_unique<RangeLauncher>(job);
}

}  // namespace keel::detail::cpu
