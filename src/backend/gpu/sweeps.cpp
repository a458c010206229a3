// Launching sweeps: the choice of a kernel and of its rounds, and the launches that record probes and totals.
#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <map>

#include "backend/gpu/launchers.hpp"
#include "backend/gpu/sweep_kernels.hpp"
#include "codegen/sweep_hooks.hpp"

namespace keel::detail::gpu {
namespace {

using runtime::Invocation;

double unmerged_cycles(const Sweep& sweep, const Axes& extents, const Limits& limits) {
  const double memory = real(sweep.unmerged_bytes) / bytes_per_cycle;
  const double arithmetic = real(sweep.operations + 5 * sweep.reads) / operations_per_cycle;
  const double each = std::max(memory, arithmetic) + std::min(memory, arithmetic) / 4;
  return real(sweep.launches) * launch_cycles + each * real(backend::volume(extents)) / limits.processors;
}

class SweepLauncher final : public runtime::Launcher {
 public:
  explicit SweepLauncher(const Job& job)
      : limits_(job.device.limits()),
        forces_streams_(job.runtime.options().forces("sweep", "streams")),
        sweep_(job.kernel, job.runtime.options()),
        tiles_(job, sweep_, false) {
    if (std::ranges::any_of(sweep_.skeleton.records, &plan::SweepSkeleton::Record::is_probe))
      probes_.emplace(job, sweep_, true);
    if (sweep_.folds) {
      const Tiling tiling{
          .threads = static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(limits_.max_threads, 512)))),
          .run = 1,
          .runs = 1};
      totals_.emplace(job, sweep_recipe(job, sweep_, tiling, {1, 1, 1}, "skeleton/sweep_totals.h", "sweep_totals"));
    }
    if (job.runtime.options().forces("sweep", "tiles")) return;
    // The powers of two take the rounds that are left over.
    for (std::int64_t rounds = within_probes(SweepStreams::max_rounds(job, sweep_)); rounds > 0;
         rounds = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(rounds - 1)))) {
      streams_.emplace(rounds, std::make_unique<SweepStreams>(job, sweep_, rounds));
    }
  }

  [[nodiscard]] std::int64_t rounds_to_take(const Invocation& offer) const override {
    const auto cycles_of_trip = [&](std::int64_t rounds) {
      const Invocation trip{.space = offer.space, .rounds = rounds, .probes = offer.probes};
      auto [streams, cycles] = choose(trip);
      if (cycles)
        *cycles += (probes_ && streams != nullptr ? probes_->cycles(trip) : 0) + (totals_ ? launch_cycles : 0);
      return cycles;
    };
    return sweep_.best_rounds(std::min(offer.rounds, max_rounds()),
                              unmerged_cycles(sweep_, backend::extents_of(offer.space), limits_), cycles_of_trip);
  }

  void run(const Invocation& invocation) override {
    SweepStreams* const streams = choose(invocation).streams;
    const Partials partials = streams != nullptr ? streams->launch(invocation) : tiles_.launch(invocation);
    if (totals_)
      totals_->compiled(partials.count)
          .launch(0, invocation.rounds, invocation, {number(partials.count), partials.buffer->parameter()});
    if (probes_ && streams != nullptr) probes_->launch(invocation);
  }

  [[nodiscard]] std::string describe() const override {
    return fmt::format("{}tiles in shared memory", streams_.empty() ? "" : "streams in registers or ");
  }

 private:
  struct Choice {
    SweepStreams* streams = nullptr;
    std::optional<double> cycles{};  // None if there is no way.
  };

  [[nodiscard]] std::int64_t within_probes(std::int64_t rounds) const {
    return probes_ ? std::min(rounds, probes_->max_rounds()) : rounds;
  }

  [[nodiscard]] std::int64_t max_rounds() const {
    return within_probes(std::max(tiles_.max_rounds(), streams_.empty() ? 0 : streams_.rbegin()->first));
  }

  [[nodiscard]] Choice choose(const Invocation& trip) const {
    const Axes extents = backend::extents_of(trip.space);
    const bool can_stream = !streams_.empty() && streams_.rbegin()->second->fits(extents);
    Choice tiles;
    if (trip.rounds <= tiles_.max_rounds() && !(forces_streams_ && can_stream)) tiles.cycles = tiles_.cycles(trip);
    if (!can_stream || !streams_.contains(trip.rounds)) return tiles;
    SweepStreams& streams = *streams_.at(trip.rounds);
    return tiles.cycles && *tiles.cycles < streams.cycles(extents) ? tiles : Choice{&streams, streams.cycles(extents)};
  }

  const Limits& limits_;
  bool forces_streams_;
  Sweep sweep_;
  SweepTiles tiles_;
  std::optional<SweepTiles> probes_;
  std::optional<Variant> totals_;
  std::map<std::int64_t, std::unique_ptr<SweepStreams>> streams_;  // By rounds.
};

}  // namespace

Variant::Recipe sweep_recipe(const Job& job, const Sweep& sweep, const Tiling& tiling, const Axes& sides,
                             std::string_view file, std::string entry) {
  Variant::Recipe made{.tiling = tiling,
                       .files = {"prelude/sweep.h", file},
                       .entries = {std::move(entry)},
                       .constants = sweep.constants(sides),
                       .hooks = codegen::sweep_hooks(job.kernel)};
  if (sweep.folds) made.files.insert(made.files.begin(), {job.device.dialect().block, "block/fold.h"});
  return made;
}

LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& /*skeleton*/) {
  return std::make_unique<SweepLauncher>(job);
}

}  // namespace keel::detail::gpu
