// Stencils. The node has taps for the plain rules; with a rule for each axis, its function loads the neighbours itself.
#include <fmt/ranges.h>

#include <algorithm>

#include "trace/boundaries.hpp"
#include "trace/nests.hpp"
#include "trace/view.hpp"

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

  [[nodiscard]] Values moved(std::span<const std::int64_t> offsets) const {
    Values place;
    for (std::size_t k = 0; k < offsets.size(); ++k) place.push_back(untyped(as_int(index[k]) + offsets[k]));
    return place;
  }

  /// What a tap stands for.
  [[nodiscard]] Value neighbour(const ir::Stencil::Tap& tap) const {
    Edge edge{static_cast<Edge::Kind>(stencil.rules[tap.input])};
    if (edge.kind == Edge::Kind::constant) edge.constant = {constants[stencil.constant_of(tap.input)]};
    return trace::element_or_edge({&fields[tap.input], 1}, edge, moved(tap.offsets), false, source)[0];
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
  std::optional<trace::Scope> scope(std::in_place, trace::Scope::Level::scalars, state.source);
  state.scope = scope->id();
  state.index = scope->parameters(std::vector(state.shape.size(), Type::i64));
  const Values results = f({});
  if (scope->must_be_region(results)) {
    trace::Control::Block block{state.scope.serial, state.index, results};
    for (const ir::Stencil::Tap& tap : state.stencil.taps)
      block.definitions.emplace_back(state.taps[block.definitions.size()], state.neighbour(tap));
    scope.reset();
    return trace::stacked_scalars({state.shape, {}}, state.scope, std::move(block), state.source);
  }

  const trace::Cut code = trace::cut(*scope, joined(state.index, state.taps), results, state.source);
  scope.reset();
  state.stencil.function = code.function;
  return trace::make(state.stencil, code.types(), {state.fields, state.constants, code.captures, state.shape},
                     state.source);
}

Values StencilTrace::read(std::size_t input, std::span<const std::int64_t> offsets) const {
  State& state = *state_;
  trace::term_of(state.index[0], state.source);
  const State::Source& from = state.sources[input];
  if (from.edge.kind == Edge::Kind::per_axis)
    return trace::element_or_edge(from.array, from.edge, state.moved(offsets), false, state.source);
  Values element;
  for (ir::Id k = 0; k < from.width; ++k) element.push_back(state.tap(from.first + k, offsets));
  if (!from.edge.function) return element;

  const auto outside = [&] { return from.edge.function(state.moved(offsets)); };
  const Value inside = state.tap(from.first + static_cast<ir::Id>(from.width), offsets);
  return trace::choose(
      lift<bool>(inside), from.width, [&] { return element; }, outside, state.source);
}

// A window is a view of the padded array.
Values StencilTrace::window(std::size_t input, std::span<const std::int64_t> radii) const {
  constexpr std::int64_t max_radius = 1 << 20;
  const Location source = state_->source;
  const Values centre = index();
  if (std::ranges::min(radii) < 0 || std::ranges::max(radii) > max_radius)
    fail(ErrorKind::usage, source,
         fmt::format("the distances of a window are from 0 to 2^20, and these are {}", radii));
  const State::Source& from = state_->sources[input];
  const trace::Bool is_empty = trace::product(trace::shape(from.array, source)) == 0;
  const Values margins =
      collect(radii, [&](std::int64_t radius) { return untyped(keel::select(is_empty, 0, trace::Int(radius))); });
  const Values padded = pad(from.array, margins, margins, from.edge, source);
  trace::View view(padded, source);
  for (std::size_t k = 0; k < radii.size(); ++k) {
    view.offset(k) = centre[k];
    view.shape[k] = untyped(trace::Int(2 * radii[k] + 1));
  }
  return view.finish();
}

Values StencilTrace::index() const {
  trace::term_of(state_->index[0], state_->source);
  return state_->index;
}

}  // namespace keel::detail
