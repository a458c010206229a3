// Moves the work that no round changes in front of its loop.
//
//   for_loop(x) { x * sum(w) }   →   s = sum(w); for_loop(x) { x * s }
//
// A loop of no rounds must not fail by that, so what may fail goes under a branch on the loop's first test. A map moves
// only if it is no larger than the loop's state, since it may have to be stored from then on.
#include <algorithm>
#include <set>

#include "analysis/loops.hpp"
#include "analysis/uses.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

class Hoister {
 public:
  Hoister(const ir::Graph& graph, Assumptions& assumptions, bool& has_moved)
      : graph_(graph),
        assumptions_(assumptions),
        has_moved_(has_moved),
        bodies_(graph.nodes_by_region()),
        has_ranks_(graph.has<ir::Exchange>()) {}

  std::optional<Refs> operator()(Rewriter& out, Id id, const ir::Node& node) {
    if (moved_.contains(id)) return node.types.empty() ? Refs{out(Ref{id, 0})} : out(graph_.results_of(id));
    const auto* loop = node.as<ir::Control>();
    if (loop == nullptr || loop->op == Op::branch) return std::nullopt;

    const bool is_sure_to_run = loop->op == Op::for_loop && analysis::round_count(graph_, node, assumptions_, INFINITY);
    const Ids of_test = loop->op == Op::while_loop ? find_invariants(node, loop->regions[0], true) : Ids{};
    // With ranks, only what needs no guard moves. A guard runs the loop's test once more, and ranks could then disagree
    // on their exchanges.
    const Ids of_body = find_invariants(node, loop->body(), is_sure_to_run || !has_ranks_);
    const auto move = [&](const Ids& invariants) {
      for (const Id invariant : invariants) out.write(invariant), moved_.insert(invariant), has_moved_ = true;
    };
    const auto write_loop = [&] {
      move(of_body);
      Refs made = out.keep(id);
      for (const Id invariant : joined(of_test, of_body)) moved_.erase(invariant);
      return made;
    };
    move(of_test);
    if (is_sure_to_run ||
        std::ranges::all_of(of_body, [&](Id invariant) { return is_harmless(graph_.nodes[invariant], node); }))
      return write_loop();

    const Refs initial = out(node.inputs());
    const Ref runs = loop->op == Op::while_loop ? out.write_region(loop->regions[0], initial)[0]
                                                : out.compute(out(ir::bounds(node)), [](const Scalars& bounds) {
                                                    return Scalars{bounds[0] < bounds[1]};
                                                  })[0];
    const std::array sides{out.region([&] { return out.state_after(write_loop()[0]); }),
                           out.region([&] { return Refs(initial); })};
    return Refs{out.control(Op::branch, sides, {}, {runs})};
  }

 private:
  /// Whether a shape has at most twice the elements of an array of the loop's state.
  bool fits_state(std::span<const Ref> shape, const ir::Node& loop) {
    const std::optional<Scalar> size = assumptions_.size_of(graph_, shape);
    return size && std::ranges::any_of(loop.inputs(), [&](Ref item) {
             const std::optional<Scalar> limit = assumptions_.size_of(graph_, graph_[item].shape());
             return limit && assumptions_.holds(*size <= *limit + *limit);
           });
  }

  /// Whether it can run in vain, at about the cost of one round.
  bool is_harmless(const ir::Node& node, const ir::Node& loop) {
    const ir::Function* function = ir::function_of(node.operation);
    const ir::Combining* along = ir::combining_of(node.operation);
    return node.as<ir::Control>() == nullptr && node.checks().empty() && (along == nullptr || !along->segmented) &&
           (function == nullptr || (!function->may_fail() && !function->has_loop())) &&
           std::ranges::all_of(node.shape(), [&](Ref extent) { return graph_.is_given(extent); }) &&
           (analysis::is_producer(node) || node.inputs().empty() ||
            (fits_state(graph_[node.inputs()[0]].shape(), loop) && fits_state(node.shape(), loop)));
  }

  /// Whether it is worth moving for its own sake.
  bool is_worthwhile(const ir::Node& node, const ir::Node& loop) {
    if (!analysis::is_producer(node) || analysis::is_nesting(node)) return true;
    if (node.rank() == 0) return is_harmless(node, loop);
    const auto is_array = [&](Ref operand) { return graph_[operand].rank() > 0; };
    if (analysis::is_view(node) || (std::ranges::none_of(node.all, is_array) &&
                                    ir::cost_of(*node.as<ir::Map>()->function) <= analysis::max_generated_cost))
      return false;
    return fits_state(node.shape(), loop);
  }

  /// Calls `visit` with each value that a node uses, in its own regions too. False if it holds an exchange.
  bool for_each_use(const ir::Node& node, const std::function<void(Ref)>& visit) const {
    std::ranges::for_each(node.all, visit);
    bool is_local = node.as<ir::Exchange>() == nullptr;
    for (const Id region : ir::regions_of(node)) {
      std::ranges::for_each(graph_.regions[region].results, visit);
      for (const Id inner : bodies_[region]) is_local = for_each_use(graph_.nodes[inner], visit) && is_local;
    }
    return is_local;
  }

  Ids find_invariants(const ir::Node& loop, Id region, bool takes_any) {
    std::set<Id> invariants, wanted;
    for (const Id id : bodies_[region]) {
      const ir::Node& node = graph_.nodes[id];
      bool changes = node.as<ir::Parameter>() != nullptr || (!takes_any && !is_harmless(node, loop));
      const auto look_at = [&](Ref used) {
        changes = changes || (graph_[used].home == region && !invariants.contains(used.node));
      };
      if (!changes && for_each_use(node, look_at) && !changes) invariants.insert(id);
    }
    for (const Id id : Ids(invariants.rbegin(), invariants.rend())) {
      if (!wanted.contains(id) && !is_worthwhile(graph_.nodes[id], loop)) continue;
      wanted.insert(id);
      for_each_use(graph_.nodes[id], [&](Ref used) {
        if (graph_[used].home == region) wanted.insert(used.node);
      });
    }
    return joined(wanted);
  }

  const ir::Graph& graph_;
  Assumptions& assumptions_;
  bool& has_moved_;
  std::vector<Ids> bodies_;
  bool has_ranks_;
  std::set<Id> moved_;  // Out of the loops that are being written.
};

}  // namespace

// What has left an inner loop may then leave the one around it.
ir::Graph hoist_invariants(const ir::Graph& graph, Assumptions& assumptions) {
  constexpr int max_levels = 3;
  bool has_moved = false;
  ir::Graph hoisted = Rewriter::run(graph, Hoister(graph, assumptions, has_moved));
  const auto is_nested = [](const ir::Graph::Region& region) { return region.parent != ir::none && region.parent > 0; };
  for (int level = 1;
       level < max_levels && std::exchange(has_moved, false) && std::ranges::any_of(hoisted.regions, is_nested);
       ++level)
    hoisted = Rewriter::run(hoisted, Hoister(hoisted, assumptions, has_moved));
  return hoisted;
}

}  // namespace keel::detail::transform
