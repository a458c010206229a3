// A stencil reads windows of its inputs: its block with a halo on each side, which the exchange fills by the boundary's
// rule. Its offsets on the first axis move to match, so that it never meets an edge there.
#include <algorithm>

#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {
namespace {

/// Rows beyond an array's ends travel one by one. A stencil that reaches further gathers its inputs.
constexpr std::int64_t deepest_halo = 64;

}  // namespace

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Stencil& stencil) {
  using Rule = ir::Stencil::Rule;
  const auto is_far = [](const ir::Stencil::Tap& tap) { return std::abs(tap.offsets[0]) > deepest_halo; };
  if (std::ranges::any_of(stencil.taps, is_far)) return d.as_whole(node);

  const Rows block = d.even_for(node);
  ir::Stencil local = stencil;
  Refs inputs, totals;
  for (Id k = 0; k < node.inputs().size(); ++k) {
    std::int64_t least = 0, most = 0;
    for (const ir::Stencil::Tap& tap : stencil.taps) {
      if (tap.input == k)
        std::tie(least, most) = std::pair{std::min(least, tap.offsets[0]), std::max(most, tap.offsets[0])};
    }
    for (ir::Stencil::Tap& tap : local.taps) tap.offsets[0] -= tap.input == k ? least : 0;
    const Refs window = d.out.compute({block.first, block.count}, [&](const Scalars& in) {
      return Scalars{in[0] + least, select(0 < in[1], in[1] + (most - least), 0)};
    });
    const std::span input = node.inputs().subspan(k, 1);
    extend(inputs,
           least == most ? d.rows_of(input, block) : d.window_of(input, {window[0], window[1]}, stencil.rules[k]));
    totals.push_back(d.total_of(d.old[input[0]]));
  }

  // A halo beyond a constant edge holds the nearest row, so the function puts the constant in its place.
  const Refs constants = d.whole(ir::edge_values(node));
  const auto put_constants = [&](const Scalar& row, std::span<Scalar> taps, std::span<const Scalar> further) {
    for (std::size_t k = 0; k < taps.size(); ++k) {
      const auto& [input, offsets] = stencil.taps[k];
      if (stencil.rules[input] != Rule::constant || offsets[0] == 0) continue;
      taps[k] = select(apply(Op::inside, row + offsets[0], further[input]), taps[k],
                       further[totals.size() + stencil.constant_of(input)]);
    }
  };
  const Localised code = localise(d, node, block, joined(totals, constants), put_constants);
  local.function = code.function;
  return placed_as(d.out.add(local, node.types, {inputs, constants, code.captures, d.shape_for(node, block)}), block);
}

}  // namespace keel::detail::distribute
