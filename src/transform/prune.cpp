// Drops what no result needs: whole nodes, the fields of those whose fields can be told apart, and what branches and
// loops carry.
//
//   (a, b) = for_loop(x, y) { (f(a), g(a, b)) }; result a   →   a = for_loop(x) { f(a) }
#include <algorithm>
#include <set>

#include "analysis/updates.hpp"
#include "analysis/uses.hpp"
#include "ir/splice.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

using Mask = std::vector<bool>;

/// The items whose flags, which start at `first`, are set.
template <class Range>
auto kept(const Range& items, const Mask& mask, std::size_t first = 0) {
  decltype(joined(items)) chosen;
  for (const auto& item : items) {
    if (mask[first++]) chosen.push_back(item);
  }
  return chosen;
}

bool all_set(const Mask& mask) { return std::ranges::find(mask, false) == mask.end(); }

Mask used_parameters(const ir::Function& function, const Mask& live) {
  const Mask needed = ir::needed_by(function, kept(function.results(), live));
  return collect(function.parameters(), [&](Id parameter) { return bool{needed[parameter]}; });
}

ir::FunctionPtr narrowed(const ir::Function& function, const Mask& parameters, const Mask& live) {
  ir::Builder builder;
  Ids arguments;
  for (const Id id : function.parameters())
    arguments.push_back(parameters[arguments.size()] ? builder.parameter(function[id].type, function[id].immediate)
                                                     : ir::none);
  Ids results = ir::splice(builder, function, arguments, kept(function.results(), live));
  return std::move(builder).finish(std::move(results));
}

/// The node with only its `live` results and the operands that those need, unless that is all of it. `live` gains the
/// results that cannot be left out.
std::optional<ir::Node> narrowed(const ir::Node& whole, Mask& live) {
  const ir::Function* function = ir::function_of(whole.operation);
  const ir::Combining* along = ir::combining_of(whole.operation);
  const bool is_map = whole.as<ir::Map>() != nullptr;
  if (!is_map && along == nullptr && !analysis::is_view(whole)) live.assign(live.size(), true);
  if (!is_map && all_set(live)) return std::nullopt;

  Mask used = function != nullptr ? used_parameters(*function, live) : live;
  if (is_map) std::fill_n(used.begin(), whole.rank(), true);
  // An operator needs the fields that it reads, on both sides.
  for (Mask before; along != nullptr && before != live;) {
    before = live;
    used = used_parameters(*function, live);
    for (std::size_t k = 0; k < live.size(); ++k)
      used[k] = used[live.size() + k] = live[k] = live[k] || used[k] || used[live.size() + k];
  }
  if (all_set(live) && all_set(used)) return std::nullopt;

  ir::Node node = whole;
  std::visit(
      [&](auto& operation) {
        if constexpr (requires { operation.function; }) operation.function = narrowed(*function, used, live);
        if constexpr (requires { operation.combine; }) operation.combine = narrowed(*function, used, live);
      },
      node.operation);
  Refs extras = along != nullptr ? kept(ir::initial(whole), live) : joined(whole.extras());
  if (along != nullptr && along->segmented) extras.push_back(ir::segments(whole));
  node.set({kept(whole.inputs(), used, is_map ? whole.rank() : 0), extras,
            kept(whole.captures(), used, used.size() - whole.captures().size()), whole.shape(), whole.checks()});
  node.types = kept(whole.types, live);
  return node;
}

/// Follows needs from the results back. Within a loop they also lead from a parameter to the body's result.
class Liveness {
 public:
  explicit Liveness(const ir::Graph& graph)
      : graph_(graph), owners_(analysis::find_owners(graph)), live_(graph.nodes.size()) {
    need(joined(graph.regions[0].parameters, graph.regions[0].results));
    for (Id id = 0; id < graph.nodes.size(); ++id) {
      const auto* exchange = graph.nodes[id].as<ir::Exchange>();
      if (exchange != nullptr && exchange->serial > 0) need(graph.results_of(id));
    }
    while (!waiting_.empty()) visit(waiting_.extract(std::prev(waiting_.end())).value());
  }

