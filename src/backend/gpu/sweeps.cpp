// Launching sweeps: tiles in shared memory where launches are what takes the time, and streams through registers where
// memory is. Costs are in cycles of one processor, as measured on an H100.
#include <algorithm>
#include <bit>

#include "backend/gpu/launchers.hpp"
#include "backend/sweep.hpp"
#include "codegen/sweep_hooks.hpp"

namespace keel::detail::gpu {
namespace {

using backend::Axes;
using backend::Sweep;
using runtime::Invocation;

constexpr double launch_cycles = 5000;
constexpr double bytes_per_cycle = 14;
constexpr double operations_per_cycle = 128;

/// What a cell in shared memory takes beyond its arithmetic, in operations for each byte that a phase touches.
constexpr double shared_cost = 4;

double real(std::int64_t n) { return static_cast<double>(n); }

double unmerged_cycles(const Sweep& sweep, const Axes& extents, const Limits& limits) {
  const double each = std::max(real(sweep.unmerged_bytes) / bytes_per_cycle, real(sweep.operations) / operations_per_cycle);
  return real(sweep.phases) * launch_cycles + each * real(backend::volume(extents)) / limits.processors;
}

class Tiles {
 public:
  Tiles(const Job& job, const plan::SweepSkeleton& skeleton, const Sweep& sweep)
      : sweep_(sweep), limits_(job.device.limits()), sides_(sides_for(sweep, limits_)), variant_(job, recipe(skeleton)) {}

  [[nodiscard]] std::int64_t most_rounds() const { return sweep_.most_rounds(sides_); }

  [[nodiscard]] double cycles(const Axes& extents, std::int64_t rounds) const {
    const double step = (real(sweep_.operations) + shared_cost * real(sweep_.unmerged_bytes)) / operations_per_cycle;
    const double cell = real(sweep_.moved_bytes) / bytes_per_cycle + real(rounds) * step;
    return launch_cycles +
           real(ceil_div(sweep_.tiles(sides_, extents, rounds), limits_.processors) * backend::volume(sides_)) * cell;
  }

  void launch(const Invocation& invocation, const Axes& extents) {
    variant_.compiled(backend::volume(extents))
        .launch(0, sweep_.tiles(sides_, extents, invocation.rounds), invocation,
                {number(extents[0]), number(extents[1]), number(extents[2]), number(invocation.first_round),
                 number(invocation.rounds)});
  }

 private:
  static Axes sides_for(const Sweep& sweep, const Limits& limits) {
    const std::int64_t fitting = std::max<std::int64_t>(limits.shared_bytes / sweep.cell_bytes, 1);
    const auto cells = static_cast<std::uint64_t>(std::min<std::int64_t>(fitting, std::int64_t{512} << sweep.rank));
    const int bits = static_cast<int>(std::bit_width(cells)) - 1;
    const int z = sweep.rank > 1 ? bits / static_cast<int>(sweep.rank) : 0;
    const int y = sweep.rank > 2 ? z : 0;
    return {1 << z, 1 << y, 1 << (bits - z - y)};
  }

  [[nodiscard]] Variant::Recipe recipe(const plan::SweepSkeleton& skeleton) const {
    const std::int64_t threads = std::min<std::int64_t>(
        {std::bit_floor(static_cast<unsigned>(limits_.max_threads)), 1024, backend::volume(sides_)});
    return {.tiling = {.threads = static_cast<int>(threads), .run = 1, .runs = 1},
            .files = {"prelude/sweep.h", "skeleton/sweep_tiles.h"},
            .entries = {"sweep_tiles"},
            .constants = sweep_.constants(sides_),
            .hooks = codegen::sweep_hooks(skeleton)};
  }

