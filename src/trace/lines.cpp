#include "trace/lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "keel/permute.hpp"
#include "trace/view.hpp"

namespace keel::detail::trace {
namespace {

std::pair<Int, Int> checked_segment(const Lines& lines, const Int& segment) {
  const Int begin = lines.offset(segment), end = lines.offset(segment + 1), extent = lines.length();
  const auto text = [] { return "the offsets of segments must rise from 0 to the extent, {}, but two are {} and {}"; };
  const Values token = check_element((begin >= 0) & (begin <= end) & (end <= extent), ErrorKind::shape, lines.source,
                                     text, Values{untyped(extent), untyped(begin), untyped(end)});
  return {begin, as_int(guard(token, {untyped(end)})[0])};
}

std::vector<std::size_t> sorted_axes(const Along& along, std::size_t rank, Location source) {
  std::vector<std::size_t> axes = resolve_axes(along.axes, rank, source);
  std::ranges::sort(axes);
  return axes;
}

}  // namespace

std::vector<std::size_t> resolve_axes(std::span<const std::int64_t> axes, std::size_t rank, Location source) {
  const std::vector<std::size_t> resolved =
      collect(axes, [&](std::int64_t k) { return resolve_axis(k, rank, source); });
  if (std::ranges::any_of(resolved, [&](std::size_t k) { return std::ranges::count(resolved, k) > 1; }))
    fail(ErrorKind::usage, source, fmt::format("Axes{{{}}} names an axis twice", fmt::join(axes, ", ")));
  return resolved;
}

MovedAxes::MovedAxes(std::span<const std::size_t> axes, std::size_t first, std::size_t rank, Location source)
    : source_(source) {
  for (std::size_t k = 0; k < rank; ++k) {
    if (std::ranges::count(axes, k) == 0) order_.push_back(static_cast<int>(k));
  }
  order_.insert(order_.begin() + static_cast<std::ptrdiff_t>(first), axes.begin(), axes.end());
}

MovedAxes::MovedAxes(Fields array, std::int64_t axis, Location source)
    : MovedAxes(std::array{resolve_axis(axis, shape(array, source).size(), source)}, shape(array, source).size() - 1,
                shape(array, source).size(), source) {}

Values MovedAxes::moved_back(Fields array) const {
  std::vector<int> inverse(order_.size());
  for (int k = 0; const int axis : order_) inverse[static_cast<std::size_t>(axis)] = k++;
  return transposed(array, inverse);
}

Values MovedAxes::transposed(Fields array, std::span<const int> order) const {
  return std::ranges::is_sorted(order) || array.empty() ? joined(array) : transpose(array, order, source_);
}

// The axes move up to the last of them, so that the array's last axis stays last.
Arranged with_adjacent_axes(Fields array, const Along& along, Location source) {
  if (along.axes.size() == 1) return {joined(array), along};
  const std::size_t rank = shape(array, source).size();
  const std::vector<std::size_t> axes = sorted_axes(along, rank, source);
  const std::size_t first = axes.back() + 1 - axes.size();
  Arranged arranged{MovedAxes(axes, first, rank, source).moved(array), along};
  for (auto k = static_cast<std::int64_t>(first); std::int64_t & axis : arranged.along.axes) axis = k++;
  return arranged;
}

Arranged along_last_axis(Fields array, const Along& along, Location source) {
  if (along.kind == Along::Kind::everything) return {flatten(array, source), {.kind = Along::Kind::axes}};
  const std::size_t rank = shape(array, source).size(), kept = rank - along.axes.size();
  Values rows = MovedAxes(sorted_axes(along, rank, source), kept, rank, source).moved(array);
  if (const Fields from = shape(rows, source); kept + 1 < rank)
    rows =
        reshape_to(rows, joined(from.first(kept), Values{varying(untyped(product(from.subspan(kept))))}), {}, source);
  return {rows, {.kind = along.kind, .offsets = along.offsets}};
}

Lines::Lines(Fields array, const Along& along, Location place)
    : source(place), shape(shape_of(array[0], place)), end_axis(shape.size()) {
  if (along.kind != Along::Kind::everything) {
    first_axis = resolve_axis(along.axes[0], shape.size(), source);
    end_axis = first_axis + along.axes.size();
  }
  Values segments;
  if (along.kind == Along::Kind::segments) {
    offsets = {along.offsets};
    const Int number = as_int(trace::shape(offsets, source)[0]) - 1;
    folded.checks = check_shape(number >= 0, ErrorKind::shape, source,
                                [] { return "k segments have k + 1 offsets, and there are none"; }, {});
    segments = guard(folded.checks, {untyped(number)});
  }
  folded.extents = joined(Fields(shape).first(first_axis), segments, Fields(shape).subspan(end_axis));
}

ir::Combining Lines::combining(const Cut& code, Fields initial) const {
  return {code.function, static_cast<ir::Id>(first_axis), static_cast<ir::Id>(end_axis), !initial.empty(),
          !offsets.empty()};
}

Values Lines::extras(Fields initial) const { return joined(initial, offsets); }

Int Lines::length() const { return product(Fields(shape).first(end_axis).subspan(first_axis)); }

Int Lines::offset(const Int& segment) const {
  return as_int(to_index(load(offsets, {&untyped(segment), 1}, source)[0], source));
}

std::pair<Int, Int> Lines::bounds(Fields index) const {
  if (offsets.empty()) return {as_int(zero()), length()};
  return {offset(as_int(index[first_axis])), offset(as_int(index[first_axis]) + 1)};
}

std::pair<Int, Int> Lines::checked_bounds(Fields index) const {
  return offsets.empty() ? bounds(index) : checked_segment(*this, as_int(index[first_axis]));
}

Values Lines::check_ends() const {
  if (offsets.empty()) return {};
  const Int first = offset(as_int(guard(folded.checks, {zero()})[0])), last = offset(count());
  const auto text = [] { return "the offsets of segments must rise from 0 to the extent, {}, but go from {} to {}"; };
  return check_shape((first == 0) & (last == length()), ErrorKind::shape, source, text,
                     Values{untyped(length()), untyped(first), untyped(last)});
}

// A position's segment is the number of those that end at or before it.
Value Lines::segment_numbers() const {
  const auto end_of = [&](Fields segment) {
    const Int end = checked_segment(*this, as_int(segment[0])).second;
    return Values{untyped(keel::select(end < length(), end, skip))};
  };
  const Values ends = map_indexed({{untyped(count())}, check_ends()}, {}, end_of, source);
  return cumsum(Values{histogram(ends[0], shape[first_axis], source)}, {.kind = Along::Kind::axes}, source)[0];
}

Values Lines::index_at(Fields index, const Int& i) const {
  return joined(index.first(first_axis), Values{untyped(i)}, index.subspan(first_axis + offsets.size()));
}

Values widen(Fields array, bool for_mean, Location source) {
  return collect(array, [&](const Value& field) {
    const Type type = type_of(field, source);
    if (is_floating(type)) return is_narrow_float(type) ? cast(Type::f32, field, source) : field;
    return cast(for_mean ? Type::f64 : is_unsigned(type) ? Type::u64 : Type::i64, field, source);
  });
}

Values field_by_field(Op op, Fields operands, Location source) {
  const std::size_t width = operands.size() / 2;
  Values combined;
  for (std::size_t k = 0; k < width; ++k) combined.push_back(apply(op, {operands[k], operands[width + k]}, source));
  return combined;
}

}  // namespace keel::detail::trace
