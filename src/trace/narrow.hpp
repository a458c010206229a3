// Arithmetic on 16-bit floats, written with `float`.
//
// A `float` has more than twice their digits, so rounding a sum, product, quotient or root first to it and then to
// them gives what rounding once would. Wider values are first rounded *to odd*, which has the same effect.
#pragma once

#include "keel/detail/value.hpp"

namespace keel::detail::trace {

Value apply_narrow(Op op, Fields operands, Location source);

/// A `double` or an integer as a `float`: cut off, with the last bit set if anything was lost.
Value round_to_odd(const Value& value, Location source);

}  // namespace keel::detail::trace
