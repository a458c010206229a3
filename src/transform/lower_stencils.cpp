// Writes a stencil as the map that a user could have written, so that all later passes know one form of neighbour.
//
//   stencil(u, clamp) { at(-1) + at(1) }   →   generate { u(max(i - 1, 0)) + u(min(i + 1, n - 1)) }
#include "analysis/variance.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

Scalar neighbour(ir::FunctionWriter& f, const ir::Graph& graph, const ir::Node& node, const ir::Stencil::Tap& tap) {
  using Rule = ir::Stencil::Rule;
  const Ref input = node.inputs()[tap.input];
  const Rule rule = node.as<ir::Stencil>()->rules[tap.input];
  Scalar is_inside(f.builder(), f.builder().boolean(true));
  Scalars index = f.leading();
  for (std::size_t k = 0; k < index.size(); ++k) {
    if (tap.offsets[k] == 0) continue;
    const Scalar i = index[k] + tap.offsets[k], extent = f.capture(graph[input].shape()[k]);
    is_inside = inside(i, extent) & is_inside;
    // Beyond a constant edge the nearest element is read and then not used, which is quicker than a branch.
    index[k] = rule == Rule::wrap     ? apply(Op::wrap_index, i, extent)
               : rule == Rule::mirror ? apply(Op::mirror_index, i, extent)
               : tap.offsets[k] < 0   ? max(i, 0)
                                      : min(i, extent - 1);
  }
  const Scalar value = f.load(input, index);
  return rule == Rule::constant ? select(is_inside, value, f.capture(ir::edge_value(node, tap.input))) : value;
}

}  // namespace

ir::Graph lower_stencils(const ir::Graph& graph, bool only_in_nests) {
  const std::vector<bool> is_in_nest = analysis::find_nested_regions(graph);
  return Rewriter::run(graph, [&](Rewriter& out, Id /*id*/, const ir::Node& old) -> std::optional<Refs> {
    const auto* stencil = old.as<ir::Stencil>();
    if (stencil == nullptr || (only_in_nests && !is_in_nest[old.home])) return std::nullopt;
    const ir::Node node = out.translated(old);
    out.checks = joined(node.checks());
    const auto write = [&](ir::FunctionWriter& f) {
      Scalars arguments = f.leading();
      for (const ir::Stencil::Tap& tap : stencil->taps) arguments.push_back(neighbour(f, out.graph, node, tap));
      for (const Ref value : node.captures()) arguments.push_back(f.capture(value));
      return ir::call(f.builder(), *stencil->function, arguments);
    };
    return out.map(joined(node.shape()), write, true);
  });
}

}  // namespace keel::detail::transform
