// Replaces calls by their bodies. A body is library code: it is traced on parameters, and its graph is copied in.
//
//   y = fft(x)   →   p = map(x) { interleave }; q = call(p) { the device's transform }; y = map(q) { split }
#include <algorithm>
#include <bit>

#include "analysis/variance.hpp"
#include "trace/bodies.hpp"
#include "trace/flatten.hpp"
#include "trace/scope.hpp"
#include "trace/view.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

using Body = std::function<Values(Fields inputs, Fields shape)>;

/// Writes `body` in the place of a node whose operands are new values.
Refs write_body(Rewriter& out, const ir::Node& node, const Body& body) {
  const trace::Scope scope(trace::Scope::Level::arrays, node.source);
  std::vector<trace::Declared> declared;
  Refs arguments;
  std::map<Ref, Value> values;
  const std::function<Value(Ref)> declare = [&](Ref ref) {
    if (values.contains(ref)) return values.at(ref);
    const Value value = trace::make_parameter(scope.id(), out.graph.type_of(ref), collect(out[ref].shape(), declare));
    declared.push_back({value});
    arguments.push_back(ref);
    return values[ref] = value;
  };
  const Values shape = collect(node.shape(), declare);
  Values results = body(collect(node.inputs(), declare), shape);
  // Only a forged file can make these differ.
  const Values checks =
      trace::check_equal(trace::shape(results, node.source), shape,
                         "this saved program has a result of shape {0} where it claims {1}", node.source);
  if (!shape.empty()) results = trace::reshape_to(results, shape, checks, node.source);

  const trace::Flattened traced = trace::flatten(results, declared);
  for (const trace::Argument& constant : traced.arguments)
    arguments.push_back(out.constant(traced.graph.type_of(traced.graph.regions[0].parameters[arguments.size()]),
                                     std::get<ir::Word>(constant)));
  out.checks = joined(node.checks());
  return out.append(traced.graph, arguments);
}

/// The extents of its letters that are known. They are rounded down to three binary digits, so that similar calls share
/// a plan.
std::map<char, double> known_extents(const ir::Graph& graph, const ir::Node& node, const ir::Einsum& einsum,
                                     Assumptions& assumptions) {
  constexpr int dropped_bits = 50;
  std::map<char, double> extents;
  std::span inputs = node.inputs();
  for (const ir::Einsum::Operand& operand : einsum.operands) {
    for (std::size_t k = 0; k < operand.letters.size(); ++k) {
      const std::optional<Scalar> extent = assumptions.size_of(graph, graph[inputs[0]].shape().subspan(k, 1));
      if (!extent) continue;
      const Scalar bits(assumptions.builder(), assumptions.builder().cast(Type::i64, extent->id(), Op::bit_cast));
      extents[operand.letters[k]] =
          std::bit_cast<double>(assumptions.pin(apply(Op::shift_right, bits, dropped_bits)) << dropped_bits);
    }
    inputs = inputs.subspan(operand.is_complex ? 2 : 1);
  }
  return extents;
}

bool must_expand(const ir::Node& node, const Expansion& expansion) {
  const auto* fourier = ir::routine_of<ir::Fourier>(node);
  if (fourier != nullptr && expansion.is_for_ranks) return fourier->axes == node.rank() && node.rank() > 1;
  return node.as<ir::Call>() != nullptr && ir::has_body(node.as<ir::Call>()->routine);
}

/// Whether it is a transform whose sizes are known, and that has room for the axes of the nests around it.
bool takes_batches(const ir::Graph& graph, const ir::Node& node) {
  std::size_t rank = node.rank();
  for (const ir::Node& nest : graph.nodes) {
    if (ir::is_nest(nest) && graph.encloses(nest.as<ir::Control>()->body(), node.home))
      rank += ir::index_space(nest).size();
  }
  const auto is_given = [&](Ref extent) { return graph.is_given(extent); };
  return ir::routine_of<ir::Fourier>(node) != nullptr && rank < max_rank &&
         std::ranges::all_of(joined(node.shape(), graph[node.inputs()[0]].shape()), is_given);
}

Refs expand_solver(Rewriter& out, const ir::Node& node, const Expansion& expansion) {
  constexpr std::int64_t max_side_on_chip = 64;
  const std::optional<Scalar> side =
      expansion.makes_nests ? expansion.assumptions->value_of(out.graph, node.shape()[0]) : std::nullopt;
  const auto body = side && expansion.assumptions->holds(*side <= max_side_on_chip) ? trace::solver_as_nest
                    : expansion.offers(ir::Factorise{})                             ? trace::solver_by_library
                                                                                    : trace::solver_by_columns;
  return write_body(out, node, [&](Fields system, Fields /*shape*/) { return body(system, node.source); });
}

Refs expand(Rewriter& out, const ir::Node& node, const Expansion& expansion) {
  constexpr std::uint32_t max_library_axes = 3;
  if (const auto* einsum = ir::routine_of<ir::Einsum>(node)) {
    const auto extents = expansion.assumptions != nullptr
                             ? known_extents(out.graph, node, *einsum, *expansion.assumptions)
                             : std::map<char, double>{};
    return write_body(out, node, [&](Fields inputs, Fields /*shape*/) {
      return trace::einsum_by_pairs(*einsum, inputs, extents, node.source);
    });
  }
  if (ir::routine_of<ir::Fourier>(node) == nullptr) return expand_solver(out, node, expansion);
  const ir::InterleavedFourier routine{*ir::routine_of<ir::Fourier>(node), node.types[0]};
  return write_body(out, node, [&](Fields array, Fields shape) {
    const bool has_room = node.rank() < max_rank || routine.real == Type::f32;
    if (routine.fourier.axes <= max_library_axes && has_room && expansion.offers(routine))
      return trace::fourier_interleaved(routine, array, shape, node.source);
    if (routine.fourier.axes > 1) return trace::fourier_by_axes(routine.fourier, array, shape, node.source);
    return trace::fourier_by_stages(routine.fourier, array, shape, expansion.makes_nests, node.source);
  });
}

}  // namespace

// A body may hold further calls.
ir::Graph expand_calls(const ir::Graph& graph, const Expansion& expansion) {
  ir::Graph expanded = graph;
  std::vector<bool> is_in_nest;
  const auto is_due = [&](const ir::Node& node) {
    if (!expansion.only_in_nests) return must_expand(node, expansion);
    return node.as<ir::Call>() != nullptr && is_in_nest[node.home] && !takes_batches(expanded, node);
  };
  while (is_in_nest = analysis::find_nested_regions(expanded), std::ranges::any_of(expanded.nodes, is_due)) {
    expanded = Rewriter::run(expanded, [&](Rewriter& out, Id /*id*/, const ir::Node& node) {
      return is_due(node) ? std::optional(expand(out, out.translated(node), expansion)) : std::nullopt;
    });
  }
  return expanded;
}

}  // namespace keel::detail::transform
