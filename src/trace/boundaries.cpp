// The rules of boundaries, and the operations that apply them at computed indices.
#include "trace/boundaries.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Bool;
using trace::untyped;

const Edge& on_axis(const Edge& edge, std::size_t axis) { return edge.axes.empty() ? edge : edge.axes[axis]; }
const Edge& on_axis(Edge&& edge, std::size_t axis) = delete;
bool repeats(const Edge& edge) { return edge.kind != Edge::Kind::constant && edge.kind != Edge::Kind::function; }

/// Whether each axis whose rule repeats its elements has any.
Bool can_repeat(Fields shape, const Edge& edge) {
  Bool all = true;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    if (repeats(on_axis(edge, k))) all &= as_int(shape[k]) > 0;
  }
  return all;
}

Values adapt_constant(std::span<const LooseField> fields, std::span<const Type> types, Location source) {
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

}  // namespace

Values trace::element_or_edge(Fields array, const Edge& edge, Fields index, bool may_be_empty, Location source) {
  const Fields extents = shape(array, source);
  Values nearest, outside;
  Bool is_within = true;
  for (std::size_t k = extents.size(); k-- > 0;) {
    const Edge& rule = on_axis(edge, k);
    const bool is_periodic = rule.kind == Edge::Kind::wrap || rule.kind == Edge::Kind::mirror;
    const Op fold_back = rule.kind == Edge::Kind::wrap ? Op::wrap_index : Op::mirror_index;
    nearest.insert(nearest.begin(), is_periodic ? apply(fold_back, {index[k], extents[k]}, source)
                                    : !repeats(rule) && may_be_empty
                                        ? index[k]
                                        : untyped(keel::clamp(as_int(index[k]), 0, as_int(extents[k]) - 1)));
    if (repeats(rule)) continue;
    const Bool fits = is_inside(index.subspan(k, 1), extents.subspan(k, 1));
    is_within = fits & is_within;
    if (outside.empty() || edge.axes.empty()) outside = rule.constant;
    for (std::size_t field = 0; field < outside.size(); ++field) {
      if (outside[field] != rule.constant[field])
        outside[field] = select(untyped(fits), outside[field], rule.constant[field], source);
    }
  }
  const auto inner = [&] { return load(array, nearest, source); };
  if (!edge.function && outside.empty()) return inner();
  if (edge.function || may_be_empty)
    return choose(
        is_within, array.size(), inner, [&] { return edge.function ? edge.function(index) : outside; }, source);
  Values element = inner();
  for (std::size_t k = 0; k < element.size(); ++k)
    element[k] = select(untyped(is_within), element[k], outside[k], source);
  return element;
}

Edge adapt(const LooseEdge& edge, std::span<const Type> types, std::size_t rank, Location source) {
  Edge adapted{.kind = edge.kind};
  if (edge.constant) adapted.constant = adapt_constant(*edge.constant, types, source);
  if (!edge.axes) return adapted;
  if (edge.axes->size() != rank ||
      std::ranges::any_of(*edge.axes, [](const LooseEdge& rule) { return rule.axes != nullptr; })) {
    fail(ErrorKind::usage, source,
         fmt::format("Boundary::per_axis has {} rules for an array of rank {}. It needs one for each axis, none of "
                     "which is itself per_axis",
                     edge.axes->size(), rank));
  }
  adapted.axes = collect(*edge.axes, [&](const LooseEdge& rule) { return adapt(rule, types, rank, source); });
  return adapted;
}

Values sample(Fields array, const Edge& edge, Fields index, Location source) {
  const Fields shape = trace::shape(array, source);
  const auto text = [&] {
    return fmt::format("sample: an array of shape {} has no elements to repeat", ir::list_format(shape.size()));
  };
  const Values token = trace::check_element(can_repeat(shape, edge), ErrorKind::index, source, text, shape);
  return trace::element_or_edge(array, edge, trace::guard(token, joined(index)), true, source);
}

Values pad(Fields array, Fields before, Fields after, const Edge& edge, Location source) {
  const Fields from = trace::shape(array, source);
  const Values shift = collect(before, trace::as_offset);
  Bool valid = true;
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

  const Bool is_empty = trace::product(extents) == 0;
  const auto text = [&] { return fmt::format("pad: an array of shape {} has no elements to repeat", list); };
  shape.checks = trace::check_shape(is_empty | can_repeat(from, edge), ErrorKind::shape, source, text, from);
  const auto element = [&](Fields place) {
    Values index;
    for (std::size_t k = 0; k < from.size(); ++k) index.push_back(untyped(as_int(place[k]) - as_int(shift[k])));
    return trace::element_or_edge(array, edge, index, true, source);
  };
  return trace::map_indexed(shape, {}, element, source);
}

}  // namespace keel::detail
