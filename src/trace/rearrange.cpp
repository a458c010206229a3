// The same elements in other places: views where strides can say it, and index functions where they cannot.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "trace/view.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Bool;
using trace::Int;
using trace::reshape_to;
using trace::untyped;
using trace::View;

/// The element of `arrays[which]`, found by halving.
Values load_from_one(std::span<const Fields> arrays, const Int& which, std::size_t first, Fields index,
                     Location source) {
  if (arrays.size() == 1) return trace::load(arrays[0], index, source);
  const std::size_t half = arrays.size() / 2;
  return trace::choose(
      which < first + half, arrays[0].size(),
      [&] { return load_from_one(arrays.first(half), which, first, index, source); },
      [&] { return load_from_one(arrays.subspan(half), which, first + half, index, source); }, source);
}

}  // namespace

Values zip(std::span<const Fields> arrays, Location source) {
  const Values shape = trace::smallest_shape(arrays, source);
  Values fields;
  for (const Fields array : arrays) {
    View view(array, source);
    const bool is_whole = trace::check_equal(view.shape, shape, "", source).empty();
    view.shape = shape;
    extend(fields, is_whole ? joined(array) : view.finish());
  }
  return fields;
}

Values reshape(Fields array, Fields shape, Location source) {
  const Fields from = trace::shape(array, source);
  const Values to = trace::new_shape(shape, source, ErrorKind::shape);
  const auto text = [&] {
    return fmt::format("reshape from {} to {} would change the number of elements", ir::list_format(from.size()),
                       ir::list_format(to.size()));
  };
  const Values checks =
      trace::check_shape(trace::product(from) == trace::product(to), ErrorKind::shape, source, text, joined(from, to));
  return reshape_to(array, to, checks, source);
}

Values flatten(Fields array, Location source) {
  if (trace::shape(array, source).size() == 1) return joined(array);
  return reshape_to(array, Values{size_of(array[0], source)}, {}, source);
}

Values replicate(Fields array, std::int64_t axis, const Value& extent, Location source) {
  View view(array, source);
  const std::size_t place = resolve_axis(axis, view.shape.size() + 1, source);
  view.shape.insert(view.shape.begin() + static_cast<std::ptrdiff_t>(place), extent);
  view.shape = trace::new_shape(view.shape, source);
  for (ir::Id& k : view.axes) k += k >= place ? 1 : 0;
  return view.finish();
}

Values broadcast_to(Fields array, Fields shape, Location source) {
  View view(array, source);
  const Values from = std::exchange(view.shape, trace::new_shape(shape, source));
  Bool fits = true;
  for (std::size_t k = 0; k < from.size(); ++k) {
    view.axes[k] += static_cast<ir::Id>(shape.size() - from.size());
    const Bool same = as_int(from[k]) == as_int(view.shape[view.axes[k]]);
    fits &= same | (as_int(from[k]) == 1);
    view.step(k) = select(untyped(same), trace::one(), trace::zero(), source);
  }
  const auto text = [&] {
    return fmt::format("an array of shape {} does not broadcast to {}", ir::list_format(from.size()),
                       ir::list_format(shape.size()));
  };
  view.checks = trace::check_shape(fits, ErrorKind::shape, source, text, joined(from, view.shape));
  return view.finish();
}

Values slice(Fields array, std::span<const AxisSlice> slices, Location source) {
  View view(array, source);
  view.take(slices);
  return view.finish();
}

Values transpose(Fields array, std::span<const int> order, Location source) {
  View view(array, source);
  const Values from = view.shape;
  std::ranges::fill(view.axes, ir::none);
  for (ir::Id k = 0; k < order.size(); ++k) {
    const std::size_t axis = resolve_axis(order[k], order.size(), source);
    if (std::exchange(view.axes[axis], k) != ir::none) {
      fail(ErrorKind::usage, source,
           fmt::format("transpose: the order [{}] names an axis twice", fmt::join(order, ", ")));
    }
    view.shape[k] = from[axis];
  }
  return view.finish();
}

Values reverse(Fields array, std::int64_t axis, Location source) {
  View view(array, source);
  const std::size_t k = resolve_axis(axis, view.shape.size(), source);
  view.offset(k) = untyped(as_int(view.shape[k]) - 1);
  view.step(k) = untyped(Int(-1));
  return view.finish();
}

Values roll(Fields array, const Value& by, std::int64_t axis, Location source) {
  const Values shape = shape_of(array[0], source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  const Int shift = as_int(apply(Op::wrap_index, {by, shape[k]}, source));
  const auto element = [&](Fields index) {
    if (trace::is_small_offset(by)) {
      const Value from = apply(Op::wrap_index, {untyped(as_int(index[k]) - as_int(by)), shape[k]}, source);
      return trace::load(array, trace::with_axes(index, k, {as_int(from)}), source);
    }
    const Int from = as_int(index[k]) - shift;
    return trace::load(array, trace::with_axes(index, k, {keel::select(from < 0, from + as_int(shape[k]), from)}),
                       source);
  };
  return trace::map_indexed({shape, {}}, {}, element, source);
}

Values concatenate(Fields first, Fields second, std::int64_t axis, Location source) {
  const Fields a = trace::shape(first, source);
  const Fields b = trace::shape(second, source);
  const std::size_t k = resolve_axis(axis, a.size(), source);
  Bool fits = true;
  for (std::size_t other = 0; other < a.size(); ++other) {
    if (other != k) fits &= as_int(a[other]) == as_int(b[other]);
  }
  const auto text = [&] {
    return fmt::format("concatenate along axis {0} of arrays that differ on another: {1} and {1}", k,
                       ir::list_format(a.size()));
  };
  const trace::CommonShape shape{trace::with_axes(a, k, {as_int(a[k]) + as_int(b[k])}),
                                 trace::check_shape(fits, ErrorKind::shape, source, text, joined(a, b))};
  const auto element = [&](Fields index) {
    const Int beyond = as_int(index[k]) - as_int(a[k]);
    return trace::choose(
        beyond < 0, first.size(), [&] { return trace::load(first, index, source); },
        [&] { return trace::load(second, trace::with_axes(index, k, {beyond}), source); }, source);
  };
  return trace::map_indexed(shape, {}, element, source);
}

Values stack(std::span<const Fields> arrays, Location source) {
  const Fields each = trace::shape(arrays[0], source);
  trace::CommonShape shape{joined(Values{untyped(Int(arrays.size()))}, each), {}};
  for (const Fields array : arrays.subspan(1)) {
    extend(shape.checks, trace::check_equal(each, trace::shape(array, source),
                                            "stack of arrays of different shapes, {0} and {1}", source));
  }
  const auto element = [&](Fields index) {
    return load_from_one(arrays, as_int(index[0]), 0, index.subspan(1), source);
  };
  return trace::map_indexed(shape, {}, element, source);
}

}  // namespace keel::detail
