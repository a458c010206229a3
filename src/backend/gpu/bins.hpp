// Bins: a group's own copy of a permute's targets in shared memory, where it gathers its updates first.
#pragma once

#include <algorithm>
#include <string>

#include "backend/gpu/variant.hpp"

namespace keel::detail::gpu {

/// What a group needs in shared memory for each target. None if an operator has no known neutral value to start from,
/// or the bins need `double`s that the device lacks.
std::int64_t bin_bytes(const Job& job);

Variant::Recipe with_bins(const Job& job, std::int64_t bins, Variant::Recipe recipe);

/// The groups of a skeleton with bins. They stay for as long as there are elements, since bins must be cleared and
/// flushed.
class LastingGroups {
 public:
  LastingGroups(const Job& job, std::string_view family, const Tiling& tiling)
      : resident_(job.groups(family, tiling.resident_groups)),
        min_per_target_(job.size("permute.least_per_target", 8, {0, 1 << 20})) {}

  /// Bins only pay if each gets several elements.
  [[nodiscard]] std::int64_t repaid(std::int64_t targets) const { return min_per_target_ * targets; }

  [[nodiscard]] std::int64_t count(std::int64_t size, std::int64_t targets, const Tiling& tiling) const {
    const std::int64_t to_keep_counts_narrow = ceil_div(size, std::int64_t{1} << 31);
    return std::max(std::min({ceil_div(size, tiling.tile()), resident_, size / (repaid(targets) + 1)}),
                    to_keep_counts_narrow);
  }

 private:
  std::int64_t resident_, min_per_target_;
};

/// A skeleton with bins for as many targets as fit in at most `room` bytes.
struct WithBins {
  WithBins(const Job& job, std::string_view family, std::int64_t room, Variant::Recipe recipe)
      : bins(bin_bytes(job) > 0
                 ? job.size(std::string(family) + ".shared_memory", room, {0, room}) / bin_bytes(job) / 64 * 64
                 : 0),
        variant(job, with_bins(job, bins, std::move(recipe))),
        groups(job, family, variant.tiling()) {}

  std::int64_t bins;
  Variant variant;
  LastingGroups groups;
};

}  // namespace keel::detail::gpu
