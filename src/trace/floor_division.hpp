// `floor_div` and `floor_mod` of floating numbers, written with other scalar operations.
#pragma once

#include "keel/detail/value.hpp"

namespace keel::detail::trace {

/// `op` is one of those two, and the operands are `f32` or `f64`.
Value floor_division(Op op, const Value& a, const Value& b, Location source);

}  // namespace keel::detail::trace
