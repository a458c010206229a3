// Sweeps that stream through registers.
#include <algorithm>

#include "backend/gpu/sweep_kernels.hpp"
#include "codegen/sweep_hooks.hpp"

namespace keel::detail::gpu {
namespace {

Tiling tiling_for(const Sweep& sweep) {
  int widest = 4;
  for (const plan::SweepSkeleton::Field& field : sweep.skeleton.fields) widest = std::max(widest, size_of(field.type));
  if (sweep.rank == 3) return {.threads = 256, .run = 16 / widest, .runs = 2, .resident_groups = 2};
  return {.threads = 32, .run = 16 / widest, .runs = 1, .resident_groups = 16};
}

Axes sides_for(const Sweep& sweep, const Tiling& tiling) {
  constexpr std::int64_t endless = 1 << 20;
  return {sweep.rank == 1 ? 1 : endless, std::int64_t{tiling.threads} / 32 * tiling.runs,
          std::int64_t{32} * tiling.run};
}

/// For a cell in one trip. One of bytes takes as long as one of words, since it must be unpacked and packed.
double moving_cycles(const Sweep& sweep) {
  return real(std::max<std::int64_t>(sweep.moved_bytes, 8)) / bytes_per_cycle;
}

/// For a cell near an edge in one round.
std::int64_t edge_operations(const Sweep& sweep) {
  std::int64_t operations = 0;
  for (const plan::SweepSkeleton::Phase& phase : sweep.skeleton.phases) {
    for (const plan::SweepSkeleton::Part& part : phase.parts) operations += ir::cost_of(*part.edge.function);
  }
  return operations;
}

/// Whether a phase reads a field at a distance along z and along another axis at once.
bool reads_diagonally(const plan::SweepSkeleton::Phase& phase, ir::Id field) {
  return std::ranges::any_of(phase.parts, [&](const plan::SweepSkeleton::Part& part) {
    const ir::Function& function = *part.interior.function;
    const auto is_distant = [&](ir::Id distance) { return function[distance].immediate != 0; };
    return std::ranges::any_of(function.values, [&](const ir::Instruction& value) {
      return value.op == Op::load &&
             function[value.operands[0]].immediate == plan::SweepSkeleton::first_field + field &&
             is_distant(value.operands[1]) && std::ranges::any_of(std::span(value.operands).subspan(2), is_distant);
    });
  });
}

/// A thread's registers for the windows of one round. Each field waits for the planes that are read after it, and those
/// that neighbours read also keep the planes before it, and a border.
std::int64_t registers_per_round(const Sweep& sweep, const Tiling& tiling) {
  const std::int64_t patch = std::int64_t{tiling.run} * tiling.runs;
  std::int64_t registers = 0;
  for (ir::Id k = 0; k < sweep.skeleton.fields.size(); ++k) {
    const plan::SweepSkeleton::Field& field = sweep.skeleton.fields[k];
    std::int64_t cells = field.from != ir::none ? sweep.after[0] * patch : 0;
    for (const plan::SweepSkeleton::Phase& phase : sweep.skeleton.phases) {
      const auto [z, y, x] = codegen::reach_of(phase, k);
      const std::int64_t border = (y.before + y.after) * tiling.run + (x.before + x.after) * tiling.runs;
      cells += (z.before + (field.from == ir::none ? z.after : 0)) * patch +
               border * (reads_diagonally(phase, k) ? z.before + 1 + z.after : 1);
    }
    registers += ceil_div(size_of(field.type), 4) * cells;
  }
  return std::max<std::int64_t>(registers, 1);
}

}  // namespace

SweepStreams::SweepStreams(const Job& job, const Sweep& sweep, std::int64_t rounds)
    : job_(job),
      sweep_(sweep),
      tiling_(tiling_for(sweep)),
      sides_(sides_for(sweep, tiling_)),
      rounds_(rounds),
      one_wave_(job.groups("sweep_streams", tiling_.resident_groups)),
      variant_(job, recipe()) {}

std::int64_t SweepStreams::max_rounds(const Job& job, const Sweep& sweep) {
  const Limits& limits = job.device.limits();
  const Tiling tiling = tiling_for(sweep);
  if (!limits.has_cuda_skeletons || sweep.reach[1] > tiling.runs || sweep.reach[2] > tiling.run) return 0;

  std::int64_t seam_bytes = 0;
  for (ir::Id k = 0; k < sweep.skeleton.fields.size(); ++k) {
    if (codegen::spreads(sweep.skeleton, k))
      seam_bytes += 2 * sweep.reach[1] * size_of(sweep.skeleton.fields[k].type) * tiling.threads * tiling.run;
  }
  if (2 * seam_bytes + (sweep.folds ? 1024 : 0) > limits.shared_bytes) return 0;

  // More rounds gain nothing once the arithmetic takes twice as long as the memory.
  const double balance = 2 * moving_cycles(sweep) * operations_per_cycle / real(sweep.operations);
  const std::int64_t worthwhile = sweep.repeats ? static_cast<std::int64_t>(std::clamp(balance, 1.0, 8.0)) : 1;
  const std::int64_t registers = job.size("sweep_streams.most_registers", 96, {0, 255});
  return std::min(
      {worthwhile, registers / registers_per_round(sweep, tiling), sweep.max_rounds(sides_for(sweep, tiling))});
}

bool SweepStreams::fits(const Axes& extents) const {
  return extents[0] > extra_planes() && extents[1] >= sides_[1] && extents[2] >= sides_[2];
}

double SweepStreams::cycles(const Axes& extents) const {
  const Cut cut = cut_up(extents);
  const double cells = real((cut.length + extra_planes()) * sides_[1] * sides_[2]);
  const double operations = real(cell_operations()) * cells;
  const double each = std::max(operations / operations_per_cycle, cells * moving_cycles(sweep_));
  // A group by itself uses only a part of a processor.
  const double alone = 4 * operations / tiling_.threads;
  return launch_cycles + std::max(each * real(cut.busy_groups) / job_.device.limits().processors, alone);
}

Partials SweepStreams::launch(const runtime::Invocation& invocation) {
  const Axes extents = backend::extents_of(invocation.space);
  const Cut cut = cut_up(extents);
  std::vector own{number(extents[0]), number(extents[1]), number(extents[2]), number(cut.length), number(cut.splits)};
  const Partials partials{sweep_.folds ? job_.allocate_values(rounds_ * cut.groups) : nullptr, cut.groups};
  if (partials.buffer) own.push_back(partials.buffer->parameter());
  variant_.compiled(backend::volume(extents)).launch(0, cut.groups, invocation, own);
  return partials;
}

/// For a cell in one trip, with those that trade borders.
std::int64_t SweepStreams::cell_operations() const {
  return rounds_ * (sweep_.operations + (sweep_.rank == 3 ? 10 : 3) * (sweep_.phases - (sweep_.folds ? 1 : 0)));
}

plan::Margins SweepStreams::halo(std::size_t axis) const {
  const std::int64_t unit = axis == 2 ? tiling_.run : 1;
  return {round_up(rounds_ * sweep_.before[axis], unit), round_up(rounds_ * sweep_.after[axis], unit)};
}

/// As many groups as run at once, so that as few planes as possible are computed twice.
SweepStreams::Cut SweepStreams::cut_up(const Axes& extents) const {
  std::int64_t sections = 1;
  std::int64_t interior = 1;
  for (const std::size_t axis : {1, 2}) {
    const auto [before, after] = halo(axis);
    const std::int64_t core = sides_[axis] - before - after;
    const std::int64_t last_start = extents[axis] - sweep_.margin[axis] - sides_[axis] + before;
    sections *= ceil_div(extents[axis], core);
    interior *=
        std::max<std::int64_t>(ceil_div(last_start + 1, core) - ceil_div(sweep_.margin[axis] + before, core), 0);
  }
  // A plane at an edge takes up to three times as long, and less if the arithmetic is expensive.
  const std::int64_t splits = sweep_.rank == 1 ? 1 : sweep_.operations < 32 ? 6 : 2;
  const std::int64_t per_chunk = interior + (sections - interior) * splits;
  // A second wave evens the load out, if the chunks stay long beside their halos.
  const std::int64_t resident =
      (sweep_.rank == 2 && extents[0] * per_chunk >= 5 * extra_planes() * one_wave_ ? 2 : 1) * one_wave_;
  const std::int64_t wanted = per_chunk * 8 <= resident ? resident / per_chunk : ceil_div(4 * resident, per_chunk);
  const std::int64_t length = std::min(std::max(ceil_div(extents[0], wanted), extra_planes()), extents[0]);
  const std::int64_t chunks = ceil_div(extents[0], length);
  return {length, splits, chunks * sections * splits, chunks * (sections + (sections - interior) * (splits / 2))};
}

Variant::Recipe SweepStreams::recipe() const {
  std::int64_t depth = 1;
  for (const plan::SweepSkeleton::Phase& phase : sweep_.skeleton.phases) {
    const plan::Margins reach = codegen::reach_of(phase)[0];
    depth = std::max(depth, reach.before + 1 + reach.after);
  }
  // On an H100, kernels with this much arithmetic gain 3 to 14% by a prefetch. Those with less lose up to 11%,
  // unless they take a single round over planes that are just rows.
  const bool memory_idles = real(cell_operations()) / operations_per_cycle > 0.85 * moving_cycles(sweep_);
  const std::int64_t distance = rounds_ == 1 && sweep_.rank == 2 ? 2 : memory_idles ? 3 : 0;
  Variant::Recipe made = sweep_recipe(job_, sweep_, tiling_, sides_, "cuda/sweep_streams.h", "sweep_streams");
  made.constants.insert(made.constants.end(),
                        {{"ROUNDS", rounds_},
                         {"DEPTH", depth},
                         {"EDGES_BRANCH", edge_operations(sweep_) > 4 * sweep_.operations},
                         {"PREFETCH_DISTANCE", job_.size("sweep_streams.prefetch_distance", distance, {0, 8})}});
  return made;
}

}  // namespace keel::detail::gpu
