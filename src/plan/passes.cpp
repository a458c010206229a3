// The way from a graph to a plan.
#include "plan/passes.hpp"

#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "plan/fusion/decide.hpp"
#include "plan/fusion/library_folds.hpp"
#include "plan/fusion/merge.hpp"
#include "plan/schedule/schedule.hpp"
#include "plan/tiles/nested_kernels.hpp"
#include "plan/tiles/plan_nests.hpp"
#include "transform/batch/nests.hpp"
#include "transform/batch/row_clusters.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::plan {
namespace {

/// The graph that is fused. A pass that has nothing to work on is skipped, since graphs can be very large.
ir::Graph transformed(const ir::Graph& traced, analysis::Assumptions& assumptions, const tuning::Target& target,
                      const tuning::Options& options, Nests& nests, const Observer& observer) {
  using namespace transform;
  ir::Graph graph = traced;
  const auto run = [&](std::string_view pass, bool applies, const auto& rewrite, auto&&... more) {
    if (applies) graph = rewrite(std::move(graph), more...);
    observer(pass, [&] { return ir::to_string(graph); });
    return applies;
  };
  const auto clean_up = [&](bool applies) {
    run("simplify", applies, simplify);
    run("prune", applies, prune);
  };
  const auto may_fail = [&] {
    return std::ranges::any_of(graph.nodes, [](const ir::Node& node) {
      return node.as<ir::Map>() != nullptr && node.as<ir::Map>()->function->may_fail();
    });
  };
  const auto has_writes = [&] { return graph.has<ir::Update>() || graph.has<ir::Permute>(); };

  const auto has_nested_fold = [&] { return std::ranges::any_of(graph.nodes, analysis::is_nesting); };

  const auto remove_nests = [&] {
    if (!graph.has_nest()) return;
    graph = lower_stencils(
        expand_calls(specialise(graph, assumptions), {.assumptions = &assumptions, .only_in_nests = true}), true);
    for (bool is_first = true; graph.has_nest(); is_first = false) {
      clean_up(run("specialise", true, specialise, assumptions));
      clean_up(run("remove_checks", may_fail(), remove_checks, assumptions));
      clean_up(run("hoist_folds", is_first && has_nested_fold(), hoist_folds, assumptions));
      clean_up(run("split_nests", true, split_nests, assumptions));
      run("specialise", true, specialise, assumptions);
      run("plan_nests", true, plan_nests, assumptions, target, options, nests);
    }
    graph = prune(std::move(graph));
  };
  remove_nests();

  // The best body of a call depends on its extents.
  const bool has_calls = std::ranges::any_of(graph.nodes, [](const ir::Node& node) {
    return node.as<ir::Call>() != nullptr && ir::has_body(node.as<ir::Call>()->routine);
  });
  if (has_calls) graph = specialise(graph, assumptions);
  const auto offers = [&](const ir::Routine& routine) {
    return !options.forces("libraries", "off") && target.offers(routine);
  };
  run("expand_calls", has_calls, expand_calls,
      Expansion{.assumptions = &assumptions, .offers = offers, .makes_nests = !options.forces("tiles", "off")});
  remove_nests();
  const bool has_control = graph.has<ir::Control>();

  run("lower_stencils", graph.has<ir::Stencil>(), lower_stencils, false);
  run("specialise", true, specialise, assumptions);
  clean_up(true);
  clean_up(run("remove_checks", may_fail(), remove_checks, assumptions));
  if (run("predicate_writes", has_writes(), predicate_writes, assumptions)) {
    run("remove_checks", has_control && may_fail(), remove_checks, assumptions);
    clean_up(true);
  }
  clean_up(run("lower_updates", graph.has<ir::Update>(), lower_updates, &assumptions));
  clean_up(run("hoist_folds", has_nested_fold(), hoist_folds, assumptions));
  clean_up(run("lower_contractions",
               std::ranges::any_of(graph.nodes, [&](const ir::Node& node) { return may_contract(graph, node); }),
               lower_contractions, assumptions, target, options));
  const bool may_tile = !options.forces("tiles", "off");
  if (may_tile && target.teams.max_chip_bytes > 0 && graph.has<ir::Sort>()) graph = halve_sorts(graph, assumptions);
  run("plan_rows", may_tile && has_row_work(graph), plan_rows, assumptions, target, options, nests);
  run("hoist_invariants", has_control, hoist_invariants, assumptions);
  clean_up(
      run("defer_accumulators", has_control && !options.forces("time_tiles", "off"), defer_accumulators, assumptions));
  run("sink_indices", has_control, sink_indices, assumptions, target);
  const bool is_lowered =
      run("lower", has_writes() || graph.has<ir::Scan>() || graph.has<ir::Sort>(), lower, assumptions, target, options);
  run("prune", has_control || is_lowered, prune);
  run("delay_updates", has_writes(), delay_updates);
  ir::verify(graph);
  return graph;
}

}  // namespace

Plan make_plan(const ir::Graph& traced, std::span<const ir::Word> arguments, const tuning::Target& target,
               const tuning::Options& options, const Observer& observer) {
  analysis::Assumptions assumptions(traced, arguments);
  Nests nests;
  const ir::Graph graph = transformed(traced, assumptions, target, options, nests, observer);

  const Fusion fusion(graph, assumptions, target, options, nests.tiles);
  const Decisions& decisions = fusion.decisions;

  Plan plan;
  const auto refine = [&](std::string_view pass, const auto& change, auto&&... more) {
    change(plan, more...);
    observer(pass, [&] { return to_string(plan); });
  };
  refine("schedule", [&](Plan& empty) { empty = schedule(decisions); });
  refine("merge_launches", merge_launches, decisions);
  refine("call_library_folds", call_library_folds, decisions, assumptions);
  refine("tile_nested_folds", tile_nested_folds, decisions, assumptions);
  refine("find_replayable_loops", find_replayable_loops, target);
  refine("find_last_uses", find_last_uses);
  refine("reuse_state", reuse_state);
  refine("alternate_directions", alternate_directions);
  refine("assign_safety", assign_safety);

  remark_on_batches(plan, nests);

  const auto value_in = [&](Slot slot) {
    return graph[fusion.placement.numbering().value(slot)].as<ir::Precomputed>()->value;
  };
  plan.entry = std::move(assumptions).finish(collect(plan.precomputed, value_in));
  return plan;
}

}  // namespace keel::detail::plan
