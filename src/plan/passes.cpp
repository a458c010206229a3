// The way from a graph to a plan.
#include "plan/passes.hpp"

#include "ir/verify.hpp"
#include "plan/merge.hpp"
#include "plan/schedule.hpp"
#include "plan/updates.hpp"

namespace keel::detail::plan {

Plan make_plan(const ir::Graph& graph, const Target& target, const Options& options) {
  ir::Graph ready = simplify(graph);
  ready = lower(ready, target, options);
  ready = prune(ready);
  ready = delay_updates(ready);
  ir::verify(ready);

  const Placement placement(ready, target.replays_loops && !options.forces("graphs", "off"));
  const Equalities equalities(ready, placement);
  const Updates updates(ready);
  const Inlining inlining(ready, placement, updates);
  const Grouping grouping(ready, placement, equalities, updates, inlining, options);
  const Decisions decisions{ready, placement, equalities, inlining, grouping, options};

  Plan plan = schedule(decisions);
  merge_launches(plan, decisions, target);
  find_steady_loops(plan);
  find_last_uses(plan);
  assign_safety(plan);
  return plan;
}

}  // namespace keel::detail::plan
