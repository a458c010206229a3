// The order of a sort.
#pragma once

#include "trace/library.hpp"

namespace keel::detail::trace {

/// Field by field, with NaN greatest.
Bool is_less(Fields a, Fields b, Location source);

/// A number as a `uint32` or, if it has 64 bits, as a `uint64`, with the same order and the same ties.
Value ordered_bits(const Value& x, Location source);

}  // namespace keel::detail::trace
