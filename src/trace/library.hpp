// What the operations of the language are written with: extents as typed Exprs, checks, and unchecked reads.
#pragma once

#include <functional>
#include <string>

#include "keel/control.hpp"
#include "keel/math.hpp"
#include "trace/cut.hpp"

namespace keel::detail::trace {

using Int = Expr<std::int64_t>;
using Bool = Expr<bool>;

inline Int as_int(const Value& value) { return lift<std::int64_t>(value); }

template <class T>
const Value& untyped(const Expr<T>& expr) {
  return Access::values(expr)[0];
}

Value literal(Type type, ir::Word word, bool varies = false);
const Value& zero();
const Value& one();

/// A constant as one that is not compiled in. Anything else as it is.
Value varying(const Value& value);

/// The same for an offset, but a small one stays as it is. It is likely to say which neighbour is meant.
Value as_offset(const Value& value);

/// Whether it is such an offset.
bool is_small_offset(const Value& value);

/// The token of a check on the shape of an array, or none if it is known to hold. `text` has a field for each of
/// `shown`.
Values check_shape(const Bool& holds, ErrorKind kind, Location source, const std::function<std::string()>& text,
                   Fields shown);

/// The same for a check on an element, which a guard can prevent.
Values check_element(const Bool& holds, ErrorKind kind, Location source, const std::function<std::string()>& text,
                     Fields shown);

/// `values`, having failed if any of `tokens` has.
Values guard(Fields tokens, Values values);

inline Fields shape(Fields array, Location source) { return term_of(array[0], source).shape(); }
Int product(Fields extents);

/// `a / b` with no check, for a `b` that is above 0 wherever the result is used.
Int quotient(const Int& a, const Int& b, Location source);

Int bit_length(const Int& n);

/// An index or a shape, with `others` in the place of `count` of its axes from `axis` on.
Values with_axes(Fields values, std::size_t axis, std::initializer_list<Int> others, std::size_t count = 1);

Bool is_inside(Fields index, Fields shape);

/// A user's extents, checked. A shape with more elements than can be counted is an error of kind `too_large`.
Values new_shape(Fields extents, Location source, ErrorKind too_large = ErrorKind::out_of_memory);

/// The token of a check that two shapes are equal. `text` has a `{0}` and a `{1}` for them.
Values check_equal(Fields a, Fields b, std::string_view text, Location source);

/// The shape of arrays that must all have it, with the checks that they do.
struct CommonShape {
  Values extents;
  Values checks;
};
CommonShape common_shape(Fields values, Location source);

/// The smallest extent of each axis.
Values smallest_shape(std::span<const Fields> arrays, Location source);

/// The element at an index that is known to be inside.
Values load(Fields array, Fields index, Location source);

/// `f(index..., elements...)` at each index of a shape that is already checked.
Values map_indexed(const CommonShape& shape, Fields arrays, Callback f, Location source);

/// `f(values...)`, element by element for those that are arrays.
Values map_mixed(Fields values, Callback f, Location source);

/// The array of a checked shape that holds each element's coordinate on `axis`.
Values positions(Fields shape, std::size_t axis, Location source);

/// By halving, the first position from `begin` that is not before what is sought, or else `end`.
Int search(const Int& begin, const Int& end, const std::function<Bool(const Int&)>& is_before);

/// The `reduce` of ir/function.hpp. `produce` gets a position.
Values reduce_loop(const Value& length, Callback produce, Callback combine, Location source);

/// A branch on scalars.
Values choose(const Bool& condition, std::size_t width, const std::function<Values()>& if_true,
              const std::function<Values()>& if_false, Location source);

/// A branch whose condition follows from sizes. A plan that knows those has only one side.
Values branch_on_sizes(const Bool& condition, const StateLayout& layout, Callback if_true, Callback if_false,
                       Location source);

/// An operator on elements of `types`, as a function.
Cut trace_operator(std::span<const Type> types, Callback combine, Location source);

}  // namespace keel::detail::trace
