// Branches and loops. An array in a state is carried as its extents followed by its fields, so extents may change.
#include "trace/library.hpp"

namespace keel::detail {
namespace {

using trace::Control;
using trace::Scope;

/// The types and ranks of a state, and the way between its values and what a loop or branch carries.
class Carrier {
 public:
  Carrier(const StateLayout& layout, Fields example, Location source) : source_(source) {
    for (const std::size_t width : layout.widths) {
      items_.push_back({trace::types_of(example.first(width), source), trace::shape(example, source).size()});
      example = example.subspan(width);
    }
  }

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

/// Adds a block, whose results `trace_block(scope, block)` gives.
template <class F>
void add_block(Control& control, const StateLayout& layout, Location source, const F& trace_block) {
  const bool may_hold_arrays = layout.has_arrays || !trace::in_scalar_function();
  const Scope scope(may_hold_arrays ? Scope::Level::arrays : Scope::Level::scalars, source);
  Control::Block block{scope.id().serial};
  block.results = trace_block(scope, block);
  for (const Value& result : block.results) trace::term_of(result, source);
  control.of_arrays = control.of_arrays || layout.has_arrays || (may_hold_arrays && scope.has_arrays());
  control.blocks.push_back(std::move(block));
}

}  // namespace

Values branch(const Value& condition, const StateLayout& layout, Callback if_true, Callback if_false, Location source) {
  Control control{Op::branch};
  std::optional<Carrier> carrier;
  for (const Callback side : {if_true, if_false}) {
    add_block(control, layout, source, [&](const Scope& /*scope*/, Control::Block& /*block*/) {
      const Values results = side({});
      return carrier.emplace(layout, results, source).pack(results);
    });
  }
  return carrier->finish(std::move(control), {}, {&condition, 1});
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

}  // namespace keel::detail
