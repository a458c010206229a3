#include "transform/rewrite.hpp"

namespace keel::detail::transform {

Rewriter::Rewriter(const ir::Graph& program, Rule rule)
    : old(program), rule_(std::move(rule)), bodies_(program.nodes_by_region()), made_(program.nodes.size()) {
  graph.nodes.reserve(program.nodes.size());
}

ir::Graph Rewriter::run(const ir::Graph& graph, Rule rule) {
  return extract(graph, std::move(rule), [](Rewriter& out) { return out.write_region(0); });
}

ir::Graph Rewriter::extract(const ir::Graph& graph, Rule rule, const std::function<Refs(Rewriter&)>& write) {
  Rewriter out(graph, std::move(rule));
  Refs results = write(out);
  out.graph.regions[0].results = std::move(results);
  return std::move(out.graph);
}

Refs Rewriter::operator()(std::span<const Ref> values) const {
  return collect(values, [this](Ref value) { return (*this)(value); });
}

void Rewriter::bind(Ref value, Ref replacement) {
  Refs& made = made_[value.node];
  made.resize(std::max<std::size_t>({made.size(), old.nodes[value.node].types.size(), 1}));
  made[value.result] = replacement;
}

ir::Node Rewriter::translated(ir::Node node) const {
  if (auto* result = std::get_if<ir::Result>(&node.operation);
      result != nullptr && new_items_.contains(ir::source_of(node).node))
    result->index = new_items_.at(ir::source_of(node).node)[result->index];
  for (Ref& operand : node.all) operand = (*this)(operand);
  return node;
}

Refs Rewriter::put(ir::Node node) {
  node.home = home;
  return graph.add(std::move(node));
}

Refs Rewriter::keep(Id id) {
  const ir::Node& node = old.nodes[id];
  if (const auto* control = node.as<ir::Control>())
    return {keep_control(id, std::vector(old.regions[control->body()].results.size(), true))};
  if (const auto* known = node.as<ir::Constant>()) return {constant(node.types[0], known->word)};
  Refs results = put(translated(node));
  if (node.as<ir::Parameter>() != nullptr) parameters_[id] = results[0];
  return results;
}

Ref Rewriter::keep_control(Id id, const std::vector<bool>& kept) {
  const ir::Node& node = old.nodes[id];
  const auto only_kept = [&](const Refs& items) {
    Refs chosen;
    for (std::size_t k = 0; k < items.size(); ++k) {
      if (kept[k]) chosen.push_back(items[k]);
    }
    return chosen;
  };
  Ids& numbers = new_items_[id] = {};
  for (Id next = 0; const bool is_kept : kept) numbers.push_back(is_kept ? next++ : ir::none);

  ir::Control copy = *node.as<ir::Control>();
  for (Id& inner : copy.regions) {
    if (inner == ir::none) continue;
    const bool is_test = copy.op == Op::while_loop && &inner == copy.regions.data();
    inner = region([&] { return is_test ? write_region(inner) : only_kept(write_region(inner)); });
  }
  add(copy, {},
      {.inputs = only_kept((*this)(node.inputs())),
       .extras = (*this)(node.extras()),
       .checks = (*this)(node.checks())});
  return {static_cast<Id>(graph.nodes.size() - 1), 0};
}

void Rewriter::write(Id id) {
  const ir::Node& node = old.nodes[id];
  const Location outer_source = std::exchange(source, node.source);
  const Refs outer_checks = std::exchange(checks, {});
  std::optional<Refs> made = rule_(*this, id, node);
  made_[id] = made ? std::move(*made) : keep(id);
  // A dropped node may still be named by what is dropped along with it.
  made_[id].resize(std::max({made_[id].size(), node.types.size(), std::size_t{1}}));
  source = outer_source;
  checks = outer_checks;
}

Refs Rewriter::write_region(Id region, std::optional<Refs> arguments) {
  const Refs& parameters = old.regions[region].parameters;
  for (std::size_t k = 0; arguments && k < parameters.size(); ++k) made_[parameters[k].node] = {(*arguments)[k]};
  // A rule for any parameter may use a loop's index, so scalars come first.
  const auto is_early = [&](Id id) {
    return old.nodes[id].as<ir::Parameter>() != nullptr && old.nodes[id].all.empty();
  };
  for (const Ref parameter : parameters) {
    if (!arguments && is_early(parameter.node)) write(parameter.node);
  }
  for (const Id id : bodies_[region]) {
    if (!is_early(id) && (!arguments || old.nodes[id].as<ir::Parameter>() == nullptr)) write(id);
  }
  for (const Ref parameter : parameters) {
    if (const auto kept = parameters_.extract(parameter.node)) graph.regions[home].parameters.push_back(kept.mapped());
  }
  return (*this)(old.regions[region].results);
}

}  // namespace keel::detail::transform
