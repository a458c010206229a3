// Nested arrays: those that depend on the arguments of a scalar function.
//
// A fold over a nested map or view, or a read of it, asks for an element, which is traced anew as scalar code. Any
// other operation makes the function a nest: see nests.hpp.
#pragma once

#include "trace/term.hpp"

namespace keel::detail::trace {

bool any_nested(Fields values);

/// The tokens that must hold before any element of an array is asked for. None unless it is nested.
Values checks_of(Fields array);

/// The element at an index that is known to be inside.
Values element_of(Fields array, Fields index);

}  // namespace keel::detail::trace
