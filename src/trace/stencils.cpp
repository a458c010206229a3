// Stencils and padding: the two operations that look beyond the edges of an array.
#include <fmt/format.h>

#include <algorithm>

#include "trace/library.hpp"

namespace keel::detail {

using trace::as_int;
using trace::Int;
using trace::untyped;

Values adapt(std::span<const LooseField> fields, std::span<const Type> types, Location source) {
  const auto refuse = [&] {
    fail(ErrorKind::usage, source, "the constant of this boundary does not convert to the array's elements; use cast");
  };
  if (fields.size() != types.size()) refuse();
  Values adapted;
  for (std::size_t k = 0; k < types.size(); ++k) {
    const Value& value = fields[k].value;
    const Type from = trace::type_of(value, source);
    if (fields[k].is_host_number && is_integer(from) && types[k] != Type::boolean) {
      const ir::Word word = trace::constant_of(value)->immediate;
      adapted.push_back(is_signed(from) ? number(types[k], ir::from_word<std::int64_t>(word), source)
                                        : number(types[k], word, source));
      continue;
    }
    if (fields[k].is_host_number && is_floating(from) && is_floating(types[k])) {
      const ir::Word word = ir::cast_word(from, Type::f64, trace::constant_of(value)->immediate);
      adapted.push_back(number(types[k], ir::from_word<double>(word), source));
      continue;
    }
    if (!widens(from, types[k])) refuse();
    adapted.push_back(cast(types[k], value, source));
  }
  return adapted;
}

Values pad(Fields array, Fields before, Fields after, const Edge& edge, Location source) {
  const Fields from = trace::shape(array, source);
  const Values shift = collect(before, trace::as_offset);
  trace::Bool valid = true;
  Values extents;
  for (std::size_t k = 0; k < from.size(); ++k) {
    valid &= (as_int(before[k]) >= 0) & (as_int(after[k]) >= 0);
    extents.push_back(untyped(as_int(before[k]) + as_int(from[k]) + as_int(after[k])));
  }
  const std::string list = ir::list_format(from.size());
  const Values signs = trace::check_shape(
      valid, ErrorKind::shape, source,
      [&] { return fmt::format("pad by {0} before and {0} after: no count may be negative", list); },
      joined(before, after));
  trace::CommonShape shape{trace::new_shape(trace::guard(signs, extents), source), {}};

  const bool repeats = edge.kind != Edge::Kind::constant && edge.kind != Edge::Kind::function;
  if (repeats) {
    shape.checks = trace::check_shape(
        (trace::product(from) > 0) | (trace::product(extents) == 0), ErrorKind::shape, source,
        [&] { return fmt::format("pad: an array of shape {} has no elements to repeat", list); }, from);
  }
  const auto element = [&](Fields place) {
    Values index;
    for (std::size_t k = 0; k < from.size(); ++k) {
      const Int i = as_int(place[k]) - as_int(shift[k]);
      const Op op = edge.kind == Edge::Kind::wrap ? Op::wrap_index : Op::mirror_index;
      index.push_back(!repeats                         ? untyped(i)
                      : edge.kind == Edge::Kind::clamp ? untyped(keel::clamp(i, 0, as_int(from[k]) - 1))
                                                       : apply(op, {untyped(i), from[k]}, source));
    }
    const auto inner = [&] { return trace::load(array, index, source); };
    const auto outer = [&] { return edge.function ? edge.function(index) : edge.constant; };
    return repeats ? inner() : trace::choose(trace::is_inside(index, from), array.size(), inner, outer, source);
  };
  return trace::map_indexed(shape, {}, element, source);
}

struct StencilTrace::State {
  /// Where an input's fields are among the node's inputs.
  struct Source {
    ir::Id first = 0;
    std::size_t width = 0;
    std::function<Values(Fields)> outside;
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

StencilTrace::StencilTrace(std::vector<Input> inputs, Location source) : state_(std::make_shared<State>()) {
  using Rule = ir::Stencil::Rule;
  state_->source = source;
  state_->shape = trace::smallest_shape(collect(inputs, &Input::array), source);
  for (Input& input : inputs) {
    const bool by_function = input.edge.kind == Edge::Kind::function;
    state_->sources.push_back(
        {static_cast<ir::Id>(state_->fields.size()), input.array.size(), std::move(input.edge.function)});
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
  Values element;
  for (ir::Id k = 0; k < from.width; ++k) element.push_back(state.tap(from.first + k, offsets));
  if (!from.outside) return element;

  const auto outside = [&] {
    Values place;
    for (std::size_t k = 0; k < offsets.size(); ++k) place.push_back(untyped(as_int(centre[k]) + offsets[k]));
    return from.outside(place);
  };
  const Value inside = state.tap(from.first + static_cast<ir::Id>(from.width), offsets);
  return trace::choose(
      lift<bool>(inside), from.width, [&] { return element; }, outside, state.source);
}

Values StencilTrace::index() const {
  trace::term_of(state_->index[0], state_->source);
  return state_->index;
}

}  // namespace keel::detail
