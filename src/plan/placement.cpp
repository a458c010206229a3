#include "plan/placement.hpp"

#include <algorithm>

namespace keel::detail::plan {

using ir::Id;
using ir::Ref;

bool is_plain_scalar(const ir::Graph& graph, const ir::Node& node) {
  return node.as<ir::Map>() != nullptr && node.rank() == 0 &&
         std::ranges::all_of(node.captures(), [&](Ref capture) { return graph[capture].rank() == 0; });
}

Placement::Placement(const ir::Graph& graph)
    : number_(graph),
      on_device_(graph.nodes.size()),
      wanted_(number_.count()),
      first_carried_(graph.nodes.size()),
      carried_by_(graph.nodes.size(), ir::none) {
  find_carried(graph);
  find_wanted(graph);

  // Everything starts on the host and moves to the device when it must. Loops make that take more than one sweep.
  const auto unknown = [&](Ref ref) { return !is_known(ref); };
  for (bool changed = true; std::exchange(changed, false);) {
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      const auto* parameter = node.as<ir::Parameter>();
      if (carried_by_[id] != ir::none) {
        on_device_[id] = carried_[carried_by_[id]].on_device || node.rank() > 0;
      } else if (is_plain_scalar(graph, node)) {
        on_device_[id] = std::ranges::any_of(node.captures(), unknown);
      } else {
        on_device_[id] = parameter != nullptr ? !parameter->on_host : node.as<ir::Constant>() == nullptr;
      }
    }
    for (Carried& carried : carried_) {
      if (!carried.on_device && std::ranges::any_of(carried.incoming, unknown)) changed = carried.on_device = true;
    }
  }
}

void Placement::find_carried(const ir::Graph& graph) {
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && graph[node.inputs()[0]].as<ir::Control>() != nullptr)
      carried_by_[id] = first_carried_[node.inputs()[0].node] + result->index;
    const auto* control = node.as<ir::Control>();
    if (control == nullptr) continue;
    const auto first = first_carried_[id] = static_cast<Id>(carried_.size());
    const ir::Graph::Region& body = graph.regions[control->body()];
    const std::size_t count = body.results.size();
    for (Id k = 0; k < count; ++k) {
      const Ref other = control->op == Op::branch ? graph.regions[control->regions[1]].results[k] : node.inputs()[k];
      carried_.push_back({{body.results[k], other}});
      if (control->op == Op::branch) continue;
      for (const Id region : {control->regions[0], control->body()}) {
        carried_by_[std::span(graph.regions[region].parameters).last(count)[k].node] = first + k;
      }
    }
    if (control->op == Op::for_loop) {  // Its index: nothing flows in, so it stays on the host.
      carried_by_[body.parameters[0].node] = static_cast<Id>(carried_.size());
      carried_.emplace_back();
    }
  }
}

void Placement::find_wanted(const ir::Graph& graph) {
  ir::Refs waiting;
  for (const ir::Node& node : graph.nodes) {
    extend(waiting, joined(node.shape(), node.checks()));
    const auto* control = node.as<ir::Control>();
    if (control != nullptr || node.as<ir::Sort>() != nullptr) extend(waiting, node.extras());
    if (control != nullptr && control->op == Op::while_loop)
      extend(waiting, graph.regions[control->regions[0]].results);
  }
  while (!waiting.empty()) {
    const Ref ref = waiting.back();
    waiting.pop_back();
    if (wanted_[number_(ref)]) continue;
    wanted_[number_(ref)] = true;
    if (is_plain_scalar(graph, graph[ref])) extend(waiting, graph[ref].captures());
    if (carried_by_[ref.node] != ir::none) extend(waiting, carried_[carried_by_[ref.node]].incoming);
  }
}

}  // namespace keel::detail::plan
