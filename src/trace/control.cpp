// Branches and loops. An array in a state is carried as its extents followed by its fields, so extents may change.
#include <fmt/format.h>

#include <algorithm>

#include "trace/extents.hpp"
#include "trace/library.hpp"

namespace keel::detail {
namespace {

using trace::Control;
using trace::Scope;

/// The types and ranks of a state, and the way between its values and what a loop or branch carries.
class Carrier {
 public:
  /// The arrays have `more_axes` than those of the example.
  Carrier(const StateLayout& layout, Fields example, Location source, std::size_t more_axes = 0) : source_(source) {
    for (const std::size_t width : layout.widths) {
      items_.push_back(
          {trace::types_of(example.first(width), source), trace::shape(example, source).size() + more_axes});
      example = example.subspan(width);
    }
  }

  void append(const Carrier& other) { extend(items_, other.items_); }

  [[nodiscard]] Values pack(Fields state) const {
    Values carried;
    for (const Item& item : items_) {
      extend(carried, trace::shape(state, source_));
      for (const Value& field : state.first(item.types.size())) {
        trace::term_of(field, source_);
        carried.push_back(field);
      }
      state = state.subspan(item.types.size());
    }
    return carried;
  }

  /// The state made of `make(type, shape)` for each value carried.
  template <class Make>
  [[nodiscard]] Values unpack(const Make& make) const {
    Values state;
    for (const Item& item : items_) {
      Values shape;
      while (shape.size() < item.rank) shape.push_back(make(Type::i64, {}));
      for (const Type type : item.types) state.push_back(make(type, shape));
    }
    return state;
  }

  /// Adds parameters for the state to a block.
  [[nodiscard]] Values declare(const Scope& scope, Control::Block& block) const {
    return unpack([&](Type type, Fields shape) {
      return block.parameters.emplace_back(trace::make_parameter(scope.id(), type, shape));
    });
  }

  /// Makes the term, and gives the state after it.
  [[nodiscard]] Values finish(Control control, Fields initial, Fields extras) const {
    const trace::Groups operands{.inputs = initial, .extras = extras};
    if (!control.of_arrays) {
      std::vector<Type> types;
      for (const Item& item : items_) extend(types, item.types);
      return trace::make(std::move(control), std::move(types), operands, source_);
    }
    const Values node = trace::make(std::move(control), {}, operands, source_);
    ir::Id index = 0;
    return unpack([&](Type type, Fields shape) {
      return trace::make(ir::Result{index++}, {type}, {.inputs = node, .shape = shape}, source_)[0];
    });
  }

 private:
  struct Item {
    std::vector<Type> types;
    std::size_t rank;
  };

