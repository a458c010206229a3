// Launching sweeps: tiles in shared memory where launches are what takes the time, and streams through registers where
// memory is. Costs are in cycles of one processor, as measured on an H100.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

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
  const double memory = real(sweep.unmerged_bytes) / bytes_per_cycle;
  const double arithmetic = real(sweep.operations + 5 * sweep.reads) / operations_per_cycle;
  const double each = std::max(memory, arithmetic) + std::min(memory, arithmetic) / 4;
  return real(sweep.phases) * launch_cycles + each * real(backend::volume(extents)) / limits.processors;
}

class Tiles {
 public:
  Tiles(const Job& job, const plan::SweepSkeleton& skeleton, const Sweep& sweep)
      : sweep_(sweep),
        limits_(job.device.limits()),
        sides_(sides_for(job, sweep)),
        variant_(job, recipe(job, skeleton)) {}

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
  static Axes sides_for(const Job& job, const Sweep& sweep) {
    const std::int64_t most = job.device.limits().shared_bytes;
    const std::int64_t bytes =
        job.size("sweep_tiles.shared_memory", std::min(sweep.cell_bytes * 512 << sweep.rank, most),
                 {64 * sweep.cell_bytes, most});
    const auto cells = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes / sweep.cell_bytes, 1));
    const int bits = static_cast<int>(std::bit_width(cells)) - 1;
    const int z = sweep.rank > 1 ? bits / static_cast<int>(sweep.rank) : 0;
    const int y = sweep.rank > 2 ? z : 0;
    return {1 << z, 1 << y, 1 << (bits - z - y)};
  }

  [[nodiscard]] Variant::Recipe recipe(const Job& job, const plan::SweepSkeleton& skeleton) const {
    const auto most = std::min<std::int64_t>(
        {std::bit_floor(static_cast<unsigned>(limits_.max_threads)), 1024, backend::volume(sides_)});
    const std::int64_t threads = job.size("sweep_tiles.group_size", most, plan::powers_of_two(32, most));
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

/// Streams are compiled for one number of rounds.
class Streams {
 public:
  Streams(const Job& job, const plan::SweepSkeleton& skeleton, const Sweep& sweep, std::int64_t rounds)
      : sweep_(sweep),
        limits_(job.device.limits()),
        tiling_(tiling_for(skeleton)),
        sides_(sides_for(sweep, tiling_)),
        rounds_(rounds),
        one_wave_(job.groups("sweep_streams", tiling_.resident_groups)),
        variant_(job, recipe(job, skeleton)) {}

  /// As many as registers allow and as pay. It may be 0.
  static std::int64_t most_rounds(const Job& job, const plan::SweepSkeleton& skeleton, const Sweep& sweep) {
    const Limits& limits = job.device.limits();
    const Tiling tiling = tiling_for(skeleton);
    const Axes& reach = sweep.reach;
    if (!limits.has_cuda_skeletons || reach[1] > tiling.runs || reach[2] > tiling.run) return 0;
    const std::int64_t patch = std::int64_t{tiling.run} * tiling.runs;
    const std::int64_t border = 2 * (reach[1] * tiling.run + reach[2] * tiling.runs);
    std::int64_t per_round = 0;
    std::int64_t seam_bytes = 0;
    for (const plan::SweepSkeleton::Field& field : skeleton.fields) {
      const std::int64_t waiting = field.from != ir::none ? reach[0] * patch * sweep.phases : 0;
      per_round += ceil_div(size_of(field.type), 4) * (field.spreads ? waiting + reach[0] * patch + border : waiting);
      if (field.spreads) seam_bytes += 2 * reach[1] * size_of(field.type) * tiling.threads * tiling.run;
    }
    if (2 * seam_bytes > limits.shared_bytes) return 0;
    // More rounds gain nothing once the arithmetic takes twice as long as the memory.
    const double balance = 2 * moving_cycles(sweep) * operations_per_cycle / real(sweep.operations);
    const std::int64_t worthwhile = sweep.repeats ? static_cast<std::int64_t>(std::clamp(balance, 1.0, 8.0)) : 1;
    const std::int64_t registers = job.size("sweep_streams.most_registers", 96, {0, 255});
    return std::min({worthwhile, registers / per_round, sweep.most_rounds(sides_for(sweep, tiling))});
  }

  /// Whether no cell lies more than one turn round the torus.
  [[nodiscard]] bool fits(const Axes& extents) const {
    return extents[0] > 2 * rim(0) && extents[1] >= sides_[1] && extents[2] >= sides_[2];
  }

  [[nodiscard]] double cycles(const Axes& extents) const {
    const Cut cut = cut_up(extents);
    const double cells = real((cut.length + 2 * rim(0)) * sides_[1] * sides_[2]);
    const double operations = real(cell_operations()) * cells;
    const double each = std::max(operations / operations_per_cycle, cells * moving_cycles(sweep_));
    // A group by itself uses only a part of a processor.
    const double alone = 4 * operations / tiling_.threads;
    return launch_cycles + std::max(each * real(cut.busy_groups) / limits_.processors, alone);
  }

  void launch(const Invocation& invocation, const Axes& extents) {
    const Cut cut = cut_up(extents);
    variant_.compiled(backend::volume(extents))
        .launch(0, cut.groups, invocation,
                {number(extents[0]), number(extents[1]), number(extents[2]), number(invocation.first_round),
                 number(cut.length), number(cut.splits)});
  }

 private:
  struct Cut {
    std::int64_t length, splits, groups, busy_groups;
  };

  /// For a cell in one trip. One of bytes takes as long as one of words, since it must be unpacked and packed.
  static double moving_cycles(const Sweep& sweep) {
    return real(std::max<std::int64_t>(sweep.moved_bytes, 8)) / bytes_per_cycle;
  }

  /// For a cell in one trip, with those that trade borders.
  [[nodiscard]] std::int64_t cell_operations() const {
    return rounds_ * (sweep_.operations + (sweep_.rank == 3 ? 10 : 3) * sweep_.phases);
  }

  [[nodiscard]] std::int64_t rim(std::size_t axis) const {
    return round_up(rounds_ * sweep_.phases * sweep_.reach[axis], axis == 2 ? tiling_.run : 1);
  }

  /// As many groups as run at once, so that as few planes as possible are computed twice.
  [[nodiscard]] Cut cut_up(const Axes& extents) const {
    std::int64_t sections = 1;
    std::int64_t interior = 1;
    for (const std::size_t axis : {1, 2}) {
      const std::int64_t core = sides_[axis] - 2 * rim(axis);
      const std::int64_t last_start = extents[axis] - sweep_.margin[axis] - sides_[axis] + rim(axis);
      sections *= ceil_div(extents[axis], core);
      interior *=
          std::max<std::int64_t>(ceil_div(last_start + 1, core) - ceil_div(sweep_.margin[axis] + rim(axis), core), 0);
    }
    // A plane at an edge takes up to three times as long, and less if the arithmetic is dear.
    const std::int64_t splits = sweep_.rank == 1 ? 1 : sweep_.operations < 32 ? 6 : 2;
    const std::int64_t per_chunk = interior + (sections - interior) * splits;
    // A second wave evens the load out, if the chunks stay long beside their rims.
    const std::int64_t resident =
        (sweep_.rank == 2 && extents[0] * per_chunk >= 10 * rim(0) * one_wave_ ? 2 : 1) * one_wave_;
    const std::int64_t wanted = per_chunk * 8 <= resident ? resident / per_chunk : ceil_div(4 * resident, per_chunk);
    const std::int64_t length = std::min(std::max(ceil_div(extents[0], wanted), 2 * rim(0)), extents[0]);
    const std::int64_t chunks = ceil_div(extents[0], length);
    return {length, splits, chunks * sections * splits, chunks * (sections + (sections - interior) * (splits / 2))};
  }

  static Tiling tiling_for(const plan::SweepSkeleton& skeleton) {
    int widest = 4;
    for (const plan::SweepSkeleton::Field& field : skeleton.fields) widest = std::max(widest, size_of(field.type));
    if (skeleton.reach.size() == 3) return {.threads = 256, .run = 16 / widest, .runs = 2, .resident_groups = 2};
    return {.threads = 32, .run = 16 / widest, .runs = 1, .resident_groups = 16};
  }

  static Axes sides_for(const Sweep& sweep, const Tiling& tiling) {
    constexpr std::int64_t endless = 1 << 20;
    return {sweep.rank == 1 ? 1 : endless, std::int64_t{tiling.threads} / 32 * tiling.runs,
            std::int64_t{32} * tiling.run};
  }

  [[nodiscard]] Variant::Recipe recipe(const Job& job, const plan::SweepSkeleton& skeleton) const {
    auto constants = sweep_.constants(sides_);
    constants.emplace_back("ROUNDS", rounds_);
    // On an H100, kernels with this much arithmetic gain 3 to 14% by a prefetch. Those with less lose up to 11%.
    const bool memory_idles = real(cell_operations()) / operations_per_cycle > 0.85 * moving_cycles(sweep_);
    constants.emplace_back("PREFETCH_DISTANCE",
                           job.size("sweep_streams.prefetch_distance", memory_idles ? 3 : 0, {0, 8}));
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
  std::int64_t rounds_, one_wave_;
  Variant variant_;
};

class SweepLauncher final : public runtime::Launcher {
 public:
  SweepLauncher(const Job& job, const plan::SweepSkeleton& skeleton)
      : limits_(job.device.limits()),
        forces_streams_(job.runtime.options().forces("sweep", "streams")),
        sweep_(skeleton, job.runtime.options()),
        tiles_(job, skeleton, sweep_) {
    if (job.runtime.options().forces("sweep", "tiles")) return;
    // The powers of two take the rounds that are left over.
    for (std::int64_t rounds = Streams::most_rounds(job, skeleton, sweep_); rounds > 0;
         rounds = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(rounds - 1)))) {
      streams_.emplace(rounds, std::make_unique<Streams>(job, skeleton, sweep_, rounds));
    }
  }

  [[nodiscard]] std::int64_t rounds_to_take(std::span<const std::int64_t> space, std::int64_t most) const override {
    const Axes extents = backend::extents_of(space);
    return sweep_.best_rounds(std::min(most, most_rounds()), unmerged_cycles(sweep_, extents, limits_),
                              [&](std::int64_t rounds) { return choose(extents, rounds).cycles; });
  }

  void run(const Invocation& invocation) override {
    const Axes extents = backend::extents_of(invocation.space);
    Streams* const streams = choose(extents, invocation.rounds).streams;
    streams != nullptr ? streams->launch(invocation, extents) : tiles_.launch(invocation, extents);
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}tiles in shared memory, up to {} rounds at once",
                       streams_.empty() ? "" : "streams in registers or ", sweep_.repeats ? most_rounds() : 1);
  }

 private:
  struct Choice {
    Streams* streams = nullptr;
    std::optional<double> cycles{};  // None if there is no way.
  };

  [[nodiscard]] std::int64_t most_rounds() const {
    return std::max(tiles_.most_rounds(), streams_.empty() ? 0 : streams_.rbegin()->first);
  }

  [[nodiscard]] Choice choose(const Axes& extents, std::int64_t rounds) const {
    const bool can_stream = !streams_.empty() && streams_.rbegin()->second->fits(extents);
    Choice tiles;
    if (rounds <= tiles_.most_rounds() && !(forces_streams_ && can_stream))
      tiles.cycles = tiles_.cycles(extents, rounds);
    if (!can_stream || !streams_.contains(rounds)) return tiles;
    Streams& streams = *streams_.at(rounds);
    return tiles.cycles && *tiles.cycles < streams.cycles(extents) ? tiles : Choice{&streams, streams.cycles(extents)};
  }

  const Limits& limits_;
  bool forces_streams_;
  Sweep sweep_;
  Tiles tiles_;
  std::map<std::int64_t, std::unique_ptr<Streams>> streams_;  // By rounds.
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& skeleton) {
  return std::make_unique<SweepLauncher>(job, skeleton);
}

}  // namespace keel::detail::gpu