  const Sweep& sweep_;
  const Limits& limits_;
  Axes sides_;
  Variant variant_;
};

class Streams {
 public:
  Streams(const Job& job, const plan::SweepSkeleton& skeleton, const Sweep& sweep)
      : sweep_(sweep),
        limits_(job.device.limits()),
        tiling_(tiling_for(skeleton)),
        sides_{sweep.rank == 1 ? 1 : 1 << 20, sweep.rank == 3 ? tiling_.threads / 32 * tiling_.runs : 1, std::int64_t{32} * tiling_.run},
        rounds_(limits_.can_look_back ? rounds_that_fit(skeleton) : 0),
        variant_(job, recipe(skeleton)) {}

  /// It is compiled for this many, and a trip with fewer is no quicker.
  [[nodiscard]] std::int64_t most_rounds() const { return rounds_; }

  /// Whether no cell lies more than one turn round the torus.
  [[nodiscard]] bool fits(const Axes& extents) const {
    return rounds_ > 0 && extents[0] > 2 * rim(0) && extents[1] >= sides_[1] && extents[2] >= sides_[2];
  }

  [[nodiscard]] double cycles(const Axes& extents) const {
    const Cut cut = cut_up(extents);
    const double cells = real((cut.length + 2 * rim(0)) * sides_[1] * sides_[2]);
    const double operations = real(rounds_ * (sweep_.operations + 3 * sweep_.phases)) * cells;
    const double shared = std::max(operations / operations_per_cycle, cells * real(sweep_.moved_bytes) / bytes_per_cycle);
    // A group at an edge takes longer, and by itself it uses only a part of a processor.
    const double alone = 8 * operations / std::min(tiling_.threads, 256);
    return launch_cycles + std::max(shared * real(cut.groups) / limits_.processors, alone);
  }

  void launch(const Invocation& invocation, const Axes& extents) {
    const Cut cut = cut_up(extents);
    variant_.compiled(backend::volume(extents))
        .launch(0, cut.groups, invocation,
                {number(extents[0]), number(extents[1]), number(extents[2]), number(invocation.first_round),
                 number(invocation.rounds), number(cut.length)});
  }

 private:
  /// Of a thread, for the planes that it holds.
  static constexpr std::int64_t registers = 96;

  struct Cut {
    std::int64_t length, groups;
  };

  [[nodiscard]] std::int64_t rim(std::size_t axis) const {
    return round_up(rounds_ * sweep_.phases * sweep_.reach[axis], axis == 2 ? tiling_.run : 1);
  }

  [[nodiscard]] Cut cut_up(const Axes& extents) const {
    const std::int64_t sections =
        ceil_div(extents[1], sides_[1] - 2 * rim(1)) * ceil_div(extents[2], sides_[2] - 2 * rim(2));
    const std::int64_t wanted = KNOB("WAVES", 2) * std::int64_t{limits_.processors} * tiling_.resident_groups;
    const std::int64_t length =
        std::min(std::max(ceil_div(extents[0], std::max<std::int64_t>(wanted / sections, 1)), 4 * rim(0)), extents[0]);
    return {length, sections * ceil_div(extents[0], length)};
  }

  [[nodiscard]] Tiling tiling_for(const plan::SweepSkeleton& skeleton) const {
    int widest = 4;
    for (const plan::SweepSkeleton::Field& field : skeleton.fields) widest = std::max(widest, size_of(field.type));
    if (sweep_.rank == 3) return {.threads = KNOB("T3", 512), .run = 16 / widest, .runs = KNOB("RUNS3", 2), .resident_groups = KNOB("RES3", 1)};
    return {.threads = 32, .run = 16 / widest, .runs = 1, .resident_groups = KNOB("RES", 16)};
  }

