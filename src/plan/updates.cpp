#include "plan/updates.hpp"

#include <algorithm>
#include <map>

#include "plan/inlining.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

/// For each array that a permute starts from, or that shares its buffer: the last such permute. A program's inputs are
/// left out, since the caller still has them.
std::map<Ref, Id> find_writers(const ir::Graph& graph) {
  std::map<Ref, Id> writers;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].as<ir::Permute>() == nullptr) continue;
    for (const Ref into : graph.nodes[id].extras()) {
      ir::Refs aliases{into};
      while (graph[aliases.back()].as<ir::Reshape>() != nullptr) {
        aliases.push_back(graph[aliases.back()].inputs()[aliases.back().result]);
      }
      if (graph[aliases.back()].as<ir::Parameter>() != nullptr && graph[aliases.back()].home == 0) continue;
      for (const Ref alias : aliases) writers[alias] = id;
    }
  }
  return writers;
}

/// For each node, those that must come after it.
std::vector<Ids> find_followers(const ir::Graph& graph) {
  std::vector<Ids> followers(graph.nodes.size());
  Ids owners(graph.regions.size(), ir::none);
  for (auto id = static_cast<Id>(graph.nodes.size()); id-- > 0;) {
    const ir::Node& node = graph.nodes[id];
    for (const Ref operand : node.all) followers[operand.node].push_back(id);
    if (node.home != 0) followers[id].push_back(owners[node.home]);
    const auto* control = node.as<ir::Control>();
    for (std::size_t k = 0; control != nullptr && k < 2 && control->regions[k] != ir::none; ++k) {
      owners[control->regions[k]] = id;
      for (const Ref result : graph.regions[control->regions[k]].results) followers[result.node].push_back(id);
    }
  }
  return followers;
}

/// For each node that reads an old array, itself or through views: the permutes that should wait for it.
std::vector<Ids> find_waiting(const ir::Graph& graph, const std::map<Ref, Id>& writers) {
  std::vector<Ids> waiting(graph.nodes.size());
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    std::set<Id> permutes;
    for (const Ref operand : graph.nodes[id].all) {
      if (const auto writer = writers.find(operand); writer != writers.end()) permutes.insert(writer->second);
      if (is_view(graph[operand])) permutes.insert(waiting[operand.node].begin(), waiting[operand.node].end());
    }
    permutes.erase(id);
    waiting[id] = joined(permutes);
  }
  return waiting;
}

/// The old order, but for permutes that wait. One goes ahead all the same when nothing else can.
Ids delayed_order(const std::vector<Ids>& followers, const std::vector<Ids>& waiting) {
  const auto count_in = [](const std::vector<Ids>& lists) {
    Ids counts(lists.size());
    for (const Ids& list : lists) {
      for (const Id id : list) ++counts[id];
    }
    return counts;
  };
  Ids operands_left = count_in(followers);
  Ids readers_left = count_in(waiting);
  std::set<std::pair<bool, Id>> ready;  // Those that wait come last.
  for (Id id = 0; id < followers.size(); ++id) {
    if (operands_left[id] == 0) ready.emplace(false, id);
  }
  Ids order;
  while (!ready.empty()) {
    const Id id = order.emplace_back(ready.extract(ready.begin()).value().second);
    for (const Id permute : waiting[id]) {
      if (--readers_left[permute] == 0 && ready.erase({true, permute}) > 0) ready.emplace(false, permute);
    }
    for (const Id next : followers[id]) {
      if (--operands_left[next] == 0) ready.emplace(readers_left[next] > 0, next);
    }
  }
  return order;
}

}  // namespace

ir::Graph delay_updates(const ir::Graph& graph) {
  const std::map<Ref, Id> writers = find_writers(graph);
  if (writers.empty()) return graph;
  const Ids order = delayed_order(find_followers(graph), find_waiting(graph, writers));
  Ids places(order.size());
  for (Id place = 0; place < order.size(); ++place) places[order[place]] = place;

  ir::Graph moved{collect(order, [&](Id id) { return graph.nodes[id]; }), graph.regions};
  const auto renumber = [&](ir::Refs& refs) {
    for (Ref& ref : refs) ref.node = places[ref.node];
  };
  for (ir::Node& node : moved.nodes) renumber(node.all);
  for (ir::Graph::Region& region : moved.regions) {
    renumber(region.parameters);
    renumber(region.results);
  }
  return moved;
}

Updates::Updates(const ir::Graph& graph) : deadlines_(graph.nodes.size(), ir::none) {
  const std::map<Ref, Id> writers = find_writers(graph);
  for (Id id = 0; id < graph.nodes.size() && !writers.empty(); ++id) {
    const ir::Node& node = graph.nodes[id];
    const auto before = [&](Id permute) {
      if (permute > id && is_producer(node)) deadlines_[id] = std::min(deadlines_[id], permute);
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

}  // namespace keel::detail::plan
