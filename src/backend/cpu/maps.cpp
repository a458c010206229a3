// Launching maps and stencils.
#include "backend/cpu/launchers.hpp"
#include "codegen/cpu_preamble.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::Invocation;

/// For a skeleton whose tasks take consecutive elements.
class RangeLauncher final : public runtime::Launcher {
 public:
  RangeLauncher(const Job& job, Variant::Recipe recipe) : chunking_(job.chunking), variant_(job, std::move(recipe)) {}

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
      : chunking_(job.chunking), variant_(job, {{"cpu/map_tiles.h"}, {"map_tiles"}, {{"TILE_SIDE", side}}}) {}

  void run(const Invocation& invocation) override {
    const std::size_t rank = invocation.space.size();
    const auto [planes, rows, columns] = Geometry(invocation.space, rank - 2, rank - 1);
    const std::int64_t tiles = planes * ceil_div(rows, side) * ceil_div(columns, side);
    const std::int64_t per_task = chunking_.per_task(tiles, std::min(rows, side) * std::min(columns, side));
    variant_.launch(0, ceil_div(tiles, per_task), invocation, {rows, columns, tiles, per_task});
  }

  [[nodiscard]] std::string describe() const override { return "tile by tile"; }

 private:
  static constexpr std::int64_t side = 64;

  Chunking chunking_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::MapSkeleton& /*skeleton*/) {
  if (codegen::is_tiled(job.kernel)) return std::make_unique<TileLauncher>(job);
  return std::make_unique<RangeLauncher>(job, Variant::Recipe{{"cpu/map.h"}, {"map_range"}});
}

LauncherPtr make_launcher(const Job& job, const plan::StencilSkeleton& /*skeleton*/) {
  return std::make_unique<RangeLauncher>(job, Variant::Recipe{{"cpu/stencil.h"}, {"stencil_range"}});
}

}  // namespace keel::detail::cpu
