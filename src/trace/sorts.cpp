// Sorting, and searching what is sorted. The graph's sort is ascending and along the last axis.
#include "trace/sorts.hpp"

#include <limits>

#include "trace/lines.hpp"
#include "trace/view.hpp"

namespace keel::detail {
namespace trace {
namespace {

template <class Bits>
Value ordered(const Value& x, Location source) {
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Type type = type_of(x, source);
  if (!is_floating(type)) {
    const Expr<Bits> bits = lift<Bits>(cast(detail::type_of<Bits>, x, source));
    return untyped(is_signed(type) ? bits ^ sign : bits);
  }
  using Real = std::conditional_t<sizeof(Bits) == 4, float, double>;
  const Expr<Real> real = lift<Real>(cast(detail::type_of<Real>, x, source));
  const Expr<Bits> size = keel::bit_cast<Bits>(real) & ~sign;
  return untyped(keel::select(isnan(real), ~Bits{0}, keel::select(real < 0, sign - size, sign + size)));
}

}  // namespace

Bool is_less(Fields a, Fields b, Location source) {
  const auto less = [&](const Value& x, const Value& y) {
    Bool below = lift<bool>(apply(Op::less, {x, y}, source));
    if (!is_floating(type_of(x, source))) return below;
    const auto is_nan = [&](const Value& key) { return lift<bool>(apply(Op::isnan, {key}, source)); };
    return below | (is_nan(y) & !is_nan(x));
  };
  Bool result = less(a.back(), b.back());
  for (std::size_t k = a.size() - 1; k-- > 0;) result = less(a[k], b[k]) | ((!less(b[k], a[k])) & result);
  return result;
}

Value ordered_bits(const Value& x, Location source) {
  return size_of(type_of(x, source)) == 8 ? ordered<std::uint64_t>(x, source) : ordered<std::uint32_t>(x, source);
}

}  // namespace trace

namespace {

using trace::as_int;
using trace::untyped;

/// The key that keeps each segment in its place, for each element.
Values segment_keys(const trace::Lines& lines, const Value& numbers, Order order) {
  const Value count = untyped(lines.count());
  const Values fits =
      trace::check_shape(lines.count() <= std::numeric_limits<std::uint32_t>::max(), ErrorKind::usage, lines.source,
                         [] { return "a sort takes fewer than 2^32 segments, and these are {}"; }, {&count, 1});
  const auto key = [&](Fields index) {
    const auto number = keel::cast<std::uint32_t>(as_int(trace::load({&numbers, 1}, index.last(1), lines.source)[0]));
    return Values{untyped(order == Order::ascending ? number : ~number)};
  };
  return trace::map_indexed({lines.shape, fits}, {}, key, lines.source);
}

/// A descending sort is the reverse of the ascending sort of the reverse, and so is stable too.
Values sort_rows(Fields fields, std::size_t keys, Order order, Location source) {
  if (order == Order::descending)
    return reverse(sort_rows(reverse(fields, -1, source), keys, Order::ascending, source), -1, source);
  return trace::make(ir::Sort{static_cast<ir::Id>(keys)}, trace::types_of(fields, source),
                     {.inputs = fields, .shape = trace::shape(fields, source)}, source);
}

/// Gives the fields, and then if wanted the positions that they come from.
Values sort_lines(Fields fields, std::size_t keys, const Along& along, Order order, bool with_positions,
                  Location source) {
  const trace::MovedAxes last(fields, along.axes[0], source);
  Values rows = last.moved(fields);
  const trace::Lines lines(rows, {.kind = along.kind, .offsets = along.offsets}, source);
  const Values numbers = lines.offsets.empty() ? Values{} : Values{lines.segment_numbers()};
  const auto position = [&](Fields index) {
    if (numbers.empty()) return Values{index.back()};
    return Values{untyped(as_int(index.back()) - lines.offset(as_int(trace::load(numbers, index.last(1), source)[0])))};
  };
  if (with_positions) extend(rows, trace::map_indexed({lines.shape, {}}, {}, position, source));
  if (!numbers.empty()) rows = joined(segment_keys(lines, numbers[0], order), rows);
  const Values sorted = sort_rows(rows, numbers.size() + keys, order, source);
  return last.moved_back(Fields(sorted).subspan(numbers.size()));
}

}  // namespace

Values sort(Fields keys, Fields values, const Along& along, Order order, Location source) {
  const Fields shape = trace::shape(keys, source);
  const Values checks = values.empty()
                            ? Values{}
                            : trace::check_equal(shape, trace::shape(values, source),
                                                 "sort_by_key with keys of shape {0} and values of shape {1}", source);
  const Values alike = checks.empty() ? joined(values) : trace::reshape_to(values, shape, checks, source);
  return sort_lines(joined(keys, alike), keys.size(), along, order, false, source);
}

Value argsort(Fields keys, const Along& along, Order order, Location source) {
  return sort_lines(keys, keys.size(), along, order, true, source).back();
}

Value search_sorted(Bound bound, Fields sorted, Fields x, Location source) {
  const auto find = [&](Fields sought) {
    const auto is_before = [&](const trace::Int& i) {
      const Values element = trace::load(sorted, {&untyped(i), 1}, source);
      return bound == Bound::lower ? trace::is_less(element, sought, source) : !trace::is_less(sought, element, source);
    };
    return Values{untyped(trace::search(0, as_int(trace::shape(sorted, source)[0]), is_before))};
  };
  return trace::map_mixed(x, find, source)[0];
}

}  // namespace keel::detail
