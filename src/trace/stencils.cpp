// Stencils. The node has taps for the plain rules; with a rule for each axis, its function loads the neighbours itself.
#include <algorithm>

#include "trace/boundaries.hpp"

namespace keel::detail {

using trace::as_int;
using trace::untyped;

struct StencilTrace::State {
  /// Where an input's fields are among the node's inputs.
  struct Source {
    ir::Id first = 0;
    std::size_t width = 0;
    Edge edge;
    Values array;
  };

  void add_field(const Value& field, ir::Stencil::Rule rule) {
    fields.push_back(field);
    stencil.rules.push_back(rule);
  }

  Value tap(ir::Id field, std::span<const std::int64_t> offsets) {
    const ir::Stencil::Tap wanted{field, joined(offsets)};
    const auto known = std::ranges::find(stencil.taps, wanted);
    if (known != stencil.taps.end()) return taps[static_cast<std::size_t>(known - stencil.taps.begin())];
    stencil.taps.push_back(wanted);
    return taps.emplace_back(trace::make_parameter(scope, trace::type_of(fields[field], source)));
  }

  Location source;
  std::vector<Source> sources;
  ir::Stencil stencil;
  Values shape, fields, constants, index, taps;
  trace::ScopeId scope;
};

StencilTrace::StencilTrace(const std::vector<Input>& inputs, Location source) : state_(std::make_shared<State>()) {
  using Rule = ir::Stencil::Rule;
  state_->source = source;
  state_->shape = trace::smallest_shape(collect(inputs, &Input::array), source);
  for (const Input& input : inputs) {
    const bool by_function = input.edge.kind == Edge::Kind::function;
    state_->sources.push_back(
        {static_cast<ir::Id>(state_->fields.size()), input.array.size(), input.edge, joined(input.array)});
    if (input.edge.kind == Edge::Kind::per_axis) continue;
    for (const Value& field : input.array)
      state_->add_field(field, by_function ? Rule::clamp : static_cast<Rule>(input.edge.kind));
    extend(state_->constants, input.edge.constant);
    if (by_function) {
      // One more field, true inside and false beyond, says when to call the function. It folds away in the interior.
      state_->add_field(spread({input.array[0], untyped(trace::Bool(true))}, source)[1], Rule::constant);
      state_->constants.push_back(untyped(trace::Bool(false)));
    }
  }
}

Values StencilTrace::run(Callback f) {
  State& state = *state_;
  const trace::Cut code = [&] {
    const trace::Scope scope(trace::Scope::Level::scalars, state.source);
    state.scope = scope.id();
    state.index = scope.parameters(std::vector(state.shape.size(), Type::i64));
    const Values results = f({});
    return trace::cut(scope, joined(state.index, state.taps), results, state.source);
  }();
  state.stencil.function = code.function;
  return trace::make(state.stencil, code.types(), {state.fields, state.constants, code.captures, state.shape},
                     state.source);
}

Values StencilTrace::read(std::size_t input, std::span<const std::int64_t> offsets) const {
  State& state = *state_;
  const Values centre = index();
  const State::Source& from = state.sources[input];
  const auto place = [&] {
    Values moved;
    for (std::size_t k = 0; k < offsets.size(); ++k) moved.push_back(untyped(as_int(centre[k]) + offsets[k]));
    return moved;
  };
  if (from.edge.kind == Edge::Kind::per_axis)
    return trace::element_or_edge(from.array, from.edge, place(), false, state.source);
  Values element;
  for (ir::Id k = 0; k < from.width; ++k) element.push_back(state.tap(from.first + k, offsets));
  if (!from.edge.function) return element;

  const auto outside = [&] { return from.edge.function(place()); };
  const Value inside = state.tap(from.first + static_cast<ir::Id>(from.width), offsets);
  return trace::choose(
      lift<bool>(inside), from.width, [&] { return element; }, outside, state.source);
}

Values StencilTrace::index() const {
  trace::term_of(state_->index[0], state_->source);
  return state_->index;
}

}  // namespace keel::detail
