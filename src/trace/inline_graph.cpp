#include "trace/inline_graph.hpp"

#include <unordered_map>
#include "keel/fold.hpp"
#include "trace/bodies.hpp"
#include "trace/inline_function.hpp"
#include "trace/library.hpp"
#include "trace/nested.hpp"
#include "trace/scope.hpp"

namespace keel::detail::trace {
namespace {

using ir::Id;

/// A fold that has come to depend on the arguments of a scalar function is traced anew, as a loop in that function.
Values nested_fold(const ir::Fold& fold, const ir::Operands<Value>& operands, Location source) {
  const Fields extents = shape(operands.inputs(), source);
  Values array = joined(operands.inputs());
  if (fold.end_axis != fold.first_axis + 1) {
    const Int length = product(extents.first(fold.end_axis).subspan(fold.first_axis));
    const Values merged =
        joined(extents.first(fold.first_axis), Values{untyped(length)}, extents.subspan(fold.end_axis));
    array = make(ir::Reshape{}, types_of(array, source), {.inputs = array, .shape = merged}, source);
  }
  const Along where = fold.segmented
                          ? along(Segments::from_offsets(make_array_expr<std::int64_t, 1>(operands.extras().last(1))))
                          : along(Axis{fold.first_axis});
  const auto combine = [&](Fields pair) {
    return inline_function(*fold.combine, joined(pair, operands.captures()), source);
  };
  return detail::fold(array, where, operands.extras().first(fold.has_initial ? array.size() : 0), combine, source);
}

class GraphInliner {
 public:
  explicit GraphInliner(const ir::Graph& graph)
      : graph_(graph), bodies_(graph.nodes_by_region()), values_(graph.nodes.size()) {}

  Values run(Fields arguments, std::span<const Argument> captured) {
    const ir::Refs& parameters = graph_.regions[0].parameters;
    for (std::size_t k = 0; k < arguments.size(); ++k) values_[parameters[k].node] = {arguments[k]};
    for (std::size_t k = 0; k < captured.size(); ++k) captured_[parameters[arguments.size() + k].node] = captured[k];
    return write_region(0, {});
  }

 private:
  [[nodiscard]] Values values_of(std::span<const ir::Ref> refs) const {
    return collect(refs, [&](ir::Ref ref) { return values_[ref.node][ref.result]; });
  }

  Values write_region(Id region, ScopeId scope) {
    for (const Id id : bodies_[region]) {
      if (values_[id].empty()) values_[id] = write_node(id, scope);
    }
    return values_of(graph_.regions[region].results);
  }

  Values write_node(Id id, ScopeId scope) {
    const ir::Node& node = graph_.nodes[id];
    if (const auto* control = node.as<ir::Control>()) return write_control(node, *control);
    if (const auto* constant = node.as<ir::Constant>()) return {literal(node.types[0], constant->word)};
    const ir::Operands<Value> operands(node, [&](ir::Ref ref) { return values_[ref.node][ref.result]; });
    if (captured_.contains(id)) {
      const auto* word = std::get_if<ir::Word>(&captured_.at(id));
      return {word != nullptr ? literal(node.types[0], *word, true)
                              : make_free(Stored{std::get<1>(captured_.at(id))}, node.types[0], operands.shape())};
    }
    if (node.as<ir::Parameter>() != nullptr) return {make_parameter(scope, node.types[0], operands.shape())};
    // Scalar code must be terms of its own, for a function around the call to take in.
    if (const auto* map = node.as<ir::Map>(); map != nullptr && node.rank() == 0)
      return guard(operands.checks(), inline_function(*map->function, operands.captures(), node.source));
    if (const auto* fold = node.as<ir::Fold>(); fold != nullptr && any_nested(operands.all))
      return nested_fold(*fold, operands, node.source);
    if (const auto* einsum = ir::routine_of<ir::Einsum>(node); einsum != nullptr && any_nested(operands.all))
      return einsum_by_pairs(*einsum, operands.inputs(), {}, node.source);
    const Values results = make(node.operation, node.types, operands.groups(), node.source);
    // A nested view that has no axis left is a scalar like any other.
    return node.rank() == 0 && any_nested(results) ? guard(checks_of(results), element_of(results, {})) : results;
  }

  Values write_control(const ir::Node& node, const ir::Control& control) {
    Control traced{.op = control.op, .of_arrays = true, .is_static = control.is_static};
    for (const Id region : control.regions) {
      if (region == ir::none) continue;
      const Scope scope(Scope::Level::arrays, node.source);
      Values results = write_region(region, scope.id());
      traced.blocks.push_back({scope.id().serial, values_of(graph_.regions[region].parameters), std::move(results)});
    }
    return make(
        std::move(traced), {},
        {.inputs = values_of(node.inputs()), .extras = values_of(node.extras()), .checks = values_of(node.checks())},
        node.source);
  }

  const ir::Graph& graph_;
  std::vector<ir::Ids> bodies_;
  std::vector<Values> values_;
  std::unordered_map<Id, Argument> captured_;
};

}  // namespace

Values inline_graph(const ir::Graph& graph, Fields arguments, std::span<const Argument> captured) {
  return GraphInliner(graph).run(arguments, captured);
}

}  // namespace keel::detail::trace
