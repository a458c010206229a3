// Moves each permute after the readers of the array that it starts from, so that it can write into that very buffer.
//
//   b = permute(a, ...); s = fold(a)   →   s = fold(a); b = permute(a, ...)
#include <algorithm>
#include <set>

#include "analysis/updates.hpp"
#include "analysis/uses.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

using ir::Id;
using ir::Ids;
using ir::Ref;

/// For each node, those that must come after it.
std::vector<Ids> find_followers(const ir::Graph& graph, const Ids& owners) {
  std::vector<Ids> followers(graph.nodes.size());
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    for (const Ref operand : graph.nodes[id].all) followers[operand.node].push_back(id);
    if (graph.nodes[id].home != 0) followers[id].push_back(owners[graph.nodes[id].home]);
  }
  for (Id region = 1; region < owners.size(); ++region) {
    for (const Ref result : graph.regions[region].results) followers[result.node].push_back(owners[region]);
  }
  // Ranks may have different plans, but must meet at their exchanges in one order.
  const bool has_ranks = graph.has<ir::Exchange>();
  for (Id id = 0, latest = ir::none; has_ranks && id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].as<ir::Exchange>() == nullptr && graph.nodes[id].as<ir::Control>() == nullptr) continue;
    if (latest != ir::none) followers[latest].push_back(id);
    latest = id;
  }
  return followers;
}

/// For each node that reads an old array, itself or through views: the writers that should wait for it. They also wait
/// for the branches and loops around it that they are not in.
std::vector<Ids> find_waiting(const ir::Graph& graph, const Ids& owners, const std::map<Ref, Id>& writers) {
  const auto is_within = [&](Id node, Id control) {
    while (node != ir::none && node != control) node = owners[graph.nodes[node].home];
    return node == control;
  };
  std::vector<Ids> waiting(graph.nodes.size());
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    std::set<Id> found(waiting[id].begin(), waiting[id].end());
    for (const Ref operand : graph.nodes[id].all) {
      if (const auto writer = writers.find(operand); writer != writers.end()) found.insert(writer->second);
      if (analysis::is_view(graph[operand])) found.insert(waiting[operand.node].begin(), waiting[operand.node].end());
    }
    std::erase_if(found, [&](Id writer) { return is_within(writer, id); });
    waiting[id] = joined(found);
    if (graph.nodes[id].home != 0) extend(waiting[owners[graph.nodes[id].home]], found);
  }
  return waiting;
}

/// The old order, but for writers that wait. One goes ahead all the same when nothing else can.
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
  const std::map<Ref, Id> writers = analysis::find_writers(graph);
  if (writers.empty()) return graph;
  const Ids owners = analysis::find_owners(graph);
  const Ids order = delayed_order(find_followers(graph, owners), find_waiting(graph, owners, writers));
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

}  // namespace keel::detail::transform
