#include "analysis/variance.hpp"

#include <algorithm>

#include "ir/operands.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ref;

ir::Ids nodes_within(const ir::Graph& graph, Id region) {
  ir::Ids nodes;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    if (graph.encloses(region, graph.nodes[id].home)) nodes.push_back(id);
  }
  return nodes;
}

std::vector<bool> find_nested_regions(const ir::Graph& graph) {
  std::vector<bool> is_nested(graph.regions.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const ir::Node& node = graph.nodes[id];
    for (const Id region : ir::regions_of(node)) is_nested[region] = is_nested[node.home] || ir::is_nest(node);
  }
  return is_nested;
}

ir::Refs free_values(const ir::Graph& graph, Id region) {
  ir::Refs waiting = graph.regions[region].results;
  for (const Id id : nodes_within(graph, region)) {
    extend(waiting, graph.nodes[id].all);
    for (const Id inner : ir::regions_of(graph.nodes[id])) extend(waiting, graph.regions[inner].results);
  }
  std::set<Ref> found;
  while (!waiting.empty()) {
    const Ref value = waiting.back();
    waiting.pop_back();
    if (!graph.encloses(region, graph[value].home) && found.insert(value).second) extend(waiting, graph[value].shape());
  }
  return joined(found);
}

Variance::Variance(const ir::Graph& graph, std::span<const Id> nodes, std::span<const Ref> indices) : graph_(graph) {
  for (const Ref index : indices) varying_.insert(index.node);
  // A loop carries variance back to its parameters, so it takes several sweeps.
  for (std::size_t known = 0; known != varying_.size() + items_.size();) {
    known = varying_.size() + items_.size();
    for (const Id id : nodes) {
      const ir::Node& node = graph.nodes[id];
      const auto* result = node.as<ir::Result>();
      if (node.as<ir::Control>() != nullptr) {
        visit_control(id, node);
      } else if (result != nullptr && graph[ir::source_of(node)].as<ir::Control>() != nullptr) {
        if (varies(ir::source_of(node).node, result->index) || any_varies(node.shape())) varying_.insert(id);
      } else if (any_varies(node.all)) {
        varying_.insert(id);
      }
    }
  }
}

bool Variance::any_varies(std::span<const Ref> values) const {
  return std::ranges::any_of(values, [&](Ref value) { return varies(value); });
}

bool Variance::diverges(const ir::Node& control) const {
  const ir::Control& how = *control.as<ir::Control>();
  return any_varies(how.op == Op::while_loop ? graph_.regions[how.regions[0]].results : control.extras());
}

void Variance::visit_control(Id id, const ir::Node& node) {
  const ir::Control& control = *node.as<ir::Control>();
  const ir::Refs& results = graph_.regions[control.body()].results;
  const bool all_vary = diverges(node) || any_varies(node.checks()) || (control.op == Op::nest && any_varies(results));
  if (all_vary) varying_.insert(id);
  for (std::size_t k = 0; k < results.size(); ++k) {
    ir::Refs flowing{results[k]}, parameters;
    if (control.op == Op::branch) flowing.push_back(graph_.regions[control.regions[1]].results[k]);
    if (ir::is_loop(control.op)) {
      for (const Id region : {control.regions[0], control.body()})
        parameters.push_back(std::span(graph_.regions[region].parameters).last(results.size())[k]);
      extend(flowing, joined(parameters, node.inputs().subspan(k, 1)));
    }
    if (!all_vary && !any_varies(flowing)) continue;
    items_.emplace(id, k);
    varying_.insert(id);
    for (const Ref parameter : parameters) varying_.insert(parameter.node);
  }
}

}  // namespace keel::detail::analysis
