#include "analysis/placement.hpp"

#include <algorithm>

#include "ir/operands.hpp"

namespace keel::detail::analysis {

using ir::Id;
using ir::Ref;

namespace {

Ref condition_of(const ir::Graph& graph, Id loop) {
  return graph.regions[graph.nodes[loop].as<ir::Control>()->regions[0]].results[0];
}

bool is_while_loop(const ir::Node& node) {
  return node.as<ir::Control>() != nullptr && node.as<ir::Control>()->op == Op::while_loop;
}

/// Whether a node is scalar code that reads no array, and so could run on either side.
bool is_plain_scalar(const ir::Graph& graph, const ir::Node& node) {
  return node.as<ir::Map>() != nullptr && node.rank() == 0 &&
         std::ranges::all_of(node.captures(), [&](Ref capture) { return graph[capture].rank() == 0; });
}

}  // namespace

Placement::Placement(const ir::Graph& graph, bool keeps_loops)
    : number_(graph), first_carried_(graph.nodes.size()), carried_by_(graph.nodes.size(), ir::none) {
  find_carried(graph);
  ir::Ids loops;
  for (Id id = 0; keeps_loops && id < graph.nodes.size(); ++id) {
    if (is_while_loop(graph.nodes[id])) loops.push_back(id);
  }
  place(graph, loops);
  if (const ir::Ids kept = self_contained(graph, loops); kept != loops) place(graph, kept);
}

/// Those of the loops whose condition is on the device, and is all that they read back.
ir::Ids Placement::self_contained(const ir::Graph& graph, ir::Ids loops) const {
  std::vector<int> read_backs(graph.regions.size());
  for (Id id = 0; !loops.empty() && id < graph.nodes.size(); ++id) {
    if (std::ranges::none_of(graph.results_of(id), [&](Ref ref) { return is_read_back(ref); })) continue;
    for (Id region = graph.nodes[id].home; region != ir::none; region = graph.regions[region].parent)
      ++read_backs[region];
  }
  std::erase_if(loops, [&](Id loop) {
    const auto [test, body] = graph.nodes[loop].as<ir::Control>()->regions;
    const Ref condition = condition_of(graph, loop);
    return is_host(condition) || graph[condition].home != test || read_backs[test] + read_backs[body] > 1;
  });
  return loops;
}

void Placement::place(const ir::Graph& graph, const ir::Ids& kept_loops) {
  on_device_.assign(graph.nodes.size(), false);
  for (Carried& carried : carried_) carried.on_device = false;
  find_wanted(graph, kept_loops);

  // Everything starts on the host and moves to the device when it must. Loops make that take more than one sweep.
  const auto unknown = [&](Ref ref) { return !is_known(ref); };
  for (bool changed = true; std::exchange(changed, false);) {
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const ir::Node& node = graph.nodes[id];
      const auto* parameter = node.as<ir::Parameter>();
      if (carried_by_[id] != ir::none) {
        on_device_[id] = carried_[carried_by_[id]].on_device || node.rank() > 0;
      } else if (is_plain_scalar(graph, node)) {
        on_device_[id] =
            std::ranges::any_of(node.captures(), [&](Ref ref) { return unknown(ref) || is_device_index(ref); });
      } else {
        on_device_[id] = parameter != nullptr ? !parameter->on_host : !graph.is_given({id, 0});
      }
    }
    for (Carried& carried : carried_) {
      if (!carried.on_device && std::ranges::any_of(carried.incoming, unknown)) changed = carried.on_device = true;
    }
    for (const Id loop : kept_loops) {
      if (is_host(condition_of(graph, loop))) continue;
      const ir::Graph::Region& body = graph.regions[graph.nodes[loop].as<ir::Control>()->body()];
      for (std::size_t k = 0; k < body.results.size(); ++k) {
        Carried& carried = carried_[first_carried_[loop] + k];
        const bool is_made_anew = graph[body.results[k]].home == graph[body.parameters[k]].home;
        if (is_made_anew && !carried.on_device && !wanted_[number_(body.parameters[k])] &&
            !wanted_[number_(body.results[k])])
          changed = carried.on_device = true;
      }
    }
  }
}

void Placement::find_carried(const ir::Graph& graph) {
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && graph[ir::source_of(node)].as<ir::Control>() != nullptr)
      carried_by_[id] = first_carried_[ir::source_of(node).node] + result->index;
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
      if (control->index_on_device) device_indices_.insert(body.parameters[0]);
    }
  }
}

void Placement::find_wanted(const ir::Graph& graph, const ir::Ids& kept_loops) {
  wanted_.assign(number_.count(), false);
  ir::Refs waiting;
  for (Id id = 0; id < graph.nodes.size(); ++id) {
    const ir::Node& node = graph.nodes[id];
    extend(waiting, joined(node.shape(), node.checks()));
    const auto* exchange = node.as<ir::Exchange>();
    const bool fetches = exchange != nullptr && exchange->kind == ir::Exchange::Kind::fetch;
    if (node.as<ir::Control>() != nullptr || node.as<ir::Call>() != nullptr || fetches) extend(waiting, node.extras());
    if (is_while_loop(node) && !std::ranges::binary_search(kept_loops, id)) waiting.push_back(condition_of(graph, id));
  }
  while (!waiting.empty()) {
    const Ref ref = waiting.back();
    waiting.pop_back();
    if (wanted_[number_(ref)]) continue;
    wanted_[number_(ref)] = true;
    if (is_plain_scalar(graph, graph[ref])) extend(waiting, graph[ref].captures());
    if (carried_by_[ref.node] != ir::none) extend(waiting, carried_[carried_by_[ref.node]].incoming);
  }
  for (const Id loop : kept_loops) wanted_[number_(condition_of(graph, loop))] = true;
}

}  // namespace keel::detail::analysis
