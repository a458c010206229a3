#include "tuning/size_table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keel::detail::tuning {
namespace {

/// A way to run a kernel on a GPU. Each has a `group_size`.
struct Family {
  std::string_view name, job;
  bool has_runs = true;
  bool has_free_groups = false;  // Whether any number of groups can share the work.
};

constexpr std::array families{
    Family{"map", "a map"},
    Family{"transpose", "a map that reads across rows", false},
    Family{"stencil", "a stencil", true, true},
    Family{"fold", "a fold", true, true},
    Family{"segments", "a segmented fold by merge path"},
    Family{"segment_warps", "a segmented fold with a warp for each segment", true, true},
    Family{"scan", "a scan in one pass"},
    Family{"scan_passes", "a scan in two passes", true, true},
    Family{"scan_columns", "a scan down columns"},
    Family{"permute", "a permute straight into its targets"},
    Family{"permute_private", "a permute through a part of the shared memory", true, true},
    Family{"permute_large", "a permute through all of the shared memory", true, true},
    Family{"permute_locked", "a permute with locks", true, true},
    Family{"filter", "a filter in one pass"},
    Family{"filter_passes", "a filter in two passes", true, true},
    Family{"sort", "Keel's own radix sort", false, true},
    Family{"nested", "nested folds with a thread for each element", false},
    Family{"nested_short", "short nested folds with a group for each element", false},
    Family{"nested_long", "long nested folds with a group for each element", false},
    Family{"own_rows", "nested folds over each element's own row", false},
    Family{"patches", "nested folds like a matrix product", false},
    Family{"sweep_tiles", "merged stencils on tiles", false},
};

/// A name that does not end in a class is a threshold.
struct Other {
  std::string_view name, meaning;
};

constexpr std::array others{
    Other{"transpose.tile_size", "The side of a tile of a map that reads across rows"},
    Other{"stencil.most_spread", "A stencil of up to this many elements gets a thread for each"},
    Other{"stencil.tile_size", "The most steps in which a thread of a stencil of rank 3 goes from plane to plane"},
    Other{"fold_columns.num_groups", "Groups wanted for a fold down columns"},
    Other{"fold_cub.small_up_to", "A plain fold goes to CUB with up to this many elements"},
    Other{"fold_cub.large_from", "A plain fold also goes to CUB with at least this many elements"},
    Other{"segment_warps.tile_size", "The longest segment that one warp folds"},
    Other{"segment_warps.most_elements", "The longest array whose segments get a warp each"},
    Other{"segment_warps.least_mean_length", "Shorter segments get a warp each only if they are few"},
    Other{"segment_warps.most_short_segments", "The most short segments that get a warp each"},
    Other{"scan_columns.least_threads", "A scan down columns cuts them if they are far fewer than this"},
    Other{"permute.least_per_target", "The elements for each target from which a permute gathers privately"},
    Other{"permute_private.shared_memory", "Bytes for a group's private targets, where groups share a processor"},
    Other{"permute_large.shared_memory", "Bytes for a group's private targets, where it has a processor to itself"},
    Other{"permute_large.least_groups", "The fewest busy groups with which a permute takes all of the shared memory"},
    Other{"nested_long.least_per_thread", "The elements for each thread from which a nested fold counts as long"},
    Other{"nested_long.most_elements", "Nested folds of unknown length count as long in a map with fewer elements"},
    Other{"nested.most_elements", "Only a map with fewer elements gives each a group for its nested folds"},
    Other{"nested.least_length", "The shortest nested fold that gets a group, or the CPU's vector lanes"},
    Other{"nested.least_staged", "The shortest nested fold whose common data goes through shared memory"},
    Other{"nested.tile_size", "Elements of a nested fold's common data in shared memory at once"},
    Other{"nested.register_tile_size", "Inner nested folds that a thread runs together"},
    Other{"own_rows.shared_memory", "Bytes for the rows of a group's elements"},
    Other{"patches.register_tile_size", "Words of totals in a thread's patch of a matrix product"},
    Other{"patches.least_groups", "The fewest groups with which a matrix product runs in patches"},
    Other{"tile.group_size", "Threads in the team that runs a tile program, or rows that a core runs side by side"},
    Other{"tile.register_tile_size", "Rounds of a loop in a tile program whose loads are issued together"},
    Other{"sweep.most_rounds", "The most rounds of a loop over stencils in one trip through memory"},
    Other{"sweep_tiles.shared_memory", "Bytes for a tile of merged stencils, in shared memory or the CPU's cache"},
    Other{"sweep_streams.most_registers", "Registers of a thread for the planes of streamed stencils"},
    Other{"sweep_streams.prefetch_distance", "How many planes ahead streamed stencils prefetch, or 0 for not at all"},
    Other{"sweep_streams.num_groups", "Groups of streamed stencils that are taken to run at once"},
    Other{"graphs.most_bytes", "The most state that a replayed loop copies back in each round"},
    Other{"mpi.most_gathered_bytes", "A result of up to this many bytes is not left split among the ranks"},
    Other{"overlap.most_elements", "A loop's kernel of up to this many elements starts before the one before it ends"},
    Other{"mpi.most_rounds", "The most rounds of a loop over stencils between two exchanges of halos"},
    Other{"cpu_task.tile_size", "The most elements in one task of a thread"},
    Other{"cpu_block.register_tile_size", "Values that a kernel's stages hand over at once"},
    Other{"cpu_scan.tile_size", "Elements in a chunk of a scan"},
    Other{"cpu_nested.tile_size", "Steps of nested folds in one task"},
    Other{"cpu_permute.num_groups", "The most private copies of a permute's targets"},
    Other{"cpu_sweep.least_bytes", "Stencils are merged only over more bytes than this"},
};

std::map<std::string, SizeDefinition, std::less<>> make_table() {
  std::map<std::string, SizeDefinition, std::less<>> table;
  const auto add = [&](const std::string& name, std::string meaning) {
    const auto* const named = std::ranges::find(size_classes, name.substr(name.find('.') + 1));
    table[name] = {named != size_classes.end() ? *named : "threshold", std::move(meaning)};
  };
  for (const auto& [name, job, has_runs, has_free_groups] : families) {
    add(fmt::format("{}.group_size", name), fmt::format("Threads in a group, for {}", job));
    if (has_runs) add(fmt::format("{}.register_tile_size", name), fmt::format("Wide loads of a thread, for {}", job));
    if (has_free_groups) add(fmt::format("{}.num_groups", name), fmt::format("Groups wanted for {}", job));
  }
  for (const auto& [name, meaning] : others) add(std::string(name), std::string(meaning));
  return table;
}

}  // namespace

const std::map<std::string, SizeDefinition, std::less<>>& size_table() {
  static const auto* const table = new auto(make_table());  // Static objects may plan to the very end.
  return *table;
}

}  // namespace keel::detail::tuning
