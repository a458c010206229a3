#include "transform/distribute/distributor.hpp"

#include <algorithm>
#include <set>

#include "transform/batch/nests.hpp"
#include "transform/transforms.hpp"

namespace keel::detail::distribute {
namespace {

/// In the units of the table of operations. It also bounds how deep `regenerate` recurses.
constexpr int max_generation_cost = 1000;

/// What is more expensive than this is made once, and gathered.
constexpr int max_repeated_cost = 100;

}  // namespace

Placeds placed_as(const Refs& refs, std::optional<Rows> block) {
  return collect(refs, [&](Ref ref) { return Placed{ref, block}; });
}

Distributor::Distributor(const ir::Graph& program, const tuning::Options& settings)
    : old(program),
      options(settings),
      placement_(program, false),
      equalities_(program, placement_),
      bodies_(program.regions.size()),
      placed_(program.nodes.size()),
      is_from_host_(program.nodes.size()),
      users_(program.nodes.size()),
      generation_cost_(program.nodes.size()) {
  for (Id id = 0; id < old.nodes.size(); ++id) {
    const ir::Node& node = old.nodes[id];
    bodies_[node.home].push_back(id);
    const ir::Ids used = collect(node.all, &Ref::node);
    for (const Id operand : std::set(used.begin(), used.end())) ++users_[operand];
    const bool is_carried = node.as<ir::Result>() != nullptr || (node.as<ir::Parameter>() != nullptr && node.home != 0);
    is_from_host_[id] = placement_.is_host({id, 0}) && !is_carried &&
                        std::ranges::all_of(node.captures(), [&](Ref capture) { return is_from_host(capture); });
  }
  for (const ir::Graph::Region& region : old.regions) {
    for (const Ref result : region.results) ++users_[result.node];
  }
}

Local Distributor::run(std::span<const Form> parameters) && {
  std::vector<Rows> tables;
  std::map<Id, Form> forms;
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    forms[old.regions[0].parameters[k].node] = parameters[k];
    if (parameters[k].kind == Form::Kind::uneven && parameters[k].table == tables.size())
      tables.push_back({out.add_parameter(Type::i64, {}, true), out.add_parameter(Type::i64, {}, true)});
  }
  const Refs further = out.graph.regions[0].parameters;
  for (const Id id : bodies_[0]) {
    const ir::Node& node = old.nodes[id];
    if (const auto* parameter = node.as<ir::Parameter>()) {
      const auto [kind, table] = forms.at(id);
      const auto block = kind == Form::Kind::whole
                             ? std::nullopt
                             : std::optional(kind == Form::Kind::even ? even_for(node) : tables[table]);
      place(id, {{out.add_parameter(node.types[0], shape_for(node, block), parameter->on_host), block}});
    } else {
      write_node(id);
    }
  }

  Local local;
  Refs totals;
  for (const Ref result : old.regions[0].results) {
    const std::optional<Rows> block = placed(result).block;
    if (block) totals.push_back(placed(old[result].shape()[0]).ref);
    local.results.push_back({!block                           ? Form::Kind::whole
                             : block == even_for(old[result]) ? Form::Kind::even
                                                              : Form::Kind::uneven});
  }
  out.graph.regions[0].parameters = joined(refs_of(old.regions[0].parameters), further);
  out.graph.regions[0].results = joined(refs_of(old.regions[0].results), totals);
  local.graph = transform::prune(transform::simplify(out.graph));
  for (Id serial = 0; ir::Node & node : local.graph.nodes) {
    if (auto* exchange = std::get_if<ir::Exchange>(&node.operation)) exchange->serial = ++serial;
  }
  return local;
}

void Distributor::write_region(Id region) {
  for (const Id id : bodies_[region]) {
    if (old.nodes[id].as<ir::Parameter>() == nullptr) write_node(id);
  }
}

// A block's shape does not mention the number of all rows, whose checks must still be made. So it becomes a check.
void Distributor::begin(const ir::Node& node) {
  out.source = node.source;
  out.checks = refs_of(joined(node.checks(), node.shape().first(std::min<std::size_t>(node.rank(), 1))));
}

void Distributor::write_node(Id id) {
  const ir::Node& node = old.nodes[id];
  begin(node);
  const auto visitor =
      Overloaded{[&](const ir::Constant& constant) { return Placeds{{out.constant(node.types[0], constant.word)}}; },
                 [&](const ir::Result& result) {
                   return Placeds{result_of(*this, node, placed_[node.inputs()[0].node], result.index)};
                 },
                 [&](const auto& operation) -> Placeds {
                   if constexpr (requires { distribute(*this, node, operation); })
                     return distribute(*this, node, operation);
                   fail_internally("a node that has no rule for ranks");
                 }};
  place(id, std::visit(visitor, node.operation));

  const bool is_reshape = node.as<ir::Reshape>() != nullptr && old[node.inputs()[0]].rank() == 1;
  if (node.rank() == 0 || (node.as<ir::Map>() == nullptr && !is_reshape)) return;
  int cost = 10 + (is_reshape ? 0 : ir::cost_of(*node.as<ir::Map>()->function));
  for (const Ref input : node.inputs())
    cost += placed(input).block ? generation_cost_[input.node].value_or(max_generation_cost) : 0;
  const bool is_alone =
      std::ranges::none_of(node.captures(), [&](Ref capture) { return placed(capture).block.has_value(); });
  generation_cost_[id] =
      is_alone && cost <= max_generation_cost && placed_[id][0].block ? std::optional(cost) : std::nullopt;
}

Rows Distributor::block_for(std::span<const Ref> old_inputs, const ir::Node& array) {
  std::optional<Rows> common;
  for (const Ref input : old_inputs) {
    const std::optional<Rows> block = placed(input).block;
    if (!block || (generation_cost_[input.node] && block != common)) continue;
    if (common && block != common) return even_for(array);
    common = block;
  }
  return common ? *common : even_for(array);
}

