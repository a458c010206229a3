#include "ir/graph_builder.hpp"

#include <algorithm>
#include <numeric>

namespace keel::detail::ir {

std::vector<Type> GraphBuilder::types_of(std::span<const Ref> refs) const {
  return collect(refs, [&](Ref ref) { return graph.type_of(ref); });
}

Refs GraphBuilder::add(Operation operation, std::vector<Type> types, Node::Groups operands) {
  const Refs all_checks = joined(operands.checks, checks);
  operands.checks = all_checks;
  return graph.add({Operands<Ref>(operands), std::move(operation), std::move(types), source, home});
}

// A region comes after those around it, and the operands' regions lie one inside the other.
Refs GraphBuilder::add_hoisted(Operation operation, std::vector<Type> types, const Node::Groups& operands,
                               Id outermost) {
  Node node{Operands<Ref>(operands), std::move(operation), std::move(types), source, outermost};
  for (const Ref operand : node.all) node.home = std::max(node.home, graph[operand].home);
  return graph.add(std::move(node));
}

Ref GraphBuilder::add_parameter(Type type, const Refs& shape, bool on_host) {
  const Ref added = graph.add({Operands<Ref>({.shape = shape}), Parameter{on_host}, {type}, source, home})[0];
  return graph.regions[home].parameters.emplace_back(added);
}

Refs GraphBuilder::map(const Refs& shape, const std::function<Scalars(FunctionWriter&)>& write, bool is_stencil) {
  FunctionWriter writer(graph, std::vector(shape.size(), Type::i64));
  const Scalars results = write(writer);
  const auto [function, inputs, captures] = std::move(writer).finish(results);
  return add(Map{function, is_stencil}, ir::types_of(*function, function->results()),
             {.inputs = inputs, .captures = captures, .shape = shape});
}

Refs GraphBuilder::map(const Refs& shape, const Refs& inputs, const Refs& captures, const Body& body) {
  return map(shape, [&](FunctionWriter& f) {
    Scalars arguments = f.leading();
    for (const Ref input : inputs) arguments.push_back(f.element(input));
    for (const Ref value : captures) arguments.push_back(f.capture(value));
    return body(f.builder(), arguments);
  });
}

FunctionPtr GraphBuilder::basic_operator(Op op, std::span<const Type> types) {
  Builder builder;
  const Ids left = builder.parameters(types), right = builder.parameters(types);
  Ids results;
  for (std::size_t k = 0; k < types.size(); ++k) results.push_back(builder.apply(op, {left[k], right[k]}));
  return std::move(builder).finish(results);
}

Refs GraphBuilder::reshape(const Refs& arrays, const Refs& shape) {
  if (shape_of(arrays[0]) == shape) return arrays;
  return add(Reshape{}, types_of(arrays), {.inputs = arrays, .shape = shape});
}

Ref GraphBuilder::row(Ref array, const Refs& index, const Refs& shape) {
  Reindex view{Ids(index.size(), none)};
  Refs placement;
  for (const Ref i : index) extend(placement, Refs{i, integer(1)});
  for (Id k = 0; k < shape.size(); ++k) {
    view.axes.push_back(k);
    extend(placement, Refs{integer(0), integer(1)});
  }
  return add(view, {graph.type_of(array)}, {Refs{array}, placement, {}, shape})[0];
}

Ref GraphBuilder::transposed(Ref array, const Ids& axes) {
  Reindex view{axes};
  Refs placement, shape;
  for (Id k = 0; k < axes.size(); ++k) {
    view.axes[axes[k]] = k;
    extend(placement, Refs{integer(0), integer(1)});
    shape.push_back(graph[array].shape()[axes[k]]);
  }
  return add(view, {graph.type_of(array)}, {Refs{array}, placement, {}, shape})[0];
}

Refs GraphBuilder::flattened(std::span<const Ref> arrays) {
  const Refs count{product(shape_of(arrays[0]))};
  return add(Reshape{}, types_of(arrays), {.inputs = arrays, .shape = count});
}

Ref GraphBuilder::constant(Type type, Word word) {
  const auto [known, is_new] = constants_.try_emplace({type, word});
  if (is_new) known->second = add_hoisted(Constant{word}, {type}, {})[0];
  return known->second;
}

Refs GraphBuilder::compute(const Refs& operands, const std::function<Scalars(const Scalars&)>& body) {
  FunctionWriter writer(graph, {});
  const Scalars results = body(collect(operands, [&](Ref operand) { return writer.capture(operand); }));
  const FunctionWriter::Written code = std::move(writer).finish(results);
  return add_hoisted(Map{code.function}, ir::types_of(*code.function, code.function->results()),
                     {.captures = code.captures});
}

Ref GraphBuilder::product(std::span<const Ref> extents) {
  if (extents.size() <= 1) return extents.empty() ? integer(1) : extents[0];
  return compute(joined(extents), [](const Scalars& in) {
    return Scalars{std::accumulate(in.begin() + 1, in.end(), in[0], std::multiplies<>{})};
  })[0];
}

Id GraphBuilder::region(const std::function<Refs()>& write) {
  const auto opened = static_cast<Id>(graph.regions.size());
  graph.regions.push_back({.parent = home});
  const std::tuple before{home, source, checks};
  home = opened;
  Refs results = write();
  graph.regions[opened].results = std::move(results);
  std::tie(home, source, checks) = before;
  return opened;
}

Ref GraphBuilder::control(Op op, std::array<Id, 2> regions, const Refs& state, const Refs& extras) {
  add(Control{op, regions}, {}, {.inputs = state, .extras = extras});
  return {static_cast<Id>(graph.nodes.size() - 1), 0};
}

Ref GraphBuilder::result(Ref control, Id index, const Refs& shape) {
  const Node& node = graph[control];
  const Type type = graph.type_of(graph.regions[node.as<Control>()->body()].results[index]);
  return graph.add(
      {Operands<Ref>({.inputs = {&control, 1}, .shape = shape}), Result{index}, {type}, source, node.home})[0];
}

Ref GraphBuilder::fill(const Refs& shape, Type type, Word word) {
  return map(shape, {}, {}, [&](Builder& b, const Scalars& /*in*/) { return Scalars{{b, b.constant(type, word)}}; })[0];
}

Ref GraphBuilder::positions(Ref count) {
  return map({count}, {}, {}, [](Builder& /*b*/, const Scalars& in) { return in; })[0];
}

Refs GraphBuilder::gather(const Refs& arrays, Ref positions) {
  return map(shape_of(positions), {positions}, arrays, [](Builder& /*b*/, const Scalars& in) {
    return collect(std::span(in).subspan(2), [&](const Scalar& array) { return array[in[1]]; });
  });
}

Refs GraphBuilder::branch(Ref condition, const Refs& shape, const std::function<Refs()>& if_true,
                          const std::function<Refs()>& if_false) {
  const std::array sides{region(if_true), region(if_false)};
  const Ref chosen = control(Op::branch, sides, {}, {condition});
  Refs results;
  for (Id k = 0; k < graph.regions[sides[0]].results.size(); ++k) results.push_back(result(chosen, k, shape));
  return results;
}

Refs GraphBuilder::append(const Graph& other, const Refs& arguments) {
  const auto region_of = [&, first = static_cast<Id>(graph.regions.size())](Id region) {
    return region == 0 ? home : region == none ? none : first + region - 1;
  };
  std::vector<Ref> firsts(other.nodes.size());
  for (std::size_t k = 0; k < arguments.size(); ++k) firsts[other.regions[0].parameters[k].node] = arguments[k];
  const auto copy_of = [&](Ref ref) { return Ref{firsts[ref.node].node, firsts[ref.node].result + ref.result}; };

  for (Id id = 0; id < other.nodes.size(); ++id) {
    if (firsts[id] != Ref{}) continue;
    Node node = other.nodes[id];
    for (Ref& operand : node.all) operand = copy_of(operand);
    if (node.home == 0 && node.rank() > 0 && node.as<Result>() == nullptr)
      node.set({node.inputs(), node.extras(), node.captures(), node.shape(), joined(node.checks(), checks)});
    if (auto* control = std::get_if<Control>(&node.operation))
      control->regions = {region_of(control->regions[0]), region_of(control->regions[1])};
    node.source = source;
    node.home = region_of(node.home);
    firsts[id] = {static_cast<Id>(graph.nodes.size()), 0};
    graph.add(std::move(node));
  }
  const std::vector regions = collect(std::span(other.regions).subspan(1), [&](const Graph::Region& region) {
    return Graph::Region{collect(region.parameters, copy_of), collect(region.results, copy_of),
                         region_of(region.parent)};
  });
  extend(graph.regions, regions);
  return collect(other.regions[0].results, copy_of);
}

Refs GraphBuilder::state_after(Ref loop) {
  const Refs state =
      joined(std::span(graph.regions[graph[loop].as<Control>()->body()].parameters).last(graph[loop].inputs().size()));
  Refs results(state.size());
  const auto after = [&](Ref extent) {
    const auto carried = std::ranges::find(state, extent);
    return carried != state.end() ? results[carried - state.begin()] : extent;
  };
  for (const bool arrays : {false, true}) {
    for (Id k = 0; k < state.size(); ++k) {
      if ((graph[state[k]].rank() > 0) == arrays) results[k] = result(loop, k, collect(shape_of(state[k]), after));
    }
  }
  return results;
}

}  // namespace keel::detail::ir
