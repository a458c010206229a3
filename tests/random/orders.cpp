// Recipes that sort, select by rank, and search. Their definitions use only the ascending sort of the last axis.
#include <algorithm>
#include <limits>
#include <numeric>

#include "random/grids.hpp"
#include "random/operators.hpp"

namespace keel::test::generator {
namespace {

using detail::Along;
using detail::Bound;

Order any_order(Writer& writer, Dice& dice) {
  if (!dice.one_in(3)) return Order::ascending;
  writer.note("descending");
  return Order::descending;
}

Value offset_at(const Writer& writer, const Along& along, const Value& segment) {
  return as(Type::i64, detail::read(Values{along.offsets}, Values{segment}, writer.at())[0]);
}

/// Where the line or segment begins that has position `i`.
Value line_begin(const Writer& writer, const Along& along, const Value& i) {
  if (along.kind != Along::Kind::segments) return integer(0);
  const Value next = detail::search_sorted(Bound::lower, Values{as(Type::i64, along.offsets)},
                                           Values{compute(Op::add, i, integer(1))}, writer.at());
  return offset_at(writer, along, compute(Op::subtract, next, integer(1)));
}

/// The sorted keys, and then the values and the positions within their lines that go with them.
Values sorted_by_definition(const Writer& writer, Fields keys, Fields values, const Along& along, Order order) {
  const Values extents = detail::shape_of(keys[0], {});
  const std::int64_t axis = along.axes[0];
  // Around the keys stand the line and the position. A descending sort negates both, and is reversed afterwards.
  const Value sign = integer(order == Order::ascending ? 1 : -1);
  const Values around = tabulate(writer, extents, [&](Fields index) {
    const Value begin = line_begin(writer, along, index[axis]), position = compute(Op::subtract, index[axis], begin);
    return Values{compute(Op::multiply, begin, sign), compute(Op::multiply, position, sign), position};
  });
  std::vector<int> swapped(extents.size());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[axis], swapped.back());
  const auto turned = [&](Fields fields) { return detail::transpose(fields, swapped, writer.at()); };
  Values sorted = turned(detail::sort(turned(joined(Values{around[0]}, keys, Values{around[1]})),
                                      turned(detail::spread(joined(values, Values{around[2]}), {})), along_axis(-1),
                                      Order::ascending, writer.at()));
  sorted.erase(sorted.begin());
  sorted.erase(sorted.begin() + std::ssize(keys));
  return order == Order::ascending ? sorted : detail::reverse(sorted, axis, writer.at());
}

Made sort(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Values keys = any_keys(dice, xs);
  Values values(dice.below(3));
  for (Value& value : values) value = operand(writer, dice, xs.shape, any_type(dice));
  values = spread_like(xs, values);
  const Along along = any_lines(writer, dice, xs, false).along;
  const Order order = any_order(writer, dice);
  if (!writer.writes_definitions()) return Thing{detail::sort(keys, values, along, order, writer.at()), xs.shape};
  Values sorted = sorted_by_definition(writer, keys, values, along, order);
  sorted.pop_back();
  return Thing{sorted, xs.shape};
}

Made argsort(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice);
  const Values keys = any_keys(dice, xs);
  const Along along = any_lines(writer, dice, xs, false).along;
  const Order order = any_order(writer, dice);
  return Thing{{writer.writes_definitions() ? sorted_by_definition(writer, keys, {}, along, order).back()
                                            : detail::argsort(keys, along, order, writer.at())},
               xs.shape};
}

Made top_k(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice, 1, max_rank_with_spare_axis);
  const Values keys = any_keys(dice, xs);
  const std::int64_t axis = any_axis(writer, dice, xs.rank());
  Extents count{{any_extent(dice, xs.shape[axis].most)}};
  Value k = varied_extents(writer, dice, count)[0];
  if (!xs.shape[axis].is_known()) {
    k = compute(Op::min, k, extents_of(xs)[axis]);
    count[0].unknown = dice.bits();
  }
  const Extents shape = with_item(xs.shape, axis, count[0]);
  if (!writer.writes_definitions()) return Thing{detail::top_k(keys, k, axis, writer.at()), shape};
  const Values sorted = sorted_by_definition(writer, keys, {}, along_axis(axis), Order::descending);
  return Thing{
      detail::slice(sorted, with_item(std::vector<AxisSlice>(xs.rank()), axis, range(integer(0), k)), writer.at()),
      shape};
}

/// The array with the axes of a fold as one, which comes last.
Value with_joined_axes(const Writer& writer, const Value& xs, const Along& along) {
  const Values extents = detail::shape_of(xs, {});
  std::vector<int> kept, folded;
  Values shape;
  Value length = integer(1);
  for (int k = 0; k < std::ssize(extents); ++k) {
    const bool is_folded = along.kind == Along::Kind::everything || std::ranges::count(along.axes, k) > 0;
    (is_folded ? folded : kept).push_back(k);
    if (is_folded) length = compute(Op::multiply, length, extents[k]);
    if (!is_folded) shape.push_back(extents[k]);
  }
  return detail::reshape(detail::transpose(Values{xs}, joined(kept, folded), writer.at()),
                         joined(shape, Values{length}), writer.at())[0];
}

