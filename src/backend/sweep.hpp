// What a sweep costs, and how it is cut into tiles.
//
// Each phase spoils a halo as wide as its reach, so tiles overlap, and only a tile's core is stored.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "plan/kernel.hpp"
#include "tuning/options.hpp"

namespace keel::detail::backend {

/// z, y and x, as in codegen/sweep_hooks.hpp.
using Axes = std::array<std::int64_t, 3>;

Axes extents_of(std::span<const std::int64_t> space);
inline std::int64_t volume(const Axes& axes) { return axes[0] * axes[1] * axes[2]; }

struct Sweep {
  Sweep(const plan::Kernel& kernel, const tuning::Options& options);

  /// Those of kernels/prelude/sweep.h, for tiles with these sides.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::int64_t>> constants(const Axes& sides) const;

  [[nodiscard]] Axes core(const Axes& sides, std::int64_t rounds) const;
  [[nodiscard]] std::int64_t tiles(const Axes& sides, const Axes& extents, std::int64_t rounds) const;

  /// The most that leave half of each side as the core. It may be 0.
  [[nodiscard]] std::int64_t max_rounds(const Axes& sides) const;

  /// The number of rounds, up to `most`, at which `cost_of_trip(rounds)` is least for each round, or 0 if that is above
  /// `unmerged_cost`. If the user has asked for merging, it is the most that have a cost at all.
  [[nodiscard]] std::int64_t best_rounds(std::int64_t most, double unmerged_cost,
                                         const std::function<std::optional<double>(std::int64_t)>& cost_of_trip) const;

  /// The cells on which one cell depends after so many rounds. A probe computes those again.
  [[nodiscard]] Axes cone(std::int64_t rounds) const;

  const plan::SweepSkeleton& skeleton;
  std::size_t rank;
  std::int64_t phases;     // With that of the folds.
  Axes reach{};            // The farthest of any phase, to either side.
  Axes before{}, after{};  // What a round spoils.
  Axes margin;
  bool repeats, folds, is_forced;
  std::int64_t launches;  // Of the kernels that it stands for, in one round.
  std::int64_t round_limit;
  std::int64_t operations = 0;      // For an element in one round.
  std::int64_t reads = 0;           // Of fields, likewise.
  std::int64_t cell_bytes = 0;      // Of all fields.
  std::int64_t moved_bytes = 0;     // To and from memory, for an element in one trip.
  std::int64_t unmerged_bytes = 0;  // The same for one round by the kernels that the sweep stands for.
};

}  // namespace keel::detail::backend
