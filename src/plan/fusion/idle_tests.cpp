#include "plan/fusion/idle_tests.hpp"

#include "ir/splice.hpp"
#include "plan/fusion/sweep_fields.hpp"

namespace keel::detail::plan {
namespace {

using ir::Id;

/// An axis, and a position on it. A negative one counts from the end.
using Edge = std::pair<std::size_t, std::int64_t>;

/// Whether a value is a cell of a field, or a choice that falls back on one. A `select` of other values may be what
/// keeps an unchecked index inside its array, whether or not the element is then used.
bool is_cell(const ir::Function& function, const ir::Instruction& value) {
  return value.op == Op::select ? is_cell(function, function[value.operands[2]]) : is_field_load(function, value);
}

/// The one position at which a choice among cells takes its first value.
std::optional<Edge> edge_of(const StageAxes& of, const ir::Instruction& choice) {
  const ir::Function& function = *of.stage.function;
  if (choice.op != Op::select || function[choice.operands[0]].op != Op::equal || !is_cell(function, choice))
    return std::nullopt;
  const ir::Ids& sides = function[choice.operands[0]].operands;
  for (std::size_t k = 0; k < 2 * of.space.size(); ++k) {
    if (sides[k % 2] != of.coordinate(function, k / 2)) continue;
    analysis::Edges axis = of.edges(k / 2);
    const std::optional<analysis::Edges::Linear> place = axis.value(sides[1 - k % 2]);
    if (place && axis.margins().widest() == 0 && place->coordinate == 0 &&
        place->extent == (place->constant < 0 ? 1 : 0))
      return Edge{k / 2, place->constant};
  }
  return std::nullopt;
}

/// For each value, whether a result needs it at the position of `edges`.
std::vector<bool> needed_at(const ir::Function& function, analysis::Edges& edges) {
  std::vector<bool> needed(function.values.size());
  for (ir::Ids waiting = function.results(); !waiting.empty();) {
    const Id id = waiting.back();
    waiting.pop_back();
    if (needed[id]) continue;
    needed[id] = true;
    const ir::Instruction& value = function[id];
    std::optional<std::size_t> idle_side;  // 1 for the first alternative, 2 for the second
    if (value.op == Op::select || value.op == Op::branch) {
      if (const std::optional<bool> holds = edges.truth(value.operands[0])) idle_side = *holds ? 2 : 1;
    }
    for (std::size_t k = 0; k < value.operands.size(); ++k) {
      if (k != idle_side) waiting.push_back(value.operands[k]);
    }
    for (std::size_t k = 0; k < 2 && value.regions[k] != ir::none; ++k) {
      if (k + 1 != idle_side) extend(waiting, function.regions[value.regions[k]].results);
    }
  }
  return needed;
}

}  // namespace

Stage without_idle_tests(const StageAxes& of, std::vector<std::int64_t>& min_extents) {
  const ir::Function& function = *of.stage.function;
  std::map<Edge, std::vector<bool>> needed;
  const auto is_needed = [&](Id id, const Edge& edge) {
    if (!needed.contains(edge)) {
      analysis::Edges there = of.edges(edge.first, edge.second);
      needed[edge] = needed_at(function, there);
      min_extents[edge.first] = std::max(min_extents[edge.first], there.margins().before);
    }
    return bool{needed[edge][id]};
  };

  Stage stage = of.stage;
  stage.function = ir::rewritten(function, [&](ir::Builder& b, Id id, const ir::Ids& operands) -> std::optional<Id> {
    const ir::Instruction& value = function[id];
    if (const std::optional<Edge> edge = edge_of(of, value); edge && !is_needed(id, *edge)) return operands[2];
    for (std::size_t k = 0; k < of.space.size() && value.type == Type::boolean && is_edge_test(function, value); ++k) {
      analysis::Edges axis = of.edges(k);
      const std::optional<bool> holds = axis.truth(id);
      if (holds && axis.margins().widest() == 0) return b.boolean(*holds);
    }
    return std::nullopt;
  });
  return stage;
}

}  // namespace keel::detail::plan
