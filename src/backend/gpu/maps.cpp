// Launching maps: plain ones, transposing ones, stencils, and those with nested folds.
#include <bit>

#include "backend/gpu/launchers.hpp"
#include "backend/gpu/stencils.hpp"
#include "codegen/gpu_preamble.hpp"
#include "codegen/streams.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

class MapLauncher final : public runtime::Launcher {
 public:
  MapLauncher(const Job& job, const Tiling& usual)
      : plain_(job, {job.tuned("map", usual), {"skeleton/map.h"}, {"map_tiles"}}),
        spread_(job, {{.threads = plain_.tiling().threads, .run = 1, .runs = 1}, {"skeleton/map.h"}, {"map_tiles"}}),
        max_spread_(job.kernel.interior
                        ? job.size("stencil.most_spread", 8192 * job.device.limits().processors, {0, 1 << 24})
                        : -1),
        stencil_(Stencil::of(job)) {
    const std::int64_t bytes = codegen::gathered_bytes(job.kernel);
    if (bytes == 0 || job.runtime.options().forces("transpose", "direct")) return;
    std::int64_t longest = 128;
    while (longest * (longest + 1) * bytes > job.device.limits().shared_bytes) longest /= 2;
    side_ = job.size("transpose.tile_size", std::min<std::int64_t>(longest, 32), tuning::powers_of_two(16, longest));

    // No thread may be left without a run of the tile.
    const std::int64_t max_threads = std::min<std::int64_t>(job.device.limits().max_threads, side_ * side_ / usual.run);
    Tiling tiling = usual;
    tiling.threads =
        static_cast<int>(job.size("transpose.group_size", std::min<std::int64_t>({usual.threads, 128, max_threads}),
                                  tuning::powers_of_two(32, max_threads)));
    transposed_.emplace(job, Variant::Recipe{.tiling = tiling,
                                             .files = {"skeleton/map_transposed.h"},
                                             .entries = {"map_transposed"},
                                             .constants = {{"SIDE", side_}},
                                             .transposes = true});
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    if (size <= max_spread_) return launch(spread_.compiled(size), invocation, size);
    if (stencil_ && stencil_->run(invocation)) return;
    if (transposed_) {
      const auto [planes, rows, columns] =
          Geometry(invocation.space, invocation.space.size() - 2, invocation.space.size() - 1);
      // A tile that is mostly empty gains nothing.
      if (std::min(rows, columns) >= side_ / 4) {
        return transposed_->compiled(size).launch(0, planes * ceil_div(rows, side_) * ceil_div(columns, side_),
                                                  invocation, {number(rows), number(columns)});
      }
    }
    launch(plain_.compiled(size, invocation.space, size), invocation, size);
  }

  [[nodiscard]] std::string describe() const override {
    return stencil_ ? stencil_->describe() : (transposed_ ? "tile by tile, " : "") + plain_.describe();
  }

 private:
  static void launch(Variant::Compiled& code, const runtime::Invocation& invocation, std::int64_t size) {
    code.launch(0, ceil_div(size, code.tiling().tile()), invocation, {number(size)});
  }

  Variant plain_;

  // A stencil too small to fill the device takes as long as its slowest thread, so each thread gets one element.
  Variant spread_;
  std::int64_t max_spread_;

  std::optional<Stencil> stencil_;
  std::int64_t side_ = 0;
  std::optional<Variant> transposed_;
};

/// A thread for each element, with that element's folds as its own loops.
class NestedLauncher final : public runtime::Launcher {
 public:
  explicit NestedLauncher(const Job& job)
      : variant_(job,
                 {job.tuned("nested",
                            {.threads = threads_for(job), .run = 1, .runs = 1, .thread_bytes = sizeof(std::int64_t)}),
                  {"skeleton/map.h"},
                  {"map_tiles"}}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    Variant::Compiled& code = variant_.compiled(size);
    code.launch(0, ceil_div(size, code.tiling().threads), invocation, {number(size)});
  }

  [[nodiscard]] std::string describe() const override { return "a thread for each element"; }

 private:
  static int threads_for(const Job& job) {
    return std::min(128, static_cast<int>(std::bit_floor(static_cast<unsigned>(job.device.limits().max_threads))));
  }

  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& /*skeleton*/) {
  return std::make_unique<NestedLauncher>(job);
}

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& /*skeleton*/) {
  Tiling tiling = map_tiling(traffic_of(job.kernel), job.device.limits());
  // Runs that lie in rows may load far more ahead, and then leave no registers for a second.
  constexpr std::size_t max_streams = 4;
  if (may_run_in_rows(job.kernel) && codegen::streamed_sizes(job.kernel.produce, true).size() > max_streams)
    tiling.runs = 1;
  return std::make_unique<MapLauncher>(job, tiling);
}

}  // namespace keel::detail::gpu