  std::vector<Item> items_;
  Location source_;
};

Values zeros(Fields shape, std::span<const Type> types, Location source) {
  return fill(shape, collect(types, [](Type type) { return trace::literal(type, 0); }), source);
}

/// Adds a block, whose results `trace_block(scope, block)` gives.
template <class F>
void add_block(Control& control, const StateLayout& layout, Location source, const F& trace_block) {
  const bool may_hold_arrays = layout.has_arrays || !trace::in_scalar_function();
  const Scope scope(may_hold_arrays ? Scope::Level::arrays : Scope::Level::scalars, source);
  Control::Block block{scope.id().serial};
  block.results = trace_block(scope, block);
  for (const Value& result : block.results) trace::term_of(result, source);
  control.of_arrays = control.of_arrays || layout.has_arrays ||
                      (may_hold_arrays ? scope.has_arrays() : scope.must_be_region(block.results));
  control.blocks.push_back(std::move(block));
}

Values trace_branch(Control control, const Value& condition, const StateLayout& layout, Callback if_true,
                    Callback if_false, Location source) {
  std::optional<Carrier> carrier;
  for (const Callback side : {if_true, if_false}) {
    add_block(control, layout, source, [&](const Scope& /*scope*/, Control::Block& /*block*/) {
      const Values results = side({});
      return carrier.emplace(layout, results, source).pack(results);
    });
  }
  return carrier->finish(std::move(control), {}, {&condition, 1});
}

/// Writes a round's output into its row of `rows`. If their shapes may differ, the first round's output decides.
Values with_row(Values rows, const trace::Int& round, Fields output, bool shapes_agree, Location source) {
  const Fields extents = trace::shape(output, source);
  if (!shapes_agree) {
    const Fields room = trace::shape(rows, source);
    const auto anew = [&](Fields /*none*/) {
      const auto text = [&] {
        return fmt::format("the outputs of collect_loop must have one shape, but they have {0} and {0}",
                           ir::list_format(extents.size()));
      };
      const Values token =
          trace::check_shape(round == 0, ErrorKind::shape, source, text, joined(room.subspan(1), extents));
      return zeros(trace::guard(token, joined(room.first(1), extents)), trace::types_of(output, source), source);
    };
    rows = trace::branch_on_sizes(
        lift<bool>(all_equal(room.subspan(1), extents, source)), {{rows.size()}, true},
        [&](Fields /*none*/) { return rows; }, anew, source);
  }
  ir::Update place{{ir::none}};
  Values placement{trace::untyped(round), trace::one()};
  for (ir::Id k = 0; k < extents.size(); ++k) {
    place.axes.push_back(k);
    extend(placement, std::array{trace::zero(), trace::one()});
  }
  return trace::make(place, trace::types_of(rows, source),
                     {output, joined(rows, placement), {}, trace::shape(rows, source)}, source);
}

}  // namespace

Values branch(const Value& condition, const StateLayout& layout, Callback if_true, Callback if_false, Location source) {
  return trace_branch({Op::branch}, condition, layout, if_true, if_false, source);
}

Values trace::branch_on_sizes(const Bool& condition, const StateLayout& layout, Callback if_true, Callback if_false,
                              Location source) {
  return trace_branch({.op = Op::branch, .is_static = true}, untyped(condition), layout, if_true, if_false, source);
}

Values trace::reduce_loop(const Value& length, Callback produce, Callback combine, Location source) {
  Control control{Op::reduce};
  std::vector<Type> types;
  add_block(control, {}, source, [&](const Scope& scope, Control::Block& block) {
    Values element = produce(block.parameters = scope.parameters(std::array{Type::i64}));
    types = trace::types_of(element, source);
    return element;
  });
  add_block(control, {}, source, [&](const Scope& scope, Control::Block& block) {
    return combine(block.parameters = scope.parameters(joined(types, types)));
  });
  return trace::make(std::move(control), std::move(types), {.extras = {&length, 1}}, source);
}

Values while_loop(Fields state, const StateLayout& layout, Callback test, Callback body, Location source) {
  const Carrier carrier(layout, state, source);
  Control control{Op::while_loop};
  add_block(control, layout, source,
            [&](const Scope& scope, Control::Block& block) { return test(carrier.declare(scope, block)); });
  add_block(control, layout, source, [&](const Scope& scope, Control::Block& block) {
    return carrier.pack(body(carrier.declare(scope, block)));
  });
  return carrier.finish(std::move(control), carrier.pack(state), {});
}

Values for_loop(const Value& begin, const Value& end, Fields state, const StateLayout& layout, Callback body,
                Location source) {
  const Carrier carrier(layout, state, source);
  Control control{Op::for_loop};
  add_block(control, layout, source, [&](const Scope& scope, Control::Block& block) {
    const Values index = block.parameters = {trace::make_parameter(scope.id(), Type::i64)};
    return carrier.pack(body(joined(index, carrier.declare(scope, block))));
  });
  return carrier.finish(std::move(control), carrier.pack(state), std::array{begin, end});
}

// The outputs are more state, whose shapes are known only once the body has been traced.
Values collect_loop(const Value& begin, const Value& end, Fields state, const StateLayout& layout,
                    const StateLayout& outputs, Callback body, Location source) {
  Carrier carrier(layout, state, source);
  Values initial = carrier.pack(state), given;
  std::optional<trace::OuterExtents> outer;
  std::optional<Carrier> stacks;
  const auto for_each_output = [&](const auto& visit) {
    std::size_t field = 0;
    for (const std::size_t width : outputs.widths)
      visit(field, Fields(given).subspan(state.size() + field, width)), field += width;
  };

  const trace::Int first = trace::as_int(begin), last = trace::as_int(end);
  const Value rounds = trace::untyped(keel::select(first < last, last - first, 0));
  Control control{Op::for_loop};
  add_block(control, {.widths = {}, .has_arrays = true}, source, [&](const Scope& scope, Control::Block& block) {
    const trace::Int round = trace::as_int((block.parameters = {trace::make_parameter(scope.id(), Type::i64)})[0]);
    const Values now = carrier.declare(scope, block);
    outer.emplace(scope.id());
    for (std::size_t k = 0; k < initial.size(); ++k) {
      const auto has_it = [&](const Value& field) {
        return std::ranges::count(field.term()->shape(), block.parameters[1 + k]) > 0;
      };
      if (std::ranges::any_of(now, has_it)) outer->assume(block.parameters[1 + k], initial[k]);
    }
    given = body(joined(Values{trace::untyped(first + round)}, now));

    const Values rows = stacks.emplace(outputs, Fields(given).subspan(state.size()), source, 1).declare(scope, block);
    Values filled;
    for_each_output([&](std::size_t field, Fields output) {
      const bool shapes_agree = std::ranges::all_of(trace::shape(output, source),
                                                    [&](const Value& extent) { return outer->is_exact(extent); });
      extend(filled, with_row(joined(Fields(rows).subspan(field, output.size())), round, output, shapes_agree, source));
    });
    return joined(carrier.pack(Fields(given).first(state.size())), stacks->pack(filled));
  });

  Values empty;
  for_each_output([&](std::size_t /*field*/, Fields output) {
    Values shape{rounds};
    for (const Value& extent : output[0].term()->shape()) shape.push_back(outer->likely(extent));
    extend(empty, zeros(shape, collect(output, [](const Value& field) { return field.term()->types[field.result()]; }),
                        source));
  });
  extend(initial, stacks->pack(empty));
  carrier.append(*stacks);
  return carrier.finish(std::move(control), initial, std::array{trace::zero(), rounds});
}

}  // namespace keel::detail
