// The way from a graph to a plan.
#include "plan/passes.hpp"

#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "plan/merge.hpp"
#include "plan/schedule.hpp"
#include "plan/updates.hpp"

namespace keel::detail::plan {

Plan make_plan(const ir::Graph& graph, const Target& target, const Options& options, const Observer& observer) {
  ir::Graph ready;
  const auto rewrite = [&](std::string_view pass, ir::Graph result) {
    ready = std::move(result);
    observer(pass, [&] { return ir::to_string(ready); });
  };
  rewrite("simplify", simplify(graph));
  rewrite("lower", lower(ready, target, options));
  rewrite("prune", prune(ready));
  rewrite("delay_updates", delay_updates(ready));
  ir::verify(ready);

  const Placement placement(ready, target.replays_loops && !options.forces("graphs", "off"));
  const Equalities equalities(ready, placement);
  const Updates updates(ready);
  const Inlining inlining(ready, placement, updates);
  const Grouping grouping(ready, placement, equalities, updates, inlining, options);
  const Decisions decisions{ready, placement, equalities, inlining, grouping, options};

  Plan plan;
  const auto refine = [&](std::string_view pass, const auto& change) {
    change(plan);
    observer(pass, [&] { return to_string(plan, [](std::size_t) { return "any strategy"; }); });
  };
  refine("schedule", [&](Plan& empty) { empty = schedule(decisions); });
  refine("merge_launches", [&](Plan& scheduled) { merge_launches(scheduled, decisions, target); });
  refine("find_steady_loops", find_steady_loops);
  refine("find_last_uses", find_last_uses);
  refine("assign_safety", assign_safety);
  return plan;
}

}  // namespace keel::detail::plan
