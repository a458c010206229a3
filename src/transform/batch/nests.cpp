#include "transform/batch/nests.hpp"

#include <algorithm>

#include "analysis/updates.hpp"
#include "analysis/uses.hpp"
#include "transform/batch/batcher.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

/// The elements in the shape that a nest's result claims, after a check that they are as many.
Ref as_claimed(Rewriter& out, Ref elements, const Refs& shape) {
  if (out.shape_of(elements) == shape) return elements;
  const Refs counts{out.product(out.shape_of(elements)), out.product(shape)};
  out.checks = out.map({}, [&](ir::FunctionWriter& f) {
    const Scalar fits = equal(f.capture(counts[0]), f.capture(counts[1]));
    return Scalars{
        {f.builder(), f.builder().check(fits.id(), {}, {ErrorKind::shape, out.source, ir::wrong_nest_result})}};
  });
  return out.reshape({elements}, shape)[0];
}

/// Whether a node does real work, unlike a view or a few operations on scalars.
bool is_heavy(const ir::Node& node) {
  if (node.as<ir::Parameter>() != nullptr || node.as<ir::Result>() != nullptr || analysis::is_view(node)) return false;
  return node.as<ir::Map>() == nullptr ? node.as<ir::Constant>() == nullptr && node.as<ir::Precomputed>() == nullptr
                                       : node.as<ir::Map>()->function->has_loop();
}

/// The nodes of a nest's own region that it can do without its last index.
Ids nodes_without_last_index(const Rewriter& out, const ir::Node& nest) {
  const Id body = nest.as<ir::Control>()->body();
  const analysis::Variance variance(out.old, analysis::nodes_within(out.old, body),
                                    std::span(out.old.regions[body].parameters).last(1));
  Ids nodes = out.nodes_of(body);
  std::set<Id> staying;
  for (const Id id : nodes) {
    const ir::Node& node = out.old.nodes[id];
    const auto stays = [&](Ref operand) { return staying.contains(operand.node); };
    bool must_stay = variance.varies(id) || std::ranges::any_of(node.all, stays);
    for (const Id region : ir::regions_of(node))
      must_stay = must_stay || std::ranges::any_of(analysis::free_values(out.old, region), stays);
    if (must_stay) staying.insert(id);
  }
  std::erase_if(nodes, [&](Id id) { return staying.contains(id) || out.old.nodes[id].as<ir::Parameter>() != nullptr; });
  return nodes;
}

Ref split(Rewriter& out, const ir::Node& nest, const Ids& moved) {
  const Id body = nest.as<ir::Control>()->body();
  const Refs& indices = out.old.regions[body].parameters;
  Batcher batcher(out, nest, indices.size() - 1);
  Refs used = joined(std::span(indices).first(indices.size() - 1));
  for (const Id id : moved) {
    batcher.write(id);
    extend(used, out.old.results_of(id));
  }
  const auto locate = [](const Refs& index) { return Refs(index.begin(), index.end() - 1); };
  out.checks = out(nest.checks());
  return batcher.nest_of_rows(out(ir::index_space(nest)), used, locate, [&](const Refs& index) {
    out.bind(indices.back(), index.back());
    for (const Id id : out.nodes_of(body)) {
      if (!std::ranges::binary_search(moved, id) && out.old.nodes[id].as<ir::Parameter>() == nullptr) out.write(id);
    }
    return out(out.old.regions[body].results);
  });
}

}  // namespace

ir::Graph replace_nests(const ir::Graph& graph, const NestRule& rule) {
  const std::vector<bool> is_in_nest = analysis::find_nested_regions(graph);
  std::map<Id, Refs> replaced;
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& node) -> std::optional<Refs> {
    if (is_in_nest[node.home]) return std::nullopt;
    if (const auto* result = node.as<ir::Result>(); result != nullptr && replaced.contains(ir::source_of(node).node))
      return Refs{as_claimed(out, replaced.at(ir::source_of(node).node)[result->index], out(node.shape()))};
    const std::optional<Refs> made = ir::is_nest(node) ? rule(out, node) : std::nullopt;
    if (made) replaced[id] = *made;
    return made ? std::optional(Refs{}) : std::nullopt;
  });
}

// What is the same in all rows must not fail if there are none, so it all stands in a branch.
Refs batch(Rewriter& out, const ir::Node& nest) {
  const ir::Graph::Region& body = out.old.regions[nest.as<ir::Control>()->body()];
  const Refs space = out(ir::index_space(nest));
  const Ref has_rows = out.compute(joined(space, out(nest.checks())), [&](const Scalars& in) {
    Scalar any = 0 < in[0];
    for (std::size_t k = 1; k < in.size(); ++k)
      any = k < space.size() ? any & (0 < in[k]) : apply(Op::guard, in[k].as(Type::boolean), any);
    return Scalars{any};
  })[0];

  Refs arrays;
  const Id some = out.region([&] {
    Batcher batcher(out, nest, space.size());
    for (const Id id : out.nodes_of(nest.as<ir::Control>()->body())) batcher.write(id);
    Refs items;
    for (const Ref result : body.results) {
      const Ref all = arrays.emplace_back(batcher.of_all_rows(result));
      extend(items, joined(out.shape_of(all), Refs{all}));
    }
    return items;
  });
  const Id none = out.region([&] {
    Refs items;
    for (const Ref array : arrays) {
      const Refs shape(out[array].rank(), out.integer(0));
      extend(items, joined(shape, Refs{out.fill(shape, out.graph.type_of(array), 0)}));
    }
    return items;
  });
  out.add(ir::Control{.regions = {some, none}, .is_static = true}, {}, {.extras = {&has_rows, 1}});
  const Ref branch{static_cast<Id>(out.graph.nodes.size() - 1), 0};
  Id item = 0;
  return collect(arrays, [&](Ref array) {
    Refs shape;
    while (shape.size() < out[array].rank()) shape.push_back(out.result(branch, item++, {}));
    return out.result(branch, item++, shape);
  });
}

ir::Graph batch_nests(const ir::Graph& graph) {
  ir::Graph flat = graph;
  while (flat.has_nest()) flat = prune(simplify(replace_nests(flat, batch)));
  return flat;
}

ir::Graph split_nests(const ir::Graph& graph, analysis::Assumptions& assumptions) {
  const std::vector<bool> is_in_nest = analysis::find_nested_regions(graph);
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& node) -> std::optional<Refs> {
    if (!ir::is_nest(node) || is_in_nest[node.home]) return std::nullopt;
    const std::optional<Scalar> count = assumptions.size_of(graph, ir::index_space(node));
    const Ids moved = nodes_without_last_index(out, node);
    if (!count || !node.checks().empty() ||
        std::ranges::none_of(moved, [&](Id id) { return is_heavy(graph.nodes[id]); }) ||
        !assumptions.holds(assumptions.real(0) < *count))
      return std::nullopt;
    return Refs{split(out, node, moved)};
  });
}

}  // namespace keel::detail::transform
