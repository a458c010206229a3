// Branches and loops. They carry arrays as even blocks, and all ranks take the way that rank 0 does.
#include "transform/distribute/loops.hpp"

#include <algorithm>

namespace keel::detail::distribute {
namespace {

/// Ranks on different devices may round differently, and must not part ways over that.
Ref agreed(Distributor& d, Ref old_scalar) {
  const Ref own = d.placed(old_scalar).ref;
  if (d.is_from_host(old_scalar)) return own;
  const Refs each = d.out.gather_each("a condition or a bound", {own});
  return d.out.map({}, {}, each, [](ir::Builder& /*b*/, const Scalars& in) { return Scalars{in[0][0]}; })[0];
}

Refs as_even_blocks(Distributor& d, std::span<const Ref> old_values) {
  return collect(old_values, [&](const Ref& value) {
    const ir::Node& node = d.old[value];
    return (node.rank() == 0 ? d.whole({&value, 1}) : d.rows_of({&value, 1}, d.even_for(node)))[0];
  });
}

/// What the last node of a region had to wait for is nothing to its results.
void write_body(Distributor& d, Id region, const ir::Node& owner) {
  d.write_region(region);
  d.out.source = owner.source;
  d.out.checks.clear();
}

}  // namespace

Refs refs_of(const Placeds& values) { return collect(values, &Placed::ref); }

Loop::Loop(Distributor& d, const ir::Node& node, RowRule rows_for)
    : d_(d), node_(node), control_(*node.as<ir::Control>()), rows_for_(std::move(rows_for)) {}

std::span<const Ref> Loop::state_of(Id region) const {
  return std::span(d_.old.regions[region].parameters).last(node_.inputs().size());
}

// The extents of an array come before it in the state, unless they never change and so stand outside.
Placeds Loop::with_shapes(const std::function<Ref(Id, const Refs&)>& make) const {
  Placeds values;
  const auto extent_of = [&](Ref extent) {
    const auto carried = std::ranges::find(state(), extent);
    return carried != state().end() ? values.at(carried - state().begin()).ref : d_.placed(d_.canonical(extent)).ref;
  };
  for (const Ref parameter : state()) {
    Refs shape = collect(d_.old[parameter].shape(), extent_of);
    const std::optional<Rows> rows = shape.empty() ? std::nullopt : std::optional(rows_for_(shape[0]));
    if (rows) shape[0] = rows->count;
    values.push_back({make(static_cast<Id>(values.size()), shape), rows});
  }
  return values;
}

Placeds Loop::declare() const {
  return with_shapes(
      [&](Id k, const Refs& shape) { return d_.out.add_parameter(d_.old.type_of(state()[k]), shape, false); });
}

void Loop::enter(Id region, std::optional<Ref> index) const {
  if (index) d_.place(d_.old.regions[region].parameters[0].node, {{*index}});
  const Placeds values = declare();
  for (std::size_t k = 0; k < values.size(); ++k) d_.place(state_of(region)[k].node, {values[k]});
}

Placeds Loop::after(Ref control) const {
  return with_shapes([&](Id k, const Refs& shape) { return d_.out.result(control, k, shape); });
}

Loop even_loop(Distributor& d, const ir::Node& node) {
  return {d, node, [&d](Ref total) { return d.out.even(total); }};
}

Placeds plain_loop(Distributor& d, const ir::Node& node, const Refs& bounds) {
  const ir::Control& control = *node.as<ir::Control>();
  const Loop loop = even_loop(d, node);
  const Refs initial = as_even_blocks(d, node.inputs());
  const auto body = [&] {
    loop.enter(control.body(),
               bounds.empty() ? std::nullopt : std::optional(d.out.add_parameter(Type::i64, {}, false)));
    write_body(d, control.body(), node);
    return as_even_blocks(d, d.old.regions[control.body()].results);
  };
  const auto test = [&] {
    loop.enter(control.regions[0]);
    write_body(d, control.regions[0], node);
    return Refs{agreed(d, d.old.regions[control.regions[0]].results[0])};
  };
  const std::array regions =
      bounds.empty() ? std::array{d.out.region(test), d.out.region(body)} : std::array{d.out.region(body), ir::none};
  return loop.after(d.out.control(control.op, regions, initial, bounds));
}

Placeds distribute(Distributor& d, const ir::Node& node, const ir::Control& control) {
  const Refs extras = collect(node.extras(), [&](Ref scalar) { return agreed(d, scalar); });
  if (control.op != Op::branch) {
    const std::optional<Placeds> deep =
        control.op == Op::for_loop ? loop_with_deep_halos(d, node, extras) : std::nullopt;
    return deep ? *deep : plain_loop(d, node, extras);
  }
  const auto side = [&](Id region) {
    return d.out.side([&] {
      write_body(d, region, node);
      return as_even_blocks(d, d.old.regions[region].results);
    });
  };
  return {{d.out.control(Op::branch, {side(control.regions[0]), side(control.regions[1])}, {}, extras)}};
}

// Only the `Result` nodes of a branch say what shapes its arrays have.
Placed result_of(Distributor& d, const ir::Node& node, const Placeds& given, Id index) {
  const auto* control = d.old[node.inputs()[0]].as<ir::Control>();
  if (control == nullptr || control->op != Op::branch) return given[index];
  const std::optional<Rows> block = node.rank() > 0 ? std::optional(d.even_for(node)) : std::nullopt;
  return {d.out.result(given[0].ref, index, d.shape_for(node, block)), block};
}

}  // namespace keel::detail::distribute
