#include "plan/equalities.hpp"

#include <algorithm>

namespace keel::detail::plan {

using ir::Id;
using ir::Ref;

Equalities::Equalities(const ir::Graph& graph, const Placement& placement)
    : number_(&placement.numbering()), equal_to_(number_->count()) {
  const Equalities& canonical = *this;

  // What is worked out before its region launches anything. Only checks on such values come in time to be relied on.
  std::vector<bool> early(graph.nodes.size());
  const auto is_early = [&](Ref ref) { return bool{early[ref.node]}; };

  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (placement.is_host({id, 0})) {
      early[id] = node.as<ir::Result>() == nullptr && std::ranges::all_of(node.captures(), is_early);
      if (node.as<ir::Map>() == nullptr) continue;
      const ir::Function& function = *node.as<ir::Map>()->function;
      const ir::Instruction& last = function[function.results()[0]];
      const auto capture = [&](Id value) {
        const auto place = std::ranges::find(function.parameters(), value);
        return place != function.parameters().end() ? canonical(node.captures()[place - function.parameters().begin()])
                                                    : Ref{};
      };
      if (last.op == Op::guard || (last.op == Op::min && capture(last.operands[0]) == capture(last.operands[1]))) {
        equal_to_[(*number_)({id, 0})] = capture(last.operands[1]);
      }
    } else if (node.as<ir::Map>() != nullptr && std::ranges::all_of(node.checks(), is_early)) {
      for (const Ref input : node.inputs()) {
        for (std::size_t k = 0; k < node.rank(); ++k) {
          const auto [first, second] = std::minmax({canonical(node.shape()[k]), canonical(graph[input].shape()[k])});
          // A map in a loop or branch may never run, so it says nothing about the extents outside.
          const bool local = graph[first].home == node.home && graph[second].home == node.home;
          if (first != second && local && is_early(first) && is_early(second)) equal_to_[(*number_)(second)] = first;
        }
      }
    }
  }
}

Ref Equalities::operator()(Ref ref) const {
  const auto parent = [&](Ref child) -> Ref& { return equal_to_[(*number_)(child)]; };
  Ref root = ref;
  while (parent(root) != Ref{}) root = parent(root);
  while (ref != root) ref = std::exchange(parent(ref), root);
  return root;
}

}  // namespace keel::detail::plan
