#include "trace/view.hpp"

#include <fmt/format.h>

#include <limits>

#include "keel/control.hpp"
#include "keel/math.hpp"
#include "trace/extents.hpp"
#include "trace/nested.hpp"

namespace keel::detail::trace {
namespace {

/// A nested view that has no axis left is a scalar like any other.
Values settled(const Values& view, Location source) {
  return shape(view, source).empty() && any_nested(view) ? guard(checks_of(view), element_of(view, {})) : view;
}

}  // namespace

Int step_size(const Int& step) {
  return keel::select(step < 0, -keel::max(step, -std::numeric_limits<std::int64_t>::max()), keel::max(step, 1));
}

View::View(Fields source_array, Location place) : array(source_array), source(place), shape(shape_of(array[0], place)) {
  for (ir::Id k = 0; k < shape.size(); ++k) {
    axes.push_back(k);
    extend(placement, std::array{zero(), one()});
  }
}

void View::take(std::span<const AxisSlice> slices) {
  const Values from = std::exchange(shape, {});
  for (std::size_t k = 0; k < slices.size(); ++k) {
    const AxisSlice& s = slices[k];
    const auto check = [&](const Bool& holds, std::string_view what, const Values& shown) {
      const auto text = [&] {
        return fmt::format("slice: {} does not fit axis {} of shape {}", what, k, ir::list_format(from.size()));
      };
      return check_shape(holds, ErrorKind::index, source, text, joined(shown, from));
    };
    axes[k] = s.kind == AxisSlice::Kind::index ? ir::none : static_cast<ir::Id>(shape.size());
    if (s.kind == AxisSlice::Kind::all) {
      shape.push_back(from[k]);
      continue;
    }
    offset(k) = s.kind == AxisSlice::Kind::index ? varying(s.begin) : as_offset(s.begin);
    if (s.kind == AxisSlice::Kind::index) {
      extend(checks, check(is_inside({&s.begin, 1}, {&from[k], 1}), "index {}", {s.begin}));
      continue;
    }
    const Int begin = as_int(s.begin);
    const Int end = as_int(s.end);
    const Int stride = as_int(step(k) = s.step);
    // Going down, it has as many positions as there are from end + 1 below begin + 1.
    const Bool falls = stride < 0;
    const Int low = keel::select(falls, end + 1, begin), high = keel::select(falls, begin + 1, end);
    const Values token = check((low >= 0) & (low <= high) & (high <= as_int(from[k])) & (stride != 0),
                               "the range from {} to {} in steps of {}", {s.begin, s.end, s.step});
    const auto count_in = [&](const Int& span) {
      return varying(untyped(keel::select(span > 0, (span - 1) / step_size(stride) + 1, 0)));
    };
    const Int length = any_nested({&s.begin, 1}) ? difference(end, begin) : Int();
    if (any_nested({&s.begin, 1}) && !any_nested(std::array{untyped(length), s.step})) {
      // A window that moves has the same extent for all elements of the function around it.
      shape.push_back(count_in(keel::select(falls, -length, length)));
      extend(checks, token);
    } else {
      extend(shape, guard(token, {count_in(high - low)}));
    }
  }
}

Values View::finish() const {
  return settled(make(ir::Reindex{axes}, types_of(array, source),
                      {.inputs = array, .extras = placement, .shape = shape, .checks = checks}, source),
                 source);
}

Values row_of(Fields array, const Value& position, Location source) {
  if (shape(array, source).size() == 1) return load(array, {&position, 1}, source);
  View view(array, source);
  view.shape.erase(view.shape.begin());
  for (ir::Id& axis : view.axes) axis = axis == 0 ? ir::none : axis - 1;
  view.offset(0) = position;
  return view.finish();
}

Values reshape_to(Fields array, Fields shape, Fields checks, Location source) {
  if (trace::shape(array, source).empty()) {
    View view(array, source);
    view.shape = joined(shape);
    view.checks = joined(checks);
    return view.finish();
  }
  return settled(
      make(ir::Reshape{}, types_of(array, source), {.inputs = array, .shape = shape, .checks = checks}, source),
      source);
}

}  // namespace keel::detail::trace
