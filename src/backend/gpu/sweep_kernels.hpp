// The two ways to run a sweep on a GPU: tiles in shared memory where launches are what takes the time, and streams
// through registers where memory is. Costs are in cycles of one processor, as measured on an H100.
#pragma once

#include "backend/gpu/variant.hpp"
#include "backend/sweep.hpp"

namespace keel::detail::gpu {

using backend::Axes;
using backend::Sweep;

inline constexpr double launch_cycles = 5000;
inline constexpr double bytes_per_cycle = 14;
inline constexpr double operations_per_cycle = 128;

inline double real(std::int64_t n) { return static_cast<double>(n); }

/// What a launch leaves of a sweep's folds: `count` partial results for each round.
struct Partials {
  runtime::BufferPtr buffer;
  std::int64_t count = 0;
};

/// A skeleton with the sweep's hooks and constants.
Variant::Recipe sweep_recipe(const Job& job, const Sweep& sweep, const Tiling& tiling, const Axes& sides,
                             std::string_view file, std::string entry);

class SweepTiles {
 public:
  /// Each probe has a tile of its own. If those are all that is launched, they are small.
  SweepTiles(const Job& job, const Sweep& sweep, bool only_probes);

  [[nodiscard]] std::int64_t max_rounds() const;
  [[nodiscard]] double cycles(const runtime::Invocation& invocation) const;
  Partials launch(const runtime::Invocation& invocation);

 private:
  [[nodiscard]] std::int64_t tiles(const runtime::Invocation& invocation) const;
  [[nodiscard]] std::int64_t fold_team() const;
  [[nodiscard]] Variant::Recipe recipe() const;

  Job job_;
  const Sweep& sweep_;
  bool only_probes_;
  Axes sides_;
  Variant variant_;
};

/// Streams are compiled for one number of rounds.
class SweepStreams {
 public:
  SweepStreams(const Job& job, const Sweep& sweep, std::int64_t rounds);

  /// As many as registers allow and as pay. It may be 0.
  static std::int64_t max_rounds(const Job& job, const Sweep& sweep);

  /// Whether no cell lies more than one turn round the torus.
  [[nodiscard]] bool fits(const Axes& extents) const;

  [[nodiscard]] double cycles(const Axes& extents) const;
  Partials launch(const runtime::Invocation& invocation);

 private:
  struct Cut {
    std::int64_t length, splits, groups, busy_groups;
  };

  [[nodiscard]] std::int64_t cell_operations() const;
  [[nodiscard]] plan::Margins halo(std::size_t axis) const;
  [[nodiscard]] std::int64_t extra_planes() const { return halo(0).before + halo(0).after; }
  [[nodiscard]] Cut cut_up(const Axes& extents) const;
  [[nodiscard]] Variant::Recipe recipe() const;

  Job job_;
  const Sweep& sweep_;
  Tiling tiling_;
  Axes sides_;
  std::int64_t rounds_, one_wave_;
  Variant variant_;
};

}  // namespace keel::detail::gpu
