// What recipes are written with: operands of the type and shape that they need, and functions.
#pragma once

#include "random/writer.hpp"

namespace keel::test::generator {

/// `top_k`, `rolling` and `quantile` add an axis on the way, and refuse an array that has no room for it.
inline constexpr std::size_t max_rank_with_spare_axis = detail::max_rank - 1;

Type type_of(const Value& value);
std::vector<Type> types_of(Fields values);
Values extents_of(const Thing& array);

Value literal(Type type, double number);
Value integer(std::int64_t number);
Value as(Type type, const Value& value);

/// An operation, with the other operands converted to the type of the first.
Value compute(Op op, const Value& a);
Value compute(Op op, const Value& a, const Value& b);
Value choose(const Value& condition, const Value& if_true, const Value& if_false);

/// The same number, unless it is NaN, whose sign and payload are each device's own.
Value without_nan(const Value& value);

/// A tame number of `type` that depends on the value.
Value tamed(Type type, const Value& value);

/// Any field of `xs`, as tame numbers of `type`.
Value tame_field(Dice& dice, const Thing& xs, Type type);

/// A number of `type` that depends on all the values.
Value blend(Type type, Fields values);

/// What an element-wise step works on. Inside a scalar function that is mostly a scalar, and outside mostly an array.
Thing subject(Writer& writer, Dice& dice);

/// A number that may be a constant, a scalar or, unless `shape` is empty, an array of that shape.
Value operand(Writer& writer, Dice& dice, const Extents& shape, Type type);
Value condition(Writer& writer, Dice& dice, const Extents& shape);

/// An `int64` operand from 0 to below `limit`, which is at least 1.
Value index_below(Writer& writer, Dice& dice, const Extents& shape, const Value& limit);

/// An array of the shape of `xs`, with indices below `extent`, and with `skip` among them.
Value any_targets(Writer& writer, Dice& dice, const Thing& xs, const Value& extent);

/// One or two fields, of which the first often repeats.
Values any_keys(Dice& dice, const Thing& xs);

std::int64_t any_axis(Writer& writer, Dice& dice, std::size_t rank);

/// From one to all of the axes, in any order.
std::vector<std::int64_t> any_axes(Writer& writer, Dice& dice, std::size_t rank);

/// A shape or an index with another item for one axis.
template <class Items>
auto with_item(const Items& items, std::int64_t axis, const typename Items::value_type& item) {
  auto changed = joined(items);
  changed[axis] = item;
  return changed;
}

/// `generate`, or with no extents the one element.
Values tabulate(const Writer& writer, Fields extents, detail::Callback element);

/// The fields as arrays of the shape of `model`.
Values spread_like(const Thing& model, Fields fields);

/// The same array or, if it may have no elements, a padded one.
Thing with_elements(Writer& writer, Dice& dice, Thing array);
Thing flattened(Dice& dice, const Thing& array);

/// The smaller extent of each axis.
Extents common_part(Dice& dice, const Extents& a, const Extents& b);

/// The extents as values. Some come to depend on data, and `shape` then says so.
Values varied_extents(Writer& writer, Dice& dice, Extents& shape);

/// The results of a random function of the arguments, which runs at each index of `space`. With no `types`, any.
Values function(Writer& writer, Dice dice, const Extents& space, Fields arguments, std::span<const Type> types = {},
                Level place = Level::inside);

}  // namespace keel::test::generator
