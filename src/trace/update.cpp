// Replacing a slice. Inside a scalar function it is a choice for each element.
#include "keel/math.hpp"
#include "trace/nested.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::untyped;
using trace::View;

Values update_nested(View& place, Fields values) {
  const Location source = place.source;
  const auto element = [&](Fields arguments) {
    const Fields index = arguments.first(place.axes.size());
    trace::Bool inside = true;
    Values within;
    for (std::size_t k = 0; k < index.size(); ++k) {
      const Int distance = as_int(index[k]) - as_int(place.offset(k));
      if (place.axes[k] == ir::none) {
        inside &= distance == 0;
        continue;
      }
      const Int step = as_int(place.step(k)),
                steps = keel::select(step < 0, -distance, distance) / trace::step_size(step);
      inside &= (steps * step == distance) & (steps >= 0) & (steps < as_int(place.shape[place.axes[k]]));
      within.push_back(untyped(steps));
    }
    if (trace::shape(values, source).empty()) within.clear();
    return trace::choose(
        inside, values.size(), [&] { return trace::load(values, within, source); },
        [&] { return joined(arguments.subspan(index.size())); }, source);
  };
  return trace::map_indexed({shape_of(place.array[0], source), place.checks}, place.array, element, source);
}

}  // namespace

Values update(Fields array, std::span<const AxisSlice> slices, Fields values, Location source) {
  View place(array, source);
  place.take(slices);
  if (const Fields given = trace::shape(values, source); !given.empty()) {
    extend(place.checks,
           trace::check_equal(place.shape, given, "update of a slice of shape {0} with values of shape {1}", source));
  }
  if (trace::in_scalar_function() && trace::any_nested(joined(array, values, place.placement, place.shape)))
    return update_nested(place, values);

  Values inputs = joined(values);
  if (!trace::shape(values, source).empty()) {
    inputs = spread(inputs, source);
  } else if (!place.shape.empty()) {
    inputs = trace::map_indexed(
        {place.shape, {}}, {}, [&](Fields) { return inputs; }, source);
  }
  return trace::make(ir::Update{place.axes}, trace::types_of(array, source),
                     {inputs, joined(array, place.placement), {}, trace::shape(array, source), place.checks}, source);
}

}  // namespace keel::detail
