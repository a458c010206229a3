// Launching tile programs.
#include <fmt/format.h>

#include "backend/cpu/launchers.hpp"
#include "codegen/tiles/tile_source.hpp"
#include "plan/tiles/program.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

class TileProgramLauncher final : public runtime::Launcher {
 public:
  TileProgramLauncher(const Job& job, const plan::TileProgram& program)
      : job_(job),
        program_(program),
        variant_(
            job,
            {{"cpu/tile.h"}, {"run_tiles"}, {}, codegen::tile_source(job.kernel, false, job.runtime.options().sizes)}) {
    for (const plan::Kernel& step : program.plan.kernels)
      work_ += program.size_of(step.produce.space).most * program.lanes;
  }

  void run(const runtime::Invocation& invocation) override {
    constexpr std::int64_t tasks_per_thread = 8, min_work = 1 << 14;
    const std::int64_t rows = element_count(invocation.space, {}), last_extent = invocation.space.back();
    const std::int64_t bundles = rows / last_extent * (last_extent / program_.lanes);
    const bool has_loops = program_.plan.blocks.size() > 1;
    const std::int64_t per_task =
        std::max(ceil_div(bundles, tasks_per_thread * job_.threads), has_loops ? 1 : min_work / work_);
    const std::int64_t tasks = ceil_div(bundles, per_task), bytes = program_.scratch_bytes * program_.lanes;
    variant_.launch(0, tasks, invocation, {rows, last_extent, per_task, bytes, job_.allocate(tasks * bytes)});
  }

  [[nodiscard]] std::string describe() const override {
    return program_.lanes > 1 ? fmt::format("{} rows side by side", program_.lanes) : "a core for each row";
  }

 private:
  Job job_;
  const plan::TileProgram& program_;
  Variant variant_;
  std::int64_t work_ = 1;  // Of a bundle of rows, but for loops.
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::TileSkeleton& skeleton) {
  return std::make_unique<TileProgramLauncher>(job, *skeleton.program);
}

}  // namespace keel::detail::cpu
