// Maps are local. Their function gets the global index, and of each array that it reads, only the rows that it can
// reach.
#include <algorithm>

#include "analysis/accesses.hpp"
#include "analysis/edges.hpp"
#include "ir/operands.hpp"
#include "ir/splice.hpp"
#include "transform/distribute/distributor.hpp"

namespace keel::detail::distribute {
namespace {

/// The rows that a function reads of an array: from `least` to `most` after a base. That is the element's own row,
/// another parameter of the function or, if it is `none`, 0.
struct Window {
  Id base = ir::none;
  std::int64_t least = 0, most = 0;
  std::int64_t min_rows = 0;  // The node's own. With fewer, it may read any.
};

std::optional<Window> window_of_load(Distributor& d, const ir::Node& node, const analysis::Accesses& accesses, Id row) {
  constexpr std::int64_t farthest = std::int64_t{1} << 40;
  const ir::Function& function = *ir::function_of(node.operation);
  const std::span captures = std::span(function.parameters()).last(node.captures().size());
  const std::int64_t distance = accesses.form(row).constant_term();
  for (const Id base :
       joined(ir::Ids{ir::none}, std::span(function.parameters()).first(node.rank() > 0 ? 1 : 0), captures)) {
    const bool is_offset =
        (base == ir::none ? accesses.form(row) : accesses.form(row) - analysis::Polynomial({base}, 1)).is(distance);
    if (is_offset && distance >= -farthest && distance <= farthest) return Window{base, distance, distance};
  }
  const auto excess = [&](Id parameter) {
    const auto capture = std::ranges::find(captures, parameter);
    const bool is_extent = capture != captures.end() &&
                           d.canonical(node.captures()[capture - captures.begin()]) == d.canonical(node.shape()[0]);
    return is_extent ? std::optional<std::int64_t>(0) : std::nullopt;
  };
  const auto near =
      node.rank() > 0 ? analysis::find_neighbour(function, row, function.parameters()[0], excess) : std::nullopt;
  if (!near || near->wraps) return std::nullopt;
  return Window{function.parameters()[0], -near->reach().before, near->reach().after, near->min_extent};
}

/// The rows of a captured array that a function needs, or none if it needs all.
std::optional<Rows> window_for(Distributor& d, const ir::Node& node, std::optional<Rows> rows, std::size_t capture) {
  const Ref array = node.captures()[capture];
  if (!d.placed(array).block) return std::nullopt;
  const ir::Function& function = *ir::function_of(node.operation);
  const std::span captures = std::span(function.parameters()).last(node.captures().size());
  const analysis::Accesses accesses(function);
  std::optional<Window> all;
  for (const Id load : accesses.loads_from(captures[capture])) {
    const std::optional<Window> one = window_of_load(d, node, accesses, function[load].operands[1]);
    if (!one || (all && all->base != one->base)) return std::nullopt;
    all = all ? Window{one->base, std::min(all->least, one->least), std::max(all->most, one->most),
                       std::max(all->min_rows, one->min_rows)}
              : one;
  }
  if (!all) return std::nullopt;

  const Ref total = d.total_of(d.old[array]);
  const auto base = std::ranges::find(captures, all->base);
  if (base != captures.end() || all->base == ir::none) {
    rows = {base != captures.end() ? d.placed(node.captures()[base - captures.begin()]).ref : d.out.integer(0),
            d.out.integer(1)};
  } else if (!rows || (all->least == 0 && all->most == 0 && all->min_rows <= 1 && total == d.total_of(node))) {
    return rows;
  }
  return d.out.clipped({rows->first, rows->count, all->min_rows > 0 ? d.total_of(node) : total}, total,
                       [&](const Scalars& in) {
                         const Scalar is_short = in[2] < all->min_rows;
                         return Scalars{select(is_short, 0, in[0] + all->least),
                                        select(0 < in[1], select(is_short, in[3], in[0] + in[1] + all->most), 0)};
                       });
}

}  // namespace

Localised localise(Distributor& d, const ir::Node& node, std::optional<Rows> rows, const Refs& further,
                   const Adapter& adapt) {
  const ir::Function& function = *ir::function_of(node.operation);
  const std::size_t leading = function.parameters().size() - node.captures().size();
  Localised local;
  std::map<Id, Ref> window_starts;
  for (std::size_t k = 0; k < node.captures().size(); ++k) {
    const std::span capture = node.captures().subspan(k, 1);
    const std::optional<Rows> window = window_for(d, node, rows, k);
    extend(local.captures, window ? d.rows_of(capture, *window) : d.whole(capture));
    if (window) window_starts[function.parameters()[leading + k]] = window->first;
  }

  ir::Builder b;
  const auto declare = [&](Id id) { return b.parameter(function[id].type, function[id].immediate); };
  Scalars arguments = scalars(b, collect(function.parameters(), declare));
  std::map<Ref, Scalar> captured;
  const auto capture = [&](Ref scalar) {
    if (!captured.contains(scalar))
      captured.emplace(scalar, Scalar(b, b.parameter(d.out.graph.type_of(local.captures.emplace_back(scalar)))));
    return captured.at(scalar);
  };
  const std::optional<Scalar> own_index = rows ? std::optional(arguments[0]) : std::nullopt;
  if (rows) arguments[0] = arguments[0] + capture(rows->first);
  if (adapt) adapt(arguments[0], std::span(arguments).first(leading).subspan(node.rank()), collect(further, capture));
  // The planner would have seen that checks of the own row hold.
  for (std::size_t k = 0; rows && k < node.captures().size(); ++k) {
    const Ref value = node.captures()[k];
    if (d.old[value].rank() == 0 && d.canonical(value) == d.canonical(node.shape()[0]))
      b.assume_inside(arguments[0].id(b), arguments[leading + k].id(b));
  }

  std::map<Id, Scalar> starts;
  for (const auto& [array, first] : window_starts) starts.emplace(array, capture(first));
  const auto load_from_window = [&](Id id, ir::Ids operands) -> std::optional<Id> {
    if (function[id].op != Op::load || !starts.contains(function[id].operands[0])) return std::nullopt;
    const Id array = function[id].operands[0];
    const bool is_own_element = rows && operands[1] == arguments[0].id(b) && window_starts[array] == rows->first;
    operands[1] = (is_own_element ? *own_index : Scalar(b, operands[1]) - starts.at(array)).id(b);
    return b.load(operands[0], std::span(operands).subspan(1));
  };
  ir::Ids results = ir::splice(b, function, ids_of(b, arguments), function.results(), load_from_window);
  local.function = std::move(b).finish(std::move(results));
  return local;
}

Refs map_on(Distributor& d, const ir::Node& node, std::optional<Rows> rows, const Refs& inputs) {
  const auto& map = *node.as<ir::Map>();
  const auto is_split = [&](Ref capture) { return d.placed(capture).block.has_value(); };
  const bool uses_row = rows && ir::needed_by(*map.function, map.function->results())[map.function->parameters()[0]];
  const Localised local = uses_row || std::ranges::any_of(node.captures(), is_split)
                              ? localise(d, node, rows)
                              : Localised{map.function, d.whole(node.captures())};
  return d.out.add(ir::Map{local.function}, node.types, {inputs, {}, local.captures, d.shape_for(node, rows)});
}

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Map& /*map*/) {
  if (node.rank() == 0) return placed_as(map_on(d, node, std::nullopt, {}));
  const Rows block = d.block_for(node.inputs(), node);
  return placed_as(map_on(d, node, block, d.rows_of(node.inputs(), block)), block);
}

}  // namespace keel::detail::distribute
