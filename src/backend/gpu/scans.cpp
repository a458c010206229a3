// Launching scans: in one pass where groups may wait for each other, in two where not, and down columns.
#include <algorithm>

#include "backend/gpu/launchers.hpp"
#include "codegen/declarations.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

class LookBackScanLauncher final : public runtime::Launcher {
 public:
  explicit LookBackScanLauncher(const Job& job) : job_(job), variant_(job, recipe(job)) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    Variant::Compiled& code = variant_.compiled(size);
    const std::int64_t whole_tiles = size / code.tiling().tile();

    // A counter, and then for each whole tile a status beside each word of a value, in sectors of its own.
    constexpr std::int64_t sector = 32;
    const std::int64_t state_bytes = round_up(2 * codegen::value_bytes(job_.kernel.value_types), sector);
    const std::int64_t bytes = whole_tiles > 0 ? sector + whole_tiles * state_bytes : 0;
    const runtime::BufferPtr states = job_.allocate(bytes);
    job_.runtime.clear(states->address(), bytes);
    code.launch(0, ceil_div(size, code.tiling().tile()), invocation, {number(size), states->parameter()});
  }

  [[nodiscard]] std::string describe() const override { return "single_pass, " + variant_.describe(); }

 private:
  static Variant::Recipe recipe(const Job& job) {
    const plan::Stage& consume = *job.kernel.consume;
    const std::vector<bool> needed = ir::needed_by(*consume.function, consume.function->results());
    const auto before = std::span(consume.function->parameters()).last(consume.given()).first(consume.given() / 2);
    const Tiling tiling = job.tuned("scan", look_back_tiling(traffic_of(job.kernel), job.device.limits()));
    return {tiling,
            {"block/scan.h", "cuda/scan_look_back.h"},
            {"scan_look_back"},
            {{"USES_BEFORE", std::ranges::any_of(before, [&](ir::Id id) { return bool{needed[id]}; })},
             {"WINDOW_WARPS", std::min(2, tiling.threads / 32)},
             {"RANGE_RUNS", std::min(tiling.runs, 2)}}};
  }

  Job job_;
  Variant variant_;
};

class TwoPassScanLauncher final : public runtime::Launcher {
 public:
  explicit TwoPassScanLauncher(const Job& job)
      : job_(job), groups_(job.groups("scan_passes", 16)), variant_(job, recipe(job)) {}

  void run(const Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    Variant::Compiled& code = variant_.compiled(size);
    const Chunks chunks = cut_into(size, groups_, code.tiling().tile());
    const runtime::BufferPtr totals = job_.allocate_values(chunks.count - 1);
    code.launch(0, chunks.count - 1, invocation, {number(chunks.length), totals->parameter()});
    code.launch(1, chunks.count, invocation, {number(size), number(chunks.length), totals->parameter()});
  }

  [[nodiscard]] std::string describe() const override { return "multi_pass, " + variant_.describe(); }

 private:
  static Variant::Recipe recipe(const Job& job) {
    const Tiling tiling = job.tuned("scan_passes", fold_tiling(traffic_of(job.kernel), job.device.limits()));
    return {tiling,
            {"block/fold.h", "block/fold_range.h", "block/scan.h", "skeleton/scan_passes.h"},
            {"fold_chunks", "scan_chunks"},
            {{"RANGE_RUNS", std::min(tiling.runs, 2)}}};
  }

  Job job_;
  std::int64_t groups_;
  Variant variant_;
};

class ColumnScanLauncher final : public runtime::Launcher {
 public:
  ColumnScanLauncher(const Job& job, std::size_t axis)
      : job_(job),
        axis_(axis),
        min_threads_(job.size("scan_columns.least_threads", std::int64_t{job.device.limits().processors} * 512)),
        variant_(job, {job.tuned("scan_columns", fold_tiling(traffic_of(job.kernel), job.device.limits())),
                       {"skeleton/scan_columns.h"},
                       {"walk_columns", "scan_totals"}}) {}

  void run(const Invocation& invocation) override {
    const Geometry geometry(invocation.space, axis_, axis_ + 1);
    const std::int64_t columns = geometry.outer * geometry.inner;
    Variant::Compiled& code = variant_.compiled(columns * geometry.length);
    const Tiling& tiling = code.tiling();
    const Chunks chunks = configure_column_scan(geometry, tiling, min_threads_);
    const runtime::BufferPtr totals = job_.allocate_values(chunks.count > 1 ? columns * chunks.count : 0);
    const auto walk = [&](bool totals_only) {
      code.launch(0, ceil_div(geometry.outer * chunks.count * ceil_div(geometry.inner, tiling.run), tiling.threads),
                  invocation,
                  {number(geometry.outer), number(geometry.length), number(geometry.inner), number(chunks.count),
                   number(chunks.length), number(totals_only ? 1 : 0), totals->parameter()});
    };
    if (chunks.count > 1) {
      walk(true);
      code.launch(1, ceil_div(columns, tiling.threads), invocation,
                  {number(geometry.outer), number(geometry.inner), number(chunks.count), totals->parameter()});
    }
    walk(false);
  }

  [[nodiscard]] std::string describe() const override { return "down columns, " + variant_.describe(); }

 private:
  Job job_;
  std::size_t axis_;
  std::int64_t min_threads_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::ScanSkeleton& skeleton) {
  if (skeleton.axis) return std::make_unique<ColumnScanLauncher>(job, *skeleton.axis);
  // Polling holds a value for each lane in registers, which wide elements cannot afford.
  const bool can_look_back =
      job.device.limits().has_cuda_skeletons && codegen::value_bytes(job.kernel.value_types) <= 64;
  if (can_look_back && !job.runtime.options().forces("scan", "multi_pass"))
    return std::make_unique<LookBackScanLauncher>(job);
  return std::make_unique<TwoPassScanLauncher>(job);
}

}  // namespace keel::detail::gpu
