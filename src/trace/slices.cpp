// Gathers, scatters and filters of whole slices along an axis. Each index is checked once, and not for each element.
#include <fmt/format.h>

#include "keel/permute.hpp"
#include "trace/permutes.hpp"

namespace keel::detail {
namespace {

using trace::as_int;
using trace::Int;
using trace::untyped;

/// `positions` are inside.
Values slices_at(Fields array, const Value& positions, std::size_t axis, Location source) {
  const auto element = [&](Fields index) {
    return trace::load(
        array, trace::with_axes(index, axis, {as_int(trace::load({&positions, 1}, index.subspan(axis, 1), source)[0])}),
        source);
  };
  const Values shape = trace::with_axes(trace::shape(array, source), axis, {as_int(shape_of(positions, source)[0])});
  return trace::map_indexed({trace::new_shape(shape, source), {}}, {}, element, source);
}

/// The targets, with -1 for each that a later one repeats.
Values last_of_each(const Value& targets, const Value& extent, Location source) {
  const Values count = shape_of(targets, source);
  const auto later = [&](Fields x) { return Values{untyped(keel::max(as_int(x[0]), as_int(x[1])))}; };
  const Values winners = trace::permute({}, fill({&extent, 1}, {&trace::zero(), 1}, source), targets,
                                        trace::positions(count, 0, source), later, {}, source);
  const auto if_winner = [&](Fields in) {
    const auto chosen = [&] {
      return Values{untyped(
          keel::select(as_int(trace::load(winners, in.last(1), source)[0]) == as_int(in[0]), as_int(in[1]), -1))};
    };
    return trace::choose(
        as_int(in[1]) >= 0, 1, chosen, [&] { return Values{in[1]}; }, source);
  };
  return trace::map_indexed({count, {}}, {&targets, 1}, if_winner, source);
}

}  // namespace

Values gather_slices(Fields array, const Value& indices, std::int64_t axis, Location source) {
  const Fields shape = trace::shape(array, source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  const auto checked = [&](Fields given) {
    const Values index{to_index(given[0], source)};
    const auto text = [&] {
      return fmt::format("index {{}} is outside axis {} of an array of shape {}", k, ir::list_format(shape.size()));
    };
    return trace::guard(trace::check_element(trace::is_inside(index, shape.subspan(k, 1)), ErrorKind::index, source,
                                             text, joined(index, shape)),
                        index);
  };
  return slices_at(array, trace::map_mixed({&indices, 1}, checked, source)[0], k, source);
}

Values filter_slices(Fields array, const Value& keep, std::int64_t axis, Location source) {
  const Fields shape = trace::shape(array, source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  if (shape.size() == 1) return filter(array, keep, false, source);
  const Values checks =
      trace::check_equal(shape.subspan(k, 1), shape_of(keep, source),
                         "filter of slices needs an array of bool of shape {0}, and this has {1}", source);
  const Values positions = trace::positions(trace::guard(checks, {shape[k]}), 0, source);
  return slices_at(array, filter(positions, keep, false, source)[0], k, source);
}

Values scatter_slices(Fields into, const Value& targets, Fields values, std::int64_t axis,
                      std::optional<Callback> combine, Location source) {
  const Fields shape = trace::shape(into, source);
  const std::size_t k = resolve_axis(axis, shape.size(), source);
  if (shape.size() == 1) return scatter(into, {&targets, 1}, values, combine, source);
  const auto checked = [&](Fields target) {
    return Values{untyped(trace::checked_target(target, shape.subspan(k, 1), source))};
  };
  Values slices = trace::map_mixed({&targets, 1}, checked, source);
  if (!combine) slices = last_of_each(slices[0], shape[k], source);

  const Values space = trace::new_shape(trace::with_axes(shape, k, {as_int(shape_of(targets, source)[0])}), source);
  const Fields given = trace::shape(values, source);
  const Values checks =
      given.empty()
          ? Values{}
          : trace::check_equal(space, given, "scatter of slices needs values of shape {0}, and these have {1}", source);
  const auto target = [&](Fields index) {
    const Value slice = trace::load(slices, index.subspan(k, 1), source)[0];
    return Values{untyped(
        keel::select(as_int(slice) < 0, -1, trace::flat_index(trace::with_axes(index, k, {as_int(slice)}), shape)))};
  };
  return trace::permute({.collides = combine.has_value(), .keeps_rows = k > 0}, into,
                        trace::map_indexed({space, checks}, {}, target, source)[0], values, combine, checks, source);
}

}  // namespace keel::detail
