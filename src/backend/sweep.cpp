#include "backend/sweep.hpp"

#include <algorithm>

#include "codegen/sweep_hooks.hpp"
#include "support/utility.hpp"

namespace keel::detail::backend {

using codegen::on_three_axes;

Axes extents_of(std::span<const std::int64_t> space) { return on_three_axes<std::int64_t>(space, 1); }

Sweep::Sweep(const plan::SweepSkeleton& skeleton, const plan::Options& options)
    : rank(skeleton.reach.size()),
      phases(std::ssize(skeleton.phases)),
      reach(on_three_axes<std::int64_t>(skeleton.reach, 0)),
      margin(on_three_axes<std::int64_t>(skeleton.margin, 0)),
      repeats(!skeleton.swaps.empty()),
      is_forced(options.forces(repeats ? "time_tiles" : "stencil_chains", "on")),
      round_limit(repeats ? options.sizes.get("sweep.most_rounds", 64, {1, 64}) : 1) {
  for (const plan::SweepSkeleton::Field& field : skeleton.fields) {
    cell_bytes += size_of(field.type);
    if (field.from != ir::none) moved_bytes += size_of(field.type);
    if (field.to != ir::none) moved_bytes += size_of(field.type);
  }
  for (const plan::SweepSkeleton::Phase& phase : skeleton.phases) {
    const ir::Function& function = *phase.interior.function;
    operations += std::max(ir::cost_of(function), 1);
    for (const ir::Id field : phase.fields) unmerged_bytes += size_of(skeleton.fields[field].type);
    for (const ir::Instruction& value : function.values) {
      if (value.op == Op::load) ++reads;
      if (value.op == Op::argument && value.immediate >= plan::SweepSkeleton::first_field)
        unmerged_bytes += size_of(value.type);
    }
  }
}

std::vector<std::pair<std::string_view, std::int64_t>> Sweep::constants(const Axes& sides) const {
  return {{"PHASES", phases},      {"SIDE_Z", sides[0]},   {"SIDE_Y", sides[1]},  {"SIDE_X", sides[2]},
          {"REACH_Z", reach[0]},   {"REACH_Y", reach[1]},  {"REACH_X", reach[2]}, {"MARGIN_Z", margin[0]},
          {"MARGIN_Y", margin[1]}, {"MARGIN_X", margin[2]}};
}

Axes Sweep::core(const Axes& sides, std::int64_t rounds) const {
  Axes core{};
  for (std::size_t k = 0; k < core.size(); ++k) core[k] = sides[k] - 2 * rounds * phases * reach[k];
  return core;
}

std::int64_t Sweep::tiles(const Axes& sides, const Axes& extents, std::int64_t rounds) const {
  const Axes each = core(sides, rounds);
  return ceil_div(extents[0], each[0]) * ceil_div(extents[1], each[1]) * ceil_div(extents[2], each[2]);
}

std::int64_t Sweep::most_rounds(const Axes& sides) const {
  std::int64_t most = round_limit;
  for (std::size_t k = 0; k < sides.size(); ++k) {
    if (reach[k] > 0) most = std::min(most, sides[k] / 4 / (phases * reach[k]));
  }
  return most;
}

std::int64_t Sweep::best_rounds(std::int64_t most, double unmerged_cost,
                                const std::function<std::optional<double>(std::int64_t)>& cost_of_trip) const {
  std::int64_t best = 0;
  double least_cost = unmerged_cost;
  for (std::int64_t rounds = phases > 1 ? 1 : 2; rounds <= most; ++rounds) {
    const std::optional<double> cost = cost_of_trip(rounds);
    if (!cost || (*cost >= least_cost * static_cast<double>(rounds) && !is_forced)) continue;
    least_cost = *cost / static_cast<double>(rounds);
    best = rounds;
  }
  return best;
}

}  // namespace keel::detail::backend
