// What recipes are written with: operands of the type and shape that they need, and functions.
#pragma once

#include "random/writer.hpp"

namespace keel::test::generator {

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

/// A number of `type` that depends on all the values.
Value blend(Type type, Fields values);

/// What an element-wise step works on. Inside a scalar function that is mostly a scalar, and outside mostly an array.
Thing subject(Writer& writer, Dice& dice);

/// A number that may be a constant, a scalar or, unless `shape` is empty, an array of that shape.
Value operand(Writer& writer, Dice& dice, const Extents& shape, Type type);
Value condition(Writer& writer, Dice& dice, const Extents& shape);

/// An `int64` operand from 0 to below `limit`, which is at least 1.
Value index_below(Writer& writer, Dice& dice, const Extents& shape, const Value& limit);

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
