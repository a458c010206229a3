// Launching folds. The sizes of a run pick the skeleton: short rows, long rows or columns.
#include <algorithm>

#include "analysis/operators.hpp"
#include "backend/cpu/launchers.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::cpu {
namespace {

using runtime::BufferPtr;
using runtime::Invocation;

/// As kernels/cpu/fold_registers.h needs.
bool suits_registers(const plan::Kernel& kernel) {
  constexpr std::size_t max_fields = 4;
  const auto max_cost = static_cast<int>(16 * kernel.value_types.size());
  const ir::Function& produce = *kernel.produce.function;
  // The compiler sizes its vectors by the narrowest type, and few lanes of bytes would not fill one.
  const auto is_bytes = [](const plan::Argument& argument) {
    return argument.role != plan::Argument::Role::scalar && size_of(argument.type) == 1;
  };
  return std::ranges::none_of(kernel.arguments, is_bytes) && kernel.value_types.size() <= max_fields &&
         std::ranges::all_of(kernel.value_types, [](Type type) { return size_of(type) >= 4; }) && !kernel.interior &&
         !produce.may_fail() && ir::cost_of(produce) + ir::cost_of(*kernel.combine) <= max_cost &&
         analysis::OperatorTraits(kernel.combine.get(), kernel.value_types.size()).commutes;
}

class FoldLauncher final : public runtime::Launcher {
 public:
  FoldLauncher(const Job& job, const plan::FoldSkeleton& skeleton)
      : job_(job),
        skeleton_(skeleton),
        in_registers_(suits_registers(job.kernel)),
        short_rows_(job, {{"cpu/fold.h", "cpu/fold_registers.h", "cpu/fold_short_rows.h"},
                          {"fold_short_rows"},
                          {{"IN_REGISTERS", in_registers_}}}),
        rows_(job, {{"cpu/fold.h", "cpu/fold_registers.h", "cpu/fold_rows.h", "cpu/fold_partials.h"},
                    {"fold_rows", "fold_partials"},
                    {{"IN_REGISTERS", in_registers_}}}),
        columns_(job, {{"cpu/fold.h", "cpu/columns.h", "cpu/fold_columns.h", "cpu/fold_partials.h"},
                       {"fold_columns", "fold_partials"},
                       {{"IN_REGISTERS", in_registers_}}}) {}

  void run(const Invocation& invocation) override {
    const Geometry geometry(invocation.space, skeleton_.first_axis, skeleton_.end_axis);
    if (geometry.length == 0) {
      finish(rows_, invocation, geometry, 0, nullptr);
    } else if (geometry.inner > 1) {
      fold_columns(invocation, geometry);
    } else if (geometry.outer > 1 && geometry.length <= job_.chunking.block / 2) {
      const std::int64_t per_task = job_.chunking.per_task(geometry.outer, geometry.length);
      short_rows_.launch(0, ceil_div(geometry.outer, per_task), invocation,
                         {geometry.outer, geometry.length, per_task});
    } else {
      fold_rows(invocation, geometry);
    }
  }

  [[nodiscard]] std::string describe() const override { return "in blocks of " + std::to_string(job_.chunking.block); }

 private:
  void fold_rows(const Invocation& invocation, const Geometry& geometry) {
    const std::int64_t chunk_length = std::min(job_.chunking.grain(geometry.size()), geometry.length);
    const std::int64_t chunks = ceil_div(geometry.length, chunk_length);
    const std::int64_t units = geometry.outer * chunks;
    const std::int64_t per_task = job_.chunking.per_task(units, chunk_length);
    const BufferPtr partials = chunks > 1 ? job_.allocate_values(units) : nullptr;
    rows_.launch(0, ceil_div(units, per_task), invocation,
                 {geometry.outer, geometry.length, chunks, chunk_length, per_task, partials});
    if (partials) finish(rows_, invocation, geometry, chunks, partials);
  }

  void fold_columns(const Invocation& invocation, const Geometry& geometry) {
    const Panels panels(geometry, job_.chunking, 512);
    const BufferPtr partials =
        panels.chunks > 1 ? job_.allocate_values(geometry.outer * panels.chunks * geometry.inner) : nullptr;
    columns_.launch(
        0, ceil_div(panels.count, panels.per_task), invocation,
        {geometry.length, geometry.inner, panels.chunks, panels.chunk_length, panels.count, panels.per_task, partials});
    if (partials) finish(columns_, invocation, geometry, panels.chunks, partials);
  }

  void finish(Variant& variant, const Invocation& invocation, const Geometry& geometry, std::int64_t chunks,
              const BufferPtr& partials) const {
    const std::int64_t results = geometry.outer * geometry.inner;
    const std::int64_t per_task = job_.chunking.per_task(results, chunks);
    variant.launch(1, ceil_div(results, per_task), invocation, {results, per_task, chunks, geometry.inner, partials});
  }

  Job job_;
  plan::FoldSkeleton skeleton_;
  bool in_registers_;
  Variant short_rows_, rows_, columns_;
};

class SegmentedFoldLauncher final : public runtime::Launcher {
 public:
  explicit SegmentedFoldLauncher(const Job& job)
      : job_(job),
        variant_(job, {{"cpu/fold.h", "cpu/fold_segments.h"}, {"check_offsets", "fold_segments", "join_segments"}}) {}

  void run(const Invocation& invocation) override {
    const std::int64_t rows = element_count(invocation.space.first(invocation.space.size() - 1), {});
    const std::int64_t length = invocation.space.back();
    const std::int64_t segments = invocation.result_space.back();
    const std::int64_t grain = job_.chunking.grain(segments + 1);
    variant_.launch(0, ceil_div(segments + 1, grain), invocation, {segments + 1, grain});
    if (rows == 0 || segments == 0) return;

    const Invocation later = invocation.next_pass();  // Those trust the offsets.
    const std::int64_t steps = std::min(job_.chunking.grain(rows * (length + segments)), length + segments);
    const std::int64_t tiles = ceil_div(length + segments, steps);
    const BufferPtr heads = tiles > 1 ? job_.allocate_values(rows * tiles) : nullptr;
    const BufferPtr tails = tiles > 1 ? job_.allocate_values(rows * tiles) : nullptr;
    const auto launch = [&](std::size_t entry, std::int64_t work_per_tile) {
      const std::int64_t per_task = job_.chunking.per_task(rows * tiles, work_per_tile);
      variant_.launch(entry, ceil_div(rows * tiles, per_task), later,
                      {rows, length, segments, tiles, steps, per_task, heads, tails});
    };
    launch(1, steps);
    if (tiles > 1) launch(2, search_steps);
  }

  [[nodiscard]] std::string describe() const override { return "merge path"; }

 private:
  /// What the search for a tile's first segment costs, in elements.
  static constexpr std::int64_t search_steps = 256;

  Job job_;
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::FoldSkeleton& skeleton) {
  return std::make_unique<FoldLauncher>(job, skeleton);
}

LauncherPtr make_launcher(const Job& job, const plan::SegmentedFoldSkeleton& /*skeleton*/) {
  return std::make_unique<SegmentedFoldLauncher>(job);
}

}  // namespace keel::detail::cpu
