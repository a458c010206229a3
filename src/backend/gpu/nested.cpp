// Launching maps with nested folds.
#include <fmt/format.h>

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

/// With an element for each thread.
Tiling tiling(const Job& job, std::string_view family, int threads, int resident_groups = 1) {
  const auto most = static_cast<int>(std::bit_floor(static_cast<unsigned>(job.device.limits().max_threads)));
  return job.tuned(family, {.threads = std::min(threads, most),
                            .run = 1,
                            .runs = 1,
                            .resident_groups = resident_groups,
                            .thread_bytes = sizeof(std::int64_t)});
}

/// Of what a function's nested folds read in common, or 0 if there is none.
std::int64_t tile_length(const Job& job, const ir::Function& function, std::size_t common) {
  const std::int64_t usual = codegen::staging_tile_length(function, common);
  return usual > 0 ? job.size("nested.tile_size", usual, tuning::powers_of_two(32, usual)) : 0;
}

/// A thread for each element, with that element's row in shared memory.
class ByOwnRows {
 public:
  ByOwnRows(const Job& job, const codegen::OwnRows& rows)
      : ByOwnRows(job, rows, tiling(job, "own_rows", 128, resident_groups)) {}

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
  ByOwnRows(const Job& job, const codegen::OwnRows& rows, const Tiling& tiling)
      : function_(*job.kernel.produce.function),
        rows_(rows),
        room_(room_for(job, rows, tiling.threads)),
        variant_(job, {tiling,
                       {"skeleton/map_own_rows.h"},
                       {"map_own_rows"},
                       {{"ROW_ROOM", room_}},
                       codegen::Teamwork::owning_rows}) {}

  /// More would take so much shared memory that too little is left as cache.
  static constexpr int resident_groups = 5;

  /// As a rule, for 64 numbers of 4 bytes.
  static std::int64_t room_for(const Job& job, const codegen::OwnRows& rows, std::int64_t threads) {
    std::int64_t bytes = 0;
    for (const auto& [buffer, loads] : rows.loads) bytes += size_of((*job.kernel.produce.function)[buffer].type);
    const std::int64_t most = job.device.limits().shared_bytes;
    return job.size("own_rows.shared_memory", std::min(264 * threads, most), {0, most}) / threads / bytes;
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
        tile_length_(tile_length(job, *job.kernel.produce.function, 0)),
        max_elements_(backend::max_sharing_elements(job.runtime.options(), job.device.limits().processors * 64)),
        min_length_(backend::min_shared_length(job.runtime.options())),
        min_staged_(tile_length_ > 0 ? job.size("nested.least_staged", 64) : 0),
        min_per_thread_(job.size("nested_long.least_per_thread", 64)),
        max_unknown_(job.size("nested_long.most_elements", 256)),
        by_thread_(job, {tiling(job, "nested", 128), {"skeleton/map.h"}, {"map_tiles"}}),
        by_staging_thread_(job, {tiling(job, "nested", 128),
                                 {"skeleton/map_staged.h"},
                                 {"map_staged"},
                                 {{"TILE_LENGTH", tile_length_}},
                                 codegen::Teamwork::staging}),
        by_small_group_(job, {tiling(job, "nested_short", 64),
                              {"skeleton/map_groups.h"},
                              {"map_groups"},
                              {},
                              codegen::Teamwork::sharing}),
        by_large_group_(job, {tiling(job, "nested_long", 512),
                              {"skeleton/map_groups.h"},
                              {"map_groups"},
                              {},
                              codegen::Teamwork::sharing}) {
    const std::optional<codegen::OwnRows> rows = codegen::find_own_rows(job.kernel.produce);
    if (rows && !job.runtime.options().forces("own_rows", "off")) by_own_rows_.emplace(job, *rows);
    if (!skeleton.patch) return;
    if (!job.runtime.options().forces("register_tiles", "on"))
      min_patches_ = job.size("patches.least_groups", job.device.limits().processors / 4);
    const std::int64_t length = tile_length(job, *skeleton.patch, codegen::common_patch_parameters(job.kernel));
    by_patch_.emplace(job, Variant::Recipe{.tiling = tiling(job, "patches", 128),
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
    if (size >= max_elements_ || length.value_or(min_length_) < min_length_) {
      const bool stages = tile_length_ > 0 && length.value_or(min_staged_) >= min_staged_;
      if (!stages && by_own_rows_ && by_own_rows_->launch(invocation, size)) return;
      Variant::Compiled& code = (stages ? by_staging_thread_ : by_thread_).compiled(size);
      return code.launch(0, ceil_div(size, code.tiling().threads), invocation, {number(size)});
    }
    // A thread should have enough elements to repay the trading of totals.
    const bool is_long = length ? *length / by_large_group_.tiling().threads >= min_per_thread_ : size < max_unknown_;
    (is_long ? by_large_group_ : by_small_group_).compiled(size).launch(0, size, invocation, {});
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}a group for each element if they are under {} and folds reach {}, else a thread{}",
                       by_patch_ ? "patches in registers if the result is large, else " : "", max_elements_,
                       min_length_, by_own_rows_ ? " with its row in shared memory if it reads all of it" : "");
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
    if (min_patches_ > 0 && (groups(tiling) < min_patches_ || room > 3 * size)) return false;
    Variant::Compiled& code = by_patch_->compiled(size);
    code.launch(0, groups(code.tiling()), invocation, {number(rows), number(columns)});
    return true;
  }

  plan::NestedSkeleton skeleton_;
  std::int64_t tile_length_;
  std::int64_t max_elements_, min_length_;
  std::int64_t min_staged_;  // A shorter fold does not repay the barriers.
  std::int64_t min_per_thread_, max_unknown_;
  Variant by_thread_, by_staging_thread_, by_small_group_, by_large_group_;
  std::int64_t min_patches_ = 0;
  std::optional<Variant> by_patch_;
  std::optional<ByOwnRows> by_own_rows_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::NestedSkeleton& skeleton) {
  return std::make_unique<NestedLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
