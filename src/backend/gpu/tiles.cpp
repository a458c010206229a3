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
  TileProgramLauncher(const Job& job, const plan::TileProgram& program)
      : job_(job),
        program_(program),
        variant_(job, {.tiling = {.threads = program.threads, .run = 1, .runs = 1},
                       .files = {"skeleton/tile.h"},
                       .entries = {"run_tiles"},
                       .hooks = codegen::tile_source(job.kernel, true, job.runtime.options().sizes)}) {}

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t rows = element_count(invocation.space, {});
    Variant::Compiled& code = variant_.compiled(rows);
    const runtime::BufferPtr scratch = job_.allocate(rows * program_.scratch_bytes);
    code.launch(0, ceil_div(rows, code.tiling().threads / program_.team), invocation,
                {number(rows), scratch->parameter()});
  }

  [[nodiscard]] std::string describe() const override {
    return program_.team > 1 ? fmt::format("{} threads for each row", program_.team) : "a thread for each row";
  }

 private:
  Job job_;
  const plan::TileProgram& program_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::TileSkeleton& skeleton) {
  return std::make_unique<TileProgramLauncher>(job, *skeleton.program);
}

}  // namespace keel::detail::gpu
