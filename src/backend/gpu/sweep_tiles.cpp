// Sweeps on tiles in shared memory.
#include <algorithm>
#include <bit>

#include "backend/gpu/sweep_kernels.hpp"
#include "codegen/declarations.hpp"

namespace keel::detail::gpu {
namespace {

/// What a cell in shared memory takes beyond its arithmetic, in operations for each byte that a phase touches.
constexpr double shared_cost = 4;
constexpr std::int64_t max_threads = 1024, max_probe_threads = 256;

Axes sides_for(const Job& job, const Sweep& sweep, bool only_probes) {
  const Limits& limits = job.device.limits();
  const std::int64_t scratch =
      (limits.has_cuda_skeletons ? 32 : max_threads) * codegen::value_bytes(job.kernel.value_types);
  const std::int64_t most = std::max(limits.shared_bytes - scratch, 64 * sweep.cell_bytes);
  std::int64_t bytes = job.size("sweep_tiles.shared_memory", std::min(sweep.cell_bytes * 512 << sweep.rank, most),
                                {64 * sweep.cell_bytes, most});
  if (only_probes) bytes = std::min(sweep.cell_bytes * 64 << (2 * sweep.rank), most);
  const auto cells = static_cast<std::uint64_t>(std::max<std::int64_t>(bytes / sweep.cell_bytes, 1));
  const int bits = static_cast<int>(std::bit_width(cells)) - 1;
  const int z = sweep.rank > 1 ? bits / static_cast<int>(sweep.rank) : 0;
  const int y = sweep.rank > 2 ? z : 0;
  return {1 << z, 1 << y, 1 << (bits - z - y)};
}

}  // namespace

SweepTiles::SweepTiles(const Job& job, const Sweep& sweep, bool only_probes)
    : job_(job),
      sweep_(sweep),
      only_probes_(only_probes),
      sides_(sides_for(job, sweep, only_probes)),
      variant_(job, recipe()) {}

// A probe's core is one cell, where another tile's is half of each side.
std::int64_t SweepTiles::max_rounds() const {
  return sweep_.max_rounds(only_probes_ ? Axes{2 * sides_[0] - 2, 2 * sides_[1] - 2, 2 * sides_[2] - 2} : sides_);
}

std::int64_t SweepTiles::tiles(const runtime::Invocation& invocation) const {
  return only_probes_ ? 0 : sweep_.tiles(sides_, backend::extents_of(invocation.space), invocation.rounds);
}

double SweepTiles::cycles(const runtime::Invocation& invocation) const {
  const double step = (real(sweep_.operations) + shared_cost * real(sweep_.unmerged_bytes)) / operations_per_cycle;
  const double cell = real(sweep_.moved_bytes) / bytes_per_cycle + real(invocation.rounds) * step;
  return launch_cycles + real(ceil_div(tiles(invocation) + invocation.probes, job_.device.limits().processors) *
                              backend::volume(sides_)) *
                             cell;
}

Partials SweepTiles::launch(const runtime::Invocation& invocation) {
  const Axes extents = backend::extents_of(invocation.space);
  const std::int64_t groups = tiles(invocation);
  Variant::Compiled& code = variant_.compiled(backend::volume(extents));
  const std::int64_t teams = groups * ceil_div(code.tiling().threads, fold_team());
  std::vector own{number(extents[0]), number(extents[1]), number(extents[2]), number(invocation.rounds),
                  number(groups)};
  const Partials partials{sweep_.folds ? job_.allocate_values(invocation.rounds * teams) : nullptr, teams};
  if (partials.buffer) own.push_back(partials.buffer->parameter());
  code.launch(0, groups + invocation.probes, invocation, own);
  return partials;
}

// A warp folds without a barrier, so each gives a partial result of its own.
std::int64_t SweepTiles::fold_team() const { return job_.device.limits().has_cuda_skeletons ? 32 : max_threads; }

Variant::Recipe SweepTiles::recipe() const {
  const auto most = std::min<std::int64_t>({std::bit_floor(static_cast<unsigned>(job_.device.limits().max_threads)),
                                            only_probes_ ? max_probe_threads : max_threads, backend::volume(sides_)});
  const std::int64_t threads =
      only_probes_ ? most : job_.size("sweep_tiles.group_size", most, tuning::powers_of_two(32, most));
  Variant::Recipe made = sweep_recipe(job_, sweep_, {.threads = static_cast<int>(threads), .run = 1, .runs = 1}, sides_,
                                      "skeleton/sweep_tiles.h", "sweep_tiles");
  made.constants.insert(
      made.constants.end(),
      {{"PROBES", std::ranges::any_of(sweep_.skeleton.records, &plan::SweepSkeleton::Record::is_probe)},
       {"FOLD_TEAM", fold_team()}});
  return made;
}

}  // namespace keel::detail::gpu
