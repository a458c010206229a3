// Launching tile programs.
#include <fmt/format.h>

#include "backend/gpu/launchers.hpp"
#include "codegen/tiles/tile_source.hpp"
#include "plan/tiles/program.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

class TileProgramLauncher final : public runtime::Launcher {
 public:
  TileProgramLauncher(const Job& job, const plan::TileSkeleton& skeleton)
      : job_(job),
        skeleton_(skeleton),
        program_(*skeleton.program),
        variant_(
            job,
            {.tiling = {.threads = program_.threads, .run = 1, .runs = 1, .resident_groups = program_.resident_groups},
             .files = {"skeleton/tile.h"},
             .entries = {"run_tiles"},
             .constants = {{"IS_LARGE", program_.large_shared_bytes > 0}},
             .hooks = codegen::tile_source(job.kernel, true, job.runtime.options().sizes),
             .large_shared_bytes = program_.large_shared_bytes}) {}

  [[nodiscard]] std::int64_t rounds_to_take(const runtime::Invocation& offer) const override {
    return element_count(offer.space, {}) <= skeleton_.max_size ? 1 : 0;
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t rows = count_rows(invocation.space);
    Variant::Compiled& code = variant_.compiled(element_count(invocation.space, {}));
    const runtime::BufferPtr scratch = job_.allocate(rows * program_.scratch_bytes);
    code.launch(0, ceil_div(rows, code.tiling().threads / program_.team), invocation,
                {number(rows), scratch->parameter()});
  }

  [[nodiscard]] std::string describe() const override {
    if (!skeleton_.purpose.empty()) return fmt::format("{} threads {}", program_.team, skeleton_.purpose);
    return program_.team > 1 ? fmt::format("{} threads for each row", program_.team) : "a thread for each row";
  }

 private:
  [[nodiscard]] std::int64_t count_rows(std::span<const std::int64_t> space) const {
    if (skeleton_.block_rows == 1) return ceil_div(element_count(space, {}), skeleton_.block_columns);
    const auto [planes, rows, columns] = Geometry(space, space.size() - 2, space.size() - 1);
    return planes * ceil_div(rows, skeleton_.block_rows) * ceil_div(columns, skeleton_.block_columns);
  }

  Job job_;
  const plan::TileSkeleton& skeleton_;
  const plan::TileProgram& program_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::TileSkeleton& skeleton) {
  return std::make_unique<TileProgramLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
