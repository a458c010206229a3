// Making arrays, reading their elements, and mapping over them.
#include <fmt/format.h>

#include <algorithm>

#include "keel/map.hpp"
#include "trace/library.hpp"

namespace keel::detail {

Values shape_of(const Value& array, Location source) { return joined(trace::term_of(array, source).shape()); }

Value size_of(const Value& array, Location source) { return trace::untyped(trace::product(shape_of(array, source))); }

std::size_t resolve_axis(std::int64_t axis, std::size_t rank, Location source) {
  const auto count = static_cast<std::int64_t>(rank);
  if (axis < -count || axis >= count) {
    fail(ErrorKind::usage, source, fmt::format("an array of rank {} has no axis {}", rank, axis));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Values read(Fields array, Fields index, Location source) {
  const Fields shape = trace::shape(array, source);
  for (const Value& coordinate : index) trace::term_of(coordinate, source);
  const auto text = [&] {
    return fmt::format("index {0} is outside an array of shape {0}", ir::list_format(shape.size()));
  };
  const Values token =
      trace::check_element(trace::is_inside(index, shape), ErrorKind::index, source, text, joined(index, shape));
  // The result is guarded too, for when the array is fused in and turns out not to use the index.
  return trace::guard(token, trace::load(array, trace::guard(token, joined(index)), source));
}

Values spread(Values fields, Location source) {
  const auto array =
      std::ranges::find_if(fields, [&](const Value& field) { return trace::term_of(field, source).rank() > 0; });
  if (array == fields.end()) return fields;
  const trace::CommonShape shape{shape_of(*array, source), {}};
  for (Value& field : fields) {
    if (trace::term_of(field, source).rank() > 0) continue;
    field = trace::map_indexed(
        shape, {}, [&](Fields) { return Values{field}; }, source)[0];
  }
  return fields;
}

Values generate(Fields shape, Callback element, Location source) {
  return trace::map_indexed({trace::new_shape(shape, source), {}}, {}, element, source);
}

Values fill(Fields shape, Fields value, Location source) {
  return generate(
      shape, [&](Fields) { return joined(value); }, source);
}

Values map(std::span<const Fields> arrays, Callback f, Location source) {
  Values fields;
  for (const Fields array : arrays) extend(fields, array);
  const trace::CommonShape shape = trace::common_shape(fields, source);
  return trace::map_indexed(
      shape, fields, [&](Fields arguments) { return f(arguments.subspan(shape.extents.size())); }, source);
}

}  // namespace keel::detail

keel::ArrayExpr<std::int64_t> keel::iota(const detail::Integer& n) {
  return detail::make_array_expr<std::int64_t, 1>(detail::generate(
      {&n.value, 1}, [](detail::Fields index) { return detail::joined(index); }, n.source));
}
