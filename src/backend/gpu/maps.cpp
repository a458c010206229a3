// Launching maps: plain ones, stencils, and those with nested folds.
#include <fmt/core.h>

#include <bit>

#include "backend/gpu/launchers.hpp"
#include "backend/nesting.hpp"
#include "codegen/staging.hpp"
#include "codegen/streams.hpp"
#include "support/host_memory.hpp"
#include "codegen/gpu_preamble.hpp"

namespace keel::detail::gpu {
namespace {

class MapLauncher final : public runtime::Launcher {
 public:
  explicit MapLauncher(const Job& job)
      : plain_(job, {map_tiling(traffic_of(job.kernel), job.device.limits()), {"skeleton/map.h"}, {"map_tiles"}}) {
    std::int64_t bytes = 0;
    for (const ir::Id load : codegen::gathered_loads(job.kernel))
      bytes += size_of((*job.kernel.produce.function)[load].type);
    if (bytes == 0 || job.runtime.options().forces("transpose", "direct")) return;
    while (side_ * (side_ + 1) * bytes > job.device.limits().shared_bytes) side_ /= 2;
    Tiling tiling = plain_.tiling();
    tiling.threads = static_cast<int>(std::min<std::int64_t>(tiling.threads, side_ * side_ / tiling.run));
    transposed_.emplace(job, Variant::Recipe{tiling,
                                             {"skeleton/map_transposed.h"},
                                             {"map_transposed"},
                                             {{"SIDE", side_}},
                                             codegen::Teamwork::transposing});
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    if (transposed_) {
      const auto [planes, rows, columns] =
          Geometry(invocation.space, invocation.space.size() - 2, invocation.space.size() - 1);
      // A tile that is mostly empty gains nothing.
      if (std::min(rows, columns) >= side_ / 4) {
        return transposed_->compiled(size).launch(0, planes * ceil_div(rows, side_) * ceil_div(columns, side_),
                                                  invocation, {number(rows), number(columns)});
      }
    }
    Variant::Compiled& code = plain_.compiled(size);
    code.launch(0, ceil_div(size, code.tiling().tile()), invocation, {number(size)});
  }

  [[nodiscard]] std::string describe() const override {
    return (transposed_ ? "tile by tile, " : "") + plain_.describe();
  }

 private:
  Variant plain_;
  std::int64_t side_ = 64;
  std::optional<Variant> transposed_;
};

class StencilLauncher final : public runtime::Launcher {
 public:
  explicit StencilLauncher(const Job& job)
      : variant_(job, {stencil_tiling(traffic_of(job.kernel), job.device.limits()),
                       {"skeleton/stencil.h"},
                       {"stencil_columns"}}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    Variant::Compiled& code = variant_.compiled(size);
    const Tiling& tiling = code.tiling();

    // Short rows share cache lines anyway, and too few rows leave nothing to stack.
    const std::int64_t row = invocation.space.back();
    const bool stacks_rows = row >= 32 * std::int64_t{tiling.run} && size / row >= tiling.runs;
    const std::int64_t runs = stacks_rows ? row / tiling.run : 32;
    const std::int64_t pitch = runs * tiling.run;
    const std::int64_t threads = ceil_div(size, pitch * tiling.runs) * runs;
    code.launch(0, ceil_div(threads, tiling.threads), invocation,
                {number(size), number(invocation.space[0]), number(pitch), {codegen::reciprocal(runs)}});
  }

  [[nodiscard]] std::string describe() const override { return variant_.describe(); }

 private:
  Variant variant_;
};

class NestedLauncher final : public runtime::Launcher {
 public:
  NestedLauncher(const Job& job, const plan::NestedSkeleton& skeleton)
      : skeleton_(skeleton),
        tile_length_(codegen::staging_tile_length(*job.kernel.produce.function, 0)),
        thresholds_(job.runtime.options(), std::int64_t{job.device.limits().processors} * 64),
        by_thread_(job, {tiling(job, 128), {"skeleton/map.h"}, {"map_tiles"}}),
        by_staging_thread_(job, {tiling(job, 128),
                                 {"skeleton/map_staged.h"},
                                 {"map_staged"},
                                 {{"TILE_LENGTH", tile_length_}},
                                 codegen::Teamwork::staging}),
        by_small_group_(job,
                        {tiling(job, 64), {"skeleton/map_groups.h"}, {"map_groups"}, {}, codegen::Teamwork::sharing}),
        by_large_group_(
            job, {tiling(job, 512), {"skeleton/map_groups.h"}, {"map_groups"}, {}, codegen::Teamwork::sharing}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::optional<std::int64_t> length = backend::longest_fold(skeleton_, invocation);
    if (size >= thresholds_.outer || length.value_or(thresholds_.inner) < thresholds_.inner) {
      const bool stages = tile_length_ > 0 && length.value_or(least_staged) >= least_staged;
      Variant::Compiled& code = (stages ? by_staging_thread_ : by_thread_).compiled(size);
      return code.launch(0, ceil_div(size, code.tiling().threads), invocation, {number(size)});
    }
    // A thread should have enough elements to repay the trading of totals.
    const bool is_long = length ? *length >= 64 * std::int64_t{by_large_group_.tiling().threads} : size < 256;
    (is_long ? by_large_group_ : by_small_group_).compiled(size).launch(0, size, invocation, {});
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("a group for each element if they are under {} and folds reach {}, else a thread",
                       thresholds_.outer, thresholds_.inner);
  }

 private:
  /// A shorter fold does not repay the barriers.
  static constexpr std::int64_t least_staged = 64;

  static Tiling tiling(const Job& job, int threads) {
    const auto most = std::bit_floor(static_cast<unsigned>(job.device.limits().max_threads));
    return {.threads = std::min(threads, static_cast<int>(most)), .run = 1, .runs = 1};
  }

  plan::NestedSkeleton skeleton_;
  std::int64_t tile_length_;
  backend::NestingThresholds thresholds_;
  Variant by_thread_, by_staging_thread_, by_small_group_, by_large_group_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton) {
  return std::make_unique<NestedLauncher>(job, skeleton);
}

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& /*skeleton*/) {
  return std::make_unique<MapLauncher>(job);
}

LauncherPtr make_launcher(const Job& job, const plan::StencilSkeleton& /*skeleton*/) {
  return std::make_unique<StencilLauncher>(job);
}

}  // namespace keel::detail::gpu
