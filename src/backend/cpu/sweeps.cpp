// Launching sweeps.
#include <cmath>

#include "backend/cpu/launchers.hpp"
#include "backend/sweep.hpp"
#include "codegen/special_rows.hpp"
#include "codegen/sweep_hooks.hpp"

namespace keel::detail::cpu {
namespace {

using backend::Axes;

// In the time of one operation on one element, while all cores are at work.
constexpr double memory_cost = 8;  // Of a byte.
constexpr double tile_cost = 1;    // Of a byte that a phase reads or writes.

/// To start a row of a tile takes as long as this many of its cells, mostly in the wait for memory.
constexpr double row_overhead = 100;

/// A tile lies on the stack, and in the second-level cache.
Axes sides_for(const Job& job, const backend::Sweep& sweep) {
  const std::int64_t tile_bytes = job.size("sweep_tiles.shared_memory", 384 << 10, {1024 * sweep.cell_bytes, 1 << 20});
  const std::int64_t cells = tile_bytes / std::max<std::int64_t>(sweep.cell_bytes, 4) / 64 * 64;
  if (sweep.rank == 1) return {1, 1, cells / 8};
  // Long rows keep the vector loops long, and the copies to and from memory.
  std::int64_t width = sweep.rank == 2 ? 512 : 128;
  while (width > 1 && cells / width < (sweep.rank == 2 ? 48 : 144)) width /= 2;
  const auto side = static_cast<std::int64_t>(std::sqrt(cells / width));
  return sweep.rank == 2 ? Axes{cells / width, 1, width} : Axes{side, side, width};
}

std::string hooks_for(plan::Kernel kernel) {
  codegen::SpecialRows special;
  for (plan::SweepSkeleton::Phase& phase : std::get<plan::SweepSkeleton>(kernel.skeleton).phases) {
    for (plan::SweepSkeleton::Part& part : phase.parts) part.interior = special.without(part.interior);
  }
  return codegen::sweep_hooks(kernel) + special.declaration();
}

class SweepLauncher final : public runtime::Launcher {
 public:
  explicit SweepLauncher(const Job& job)
      : job_(job),
        sweep_(job.kernel, job.runtime.options()),
        sides_(sides_for(job, sweep_)),
        cached_bytes_(job.size("cpu_sweep.least_bytes", 4 << 20)),
        variant_(job, {{"prelude/sweep.h", "cpu/sweep.h"},
                       {"sweep_tiles", "sweep_probes", "sweep_totals"},
                       sweep_.constants(sides_),
                       hooks_for(job.kernel)}) {}

  [[nodiscard]] std::int64_t rounds_to_take(const runtime::Invocation& offer) const override {
    const Axes extents = backend::extents_of(offer.space);
    const std::int64_t most = offer.rounds;
    if (backend::volume(extents) * sweep_.unmerged_bytes <= cached_bytes_ && !sweep_.is_forced) return 0;
    const auto number = [](std::int64_t n) { return static_cast<double>(n); };
    const double step = number(sweep_.operations) + tile_cost * number(sweep_.unmerged_bytes);
    const auto cost_of_trip = [&](std::int64_t rounds) {
      // The cells that a tile loads for each that it stores. On average half of the halo is computed.
      const Axes core = sweep_.core(sides_, rounds);
      double overlap = 1;
      for (std::size_t k = 0; k < core.size(); ++k)
        overlap *= 1 + number(sides_[k] - core[k]) / number(std::min(core[k], extents[k]));
      const double cell = memory_cost * number(sweep_.moved_bytes) + step * number(rounds);
      const Axes cone = sweep_.cone(rounds);
      const double probed = number(offer.probes) * number(backend::volume(cone)) / number(backend::volume(extents));
      return cell *
             ((1 + overlap) * (1 + row_overhead / number(sides_[2])) + probed * (1 + row_overhead / number(cone[2]))) /
             2;
    };
    const std::int64_t limit = std::min(most, sweep_.max_rounds(sides_));
    const std::int64_t best =
        sweep_.best_rounds(limit, std::max(step, memory_cost * number(sweep_.unmerged_bytes)), cost_of_trip);
    if (best == 0) return 0;

    // A short last trip would pass through memory for little. So trips share the rounds evenly, and may be one fewer.
    // Each is priced as the longest, which tips a near tie towards fewer.
    const auto cost_of_all = [&](std::int64_t trips) { return number(trips) * cost_of_trip(ceil_div(most, trips)); };
    const std::int64_t enough = ceil_div(most, best);
    const std::int64_t fewer = std::max(enough - 1, ceil_div(most, limit));
    return ceil_div(most, cost_of_all(fewer) < cost_of_all(enough) ? fewer : enough);
  }

  void run(const runtime::Invocation& invocation) override {
    const Axes extents = backend::extents_of(invocation.space);
    const std::int64_t rounds = invocation.rounds, tiles = sweep_.tiles(sides_, extents, rounds);
    const runtime::BufferPtr partials = sweep_.folds ? job_.allocate_values(rounds * tiles) : nullptr;
    const auto launch = [&](std::size_t entry, std::int64_t tasks) {
      variant_.launch(entry, tasks, invocation, {extents[0], extents[1], extents[2], rounds, tiles, partials});
    };
    launch(0, tiles);
    launch(1, invocation.probes);
    launch(2, sweep_.folds ? rounds : 0);
  }

  [[nodiscard]] std::string describe() const override { return "tiles in the cache"; }

 private:
  Job job_;
  backend::Sweep sweep_;
  Axes sides_;
  std::int64_t cached_bytes_;  // Arrays this small stay in the caches by themselves.
  Variant variant_;
};

}  // namespace

LauncherPtr make_launcher(const Job& job, const plan::SweepSkeleton& /*skeleton*/) {
  return std::make_unique<SweepLauncher>(job);
}

}  // namespace keel::detail::cpu
