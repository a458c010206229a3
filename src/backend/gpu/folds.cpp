// Launching folds. The sizes of a run pick the skeleton: short rows, long rows or columns.
#include <algorithm>

#include "backend/gpu/launchers.hpp"
#include "backend/gpu/stencils.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

Variant::Recipe fold_recipe(const Job& job, std::string_view file, std::vector<std::string> entries) {
  return {job.tuned("fold", fold_tiling(traffic_of(job.kernel), job.device.limits())),
          {"block/fold.h", "block/fold_range.h", "block/result.h", "skeleton/fold_finish.h", file},
          std::move(entries)};
}

/// Many groups even out the end of a launch. But each group folds across its threads, which an expensive operator makes
/// slow.
int row_groups_per_processor(const plan::Kernel& kernel) { return ir::cost_of(*kernel.combine) < 16 ? 32 : 8; }

class FoldLauncher final : public runtime::Launcher {
 public:
  FoldLauncher(const Job& job, const plan::FoldSkeleton& skeleton)
      : job_(job),
        skeleton_(skeleton),
        can_finish_itself_(job.device.limits().has_cuda_skeletons &&
                           !job.runtime.options().forces("fold_finish", "separate")),
        row_groups_(job.groups("fold", row_groups_per_processor(job.kernel))),
        column_groups_(job.groups("fold_columns", 4)),  // No more than are resident at once.
        max_short_runs_(may_run_in_rows(job.kernel) ? 4 : 16),
        short_rows_(job, fold_recipe(job, "skeleton/fold_short_rows.h", {"fold_short_rows"})),
        rows_(job, fold_recipe(job, "skeleton/fold_rows.h", {"fold_rows", "fold_partials"})),
        columns_(job, fold_recipe(job, "skeleton/fold_columns.h", {"fold_columns", "fold_partials"})),
        stencil_(Stencil::of(job)) {}

  void run(const Invocation& invocation) override {
    if (stencil_ && stencil_->run(invocation)) return;
    const Geometry geometry(invocation.space, skeleton_.first_axis, skeleton_.end_axis);
    const std::int64_t results = geometry.outer * geometry.inner;
    const std::int64_t largest = results * std::max<std::int64_t>(geometry.length, 1);
    const std::int64_t short_length = std::int64_t{rows_.tiling().run} * max_short_runs_;
    if (geometry.length == 0 || (geometry.inner == 1 && geometry.length <= short_length && results > 1)) {
      fold_short_rows(short_rows_.compiled(largest, invocation.space, geometry.length), invocation, results,
                      geometry.length);
    } else if (geometry.inner == 1) {
      fold_rows(rows_.compiled(largest, invocation.space, geometry.length), invocation, geometry);
    } else {
      fold_columns(columns_.compiled(largest, invocation.space, geometry.inner), invocation, geometry);
    }
  }

  [[nodiscard]] std::string describe() const override {
    return "skeleton, " + (stencil_ ? stencil_->describe() : rows_.describe());
  }

 private:
  static void fold_short_rows(Variant::Compiled& code, const Invocation& invocation, std::int64_t rows,
                              std::int64_t length) {
    const Tiling& tiling = code.tiling();
    const int width = width_log(length, tiling.run, tiling.threads);
    code.launch(0, ceil_div(rows, std::int64_t{tiling.threads >> width} * tiling.runs), invocation,
                {number(rows), number(length), number(width)});
  }

  void fold_rows(Variant::Compiled& code, const Invocation& invocation, const Geometry& geometry) {
    const auto [width, chunks] = configure_rows(geometry, code.tiling(), row_groups_);
    const runtime::BufferPtr partials = allocate_partials(geometry, chunks);
    const bool finishes_itself = can_finish_itself_ && geometry.outer == 1 && chunks.count > 1;
    code.launch(0, ceil_div(geometry.outer * chunks.count, code.tiling().threads >> width), invocation,
                {number(geometry.outer),
                 number(geometry.length),
                 number(chunks.count),
                 number(chunks.length),
                 number(width),
                 partials->parameter(),
                 {finishes_itself ? job_.runtime.arrivals() : 0, true}});
    if (!finishes_itself) finish(code, invocation, geometry, chunks, *partials);
  }

  void fold_columns(Variant::Compiled& code, const Invocation& invocation, const Geometry& geometry) {
    const ColumnFold fold = configure_columns(geometry, code.tiling(), column_groups_);
    const runtime::BufferPtr partials = allocate_partials(geometry, fold.chunks);
    code.launch(0, fold.groups, invocation,
                {number(geometry.outer), number(geometry.length), number(geometry.inner), number(fold.chunks.count),
                 number(fold.chunks.length), number(fold.across_log), number(fold.down_log), partials->parameter()});
    finish(code, invocation, geometry, fold.chunks, *partials);
  }

  runtime::BufferPtr allocate_partials(const Geometry& geometry, const Chunks& chunks) {
    return job_.allocate_values(chunks.count > 1 ? geometry.outer * geometry.inner * chunks.count : 0);
  }

  static void finish(Variant::Compiled& code, const Invocation& invocation, const Geometry& geometry,
                     const Chunks& chunks, const runtime::Buffer& partials) {
    if (chunks.count == 1) return;
    const std::int64_t results = geometry.outer * geometry.inner;
    const int width = width_log(chunks.count, 2, code.tiling().threads);
    code.launch(1, ceil_div(results, code.tiling().threads >> width), invocation,
                {number(results), number(chunks.count), number(width), partials.parameter()});
  }

  Job job_;
  plan::FoldSkeleton skeleton_;
  bool can_finish_itself_;
  std::int64_t row_groups_, column_groups_;  // Enough that the last wave is a small part of the work.

  // A longer row has fewer threads with several runs each. Those share their coordinates, and shuffle less.
  int max_short_runs_;
  Variant short_rows_, rows_, columns_;
  std::optional<Stencil> stencil_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::FoldSkeleton& skeleton) {
  return std::make_unique<FoldLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