Refs Distributor::shape_for(const ir::Node& node, std::optional<Rows> rows) {
  const Refs shape = refs_of(node.shape());
  return rows ? RankGraph::with_rows(shape, rows->count) : shape;
}

Refs Distributor::refs_of(std::span<const Ref> old_values) const {
  return collect(old_values, [&](Ref value) { return placed(value).ref; });
}

Refs Distributor::by_node(std::span<const Ref> old_values, const std::function<Refs(std::span<const Ref>)>& convert) {
  Refs converted;
  while (converted.size() < old_values.size()) {
    const std::span rest = old_values.subspan(converted.size());
    extend(converted,
           convert({rest.begin(), std::ranges::find_if(rest, [&](Ref value) { return value.node != rest[0].node; })}));
  }
  return converted;
}

Refs Distributor::regenerate(Id id, std::optional<Rows> rows,
                             const std::function<Refs(std::span<const Ref>)>& get_inputs) {
  const ir::Node& node = old.nodes[id];
  const std::tuple user{out.source, out.checks};
  begin(node);
  extend(out.checks, std::get<1>(user));  // Those are what says that it has these rows.
  Refs made;
  if (node.as<ir::Map>() != nullptr) {
    made = map_on(*this, node, rows, get_inputs(node.inputs()));
  } else {
    const Refs shape = shape_for(node, rows);
    made = out.reshape(rows ? rows_of(node.inputs(), flat_rows(out, *rows, shape)) : whole(node.inputs()), shape);
  }
  std::tie(out.source, out.checks) = user;
  return made;
}

Refs Distributor::whole(std::span<const Ref> old_values) {
  return by_node(old_values, [&](std::span<const Ref> values) {
    const std::optional<Rows> block = placed(values[0]).block;
    if (!block) return refs_of(values);
    if (generation_cost_[values[0].node].value_or(max_generation_cost) <= max_repeated_cost) {
      const Refs made =
          regenerate(values[0].node, std::nullopt, [&](std::span<const Ref> inputs) { return whole(inputs); });
      return collect(values, [&](Ref value) { return made[value.result]; });
    }
    const Ref total = placed(old[values[0]].shape()[0]).ref;
    return out.fetch("the whole array, to every rank", {refs_of(values), total, *block, *block},
                     {out.integer(0), total});
  });
}

Refs Distributor::rows_of(std::span<const Ref> old_arrays, Rows rows, std::string_view purpose) {
  return by_node(old_arrays, [&](std::span<const Ref> arrays) {
    const std::optional<Rows> block = placed(arrays[0]).block;
    if (block == rows) return refs_of(arrays);
    if (!block) return out.slice(refs_of(arrays), rows.first, rows.count);
    if (!generation_cost_[arrays[0].node])
      return out.fetch(purpose, {refs_of(arrays), total_of(old[arrays[0]]), *block, *block}, rows);
    const Refs made =
        regenerate(arrays[0].node, rows, [&](std::span<const Ref> inputs) { return rows_of(inputs, rows); });
    return collect(arrays, [&](Ref array) { return made[array.result]; });
  });
}

Refs Distributor::own_rows_of(std::span<const Ref> old_arrays, Rows rows, int depth) {
  return by_node(old_arrays, [&](std::span<const Ref> arrays) {
    const Id id = arrays[0].node;
    const bool is_copied =
        old.nodes[id].as<ir::Map>() != nullptr && users_[id] == 1 && placed(arrays[0]).block == rows && depth > 0;
    if (!is_copied) return rows_of(arrays, rows);
    const Refs made =
        regenerate(id, rows, [&](std::span<const Ref> inputs) { return own_rows_of(inputs, rows, depth - 1); });
    return collect(arrays, [&](Ref array) { return made[array.result]; });
  });
}

Refs Distributor::window_of(std::span<const Ref> old_arrays, Rows rows, ir::Stencil::Rule rule) {
  return by_node(old_arrays, [&](std::span<const Ref> arrays) {
    const Ref total = total_of(old[arrays[0]]);
    const Rows held = placed(arrays[0]).block.value_or(Rows{out.integer(0), total});
    return out.fetch("halos", {refs_of(arrays), total, held, held}, rows, rule);
  });
}

Placeds Distributor::as_whole(const ir::Node& node) {
  return placed_as(out.add(node.operation, node.types,
                           {whole(node.inputs()), whole(node.extras()), whole(node.captures()), whole(node.shape())}));
}

Placeds row_by_row(Distributor& d, const ir::Node& node) {
  const Rows block = d.block_for(node.inputs(), d.old[node.inputs()[0]]);
  return placed_as(d.out.add(node.operation, node.types,
                             {d.rows_of(node.inputs(), block), d.whole(node.extras()), d.whole(node.captures()),
                              d.shape_for(node, block)}),
                   block);
}

// Only Fourier transforms are left, and only one of a single line goes along the first axis.
Placeds distribute(Distributor& d, const ir::Node& node, const ir::Call& /*call*/) {
  return node.rank() == 1 ? d.as_whole(node) : row_by_row(d, node);
}

Local distribute(const ir::Graph& graph, std::span<const Form> parameters, const tuning::Options& options) {
  using namespace transform;
  const ir::Graph flat =
      graph.has_nest()
          ? batch_nests(prune(simplify(lower_stencils(expand_calls(graph, {.only_in_nests = true}), true))))
          : graph;
  const ir::Graph program =
      prune(simplify(align_contractions(lower_updates(expand_calls(flat, {.is_for_ranks = true})))));
  return Distributor(program, options).run(parameters);
}

}  // namespace keel::detail::distribute
