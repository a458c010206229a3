#include "analysis/equalities.hpp"

#include <algorithm>

#include "ir/operands.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ref;

Equalities::Equalities(const ir::Graph& graph, const Placement& placement, Assumptions* assumptions)
    : graph_(&graph), assumptions_(assumptions), number_(&placement.numbering()), equal_to_(number_->count()) {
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
        const std::optional<Ref> operand = ir::operand_of(node, value);
        return operand ? canonical(*operand) : Ref{};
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

bool Equalities::is_one(Ref extent) const {
  const std::optional<ir::Scalar> value =
      assumptions_ != nullptr ? assumptions_->value_of(*graph_, extent) : std::nullopt;
  return value && assumptions_->holds(equal(*value, 1));
}

std::optional<std::int64_t> Equalities::excess(Ref value, Ref extent) const {
  if ((*this)(value) == (*this)(extent)) return 0;
  const std::optional<ir::Scalar> known =
      assumptions_ != nullptr ? assumptions_->value_of(*graph_, value) : std::nullopt;
  return known ? assumptions_->excess(*graph_, *known, extent) : std::nullopt;
}

std::optional<std::int64_t> Equalities::excess(const ir::Instruction& constant, Ref extent) const {
  if (assumptions_ == nullptr) return std::nullopt;
  ir::Builder& b = assumptions_->builder();
  return assumptions_->excess(*graph_, apply(Op::abs, ir::Scalar(b, b.constant(Type::i64, constant.immediate))),
                              extent);
}

Excess Equalities::excess_in(const ir::Node& map, std::size_t axis) const {
  return [this, &map, axis](Id id) {
    const ir::Instruction& value = (*ir::function_of(map.operation))[id];
    if (value.op == Op::constant) return excess(value, map.shape()[axis]);
    const std::optional<Ref> operand = ir::operand_of(map, id);
    return operand ? excess(*operand, map.shape()[axis]) : std::nullopt;
  };
}

Ref Equalities::operator()(Ref ref) const {
  const auto parent = [&](Ref child) -> Ref& { return equal_to_[(*number_)(child)]; };
  Ref root = ref;
  while (parent(root) != Ref{}) root = parent(root);
  while (ref != root) ref = std::exchange(parent(ref), root);
  return root;
}

}  // namespace keel::detail::analysis
