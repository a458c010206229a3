// Removes the checks that the ranges of their values prove.
//
//   generate(n) { select(i > 0, x(i - 1), 0) }, with a check   →   select(i > 0, x(clamp(i - 1)), 0)
//
// A failed check also keeps loads from running. So where it is proved only for the elements that need its value, the
// loads that it protected are clamped.
#include <algorithm>

#include "analysis/ranges.hpp"
#include "ir/splice.hpp"
#include "transform/rewrite.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::transform {
namespace {

struct Proof {
  std::vector<bool> is_proved;   // By check.
  std::vector<bool> is_exposed;  // By value: whether it may now be garbage, where it had failed before.
};

std::optional<Proof> prove(const ir::Graph& graph, Id id, analysis::Ranges& ranges, Assumptions& assumptions) {
  const ir::Node& node = graph.nodes[id];
  const ir::Function& function = *node.as<ir::Map>()->function;
  const auto can_clamp = [&] {
    return !function.has_loop() && std::ranges::all_of(node.captures(), [&](Ref array) {
      const std::optional<Scalar> size = assumptions.size_of(graph, graph[array].shape());
      return size && assumptions.holds(assumptions.real(0) < *size);
    });
  };
  const std::vector<analysis::Literals> conditions = analysis::conditions_of_use(function);
  std::vector<bool> is_proved(function.values.size());
  Ids conditional;
  for (Id check = 0; check < is_proved.size(); ++check) {
    if (function[check].op != Op::check) continue;
    const Id condition = function[check].operands[0];
    is_proved[check] = ranges.proves(id, condition, {});
    if (is_proved[check] || conditions[check].empty() || !ranges.proves(id, condition, conditions[check]) ||
        !can_clamp())
      continue;
    is_proved[conditional.emplace_back(check)] = true;
  }
  if (std::ranges::count(is_proved, true) == 0) return std::nullopt;
  return Proof{std::move(is_proved), ir::dependents(function, conditional)};
}

Scalars without_checks(ir::FunctionWriter& f, const ir::Graph& graph, const ir::Node& node, const Proof& proof) {
  const ir::Function& function = *node.as<ir::Map>()->function;
  ir::Builder& b = f.builder();
  const auto substitute = [&](Id id, Ids operands) -> std::optional<Id> {
    if (proof.is_proved[id])
      return b[operands[0]].may_fail ? b.apply(Op::guard, {operands[0], b.boolean(true)}) : b.boolean(true);
    if (function[id].op != Op::load || !proof.is_exposed[id]) return std::nullopt;
    const Ref array = *ir::operand_of(node, function[id].operands[0]);
    Scalars index;
    for (const Ref extent : graph[array].shape())
      index.push_back(clamp(Scalar(b, operands[1 + index.size()]), 0, f.capture(extent) - 1));
    return f.load(array, index).id();
  };
  return ir::scalars(b, ir::splice(b, function, ir::ids_of(b, f.arguments_of(node)), function.results(), substitute));
}

}  // namespace

ir::Graph remove_checks(const ir::Graph& graph, Assumptions& assumptions) {
  analysis::Ranges ranges(graph, assumptions);
  return Rewriter::run(graph, [&](Rewriter& out, Id id, const ir::Node& old) -> std::optional<Refs> {
    const auto* map = old.as<ir::Map>();
    const std::optional<Proof> proof =
        map != nullptr && map->function->may_fail() ? prove(graph, id, ranges, assumptions) : std::nullopt;
    if (!proof) return std::nullopt;
    const ir::Node node = out.translated(old);
    out.checks = joined(node.checks());
    return out.map(
        joined(node.shape()), [&](ir::FunctionWriter& f) { return without_checks(f, out.graph, node, *proof); },
        map->is_stencil);
  });
}

}  // namespace keel::detail::transform
