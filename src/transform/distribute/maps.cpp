// Maps are local. Their function gets the global index, and of each array that it reads, only the rows that it can
// reach.
#include <algorithm>
#include <set>

#include "analysis/accesses.hpp"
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
  std::int64_t min_rows = 0;      // The node's own. With fewer, it may read any.
  bool wraps = false;             // Whether they lead round the array's ends.
  bool needs_equal_rows = false;  // Whether it may read any, unless the array has as many as the node.
};

/// Rows of an array. They may lead round its ends, if `ring` has the number of all.
struct Wanted {
  Rows rows;
  std::optional<Ref> ring{};
};

std::optional<Window> window_of_load(Distributor& d, const ir::Node& node, const analysis::Accesses& accesses, Id row,
                                     Ref array) {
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
  if (node.rank() == 0) return std::nullopt;
  const auto by_own_rows = neighbouring_row(d, node, row, {node.shape()[0]});
  const auto near =
      by_own_rows ? by_own_rows : neighbouring_row(d, node, row, {node.shape()[0], d.old[array].shape()[0]});
  if (!near) return std::nullopt;
  return Window{function.parameters()[0], -near->reach().before, near->reach().after,
                near->min_extent,         near->wraps,           near->wraps || !by_own_rows};
}

/// The rows of a captured array that a function needs, or none if it needs all.
std::optional<Wanted> window_for(Distributor& d, const ir::Node& node, std::optional<Rows> rows, std::size_t capture) {
  const Ref array = node.captures()[capture];
  if (!d.placed(array).block) return std::nullopt;
  const ir::Function& function = *ir::function_of(node.operation);
  const std::span captures = std::span(function.parameters()).last(node.captures().size());
  const analysis::Accesses accesses(function);
  std::optional<Window> all;
  for (const Id load : accesses.loads_from(captures[capture])) {
    const std::optional<Window> one = window_of_load(d, node, accesses, function[load].operands[1], array);
    if (!one || (all && all->base != one->base)) return std::nullopt;
    all = all ? Window{one->base,
                       std::min(all->least, one->least),
                       std::max(all->most, one->most),
                       std::max(all->min_rows, one->min_rows),
                       all->wraps || one->wraps,
                       all->needs_equal_rows || one->needs_equal_rows}
              : one;
  }
  if (!all) return std::nullopt;

  const Ref total = d.total_of(d.old[array]);
  const auto base = std::ranges::find(captures, all->base);
  if (base != captures.end() || all->base == ir::none) {
    rows = {base != captures.end() ? d.placed(node.captures()[base - captures.begin()]).ref : d.out.integer(0),
            d.out.integer(1)};
  } else if (!rows || (all->least == 0 && all->most == 0 && all->min_rows <= 1 && total == d.total_of(node))) {
    return rows ? std::optional(Wanted{*rows}) : std::nullopt;
  }
  const Refs scalars{rows->first, rows->count, all->min_rows > 0 ? d.total_of(node) : total};
  const auto first_and_end = [&](const Scalars& in) {
    const Scalar is_short = in[2] < all->min_rows;
    const Scalar reads_any = all->needs_equal_rows ? is_short | !equal(in[2], in[3]) : is_short;
    const Scalar first = select(reads_any, 0, in[0] + all->least);
    return Scalars{first, select(0 < in[1], select(reads_any, in[3], in[0] + in[1] + all->most), first)};
  };
  if (!all->wraps) return Wanted{d.out.clipped(scalars, total, first_and_end)};
  const Refs ring = d.out.compute(joined(scalars, Refs{total}), [&](const Scalars& in) {
    const Scalars ends = first_and_end(in);
    return Scalars{ends[0], ends[1] - ends[0]};
  });
  return Wanted{{ring[0], ring[1]}, total};
}

}  // namespace

std::optional<analysis::Neighbour> neighbouring_row(const Distributor& d, const ir::Node& node, Id row,
                                                    const Refs& extents) {
  const ir::Function& function = *ir::function_of(node.operation);
  const std::span captures = std::span(function.parameters()).last(node.captures().size());
  const auto excess = [&](Id parameter) {
    const auto capture = std::ranges::find(captures, parameter);
    const bool is_extent = capture != captures.end() && std::ranges::any_of(extents, [&](Ref extent) {
                             return d.canonical(node.captures()[capture - captures.begin()]) == d.canonical(extent);
                           });
    return is_extent ? std::optional<std::int64_t>(0) : std::nullopt;
  };
  return analysis::find_neighbour(function, row, function.parameters()[0], excess);
}

Localised localise(Distributor& d, const ir::Node& node, std::optional<Rows> rows, const Refs& further,
                   const Adapter& adapt, const Fetched& fetched) {
  const ir::Function& function = *ir::function_of(node.operation);
  const std::size_t leading = function.parameters().size() - node.captures().size();
  Localised local;
  std::map<Id, Wanted> windows;  // By parameter.
  std::set<Id> redirected;
  for (std::size_t k = 0; k < node.captures().size(); ++k) {
    const std::span capture = node.captures().subspan(k, 1);
    const Id parameter = function.parameters()[leading + k];
    if (fetched.arrays.contains(capture[0])) {
      local.captures.push_back(fetched.arrays.at(capture[0]));
      redirected.insert(parameter);
    } else if (const std::optional<Wanted> window = window_for(d, node, rows, k)) {
      extend(local.captures, window->ring ? d.window_of(capture, window->rows, ir::Stencil::Rule::wrap)
                                          : d.rows_of(capture, window->rows));
      windows.emplace(parameter, *window);
    } else {
      extend(local.captures, d.whole(capture));
    }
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
  const Scalars more = collect(further, capture);
  if (adapt) adapt(arguments[0], std::span(arguments).first(leading).subspan(node.rank()), more);
  // The planner would have seen that checks of the own row hold.
  for (std::size_t k = 0; rows && k < node.captures().size(); ++k) {
    const Ref value = node.captures()[k];
    if (d.old[value].rank() == 0 && d.canonical(value) == d.canonical(node.shape()[0]))
      b.assume_inside(arguments[0].id(b), arguments[leading + k].id(b));
  }

  // Parameters cannot be declared once a branch of the function is open.
  for (const auto& [array, window] : windows) {
    capture(window.rows.first);
    if (window.ring) capture(*window.ring);
  }
  const auto row_in_window = [&](const Wanted& window, const Scalar& row) {
    if (rows && row.id() == arguments[0].id() && window.rows.first == rows->first) return *own_index;
    const Scalar from_first = row - capture(window.rows.first);
    return window.ring ? apply(Op::wrap_index, from_first, capture(*window.ring)) : from_first;
  };
  const auto load_from_window = [&](Id id, ir::Ids operands) -> std::optional<Id> {
    if (function[id].op != Op::load) return std::nullopt;
    const Id array = function[id].operands[0];
    const Scalar row(b, operands[1]);
    if (redirected.contains(array)) {
      const Scalar own = fetched.row_of(id, *own_index, more);
      operands[1] = (b[row.id()].may_fail ? apply(Op::guard, row < 0, own) : own).id(b);
    } else if (windows.contains(array)) {
      operands[1] = row_in_window(windows.at(array), row).id(b);
    } else {
      return std::nullopt;
    }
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
