// Launching maps: plain ones, transposing ones and stencils.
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
    transposed_.emplace(job, Variant::Recipe{tiling,
                                             {"skeleton/map_transposed.h"},
                                             {"map_transposed"},
                                             {{"SIDE", side_}},
                                             codegen::Teamwork::transposing});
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

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& /*skeleton*/) {
  Tiling tiling = map_tiling(traffic_of(job.kernel), job.device.limits());
  // Runs that lie in rows may load far more ahead, and then leave no registers for a second.
  constexpr std::size_t max_streams = 4;
  if (may_run_in_rows(job.kernel) && codegen::streamed_sizes(job.kernel.produce, true).size() > max_streams)
    tiling.runs = 1;
  return std::make_unique<MapLauncher>(job, tiling);
}

}  // namespace keel::detail::gpu