  [[nodiscard]] std::int64_t rounds_that_fit(const plan::SweepSkeleton& skeleton) const {
    const Axes& reach = sweep_.reach;
    if (reach[1] > tiling_.runs || reach[2] > tiling_.run) return 0;
    const std::int64_t patch = std::int64_t{tiling_.run} * tiling_.runs;
    const std::int64_t border = 2 * (reach[1] * tiling_.run + reach[2] * tiling_.runs);
    std::int64_t per_round = 0;
    std::int64_t seam_bytes = 0;
    for (const plan::SweepSkeleton::Field& field : skeleton.fields) {
      const std::int64_t words = ceil_div(size_of(field.type), 4);
      const std::int64_t waiting = field.from != ir::none ? reach[0] * patch * sweep_.phases : 0;
      per_round += words * (field.spreads ? waiting + reach[0] * patch + border : waiting);
      if (field.spreads) seam_bytes += size_of(field.type) * 2 * reach[1] * tiling_.threads * tiling_.run;
    }
    if (2 * seam_bytes > limits_.shared_bytes) return 0;
    // More rounds gain nothing once the arithmetic takes twice as long as the memory.
    const double balance = 2 * real(sweep_.moved_bytes) * operations_per_cycle / bytes_per_cycle / real(sweep_.operations);
    return KNOB("ROUNDS", std::min({!sweep_.repeats ? 1 : std::clamp<std::int64_t>(static_cast<std::int64_t>(balance), 1, 8),
                     registers / per_round, sweep_.most_rounds(sides_)}));
  }

  [[nodiscard]] Variant::Recipe recipe(const plan::SweepSkeleton& skeleton) const {
    auto constants = sweep_.constants(sides_);
    constants.emplace_back("ROUNDS", rounds_);
    return {.tiling = tiling_,
            .files = {"cuda/sweep_streams.h"},
            .entries = {"sweep_streams"},
            .constants = std::move(constants),
            .hooks = codegen::sweep_hooks(skeleton)};
  }

  const Sweep& sweep_;
  const Limits& limits_;
  Tiling tiling_;
  Axes sides_;
  std::int64_t rounds_;
  Variant variant_;
};

class SweepLauncher final : public runtime::Launcher {
 public:
  SweepLauncher(const Job& job, const plan::SweepSkeleton& skeleton)
      : limits_(job.device.limits()),
        options_(job.runtime.options()),
        sweep_(skeleton, options_),
        tiles_(job, skeleton, sweep_),
        streams_(job, skeleton, sweep_) {}

  [[nodiscard]] std::int64_t rounds_to_take(std::span<const std::int64_t> space, std::int64_t most) const override {
    const Axes extents = backend::extents_of(space);
    const bool streams = prefers_streams(extents);
    return sweep_.best_rounds(
        std::min(most, streams ? streams_.most_rounds() : tiles_.most_rounds()), unmerged_cycles(sweep_, extents, limits_),
        [&](std::int64_t rounds) { return streams ? streams_.cycles(extents) : tiles_.cycles(extents, rounds); });
  }

  void run(const Invocation& invocation) override {
    const Axes extents = backend::extents_of(invocation.space);
    prefers_streams(extents) ? streams_.launch(invocation, extents) : tiles_.launch(invocation, extents);
  }

  [[nodiscard]] std::string describe() const override {
    const std::string streams = "streams of " + std::to_string(streams_.most_rounds()) + " rounds, or ";
    return (streams_.most_rounds() > 0 ? streams : "") + "tiles of up to " + std::to_string(tiles_.most_rounds());
  }

 private:
  [[nodiscard]] bool prefers_streams(const Axes& extents) const {
    if (!streams_.fits(extents) || options_.forces("sweep", "tiles")) return false;
    if (options_.forces("sweep", "streams")) return true;
    const double streamed = streams_.cycles(extents) / real(streams_.most_rounds());
    for (std::int64_t rounds = 1; rounds <= tiles_.most_rounds(); rounds *= 2) {
      if (tiles_.cycles(extents, rounds) < streamed * real(sweep_.repeats ? rounds : 1)) return false;
    }
    return true;
  }

  const Limits& limits_;
  const plan::Options& options_;
  Sweep sweep_;
  Tiles tiles_;
  Streams streams_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& skeleton) {
  return std::make_unique<SweepLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
