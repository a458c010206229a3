// Launching scans: of the whole space as one sequence, or of columns.
#include <algorithm>

#include "backend/cpu/launchers.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::BufferPtr;
using runtime::Invocation;

class FlatScanLauncher final : public runtime::Launcher {
 public:
  explicit FlatScanLauncher(const Job& job)
      : job_(job),
        blocks_(blocks_per_chunk(job)),
        variant_(job, {.files = {"cpu/scan.h"},
                       .entries = {"scan_chunks"},
                       .constants = {{"BLOCKS", blocks_}},
                       .looks_back = true}) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    const std::int64_t chunks = ceil_div(size, blocks_ * job_.chunking.block);
    const std::int64_t progress_bytes = chunks * std::int64_t{sizeof(std::uint32_t)};
    const BufferPtr progress = chunks > 1 ? job_.allocate(progress_bytes) : nullptr;
    const BufferPtr states = chunks > 1 ? job_.allocate_values(2 * chunks) : nullptr;
    if (progress) job_.runtime.clear(progress->address(), progress_bytes);
    variant_.launch(0, chunks, invocation, {size, progress, states});
  }

  [[nodiscard]] std::string describe() const override { return "single pass"; }

 private:
  /// A chunk lies on the stack, and in the second-level cache.
  static std::int64_t blocks_per_chunk(const Job& job) {
    const Chunking& chunking = job.chunking;
    const std::int64_t usual = std::min((64 << 10) / chunking.value_bytes, chunking.min_grain);
    const std::int64_t values =
        job.size("cpu_scan.tile_size", usual, {chunking.block, (256 << 10) / chunking.value_bytes});
    return std::max<std::int64_t>(values / chunking.block, 1);
  }

  Job job_;
  std::int64_t blocks_;
  Variant variant_;
};

class ColumnScanLauncher final : public runtime::Launcher {
 public:
  ColumnScanLauncher(const Job& job, std::size_t axis)
      : job_(job),
        axis_(axis),
        variant_(job, {{"cpu/columns.h", "cpu/scan_columns.h"},
                       {"total_columns", "carry_columns", "scan_columns"},
                       {{"IN_REGISTERS", 0}}}) {}

  void run(const Invocation& invocation) override {
    const Geometry geometry(invocation.space, axis_, axis_ + 1);
    const Panels panels(geometry, job_.chunking, 1 << 14);
    const std::int64_t columns = geometry.outer * geometry.inner;
    const BufferPtr partials = panels.chunks > 1 ? job_.allocate_values(columns * panels.chunks) : nullptr;
    const auto launch_panels = [&](std::size_t entry) {
      variant_.launch(entry, ceil_div(panels.count, panels.per_task), invocation,
                      {geometry.length, geometry.inner, panels.chunks, panels.chunk_length, panels.count,
                       panels.per_task, partials});
    };
    if (partials) {
      launch_panels(0);
      const std::int64_t per_task = job_.chunking.per_task(columns, panels.chunks);
      variant_.launch(1, ceil_div(columns, per_task), invocation,
                      {columns, per_task, panels.chunks, geometry.inner, partials});
    }
    launch_panels(2);
  }

  [[nodiscard]] std::string describe() const override { return "columns"; }

 private:
  Job job_;
  std::size_t axis_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::ScanSkeleton& skeleton) {
  if (skeleton.axis) return std::make_unique<ColumnScanLauncher>(job, *skeleton.axis);
  return std::make_unique<FlatScanLauncher>(job);
}

}  // namespace keel::detail::cpu
