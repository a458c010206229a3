#include "plan/rewrite.hpp"

#include <map>
#include <set>
#include <unordered_map>

namespace keel::detail::plan {

using ir::Id;
using ir::Ref;
using ir::Refs;

Ref Rewriter::translate(Ref old) const { return made_[old.node][old.result]; }

ir::Graph Rewriter::run(const Rule& rule) {
  return run([&](Id id) { return &old_.nodes[id]; }, rule);
}

ir::Graph Rewriter::run(const std::function<const ir::Node*(Id)>& source, const Rule& rule) {
  // A rule may send a parameter's users elsewhere, but its region keeps the parameter itself.
  std::unordered_map<Id, Ref> parameters;
  std::vector<bool> is_used(old_.regions.size());
  is_used[0] = true;
  for (Id id = 0; id < old_.nodes.size(); ++id) {
    current_ = source(id);
    if (current_ == nullptr) continue;
    ir::Node node = *current_;
    home_ = node.home;
    for (Ref& operand : node.all) operand = translate(operand);
    const auto next = static_cast<Id>(graph_.nodes.size());
    made_[id] = rule(id, std::move(node));
    if (current_->as<ir::Parameter>() != nullptr) parameters[id] = {next, 0};
    if (const auto* control = current_->as<ir::Control>()) {
      made_[id] = {{next, 0}};
      for (const Id region : control->regions) is_used[region == ir::none ? 0 : region] = true;
    }
  }
  for (std::size_t k = 0; k < is_used.size(); ++k) {
    ir::Graph::Region& region = graph_.regions[k];
    if (!is_used[k]) region = {.parent = region.parent};
    for (Ref& parameter : region.parameters) parameter = parameters.at(parameter.node);
    for (Ref& result : region.results) result = translate(result);
  }
  return std::move(graph_);
}

Refs Rewriter::add(ir::Operation operation, std::vector<Type> types, const ir::Node::Groups& operands) {
  return graph_.add({ir::Operands<Ref>(operands), std::move(operation), std::move(types), current_->source, home_});
}

Refs Rewriter::add_branch(Ref condition, const Refs& shape, const Side& if_true, const Side& if_false) {
  ir::Control branch;
  Refs results;
  for (std::size_t k = 0; k < 2; ++k) {
    const Id around = std::exchange(home_, branch.regions[k] = static_cast<Id>(graph_.regions.size()));
    graph_.regions.push_back({.parent = around});
    results = k == 0 ? if_true() : if_false();
    graph_.regions[std::exchange(home_, around)].results = results;
  }
  const Ref control{static_cast<Id>(graph_.nodes.size()), 0};
  add(branch, {}, {.extras = {&condition, 1}});
  for (Id k = 0; k < results.size(); ++k)
    results[k] = add(ir::Result{k}, {graph_.type_of(results[k])}, {.inputs = {&control, 1}, .shape = shape})[0];
  return results;
}

ir::Node Rewriter::with_own_maps() {
  if (users_.empty()) {
    users_.resize(old_.nodes.size());
    const auto count = [&](const Refs& used) {
      const ir::Ids nodes = collect(used, &Ref::node);
      for (const Id node : std::set(nodes.begin(), nodes.end())) ++users_[node];
    };
    for (const ir::Node& node : old_.nodes) count(node.all);
    for (const ir::Graph::Region& region : old_.regions) count(region.results);
  }
  return with_own_maps(*current_, 8);
}

ir::Node Rewriter::with_own_maps(ir::Node node, int depth) {
  std::map<Id, Refs> copies;
  for (const Ref input : node.inputs()) {
    const ir::Node& map = old_[input];
    if (depth > 0 && map.as<ir::Map>() != nullptr && map.home == node.home && users_[input.node] == 1 &&
        !copies.contains(input.node))
      copies[input.node] = graph_.add(with_own_maps(map, depth - 1));
  }
  for (Ref& operand : node.all)
    operand = copies.contains(operand.node) ? copies[operand.node][operand.result] : translate(operand);
  node.home = home_;
  return node;
}

Refs Rewriter::add_map(const Refs& shape, const Refs& inputs, const Refs& captures, const Body& body) {
  ir::Builder builder;
  ir::Ids parameters = builder.parameters(std::vector(shape.size(), Type::i64));
  for (const Ref input : inputs) parameters.push_back(builder.parameter(graph_.type_of(input)));
  for (const Ref capture : captures)
    parameters.push_back(builder.parameter(graph_.type_of(capture), graph_[capture].rank()));
  ir::Ids results = body(builder, parameters);
  const ir::FunctionPtr function = std::move(builder).finish(std::move(results));
  return add(ir::Map{function}, ir::types_of(*function, function->results()),
             {.inputs = inputs, .captures = captures, .shape = shape});
}

Ref Rewriter::add_product(const Refs& extents) {
  if (extents.size() == 1) return extents[0];
  return add_map({}, {}, extents, [](ir::Builder& b, const ir::Ids& in) {
    Id product = b.integer(1);
    for (const Id extent : in) product = b.multiply(product, extent);
    return ir::Ids{product};
  })[0];
}

Ref Rewriter::add_positions(Ref count) {
  return add_map({count}, {}, {}, [](ir::Builder& /*b*/, const ir::Ids& in) { return in; })[0];
}

Refs Rewriter::add_gather(const Refs& arrays, Ref positions) {
  return add_map(shape_of(positions), {positions}, arrays, [](ir::Builder& b, const ir::Ids& in) {
    return collect(std::span(in).subspan(2), [&](Id array) { return b.load(array, {&in[1], 1}); });
  });
}

Refs Rewriter::add_flattened(const ir::Node& node) {
  const Refs count{add_product(shape_of(node.inputs()[0]))};
  return add(ir::Reshape{}, collect(node.inputs(), [&](Ref input) { return graph_.type_of(input); }),
             {node.inputs(), {}, {}, count, node.checks()});
}

}  // namespace keel::detail::plan
