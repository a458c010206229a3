#include "backend/sweep.hpp"

#include <algorithm>

#include "codegen/sweep_hooks.hpp"
#include "support/utility.hpp"

namespace keel::detail::backend {

using codegen::on_three_axes;

Axes extents_of(std::span<const std::int64_t> space) { return on_three_axes<std::int64_t>(space, 1); }

Sweep::Sweep(const plan::Kernel& kernel, const tuning::Options& options)
    : skeleton(std::get<plan::SweepSkeleton>(kernel.skeleton)),
      rank(skeleton.margin.size()),
      phases(std::ssize(skeleton.phases)),
      margin(on_three_axes<std::int64_t>(skeleton.margin, 0)),
      repeats(!skeleton.swaps.empty()),
      folds(kernel.combine != nullptr),
      is_forced(options.forces(repeats ? "time_tiles" : "stencil_chains", "on")),
      launches(std::ssize(skeleton.records)),
      round_limit(repeats ? options.sizes.get("sweep.most_rounds", 64, {1, 64}) : 1) {
  for (const plan::SweepSkeleton::Field& field : skeleton.fields) {
    cell_bytes += size_of(field.type);
    if (field.from != ir::none) moved_bytes += size_of(field.type);
    if (field.to != ir::none) moved_bytes += size_of(field.type);
  }
  for (const plan::SweepSkeleton::Phase& phase : skeleton.phases) {
    for (std::size_t k = 0; const plan::Margins spoiled : codegen::reach_of(phase)) {
      before[k] += spoiled.before;
      after[k] += spoiled.after;
      reach[k] = std::max(reach[k], spoiled.widest());
      ++k;
    }
    // A fold mostly shares the kernel of the map that it reads.
    const bool is_fold = folds && &phase == &skeleton.phases.back();
    for (const plan::SweepSkeleton::Part& part : phase.parts) {
      const ir::Function& function = *part.interior.function;
      operations += std::max(ir::cost_of(function), 1);
      reads += std::ranges::count(function.values, Op::load, &ir::Instruction::op);
      if (is_fold) continue;
      ++launches;
      for (const ir::Id field : part.fields) unmerged_bytes += size_of(skeleton.fields[field].type);
      for (const ir::Instruction& value : function.values) {
        if (value.op == Op::argument && value.immediate >= plan::SweepSkeleton::first_field)
          unmerged_bytes += size_of(value.type);
      }
    }
  }
}

std::vector<std::pair<std::string_view, std::int64_t>> Sweep::constants(const Axes& sides) const {
  return {{"PHASES", phases},      {"FOLDS", folds},        {"SIDE_Z", sides[0]},   {"SIDE_Y", sides[1]},
          {"SIDE_X", sides[2]},    {"REACH_Z", reach[0]},   {"REACH_Y", reach[1]},  {"REACH_X", reach[2]},
          {"MARGIN_Z", margin[0]}, {"MARGIN_Y", margin[1]}, {"MARGIN_X", margin[2]}};
}

Axes Sweep::core(const Axes& sides, std::int64_t rounds) const {
  Axes core{};
  for (std::size_t k = 0; k < core.size(); ++k) core[k] = sides[k] - rounds * (before[k] + after[k]);
  return core;
}

Axes Sweep::cone(std::int64_t rounds) const { return core({1, 1, 1}, -rounds); }

std::int64_t Sweep::tiles(const Axes& sides, const Axes& extents, std::int64_t rounds) const {
  const Axes each = core(sides, rounds);
  return ceil_div(extents[0], each[0]) * ceil_div(extents[1], each[1]) * ceil_div(extents[2], each[2]);
}

std::int64_t Sweep::max_rounds(const Axes& sides) const {
  std::int64_t most = round_limit;
  for (std::size_t k = 0; k < sides.size(); ++k) {
    if (reach[k] > 0) most = std::min(most, sides[k] / 2 / (before[k] + after[k]));
  }
  return most;
}

std::int64_t Sweep::best_rounds(std::int64_t most, double unmerged_cost,
                                const std::function<std::optional<double>(std::int64_t)>& cost_of_trip) const {
  std::int64_t best = 0;
  double min_cost = unmerged_cost;
  for (std::int64_t rounds = phases > (folds ? 2 : 1) ? 1 : 2; rounds <= most; ++rounds) {
    const std::optional<double> cost = cost_of_trip(rounds);
    if (!cost || (*cost >= min_cost * static_cast<double>(rounds) && !is_forced)) continue;
    min_cost = *cost / static_cast<double>(rounds);
    best = rounds;
  }
  return best;
}

}  // namespace keel::detail::backend
