#include "plan/tiles/draft.hpp"

#include <algorithm>

#include "analysis/ranges.hpp"
#include "analysis/variance.hpp"
#include "ir/verify.hpp"
#include "plan/fusion/register_tiles.hpp"
#include "plan/passes.hpp"
#include "plan/schedule/schedule.hpp"
#include "plan/tiles/extract.hpp"
#include "plan/tiles/locals.hpp"
#include "transform/batch/nests.hpp"
#include "transform/lower_sort.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::plan {
namespace {

using analysis::Assumptions;
using ir::Id;
using ir::Ref;
using ir::Refs;
using ir::Scalar;

/// Whether a team has a step for it. An operator may use scalars, but nothing that could go wrong on the garbage beyond
/// the end of an array.
bool has_step(const ir::Graph& graph, const ir::Node& node) {
  if (node.as<ir::Filter>() != nullptr || node.as<ir::Call>() != nullptr) return false;
  if (node.as<ir::Reshape>() != nullptr) return node.rank() > 0 && graph[node.inputs()[0]].rank() > 0;
  if (node.as<ir::Permute>() != nullptr && node.rank() == 0) return false;
  const ir::Combining* along = ir::combining_of(node.operation);
  if (along != nullptr && (along->segmented || along->first_axis == along->end_axis)) return false;
  const ir::Function* combine = node.as<ir::Map>() == nullptr ? ir::function_of(node.operation) : nullptr;
  return combine == nullptr ||
         (!combine->may_fail() && !combine->has_loop() &&
          std::ranges::all_of(node.captures(), [&](Ref capture) { return graph[capture].rank() == 0; }));
}

/// Larger extents are known to three binary digits, so that calls of similar sizes share a program.
Bounds bounds_of(const ir::Graph& graph, Ref extent, analysis::Ranges& ranges, Assumptions& assumptions) {
  const Scalar high = ranges.bounds_of(extent).high;
  if (!assumptions.holds(high < assumptions.real(0x1p30))) return {0, Bounds::endless};
  const Scalar most = max(high.as(Type::i64), 0);
  const bool is_exact = graph.is_given(extent);
  if (assumptions.holds(most <= max_pinned_extent))
    return Bounds{is_exact ? assumptions.pin(most) : 0, assumptions.pin(most)};
  const std::int64_t shift = assumptions.pin(61 - apply(Op::countl_zero, most - 1).as(Type::i64));
  const std::int64_t digits = assumptions.pin(apply(Op::shift_right, most - 1, shift));
  return Bounds{is_exact ? (digits << shift) + 1 : 0, (digits + 1) << shift};
}

/// A team has neither atomics nor replays.
tuning::Target as_team(tuning::Target target, tuning::Target::Recomputing recomputes) {
  target.replays_loops = target.permutes_with_atomics = false;
  target.recomputes = recomputes;
  return target;
}

}  // namespace

bool prepare_for_team(ir::Graph& graph, Assumptions& assumptions) {
  using namespace transform;
  while (graph.has_nest()) graph = prune(simplify(specialise_part(replace_nests(graph, batch), assumptions)));
  graph = prune(simplify(pin_small_extents(specialise_part(graph, assumptions), assumptions)));
  const auto has_known_shape = [&](Ref result) {
    return std::ranges::all_of(graph[result].shape(), [&](Ref extent) { return graph.is_given(extent); });
  };
  if (graph.regions[0].results.empty() || !std::ranges::all_of(graph.regions[0].results, has_known_shape) ||
      !std::ranges::all_of(graph.nodes, [&](const ir::Node& node) { return has_step(graph, node); }))
    return false;
  graph = prune(simplify(lower_updates(drop_overwritten_starts(graph, assumptions), &assumptions)));
  graph = prune(simplify(pin_small_extents(specialise_part(lower_sorts_for_teams(graph), assumptions), assumptions)));
  store_shared_rows(graph, assumptions);
  graph = delay_updates(graph);
  ir::verify(graph);
  return true;
}

Draft::Draft(const ir::Graph& graph, std::size_t rank, std::size_t arguments, Assumptions& assumptions,
             const tuning::Target& target, const Options& options, tuning::Target::Recomputing recomputes)
    : target_(as_team(target, recomputes)), fusion_(graph, assumptions, target_, options) {
  program.plan = schedule(decisions());
  find_last_uses(program.plan);
  for (Kernel& step : program.plan.kernels) {
    step.interior.reset();
    jam_folds(step.produce, options);
  }
  describe(rank, assumptions);
  const ir::Ids locals = assign_locals(program, decisions(), rank + arguments);
  for (const Ref result : graph.regions[0].results)
    outputs.push_back({decisions().slot(result), locals[outputs.size()], decisions().slots(graph[result].shape())});
}

/// Lists the scalars, and the bounds of the extents.
void Draft::describe(std::size_t rank, Assumptions& assumptions) {
  const Decisions& decisions = fusion_.decisions;
  const ir::Graph& graph = decisions.graph;
  const std::span index = std::span(graph.regions[0].parameters).first(rank);
  const analysis::Variance variance(graph, analysis::nodes_within(graph, 0), index);
  analysis::Ranges ranges(graph, assumptions);
  program.indices = decisions.slots(index);
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    program.diverges = program.diverges || variance.any_varies(node.shape()) ||
                       (node.as<ir::Control>() != nullptr && variance.diverges(node));
    for (const Ref result : node.rank() == 0 && !decisions.inlining.is_inlined(id) ? graph.results_of(id) : Refs{})
      program.scalars[decisions.slot(result)] = {graph.type_of(result),
                                                 variance.varies(id) || !decisions.placement.is_host(result)};
  }
  const auto bound = [&](std::span<const Slot> space) {
    for (const Slot slot : space) {
      program.extents[slot] = bounds_of(graph, decisions.placement.numbering().value(slot), ranges, assumptions);
      is_bounded = is_bounded && program.extents[slot].most < Bounds::endless;
    }
  };
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    const bool is_input = node.as<ir::Parameter>() != nullptr && node.home == 0;
    if (!is_input && !decisions.inlining.is_inlined(id)) bound(decisions.slots(node.shape()));
    // An input that is copied whole needs its bounds too.
    const bool copies = node.as<ir::Control>() != nullptr || node.as<ir::Permute>() != nullptr;
    for (const Ref operand : copies ? node.all : Refs{}) bound(decisions.slots(graph[operand].shape()));
  }
  for (const ir::Graph::Region& region : graph.regions) {
    for (const Ref result : region.results) bound(decisions.slots(graph[result].shape()));
  }
  for (const Kernel& step : program.plan.kernels) {
    bound(step.produce.space);
    if (step.consume) bound(step.consume->space);
  }
}

}  // namespace keel::detail::plan