/// In `double`, of numbers that are not NaN.
Value quantile_by_definition(const Writer& writer, const Value& xs, const Value& q, const Lines& lines) {
  const bool is_cut = lines.are_segments();
  const Values rows{as(Type::f64, is_cut ? xs : with_joined_axes(writer, xs, lines.along))};
  const Values extents = detail::shape_of(rows[0], {});
  const std::int64_t axis = is_cut ? lines.along.axes[0] : std::ssize(extents) - 1;
  const Values sorted{
      sorted_by_definition(writer, rows, {}, is_cut ? lines.along : along_axis(axis), Order::ascending)[0]};
  const Values shape =
      is_cut ? with_item(extents, axis, integer(lines.folded[axis].most)) : joined(Fields(extents).first(axis));
  return tabulate(writer, shape, [&](Fields line) {
    const Value begin = is_cut ? offset_at(writer, lines.along, line[axis]) : integer(0);
    const Value end = is_cut ? offset_at(writer, lines.along, compute(Op::add, line[axis], integer(1))) : extents[axis];
    const auto between = [&](Fields) {
      const Value place =
          compute(Op::multiply, q, compute(Op::subtract, compute(Op::subtract, end, begin), integer(1)));
      const auto at = [&](Op rounding) {
        const Value i = compute(Op::add, begin, compute(rounding, place));
        return detail::read(sorted, is_cut ? with_item(line, axis, i) : joined(line, Values{i}), writer.at())[0];
      };
      const Value low = at(Op::floor), share = compute(Op::subtract, place, compute(Op::floor, place));
      return Values{compute(Op::add, low, compute(Op::multiply, compute(Op::subtract, at(Op::ceil), low), share))};
    };
    const auto none = [](Fields) { return Values{literal(Type::f64, std::numeric_limits<double>::quiet_NaN())}; };
    return detail::branch(compute(Op::less, begin, end), {{1}}, between, none, writer.at());
  })[0];
}

Made quantile(Writer& writer, Dice& dice) {
  const Thing xs = writer.array(dice, 1, max_rank_with_spare_axis);
  const Lines lines = any_lines(writer, dice, xs, true);
  Value x = dice.one_of(xs.fields);
  if (type_of(x) == Type::boolean) x = as(Type::u8, x);
  const Type type = type_of(x);

  // Eighths of the way between 16-bit integers are exact, so only those are compared with the definition.
  const bool is_exact = !dice.one_in(3);
  const Value parts = integer(is_exact ? 8 : 1000);
  const Value part = dice.one_in(3) ? compute(Op::divide, parts, integer(2))
                                    : index_below(writer, dice, {}, compute(Op::add, parts, integer(1)));
  const Value q = compute(Op::divide, as(Type::f64, part), parts);
  if (is_exact) x = as(type, as(type == Type::u64 ? Type::u16 : Type::i16, compute(Op::multiply, x, integer(99))));
  if (!is_exact || !writer.writes_definitions())
    return Thing{{detail::quantile(x, q, lines.along, writer.at())}, lines.folded};
  return Thing{
      {as(is_floating(type) ? std::max(type, Type::f32) : Type::f64, quantile_by_definition(writer, x, q, lines))},
      lines.folded};
}

Made search(Writer& writer, Dice& dice) {
  const Thing xs = flattened(dice, writer.array(dice));
  const Value sorted = detail::sort(Values{xs.fields[0]}, {}, along_axis(0), Order::ascending, writer.at())[0];
  const Thing sought = subject(writer, dice);
  const Value x = as(type_of(sorted), sought.fields[0]);
  const Bound bound = dice.one_of({Bound::lower, Bound::upper});
  writer.note(bound == Bound::lower ? "lower_bound" : "upper_bound");
  if (bound == Bound::lower || !writer.writes_definitions())
    return Thing{{detail::search_sorted(bound, Values{sorted}, Values{x}, writer.at())}, sought.shape};
  // A second field puts what is sought after all that equal it.
  return Thing{{detail::search_sorted(Bound::lower, spread_like(xs, Values{sorted, integer(0)}),
                                      spread_like(sought, Values{x, integer(1)}), writer.at())},
               sought.shape};
}

}  // namespace

Recipes order_recipes() {
  return {{"sort", sort, {4, 0, 0}},
          {"argsort", argsort, {2, 0, 0}},
          {"top_k", top_k, {3, 0, 0}},
          {"quantile", quantile, {3, 0, 0}},
          {"search", search, {2, 0, 0}}};
}

}  // namespace keel::test::generator
