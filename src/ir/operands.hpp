// The operands of each kind of node, by name.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace keel::detail::ir {

/// The initial value of a fold or scan. Empty if it has none.
inline std::span<const Ref> initial(const Node& node) {
  return node.extras().first(combining_of(node.operation)->has_initial ? node.types.size() : 0);
}

/// The offsets of a segmented fold or scan, or the flags of a `FlaggedScan`.
inline Ref segments(const Node& node) { return node.extras().back(); }

/// The arrays that a permute or an update writes into. A permute has none if only the elements that it writes are read.
inline std::span<const Ref> into(const Node& node) {
  return node.extras().first(node.extras().empty() ? 0 : node.types.size());
}

inline Ref targets(const Node& permute) { return permute.inputs()[0]; }
inline std::span<const Ref> values(const Node& permute) { return permute.inputs().subspan(1); }

/// The offset and the step on each axis of the array that a view reads, or that an update writes into.
inline std::span<const Ref> placement(const Node& node) {
  return node.extras().subspan(node.as<Update>() != nullptr ? node.types.size() : 0);
}
inline Ref offset(const Node& node, std::size_t axis) { return placement(node)[2 * axis]; }
inline Ref step(const Node& node, std::size_t axis) { return placement(node)[2 * axis + 1]; }

/// The same of a view that is still being traced.
template <class Handle>
std::pair<Handle, Handle> offset_and_step(const Operands<Handle>& view, std::size_t axis) {
  return {view.extras()[2 * axis], view.extras()[2 * axis + 1]};
}

/// What lies beyond the edges of a stencil's inputs whose rule is `constant`.
inline std::span<const Ref> edge_values(const Node& stencil) { return stencil.extras(); }
inline Ref edge_value(const Node& stencil, Id input) {
  return edge_values(stencil)[stencil.as<Stencil>()->constant_of(input)];
}

inline std::span<const Ref> sizes(const Node& call) { return call.extras(); }
inline Ref condition(const Node& branch) { return branch.extras()[0]; }
inline std::span<const Ref> bounds(const Node& counted_loop) { return counted_loop.extras(); }
inline Ref first_round(const Node& counted_loop) { return bounds(counted_loop)[0]; }
inline Ref end_round(const Node& counted_loop) { return bounds(counted_loop)[1]; }

inline std::span<const Ref> index_space(const Node& nest) { return nest.extras(); }

/// The branch, loop, nest or filter that a `Result` node is of.
inline Ref source_of(const Node& result) { return result.inputs()[0]; }

/// The operand that a parameter of a map's function stands for. Nothing for a coordinate, or for any other value.
inline std::optional<Ref> operand_of(const Node& map, Id value) {
  const Ids& parameters = map.as<Map>()->function->parameters();
  if ((*map.as<Map>()->function)[value].op != Op::parameter) return std::nullopt;
  const auto k = static_cast<std::size_t>(std::ranges::find(parameters, value) - parameters.begin());
  return k >= map.rank() && k < parameters.size() ? std::optional(map.all[k - map.rank()]) : std::nullopt;
}

}  // namespace keel::detail::ir
