// Cells: a group's own copy of a permute's targets in shared memory, where it gathers its updates first.
#pragma once

#include <algorithm>
#include <string>

#include "backend/gpu/variant.hpp"

namespace keel::detail::gpu {

/// What a group needs in shared memory for each target. None if an operator has no known neutral value to start from,
/// or the cells need `double`s that the device lacks.
std::int64_t cell_bytes(const Job& job);

Variant::Recipe with_cells(const Job& job, std::int64_t cells, Variant::Recipe recipe);

/// The groups of a skeleton with cells. They stay for as long as there are elements, since cells must be cleared and
/// flushed.
class LastingGroups {
 public:
  LastingGroups(const Job& job, std::string_view family, const Tiling& tiling)
      : resident_(job.groups(family, tiling.resident_groups)),
        least_per_target_(job.size("permute.least_per_target", 8, {0, 1 << 20})) {}

  /// Cells only pay if each gets several elements.
  [[nodiscard]] std::int64_t repaid(std::int64_t targets) const { return least_per_target_ * targets; }

  [[nodiscard]] std::int64_t count(std::int64_t size, std::int64_t targets, const Tiling& tiling) const {
    const std::int64_t to_keep_counts_narrow = ceil_div(size, std::int64_t{1} << 31);
    return std::max(std::min({ceil_div(size, tiling.tile()), resident_, size / (repaid(targets) + 1)}),
                    to_keep_counts_narrow);
  }

 private:
  std::int64_t resident_, least_per_target_;
};

/// A skeleton with cells for as many targets as fit in at most `room` bytes.
struct WithCells {
  WithCells(const Job& job, std::string_view family, std::int64_t room, Variant::Recipe recipe)
      : cells(cell_bytes(job) > 0
                  ? job.size(std::string(family) + ".shared_memory", room, {0, room}) / cell_bytes(job) / 64 * 64
                  : 0),
        variant(job, with_cells(job, cells, std::move(recipe))),
        groups(job, family, variant.tiling()) {}

  std::int64_t cells;
  Variant variant;
  LastingGroups groups;
};

}  // namespace keel::detail::gpu
