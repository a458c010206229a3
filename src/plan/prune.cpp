#include <algorithm>
#include <optional>
#include <unordered_map>

#include "ir/splice.hpp"
#include "plan/passes.hpp"
#include "plan/rewrite.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;
using ir::Ids;
using ir::Refs;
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

/// Narrows a function to the `live` results. Gives which parameters it still has; the index is always among them.
Mask narrow(ir::FunctionPtr& function, const Mask& live, std::size_t rank) {
  const Ids roots = kept(function->results(), live);
  const Mask needed = ir::needed_by(*function, roots);
  Mask used;
  for (const Id parameter : function->parameters()) used.push_back(used.size() < rank || needed[parameter]);
  if (all_set(live) && all_set(used)) return used;

  ir::Builder builder;
  Ids arguments;
  for (const Id id : function->parameters()) {
    arguments.push_back(used[arguments.size()] ? builder.parameter((*function)[id].type, (*function)[id].immediate)
                                               : ir::none);
  }
  Ids results = ir::splice(builder, *function, arguments, roots);
  function = std::move(builder).finish(std::move(results));
  return used;
}

/// The node with only its `live` results, if it is of a kind whose fields are independent.
std::optional<ir::Node> narrowed(ir::Node node, const Mask& live) {
  Refs inputs;
  Refs extras = joined(node.extras());
  Refs captures;
  if (auto* map = std::get_if<ir::Map>(&node.operation)) {
    const Mask used = narrow(map->function, live, node.rank());
    if (all_set(live) && all_set(used)) return std::nullopt;
    inputs = kept(node.inputs(), used, node.rank());
    captures = kept(node.captures(), used, node.rank() + node.inputs().size());
  } else if (auto* stencil = std::get_if<ir::Stencil>(&node.operation)) {
    const Mask used = narrow(stencil->function, live, node.rank());
    captures = kept(node.captures(), used, node.rank() + stencil->taps.size());
    const ir::Stencil whole = std::exchange(*stencil, {stencil->function, {}, kept(stencil->taps, used, node.rank())});
    Ids new_input(node.inputs().size(), ir::none);
    extras.clear();
    for (ir::Stencil::Tap& tap : stencil->taps) {
      if (new_input[tap.input] == ir::none) {
        new_input[tap.input] = static_cast<Id>(inputs.size());
        inputs.push_back(node.inputs()[tap.input]);
        stencil->rules.push_back(whole.rules[tap.input]);
        if (stencil->rules.back() == ir::Stencil::Rule::constant)
          extras.push_back(node.extras()[whole.constant_of(tap.input)]);
      }
      tap.input = new_input[tap.input];
    }
  } else if (node.as<ir::Reindex>() != nullptr || node.as<ir::Reshape>() != nullptr) {
    inputs = kept(node.inputs(), live);
  } else {
    return std::nullopt;
  }
  return ir::Node{ir::Operands<ir::Ref>({inputs, extras, captures, node.shape(), node.checks()}), node.operation,
                  kept(node.types, live), node.source, node.home};
}

}  // namespace

ir::Graph prune(const ir::Graph& graph) {
  const ir::Numbering number(graph);
  Mask live(number.count());
  const auto need = [&](const Refs& refs) {
    for (const ir::Ref ref : refs) live[number(ref)] = true;
  };
  const auto live_results = [&](Id id) {
    const auto first = live.begin() + number({id, 0});
    return Mask(first, first + std::max<std::ptrdiff_t>(std::ssize(graph.nodes[id].types), 1));
  };
  need(joined(graph.regions[0].parameters, graph.regions[0].results));

  std::vector<const ir::Node*> sources(graph.nodes.size());
  std::unordered_map<Id, ir::Node> narrow_nodes;
  for (auto id = static_cast<Id>(graph.nodes.size()); id-- > 0;) {
    const Mask results = live_results(id);
    if (std::ranges::find(results, true) == results.end()) continue;
    std::optional<ir::Node> narrow_node = narrowed(graph.nodes[id], results);
    sources[id] = narrow_node ? &(narrow_nodes[id] = std::move(*narrow_node)) : &graph.nodes[id];
    need(sources[id]->all);
    if (const auto* control = sources[id]->as<ir::Control>()) {
      for (const Id region : control->regions) {
        if (region != ir::none) need(joined(graph.regions[region].parameters, graph.regions[region].results));
      }
    }
  }

  Rewriter rewriter(graph);
  const auto add = [&](Id old, ir::Node node) {
    Refs made = rewriter.graph().add(std::move(node));
    if (!narrow_nodes.contains(old)) return made;
    auto next = made.begin();
    return collect(live_results(old), [&](bool is_live) { return is_live ? *next++ : ir::Ref{}; });
  };
  return rewriter.run([&](Id id) { return sources[id]; }, add);
}

}  // namespace keel::detail::plan
