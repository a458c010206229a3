// The way from a graph to a plan.
#include "plan/passes.hpp"

#include "ir/verify.hpp"
#include "plan/schedule.hpp"
#include "plan/updates.hpp"

namespace keel::detail::plan {

Plan make_plan(const ir::Graph& graph, const Target& target, const Options& options) {
  ir::Graph ready = simplify(graph);
  ready = lower(ready, target, options);
  ready = prune(ready);
  ready = delay_updates(ready);
  ir::verify(ready);

  const Placement placement(ready);
  const Equalities equalities(ready, placement);
  const Updates updates(ready);
  const Inlining inlining(ready, placement, updates);
  const Grouping grouping(ready, placement, equalities, updates, inlining);
  return schedule({ready, placement, equalities, inlining, grouping});
}

}  // namespace keel::detail::plan
