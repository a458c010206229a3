#include "analysis/updates.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "analysis/uses.hpp"
#include "ir/operands.hpp"

namespace keel::detail::analysis {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

/// The array whose buffer a view has, or is likely to have when the plan runs.
std::optional<Ref> aliased(const ir::Graph& graph, Ref view) {
  return shares_buffer(graph, graph[view]) ? std::optional(graph[view].inputs()[view.result]) : std::nullopt;
}

}  // namespace

std::map<Ref, Id> find_writers(const ir::Graph& graph) {
  std::map<Ref, Id> writers;
  const auto add = [&](Ref array, Id writer) {
    ir::Refs aliases{array};
    while (const auto source = aliased(graph, aliases.back())) aliases.push_back(*source);
    if (graph[aliases.back()].as<ir::Parameter>() != nullptr && graph[aliases.back()].home == 0) return;
    for (const Ref alias : aliases) writers[alias] = writer;
  };
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (node.as<ir::Permute>() != nullptr) {
      for (const Ref into : ir::into(node)) add(into, id);
    } else if (const auto* control = node.as<ir::Control>()) {
      const std::span state = std::span(graph.regions[control->body()].parameters).last(node.inputs().size());
      for (std::size_t k = 0; k < state.size(); ++k) {
        if (writers.contains(state[k])) add(node.inputs()[k], id);
      }
    }
  }
  return writers;
}

Ids find_owners(const ir::Graph& graph) {
  Ids owners(graph.regions.size(), ir::none);
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    if (const auto* control = graph.nodes[id].as<ir::Control>()) {
      for (const Id region : control->regions) {
        if (region != ir::none) owners[region] = id;
      }
    }
  }
  return owners;
}

Id Updates::seen_from(Id region, Id node) const {
  while (graph_.nodes[node].home != region) node = owners_[graph_.nodes[node].home];
  return node;
}

Updates::Updates(const ir::Graph& graph)
    : graph_(graph), owners_(find_owners(graph)), deadlines_(graph.nodes.size(), ir::none) {
  const std::map<Ref, Id> writers = find_writers(graph);
  for (Id id = 0; id < graph.nodes.size() && !writers.empty(); ++id) {
    const ir::Node& node = graph.nodes[id];
    const auto before = [&](Id writer) {
      if (writer > id && is_producer(node)) deadlines_[id] = std::min(deadlines_[id], writer);
    };
    for (const Ref operand : joined(node.inputs(), node.extras(), node.captures())) {
      before(deadlines_[operand.node]);
      const auto writer = writers.find(operand);
      if (writer == writers.end() || writer->second == id) continue;
      before(writer->second);
      alone_.insert(writer->second);
    }
  }
}

}  // namespace keel::detail::analysis
