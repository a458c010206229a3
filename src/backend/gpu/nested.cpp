// Launching maps with nested folds.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backend/gpu/launchers.hpp"
#include "backend/nesting.hpp"
#include "codegen/gpu_preamble.hpp"
#include "codegen/own_rows.hpp"
#include "codegen/patch_hook.hpp"
#include "codegen/staging.hpp"
#include "support/host_memory.hpp"

namespace keel::detail::gpu {
namespace {

Tiling tiling(const Job& job, int threads, int resident_groups = 1) {
  const auto most = std::bit_floor(static_cast<unsigned>(job.device.limits().max_threads));
  return {
      .threads = std::min(threads, static_cast<int>(most)), .run = 1, .runs = 1, .resident_groups = resident_groups};
}

/// A thread for each element, with that element's row in shared memory.
class ByOwnRows {
 public:
  ByOwnRows(const Job& job, const codegen::OwnRows& rows)
      : function_(*job.kernel.produce.function),
        rows_(rows),
        room_(room_for(job, rows)),
        variant_(job, {tiling(job, threads, resident_groups),
                       {"skeleton/map_own_rows.h"},
                       {"map_own_rows"},
                       {{"ROW_ROOM", room_}},
                       codegen::Teamwork::owning_rows}) {}

  /// False if the rows do not fit, are read only in part, or are so short that their loads are all but coalesced
  /// anyway.
  bool launch(const runtime::Invocation& invocation, std::int64_t size) {
    const auto value_of = [&](ir::Id id) {
      const ir::Word word = function_[id].immediate;
      return ir::from_word<std::int64_t>(function_[id].op == Op::constant ? word : invocation.arguments[word].word);
    };
    const std::int64_t width = value_of(rows_.width);
    const std::int64_t longest = value_of(std::ranges::max(rows_.lengths, {}, value_of));
    if (longest != width || width < 4 || (width | 1) > room_) return false;
    Variant::Compiled& code = variant_.compiled(size);
    code.launch(0, ceil_div(size, code.tiling().threads), invocation,
                {number(size), number(width), {codegen::reciprocal(width)}});
    return true;
  }

 private:
  static constexpr int threads = 128;

  /// More would take so much shared memory that too little is left as cache.
  static constexpr int resident_groups = 5;

  /// For 64 numbers of 4 bytes.
  static std::int64_t room_for(const Job& job, const codegen::OwnRows& rows) {
    std::int64_t bytes = 0;
    for (const auto& [buffer, loads] : rows.loads) bytes += size_of((*job.kernel.produce.function)[buffer].type);
    return std::min<std::int64_t>(264, job.device.limits().shared_bytes / threads) / bytes;
  }

  const ir::Function& function_;
  codegen::OwnRows rows_;
  std::int64_t room_;
  Variant variant_;
};

class NestedLauncher final : public runtime::Launcher {
 public:
  NestedLauncher(const Job& job, const plan::NestedSkeleton& skeleton)
      : skeleton_(skeleton),
        tile_length_(codegen::staging_tile_length(*job.kernel.produce.function, 0)),
        thresholds_(job.runtime.options(), std::int64_t{job.device.limits().processors} * 64),
        by_thread_(job, {tiling(job, 128), {"skeleton/map.h"}, {"map_tiles"}}),
        by_staging_thread_(job, {tiling(job, 128),
                                 {"skeleton/map_staged.h"},
                                 {"map_staged"},
                                 {{"TILE_LENGTH", tile_length_}},
                                 codegen::Teamwork::staging}),
        by_small_group_(job,
                        {tiling(job, 64), {"skeleton/map_groups.h"}, {"map_groups"}, {}, codegen::Teamwork::sharing}),
        by_large_group_(job,
                        {tiling(job, 512), {"skeleton/map_groups.h"}, {"map_groups"}, {}, codegen::Teamwork::sharing}),
        least_patches_(job.runtime.options().forces("register_tiles", "on") ? 0 : job.device.limits().processors / 4) {
    const std::optional<codegen::OwnRows> rows = codegen::find_own_rows(job.kernel.produce);
    if (rows && !job.runtime.options().forces("own_rows", "off")) by_own_rows_.emplace(job, *rows);
    if (!skeleton.patch) return;
    const std::int64_t length =
        codegen::staging_tile_length(*skeleton.patch, codegen::common_patch_parameters(job.kernel));
    by_patch_.emplace(job, Variant::Recipe{.tiling = tiling(job, 128),
                                           .files = {"skeleton/map_patches.h"},
                                           .entries = {"map_patches"},
                                           .constants = {{"TILE_LENGTH", length},
                                                         {"PATCH_ROWS", skeleton.patch_rows},
                                                         {"PATCH_COLUMNS", skeleton.patch_columns}},
                                           .hooks = codegen::patch_hook(job.kernel)});
  }

  void run(const runtime::Invocation& invocation) override {
    const std::int64_t size = element_count(invocation.space, {});
    if (by_patch_ && launch_patches(invocation, size)) return;
    const std::optional<std::int64_t> length = backend::longest_fold(skeleton_, invocation);
    if (size >= thresholds_.outer || length.value_or(thresholds_.inner) < thresholds_.inner) {
      const bool stages = tile_length_ > 0 && length.value_or(least_staged) >= least_staged;
      if (!stages && by_own_rows_ && by_own_rows_->launch(invocation, size)) return;
      Variant::Compiled& code = (stages ? by_staging_thread_ : by_thread_).compiled(size);
      return code.launch(0, ceil_div(size, code.tiling().threads), invocation, {number(size)});
    }
    // A thread should have enough elements to repay the trading of totals.
    const bool is_long = length ? *length >= 64 * std::int64_t{by_large_group_.tiling().threads} : size < 256;
    (is_long ? by_large_group_ : by_small_group_).compiled(size).launch(0, size, invocation, {});
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}a group for each element if they are under {} and folds reach {}, else a thread{}",
                       by_patch_ ? "patches in registers if the result is large, else " : "", thresholds_.outer,
                       thresholds_.inner, by_own_rows_ ? " with its row in shared memory if it reads all of it" : "");
  }

 private:
  /// False if there would be too few groups, or if they would be mostly empty.
  bool launch_patches(const runtime::Invocation& invocation, std::int64_t size) {
    const std::size_t rank = invocation.space.size();
    const auto [planes, rows, columns] = Geometry(invocation.space, rank - 2, rank - 1);
    const std::int64_t bands = planes * ceil_div(rows, skeleton_.patch_rows);
    const auto groups = [&, columns = columns](const Tiling& tiling) {
      return bands * ceil_div(columns, std::int64_t{skeleton_.patch_columns} * tiling.threads);
    };
    const Tiling& tiling = by_patch_->tiling();
    const std::int64_t room = groups(tiling) * tiling.threads * skeleton_.patch_rows * skeleton_.patch_columns;
    if (least_patches_ > 0 && (groups(tiling) < least_patches_ || room > 3 * size)) return false;
    Variant::Compiled& code = by_patch_->compiled(size);
    code.launch(0, groups(code.tiling()), invocation, {number(rows), number(columns)});
    return true;
  }

  /// A shorter fold does not repay the barriers.
  static constexpr std::int64_t least_staged = 64;

  plan::NestedSkeleton skeleton_;
  std::int64_t tile_length_;
  backend::NestingThresholds thresholds_;
  Variant by_thread_, by_staging_thread_, by_small_group_, by_large_group_;
  std::int64_t least_patches_;
  std::optional<Variant> by_patch_;
  std::optional<ByOwnRows> by_own_rows_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton) {
  return std::make_unique<NestedLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