  /// Empty for a node that nothing needs.
  [[nodiscard]] const Mask& results(Id node) const { return live_[node]; }

  [[nodiscard]] bool is_all_needed() const {
    return narrow_nodes.empty() && std::ranges::none_of(live_, &Mask::empty) &&
           std::ranges::all_of(items, [](const auto& carried) { return all_set(carried.second); });
  }

  std::unordered_map<Id, ir::Node> narrow_nodes;
  std::unordered_map<Id, Mask> items;  // Of what each branch or loop carries.

 private:
  void need(std::span<const Ref> values) {
    for (const Ref value : values) {
      Mask& live = live_[value.node];
      live.resize(std::max<std::size_t>(graph_[value].types.size(), 1));
      if (!live[value.result]) waiting_.insert(value.node);
      live[value.result] = true;
    }
  }

  void need_item(Id owner, std::size_t k) {
    const ir::Node& node = graph_.nodes[owner];
    const ir::Control& control = *node.as<ir::Control>();
    items[owner].resize(graph_.regions[control.body()].results.size());
    items[owner][k] = true;
    if (control.op == Op::nest) return need(Refs{graph_.regions[control.body()].results[k]});
    if (control.op == Op::branch)
      return need(Refs{graph_.regions[control.regions[0]].results[k], graph_.regions[control.regions[1]].results[k]});
    const auto parameter = [&](Id region) {
      return std::span(graph_.regions[region].parameters).last(node.inputs().size())[k];
    };
    need(Refs{node.inputs()[k], graph_.regions[control.body()].results[k], parameter(control.regions[0]),
              parameter(control.body())});
  }

  void visit(Id id) {
    const ir::Node& node = graph_.nodes[id];
    if (node.home != 0) need(Refs{{owners_[node.home], 0}});
    if (const auto* control = node.as<ir::Control>()) {
      const ir::Graph::Region& first = graph_.regions[control->regions[0]];
      items[id].resize(graph_.regions[control->body()].results.size());
      need(joined(node.extras(), node.checks()));
      if (control->op == Op::nest) need(first.parameters);
      if (ir::is_loop(control->op))
        need(std::span(control->op == Op::for_loop ? first.parameters : first.results).first(1));
      return;
    }
    if (const auto* result = node.as<ir::Result>();
        result != nullptr && graph_[ir::source_of(node)].as<ir::Control>() != nullptr)
      need_item(ir::source_of(node).node, result->index);
    if (node.as<ir::Parameter>() != nullptr && node.home != 0) {
      const std::span state =
          std::span(graph_.regions[node.home].parameters).last(graph_.nodes[owners_[node.home]].inputs().size());
      if (const auto item = std::ranges::find(state, id, &Ref::node); item != state.end())
        need_item(owners_[node.home], static_cast<std::size_t>(item - state.begin()));
    }
    std::optional<ir::Node> narrow = narrowed(node, live_[id]);
    narrow_nodes.erase(id);
    need(narrow ? narrow->all : node.all);
    if (narrow) narrow_nodes.emplace(id, std::move(*narrow));
  }

  const ir::Graph& graph_;
  Ids owners_;
  std::vector<Mask> live_;
  std::set<Id> waiting_;
};

}  // namespace

ir::Graph prune(ir::Graph graph) {
  const Liveness liveness(graph);
  if (liveness.is_all_needed()) return graph;
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& node) -> std::optional<Refs> {
    if (liveness.results(id).empty()) return Refs{};
    if (node.as<ir::Control>() != nullptr) return Refs{out.keep_control(id, liveness.items.at(id))};
    if (!liveness.narrow_nodes.contains(id)) return std::nullopt;
    const Refs made = out.put(out.translated(liveness.narrow_nodes.at(id)));
    auto next = made.begin();
    return collect(liveness.results(id), [&](bool is_live) { return is_live ? *next++ : Ref{}; });
  });
}

}  // namespace keel::detail::transform
